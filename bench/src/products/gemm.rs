//! `gemm!` beside cuBLAS.

use anyhow::{Context, Result};
use fastrand::Rng;
use redwave::{BufferNd, Stream};
use redwave_device::{bf16, f16};
use redwave_sweep::{Kernels, data::Element};

use super::{between, random, row};
use crate::{
    drawn::{Draw, Has, Machine, summarised},
    peers::VendorLibrary,
    report::{Row, Target},
};

type Matrix<T> = BufferNd<T, 2>;

type Multiply<T> =
    fn(&Kernels, &Stream, &Matrix<T>, &Matrix<T>, &mut Matrix<T>) -> redwave_algorithms::Result;

struct Instance<T> {
    multiply: Multiply<T>,
    /// cuBLAS's `cudaDataType`.
    code: usize,
    is_transposed: bool,
    /// How far results may differ, for their size.
    precision: f64,
}

const F32: Instance<f32> = Instance {
    multiply: |kernels, stream, a, b, c| kernels.gemm_f32(stream, a, b, c),
    code: 0,
    is_transposed: false,
    precision: 1e-5,
};
const F16: Instance<f16> = Instance {
    multiply: |kernels, stream, a, b, c| kernels.gemm_f16(stream, a, b, c),
    code: 2,
    is_transposed: false,
    precision: 2e-3,
};
const BF16: Instance<bf16> = Instance {
    multiply: |kernels, stream, a, b, c| kernels.gemm_bf16(stream, a, b, c),
    code: 14,
    is_transposed: true,
    precision: 1.6e-2,
};

pub(super) fn cubes(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    let (peer, mut rng, mut rows) = (cublas(machine)?, draw.rng(name), Vec::new());
    for side in [4096, 8192] {
        rows.push(F16.time(machine, &peer, &mut rng, "cubes_f16", [side; 3])?);
        rows.push(BF16.time(machine, &peer, &mut rng, "cubes_bf16", [side; 3])?);
    }
    Ok(Vec::from_iter(
        rows.into_iter()
            .map(|row| row.aiming(Some(Target::AtLeast(0.9)))),
    ))
}

pub(super) fn of_f32(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    F32.sweep(machine, name, draw)
}

pub(super) fn of_f16(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    F16.sweep(machine, name, draw)
}

pub(super) fn of_bf16(machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
    BF16.sweep(machine, name, draw)
}

fn cublas(machine: &Machine) -> Result<VendorLibrary> {
    let peer = VendorLibrary::compile(
        include_str!("gemm.cu"),
        &["-lcublas"],
        machine.stream.device(),
    )?;
    peer.context("nvcc is not installed, and no result can be checked")
}

/// The height and width of the result, and the length of the sum. In turn they are any numbers, multiples of
/// eight, and those of a transformer's layer.
fn sides(rng: &mut Rng, case: usize) -> [usize; 3] {
    let any = [(); 3].map(|()| between(rng, 1, 16_384));
    let (tokens, model) = (1 << rng.u32(..15), [768, 1024, 2048, 4096][rng.usize(..4)]);
    let layers = [
        [3 * model, model],
        [model, model],
        [4 * model, model],
        [model, 4 * model],
    ];
    match (case % 3, layers[rng.usize(..4)]) {
        (0, _) => any,
        (1, _) => any.map(|side| side.next_multiple_of(8)),
        (_, [outputs, inputs]) => [tokens, outputs, inputs],
    }
}

impl<T: Element> Instance<T>
where
    Kernels: Has<T>,
{
    fn sweep(&self, machine: &Machine, name: &str, draw: Draw) -> Result<Vec<Row>> {
        let (peer, mut rng) = (cublas(machine)?, draw.rng(name));
        let rows = (0..3 * draw.cases).map(|case| {
            let sides = sides(&mut rng, case);
            self.time(machine, &peer, &mut rng, name, sides)
        });
        Ok(summarised(
            rows.collect::<Result<_>>()?,
            [Some(0.85), Some(0.5)],
        ))
    }

    fn time(
        &self,
        machine: &Machine,
        peer: &VendorLibrary,
        rng: &mut Rng,
        name: &str,
        [m, n, k]: [usize; 3],
    ) -> Result<Row> {
        let (
            Machine {
                kernels, stream, ..
            },
            case,
        ) = (machine, format!("{m} x {n} x {k}"));
        let (a, b) = (
            random(machine, rng, [m, k])?,
            random(
                machine,
                rng,
                if self.is_transposed { [n, k] } else { [k, n] },
            )?,
        );
        let (mut c, expected) = (stream.zeros_nd([m, n])?, stream.zeros::<T>(m * n)?);
        let ours = machine.time(
            &mut (),
            |()| Ok(()),
            |()| Ok((self.multiply)(kernels, stream, &a, &b, &mut c)?),
        )?;
        let buffers = [a.flat(), b.flat(), expected.view()].map(|it| it.as_ptr().cast());
        // SAFETY: the buffers have these sides, and no other stream uses them.
        let run_peer = |(): &mut ()| unsafe {
            peer.run(
                stream,
                &buffers,
                &[m, n, k, self.code, self.is_transposed.into()],
            )
        };
        let theirs = machine.time(&mut (), |()| Ok(()), run_peer)?;
        // cuBLAS may round a sum's parts to the output's type, and a typical sum is a third of the root of its length.
        let tolerance = [self.precision, self.precision * (k as f64).sqrt()];
        machine
            .compare(c.flat(), expected.view(), tolerance)
            .with_context(|| case.clone())?;
        Ok(row(
            name,
            &case,
            2.0 * (m * n * k) as f64,
            ours,
            ("cuBLAS", Some(theirs)),
        ))
    }
}
