//! Inclusive and exclusive scan.

use redwave::Pod;
use redwave_harness::{Result, Test, ensure, tests};
use redwave_kernels::Error;

use crate::support::{Gpu, LENGTHS, bytes, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        integer_scans_wrap_as_the_cpus_do,
        float_scans_are_exact_on_small_integers,
        float_scans_are_accurate,
        float_scans_keep_negative_zeros,
        scan_refuses_unequal_lengths
    ];
    // With more threads than cores, the simulator's blocks are held up for long enough that others
    // stand in for them.
    let repeats = Test::new("float_scans_repeat_exactly", float_scans_repeat_exactly);
    tests.push(repeats.alone(&[("RAYON_NUM_THREADS", "24")]));
    tests
}

const TILE: usize = 256 * 64;
/// Around the end of a tile, and with many tiles.
const TILED_LENGTHS: [usize; 5] = [TILE - 1, TILE, TILE + 1, 2 * TILE, 35 * TILE + 5];

/// Zero, and then the sum after each element.
fn running_sums<T: Pod>(input: &[T], add: fn(T, T) -> T) -> Vec<T> {
    let mut sums = vec![T::zeroed()];
    for (index, &element) in input.iter().enumerate() {
        sums.push(add(sums[index], element));
    }
    sums
}

/// The library's bounds are private, so this cannot be a generic function.
macro_rules! check_both_scans {
    ($gpu:ident, $input:expr, $add:expr, $offsets:expr) => {{
        let (input, offsets) = ($input, $offsets);
        let (len, expected) = (input.len(), running_sums(input, $add));
        let input = $gpu.place(input, offsets[0])?;
        let mut sums = $gpu.place(&poison(len), offsets[1])?;
        $gpu.inclusive_scan(&$gpu.stream, input.view(), sums.view_mut())?;
        ensure!(
            $gpu.fetch(&sums)? == expected[1..],
            "inclusive, {len} elements at {offsets:?}"
        );
        $gpu.exclusive_scan(&$gpu.stream, input.view(), sums.view_mut())?;
        ensure!(
            $gpu.fetch(&sums)? == expected[..len],
            "exclusive, {len} elements at {offsets:?}"
        );
    }};
}

fn integer_scans_wrap_as_the_cpus_do() -> Result {
    let gpu = Gpu::open()?;
    for len in LENGTHS.into_iter().chain(TILED_LENGTHS) {
        let input = random(len, 1, |rng| rng.u32(..));
        for offsets in [[0, 0], [1, 0], [0, 3]] {
            check_both_scans!(gpu, &input, u32::wrapping_add, offsets);
        }
    }
    Ok(())
}

fn float_scans_are_exact_on_small_integers() -> Result {
    let gpu = Gpu::open()?;
    for (case, len) in LENGTHS.into_iter().chain(TILED_LENGTHS).enumerate() {
        let input = random(len, 2, |rng| f32::from(rng.i8(-9..10)));
        check_both_scans!(gpu, &input, |a, b| a + b, [case % 2, case % 3]);
    }
    Ok(())
}

fn float_scans_are_accurate() -> Result {
    let gpu = Gpu::open()?;
    let mut input = random(100_003, 3, fastrand::Rng::f32);
    // It must not reach the exclusive sum at its own index, as it would by a subtraction.
    input.push(f32::INFINITY);
    let wide: Vec<f64> = input.iter().copied().map(f64::from).collect();
    let mut sums = gpu.stream.zeros(input.len())?;
    gpu.exclusive_scan(&gpu.stream, &gpu.stream.upload(&input)?, &mut sums)?;
    for (sum, exact) in gpu
        .stream
        .download(&sums)?
        .into_iter()
        .zip(running_sums(&wide, |a, b| a + b))
    {
        ensure!(
            (f64::from(sum) - exact).abs() <= exact * 1e-5,
            "{sum} for {exact}"
        );
    }
    Ok(())
}

fn float_scans_keep_negative_zeros() -> Result {
    let gpu = Gpu::open()?;
    for zeros in [2, 1000, 2 * TILE + 5] {
        let mut input = vec![-0.0_f32; zeros];
        input.push(2.0);
        let (x, mut sums) = (gpu.stream.upload(&input)?, gpu.stream.zeros(input.len())?);
        gpu.inclusive_scan(&gpu.stream, &x, &mut sums)?;
        ensure!(
            bytes(&gpu.stream.download(&sums)?) == bytes(&input),
            "inclusive, {zeros} zeros"
        );
        input.rotate_right(1);
        input[0] = 0.0;
        gpu.exclusive_scan(&gpu.stream, &x, &mut sums)?;
        ensure!(
            bytes(&gpu.stream.download(&sums)?) == bytes(&input),
            "exclusive, {zeros} zeros"
        );
    }
    Ok(())
}

fn float_scans_repeat_exactly() -> Result {
    let gpu = Gpu::open()?;
    // The sums stay near zero, so that a tile's total shows its last bits in them.
    let mut input = random(40 * TILE + 77, 4, |rng| rng.f32() - 0.5);
    for (tile, payload) in [(36, 1), (37, 2), (38, 3)] {
        input[tile * TILE] = f32::from_bits(f32::NAN.to_bits() | payload);
    }
    let scan = |offset: usize| -> Result<_> {
        let (x, mut sums) = (
            gpu.place(&input, offset)?,
            gpu.place(&poison(input.len()), 0)?,
        );
        gpu.inclusive_scan(&gpu.stream, x.view(), sums.view_mut())?;
        gpu.fetch(&sums)
    };
    let first = scan(0)?;
    for run in 1..5 {
        let same = |(a, b): (&f32, f32)| a.to_bits() == b.to_bits();
        let difference = first
            .iter()
            .zip(scan(run % 2)?)
            .position(|pair| !same(pair));
        ensure!(difference.is_none(), "run {run} differs at {difference:?}");
    }
    Ok(())
}

fn scan_refuses_unequal_lengths() -> Result {
    let gpu = Gpu::open()?;
    let (input, mut sums) = (gpu.stream.zeros::<u32>(5)?, gpu.stream.zeros(4)?);
    let result = gpu.inclusive_scan(&gpu.stream, &input, &mut sums);
    ensure!(
        matches!(
            result,
            Err(Error::Length {
                argument: "sums",
                given: 4,
                expected: 5,
                ..
            })
        ),
        "{result:?}"
    );
    Ok(())
}
