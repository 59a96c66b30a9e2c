//! `gemm!` and `gemm_update!`, at shapes that reach each of their kernels.

use fastrand::Rng;
use redwave::{Platform, Stream, ViewNd, ViewNdMut};
use redwave_algorithms::Real;
use redwave_device::bf16;
use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{Array, check_cases, compare, length, open, product, values};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        bf16_is_scaled_and_added_with_a_bias,
        f32_is_exact_where_any_order_is,
        a_long_sum_gives_the_same_bits_in_a_graph,
        arguments_that_do_not_agree_are_named,
    ]
}

#[derive(Debug)]
struct Case {
    /// The height and width of the result, and the length of the sum.
    sides: [usize; 3],
    matrices: usize,
    /// Whether there is one `b` for the whole batch.
    shares_b: bool,
    padding: usize,
}

fn fixed(stream: &Stream) -> Vec<Case> {
    let case = |(sides, matrices, padding)| Case {
        sides,
        matrices,
        shares_b: padding == 8,
        padding,
    };
    // Enough of the larger tiles to fill the device.
    let many = stream.device().properties().multiprocessors as usize;
    let long = if stream.device().platform() == Platform::Sim {
        200
    } else {
        2000
    };
    Vec::from_iter(
        [
            ([0, 5, 3], 1, 0),
            ([5, 0, 3], 1, 0),
            ([20, 30, 3], 0, 0),
            ([20, 30, 0], 2, 0),
            ([2, 30, 0], 1, 0),
            ([1, 1, 1], 1, 0),
            ([3, 1001, 77], 2, 1),
            ([2, 333, 177], 2, 1),
            ([301, 1, 264], 1, 0),
            ([136, 2, 1500], 1, 8),
            ([1000, 4, 520], 1, 0),
            ([2, 3, 20_001], 2, 0),
            ([4, 2, 20_000], 1, 8),
            ([24, 17, 3000], 1, 0),
            ([65, 63, 129], 3, 8),
            ([120, 128, long], 2 * many, 8),
            ([248, 256, 3 * long], many, 8),
        ]
        .map(case),
    )
}

fn check<T: Real>(
    stream: &Stream,
    multiply: impl Fn(ViewNd<'_, T, 3>, ViewNd<'_, T, 3>, &[i8], ViewNdMut<'_, T, 3>) -> Result,
    expected: impl Fn(f32, f32, i8) -> f32,
) -> Result {
    let draw = |rng: &mut Rng| Case {
        sides: [300, 300, 500].map(|most| length(rng, stream, most)),
        matrices: rng.usize(1..3),
        shares_b: rng.bool(),
        padding: rng.usize(..2) * rng.usize(..9),
    };
    check_cases(
        fixed(stream),
        draw,
        |&Case {
             sides: sides @ [m, n, k],
             matrices,
             shares_b,
             padding,
         },
         rng| {
            // Sums of these are exact in any order. Matrices repeat, so that the CPU need not multiply many.
            let mut small = |len| values::<T>(len, || rng.i8(-8..9).into());
            let (a, b, old) = (
                [small(m * k), small(m * k)],
                [small(k * n), small(k * n)],
                small(matrices * m * n),
            );
            let batch = |both: &[Vec<f32>; 2], count| {
                Vec::from_iter((0..count).flat_map(|index| both[index % 2].iter().copied()))
            };
            let b_count = if shares_b { 1 } else { matrices };
            let bias = Vec::from_iter((0..n).map(|_| rng.i8(..)));
            let stored_a = Array::new(stream, &batch(&a, matrices), [matrices, k, m], padding)?;
            let stored_b = Array::new(stream, &batch(&b, b_count), [b_count, n, k], padding)?;
            let mut c = Array::new(stream, &old, [matrices, m, n], padding)?;
            multiply(stored_a.view()?, stored_b.view()?, &bias, c.view_mut()?)?;

            let sums = [0, 1].map(|index| {
                product(
                    sides,
                    |y, step| a[index][step * m + y],
                    |x, step| b[if shares_b { 0 } else { index }][x * k + step],
                )
            });
            let sums = batch(&sums, matrices).into_iter().enumerate();
            compare(
                &c.download(stream)?,
                sums.map(|(i, sum)| T::nearest(expected(old[i], sum, bias[i % n])).into()),
                |_| 0.0,
            )
        },
    )
}

fn bf16_is_scaled_and_added_with_a_bias() -> Result {
    let (kernels, stream) = open()?;
    check::<bf16>(
        &stream,
        |a, b, bias, c| Ok(kernels.blend(&stream, a, b, &stream.upload(bias)?, c, 0.5, -2.0)?),
        |old, sum, bias| 0.5 * sum - 2.0 * old + f32::from(bias),
    )
}

fn f32_is_exact_where_any_order_is() -> Result {
    let (kernels, stream) = open()?;
    check::<f32>(
        &stream,
        |a, b, _, c| Ok(kernels.product_f32(&stream, a, b, c)?),
        |_, sum, _| sum,
    )
}

fn a_long_sum_gives_the_same_bits_in_a_graph() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(1));
    for (m, n, k) in [(20, 30, 4000), (2, 9, 30_000)] {
        let a = stream.upload_nd(&values::<f32>(k * m, || rng.f32() - 0.5), [k, m])?;
        let b = stream.upload_2d(&values::<f32>(n * k, || rng.f32() - 0.5), k)?;
        let (mut first, mut second) = (stream.zeros_2d(n, m)?, stream.zeros_nd([m, n])?);
        kernels.product_f32(&stream, &a, &b, &mut first)?;
        let graph =
            stream.capture(|stream| Ok(kernels.product_f32(stream, &a, &b, &mut second)?))?;
        graph.replay()?;
        graph.replay()?;
        let first = stream.download(&first)?;
        ensure!(first.iter().all(|&sum| sum != 0.0) && first == stream.download_nd(&second)?);
    }
    Ok(())
}

fn arguments_that_do_not_agree_are_named() -> Result {
    let (kernels, stream) = open()?;
    let error =
        |a: [usize; 3], b: [usize; 3], bias: usize, c: [usize; 3], step: usize| -> Result<String> {
            let (a, b, mut c) = (
                stream.zeros_nd(a)?,
                stream.zeros_nd(b)?,
                stream.zeros_nd(c)?,
            );
            let result = kernels.blend(
                &stream,
                a.view().step_by(2, step)?,
                &b,
                &stream.zeros(bias)?,
                &mut c,
                1.0,
                0.0,
            );
            Ok(result.err().map(|it| it.to_string()).unwrap_or_default())
        };
    let (a, b, c) = ([2, 7, 3], [2, 5, 7], [2, 3, 5]);
    assert_eq!(error(a, b, 5, c, 1)?, "");
    assert_eq!(
        error(a, [2, 5, 6], 5, c, 1)?,
        "`b` is 6 wide and 5 high, but must be 7 wide and 5 high"
    );
    assert_eq!(
        error(a, b, 5, [2, 4, 5], 1)?,
        "`c` is 5 wide and 4 high, but must be 5 wide and 3 high"
    );
    assert_eq!(
        error([3, 7, 3], b, 5, c, 1)?,
        "`a` has the shape [3, 7, 3], but must have [2, 7, 3]"
    );
    assert_eq!(
        error(a, b, 4, c, 1)?,
        "`bias` has 4 elements, but must have 5"
    );
    assert_eq!(
        error([2, 7, 6], b, 5, c, 2)?,
        "`a` must have contiguous rows"
    );
    Ok(())
}
