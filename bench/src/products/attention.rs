//! `attention!` beside PyTorch's flash back end.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use redwave::{BufferNd, Stream};
use redwave_algorithms::{Attention, Real};
use redwave_sweep::{Kernels, data::Element};
use serde_json::json;

use super::{between, random, row};
use crate::{
    drawn::{Draw, Has, Machine, summarised},
    report::Row,
};

const HEADS: usize = 16;

struct Case {
    sequences: usize,
    key_heads: usize,
    queries: usize,
    keys: usize,
    is_causal: bool,
}

/// Sequences of 512 to 16,384, with about 16,384 positions in all.
pub(super) fn forward(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    let rows = sweep(machine, name, draw, |rng| {
        let len = between(rng, 512, 16_384);
        let len = if rng.bool() { 1 << len.ilog2() } else { len };
        Case {
            sequences: 16_384 / len,
            key_heads: HEADS >> rng.u32(..3),
            queries: len,
            keys: len,
            is_causal: rng.bool(),
        }
    });
    Ok(summarised(rows?, [Some(1.0), None]))
}

/// One query against a cache of as many.
pub(super) fn decode(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    let rows = sweep(machine, name, draw, |rng| Case {
        sequences: between(rng, 1, 32),
        key_heads: HEADS >> rng.u32(..3),
        queries: 1,
        keys: between(rng, 512, 16_384),
        is_causal: false,
    });
    Ok(summarised(rows?, [None, None]))
}

fn sweep(
    machine: &Machine,
    name: &str,
    draw: Draw,
    case: impl Fn(&mut Rng) -> Case,
) -> Result<Vec<Row>> {
    let mut rng = draw.rng(name);
    let rows = (0..draw.cases).map(|number| match (number % 2, case(&mut rng)) {
        (0, case) => case.time(
            machine,
            &mut rng,
            name,
            ("f16", 64),
            |it, stream, [q, k, v], y, options| it.attend_64(stream, q, k, v, y, options),
        ),
        (_, case) => case.time(
            machine,
            &mut rng,
            name,
            ("bf16", 128),
            |it, stream, [q, k, v], y, options| it.attend_128(stream, q, k, v, y, options),
        ),
    });
    rows.collect()
}

impl Case {
    fn time<T: Element + Real>(
        &self,
        machine: &Machine,
        rng: &mut Rng,
        name: &str,
        (element, size): (&str, usize),
        attend: impl Fn(
            &Kernels,
            &Stream,
            &[BufferNd<T, 4>; 3],
            &mut BufferNd<T, 4>,
            Attention<'_>,
        ) -> redwave_algorithms::Result,
    ) -> Result<Row>
    where
        Kernels: Has<T>,
    {
        let (
            Machine {
                kernels, stream, ..
            },
            &Self {
                sequences,
                key_heads,
                queries,
                keys,
                is_causal,
            },
        ) = (machine, self);
        let case = format!(
            "{element} {sequences} x {HEADS}/{key_heads} x {keys} x {size}{}",
            if is_causal { " causal" } else { "" }
        );
        let (shape, key_shape) = (
            [sequences, HEADS, queries, size],
            [sequences, key_heads, keys, size],
        );
        let inputs = [
            random(machine, rng, shape)?,
            random(machine, rng, key_shape)?,
            random(machine, rng, key_shape)?,
        ];
        let (mut output, options) = (
            stream.zeros_nd(shape)?,
            if is_causal {
                Attention::causal()
            } else {
                Attention::full()
            },
        );
        let ours = machine.time(
            &mut (),
            |()| Ok(()),
            |()| Ok(attend(kernels, stream, &inputs, &mut output, options)?),
        )?;
        self.check(stream, rng, &inputs, &output)
            .with_context(|| case.clone())?;

        let request = json!({ "operation": "attention", "element": element, "shapes": [shape, key_shape], "is_causal": is_causal });
        let theirs = machine.torch.borrow_mut().time(request)?;
        let operations =
            (sequences * HEADS * queries * keys * size) as f64 * if is_causal { 2.0 } else { 4.0 };
        Ok(row(name, &case, operations, ours, ("PyTorch", theirs)))
    }

    /// Holds some queries of one head to the CPU's results.
    fn check<T: Real>(
        &self,
        stream: &Stream,
        rng: &mut Rng,
        [q, k, v]: &[BufferNd<T, 4>; 3],
        output: &BufferNd<T, 4>,
    ) -> Result<()> {
        let (sequence, head, size) = (
            rng.usize(..self.sequences),
            rng.usize(..HEADS),
            q.shape()[3],
        );
        let of = |all: &BufferNd<T, 4>| -> Result<Vec<f32>> {
            let rows = all
                .view()
                .at(0, sequence)?
                .at(0, head * all.shape()[1] / HEADS)?;
            Ok(Vec::from_iter(
                stream.download_nd(rows)?.into_iter().map(Into::into),
            ))
        };
        let [q, k, v, output] = [of(q)?, of(k)?, of(v)?, of(output)?];
        for query in [0, rng.usize(..self.queries), self.queries - 1] {
            let score = |key: &[f32]| {
                key.iter()
                    .zip(&q[query * size..])
                    .map(|(k, q)| k * q)
                    .sum::<f32>()
            };
            let seen = k
                .chunks(size)
                .take(if self.is_causal { query + 1 } else { self.keys });
            let weights = Vec::from_iter(seen.map(|key| (score(key) / (size as f32).sqrt()).exp()));
            let total: f32 = weights.iter().sum();
            for i in 0..size {
                let expected = weights
                    .iter()
                    .zip(v.chunks(size))
                    .map(|(weight, row)| weight * row[i])
                    .sum::<f32>()
                    / total;
                // A mean of so many values is about one over their root.
                ensure!(
                    (output[query * size + i] - expected).abs()
                        <= 0.02 / (weights.len() as f32).sqrt(),
                    "query {query} is wrong"
                );
            }
        }
        Ok(())
    }
}
