//! `attention!`, against its definition in `f64`.

use fastrand::Rng;
use redwave_algorithms::Attention;
use redwave_device::bf16;
use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{Array, check_cases, compare, length, open, values};

pub(crate) fn tests() -> Vec<Test> {
    tests![attention_follows_its_definition, bad_attention_is_named]
}

const D: usize = 128;

#[derive(Debug)]
struct Case {
    queries: usize,
    /// How many keys each sequence has, and how many more there is room for.
    lengths: Vec<usize>,
    spare: usize,
    /// Of keys, and how many of queries share each.
    heads: (usize, usize),
    is_causal: bool,
    padding: usize,
}

fn attention_follows_its_definition() -> Result {
    let (kernels, stream) = open()?;
    let fixed = [
        (0, vec![5], 0, false),
        (9, vec![0], 0, false),
        (1, vec![0, 1], 3, true),
        (1, vec![2100, 7], 50, true),
        (3, vec![130], 0, true),
        (200, vec![200], 0, true),
        (130, vec![70, 193], 9, true),
        (5, vec![128], 0, false),
    ]
    .map(|(queries, lengths, spare, is_causal)| Case {
        queries,
        lengths,
        spare,
        heads: (1, 2),
        is_causal,
        padding: 0,
    });
    let draw = |rng: &mut Rng| Case {
        queries: length(rng, &stream, 200),
        lengths: vec![length(rng, &stream, 300)],
        spare: 0,
        heads: (rng.usize(1..3), rng.usize(1..3)),
        is_causal: rng.bool(),
        padding: rng.usize(..2) * rng.usize(..9),
    };
    check_cases(fixed, draw, |case, rng| {
        let (sequences, (key_heads, group)) = (case.lengths.len(), case.heads);
        let (heads, room) = (
            key_heads * group,
            case.lengths.iter().max().unwrap_or(&0) + case.spare,
        );
        // Positions come before heads, as a model's products leave them. Keys that a sequence lacks are NaN.
        let (shape, key_shape) = (
            [sequences, case.queries, heads, D],
            [sequences, room, key_heads, D],
        );
        let q = values::<bf16>(shape.iter().product(), || 6.0 * rng.f32() - 3.0);
        let [k, v] = [(); 2].map(|()| {
            let mut all = values::<bf16>(key_shape.iter().product(), || 2.0 * rng.f32() - 1.0);
            let each = all
                .chunks_mut((room * key_heads * D).max(1))
                .zip(&case.lengths);
            each.for_each(|(rows, len)| rows[len * key_heads * D..].fill(f32::NAN));
            all
        });
        let array =
            |values: &[f32], shape| Array::<bf16, 4>::new(&stream, values, shape, case.padding);
        let (on_device, mut output) = (
            [
                array(&q, shape)?,
                array(&k, key_shape)?,
                array(&v, key_shape)?,
            ],
            array(&[], shape)?,
        );
        let view = |index: usize| Result::<_>::Ok(on_device[index].view()?.permuted([0, 2, 1, 3])?);

        let lengths = stream.upload(&Vec::from_iter(case.lengths.iter().map(|&it| it as u32)))?;
        let options = if case.is_causal {
            Attention::causal()
        } else {
            Attention::full().scale(0.2)
        };
        let options = if case.spare > 0 {
            options.lengths(lengths.view())
        } else {
            options
        };
        kernels.attend(
            &stream,
            view(0)?,
            view(1)?,
            view(2)?,
            output.view_mut()?.permuted([0, 2, 1, 3])?,
            options,
        )?;

        let scale = if case.is_causal {
            (D as f64).sqrt().recip()
        } else {
            0.2
        };
        let expected = q.chunks(D).enumerate().flat_map(|(row, q)| {
            let (sequence, query, head) = (
                row / heads / case.queries,
                row / heads % case.queries,
                row % heads,
            );
            let seen = case.lengths[sequence].saturating_sub(if case.is_causal {
                case.queries - 1 - query
            } else {
                0
            });
            let start = move |key: usize| ((sequence * room + key) * key_heads + head / group) * D;
            let score = |key| {
                q.iter()
                    .zip(&k[start(key)..])
                    .map(|(q, k)| f64::from(q * k))
                    .sum::<f64>()
            };
            let weights = Vec::from_iter((0..seen).map(|key| (scale * score(key)).exp()));
            let (total, v) = (weights.iter().sum::<f64>(), &v);
            (0..D).map(move |i| {
                weights
                    .iter()
                    .enumerate()
                    .map(|(key, weight)| weight / total * f64::from(v[start(key) + i]))
                    .sum::<f64>() as f32
            })
        });
        // The weights and the result are each rounded to 8 bits, and no value exceeds 1.
        compare(&output.download(&stream)?, expected, |_| 1.0 / 128.0)
    })
}

fn bad_attention_is_named() -> Result {
    let (kernels, stream) = open()?;
    let error = |queries: [usize; 4], keys: [usize; 4], options| -> Result<String> {
        let (q, k, mut output) = (
            stream.zeros_nd(queries)?,
            stream.zeros_nd(keys)?,
            stream.zeros_nd(queries)?,
        );
        let result = kernels
            .attend(&stream, &q, &k, &k, &mut output, options)
            .and_then(|()| Ok(stream.synchronize()?));
        Ok(result.err().map(|it| it.to_string()).unwrap_or_default())
    };
    let (shape, full, lengths) = ([1, 3, 9, D], Attention::full(), stream.upload(&[10, 1])?);
    assert_eq!(
        error([1, 3, 9, 64], shape, full)?,
        "`queries` has the shape [1, 3, 9, 64], but must have [1, 3, 9, 128]"
    );
    assert_eq!(
        error(shape, [1, 2, 9, D], full)?,
        "`keys` must have a number of heads that divides that of `queries`"
    );
    assert_eq!(
        error(shape, shape, full.scale(-1.0))?,
        "`scale` must be positive and finite"
    );
    assert_eq!(
        error(shape, shape, full.lengths(lengths.view()))?,
        "`lengths` has 2 elements, but must have 1"
    );
    let panic = error(shape, shape, full.lengths(lengths.slice(..1)?))?;
    ensure!(
        panic.contains("`lengths` has 10, but there are 9 keys"),
        "{panic}"
    );
    Ok(())
}
