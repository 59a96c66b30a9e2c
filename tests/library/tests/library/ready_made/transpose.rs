//! Matrix transposition.

use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{Gpu, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![transpose_matches_the_cpu, an_untransposed_shape_is_refused]
}

fn transpose_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    for (width, height) in [
        (0, 0),
        (0, 5),
        (5, 0),
        (1, 1),
        (3, 130),
        (130, 3),
        (128, 64),
        (68, 132),
        (131, 67),
    ] {
        let matrix = random(width * height, 1, |rng| rng.i32(..));
        let expected: Vec<_> = (0..matrix.len())
            .map(|i| matrix[i % height * width + i / height])
            .collect();
        for padding in [0, 1, 4] {
            let shapes = ((width, height), (height, width));
            let transposed = gpu.map_matrix(&matrix, shapes, padding, |from, to| {
                gpu.transpose(&gpu.stream, from, to)
            })?;
            ensure!(
                transposed == expected,
                "{width} by {height}, padded by {padding}"
            );
        }
    }
    Ok(())
}

fn an_untransposed_shape_is_refused() -> Result {
    let gpu = Gpu::open()?;
    let (matrix, mut same) = (
        gpu.stream.zeros_2d::<f32>(3, 2)?,
        gpu.stream.zeros_2d(3, 2)?,
    );
    assert_eq!(
        gpu.transpose(&gpu.stream, &matrix, &mut same)
            .unwrap_err()
            .to_string(),
        "`transposed` is 3 wide and 2 high, but must be 2 wide and 3 high"
    );
    Ok(())
}
