//! The softmax of rows.

use redwave_harness::{Result, Test, ensure, tests};
use redwave_kernels::Error;

use crate::support::{Gpu, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        softmax_matches_the_cpu,
        softmax_of_extreme_rows,
        softmax_keeps_the_shape
    ]
}

fn softmax(gpu: &Gpu, x: &[f32], shape: (usize, usize), padding: usize) -> Result<Vec<f32>> {
    gpu.map_matrix(x, (shape, shape), padding, |x, y| {
        gpu.softmax(&gpu.stream, x, y)
    })
}

fn softmax_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    // Each kernel's widest row, and the next.
    let widths = [0, 1, 5, 1024, 1025, 4096, 4097, 16_384, 16_385, 25_003];
    for (width, height) in widths
        .map(|width| (width, 2))
        .into_iter()
        .chain([(7, 0), (70, 33)])
    {
        // The exponentials of these would overflow.
        let x = random(width * height, 1, |rng| 100.0 + 20.0 * rng.f32());
        let expected: Vec<f64> = x
            .chunks(width.max(1))
            .flat_map(|row| {
                let exponentials = row.iter().map(|&x| f64::from(x).exp());
                let sum: f64 = exponentials.clone().sum();
                exponentials.map(move |exponential| exponential / sum)
            })
            .collect();
        for padding in [0, 1] {
            let y = softmax(&gpu, &x, (width, height), padding)?;
            let is_close =
                |(&y, expected): (&f32, &f64)| (f64::from(y) / expected - 1.0).abs() < 4e-6;
            ensure!(
                y.iter().zip(&expected).all(is_close),
                "{width} by {height}, padded by {padding}"
            );
        }
    }
    Ok(())
}

fn softmax_of_extreme_rows() -> Result {
    let (gpu, infinity) = (Gpu::open()?, f32::INFINITY);
    let x = [
        [-infinity, 3.0],
        [f32::MAX, f32::MIN],
        [f32::NAN, 0.0],
        [infinity, 0.0],
        [-infinity; 2],
    ];
    let y = softmax(&gpu, x.as_flattened(), (2, x.len()), 0)?;
    ensure!(
        y[..4] == [0.0, 1.0, 1.0, 0.0] && y[4..].iter().all(|y| y.is_nan()),
        "{y:?}"
    );

    // The greatest element lies beyond what the registers hold.
    let mut x = vec![0.0; 20_000];
    x[19_999] = 1000.0;
    let y = softmax(&gpu, &x, (x.len(), 1), 0)?;
    ensure!(y.iter().zip(x).all(|(&y, x)| y == x / 1000.0));
    Ok(())
}

fn softmax_keeps_the_shape() -> Result {
    let gpu = Gpu::open()?;
    let (x, mut y) = (gpu.stream.zeros_2d(3, 2)?, gpu.stream.zeros_2d(3, 1)?);
    ensure!(matches!(
        gpu.softmax(&gpu.stream, &x, &mut y),
        Err(Error::Shape { .. })
    ));
    Ok(())
}
