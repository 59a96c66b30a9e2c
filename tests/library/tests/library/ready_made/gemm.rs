//! Matrix multiplication.

use redwave::{Platform, Pod, View2d, View2dMut};
use redwave_harness::{Result, Skip, Test, ensure, tests};
use redwave_kernels::f16;

use crate::support::{Gpu, POISON, Placed, bytes, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        gemm_f32_is_a_chain_of_fused_multiply_adds,
        gemm_f16_matches_the_cpu,
        a_panel_may_span_more_than_32_bits,
        shapes_that_do_not_multiply_are_refused,
    ]
}

/// The height of `a`, the width of `b`, the length of the sum, and the padding before each row.
const CASES: [(usize, usize, usize, usize); 9] = [
    (0, 5, 3, 0),
    (5, 0, 3, 0),
    (5, 3, 0, 0),
    (1, 1, 1, 0),
    (128, 128, 160, 0),
    (128, 128, 32, 1),
    (130, 8, 72, 8),
    (3, 131, 17, 0),
    (129, 133, 35, 2),
];

fn gemm_f32_is_a_chain_of_fused_multiply_adds() -> Result {
    let gpu = Gpu::open()?;
    check(
        &gpu,
        |rng| rng.f32() - 0.5,
        |a, b, c| gpu.gemm_f32(&gpu.stream, a, b, c),
    )
}

fn gemm_f16_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    // These sums are exact in `f32` in any order, but not in `f16`.
    let element = |rng: &mut fastrand::Rng| f16::from_f32(f32::from(rng.i8(..)) / 16.0);
    check(&gpu, element, |a, b, c| gpu.gemm_f16(&gpu.stream, a, b, c))
}

fn check<T: Pod + Into<f32>>(
    gpu: &Gpu,
    element: impl Fn(&mut fastrand::Rng) -> T,
    multiply: impl Fn(View2d<'_, T>, View2d<'_, T>, View2dMut<'_, f32>) -> redwave_kernels::Result,
) -> Result {
    for (m, n, k, padding) in CASES {
        let (a, b) = (random(m * k, 1, &element), random(k * n, 2, &element));
        let expected = (0..m * n).map(|i| {
            (0..k).fold(0.0, |sum, step| {
                let (a, b): (f32, f32) = (a[i / n * k + step].into(), b[step * n + i % n].into());
                a.mul_add(b, sum)
            })
        });

        // A buffer cannot be cut into rows of nothing.
        let [k_pitch, n_pitch] = [k, n].map(|width| (width + padding).max(1));
        let a_rows = place_rows(gpu, &a, (k, m), k_pitch)?;
        let b_rows = place_rows(gpu, &b, (n, k), n_pitch)?;
        let mut c_rows = gpu.place(&poison(n_pitch * m), 0)?;
        multiply(
            a_rows.view().view_2d(k_pitch)?.window(k_pitch - k.., ..)?,
            b_rows.view().view_2d(n_pitch)?.window(n_pitch - n.., ..)?,
            c_rows
                .view_mut()
                .view_2d_mut(n_pitch)?
                .window_mut(n_pitch - n.., ..)?,
        )?;

        let c = gpu.fetch(&c_rows)?;
        let rows = || c.chunks(n_pitch).map(|row| row.split_at(n_pitch - n));
        ensure!(
            rows().all(|(padding, _)| bytes(padding).iter().all(|&byte| byte == POISON)),
            "a kernel wrote between rows"
        );
        ensure!(
            rows().flat_map(|(_, row)| row).copied().eq(expected),
            "{m} by {k} times {k} by {n}, padded by {padding}"
        );
    }
    Ok(())
}

/// Uploads a matrix with NaNs before each row, which spoil any sum that reads them.
fn place_rows<T: Pod>(
    gpu: &Gpu,
    elements: &[T],
    (width, height): (usize, usize),
    pitch: usize,
) -> Result<Placed<T>> {
    let mut padded = poison(pitch * height);
    for (y, row) in padded.chunks_mut(pitch).enumerate() {
        row[pitch - width..].copy_from_slice(&elements[y * width..][..width]);
    }
    gpu.place(&padded, 0)
}

/// Whole panels are otherwise fetched with offsets of 32 bits.
fn a_panel_may_span_more_than_32_bits() -> Result {
    const SIDE: usize = 128;
    const PITCH: usize = 17 << 20;
    let gpu = Gpu::open()?;
    let (stream, device) = (&gpu.stream, gpu.stream.device());
    if device.platform() == Platform::Sim || device.memory_info()?.free < 5 << 30 {
        return Err(Skip::Hardware("it takes a real GPU with 5 GiB free".to_owned()).into());
    }
    let a = random(SIDE * SIDE, 1, |rng| f16::from_f32(rng.i8(..).into()));
    let identity = (0..SIDE * SIDE).map(|i| f16::from_f32((i % (SIDE + 1) == 0).into()));
    let b = stream.upload_2d(&Vec::from_iter(identity), SIDE)?;
    let (mut spread, mut c) = (stream.zeros(SIDE * PITCH)?, stream.zeros(SIDE * SIDE)?);
    for (y, row) in a.chunks(SIDE).enumerate() {
        stream.copy(row, spread.slice_mut(y * PITCH..y * PITCH + SIDE)?)?;
    }
    gpu.gemm_f16(
        stream,
        spread.view_2d(PITCH)?.window(..SIDE, ..)?,
        &b,
        c.view_2d_mut(SIDE)?,
    )?;
    ensure!(
        stream
            .download(&c)?
            .into_iter()
            .eq(a.into_iter().map(f32::from))
    );
    Ok(())
}

fn shapes_that_do_not_multiply_are_refused() -> Result {
    let gpu = Gpu::open()?;
    let stream = &gpu.stream;
    let mut c = stream.zeros_2d(4, 2)?;
    let (a, b) = (stream.zeros_2d(3, 2)?, stream.zeros_2d(4, 5)?);
    assert_eq!(
        gpu.gemm_f32(stream, &a, &b, &mut c)
            .unwrap_err()
            .to_string(),
        "`b` is 4 wide and 5 high, but must be 4 wide and 3 high"
    );
    let (a, b) = (stream.zeros_2d(3, 2)?, stream.zeros_2d(5, 3)?);
    assert_eq!(
        gpu.gemm_f16(stream, &a, &b, &mut c)
            .unwrap_err()
            .to_string(),
        "`c` is 4 wide and 2 high, but must be 5 wide and 2 high"
    );
    Ok(())
}
