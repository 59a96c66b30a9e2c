//! Kernels that count on their declared block, to be called as plain functions too.

use redwave_device::{
    matrix::{Accumulator, Fragment},
    output::WaveTiles,
    prelude::*,
};

#[kernel(block = 256)]
pub fn normalise_rows(x: View2d<f32>, y: Output2d<f32, Rows<1>>) {
    for (row, runs) in y {
        let mine: f32 = x[row].iter().skip(thread::index()).step_by(256).sum();
        let mean = block::reduce(mine, Sum) / x.width() as f32;
        for mut run in runs {
            run.store(x[row].load_or(run.start(), 0.0).map(|x| x / mean));
        }
    }
}

#[kernel(block = (8, 5))]
pub fn tell_places([first, _]: [usize; 2], out: Output<[usize; 4], PerThread>) {
    let Some((_, out)) = out.element() else {
        return;
    };
    let (thread, block) = (thread::position(), block::index());
    *out = [
        first + block * 40 + thread::index(),
        thread.x,
        thread.y,
        block,
    ];
}

/// Calls another kernel as a helper.
#[kernel(block = 64)]
pub fn count_twice(mut y: Output<u32>) {
    count_once(y.reborrow());
    count_once(y);
}

#[kernel(block = 32)]
pub fn count_once(y: Output<u32>) {
    for (i, y) in y {
        *y += (i % block::size()) as u32;
    }
}

#[kernel(block = (128, 1))]
pub fn square_matrix(a: View2d<f16>, c: Output2d<f32, WaveTiles<32, 32>>) {
    for mut tile in c {
        let (x, y) = tile.origin();
        for row in 0..tile.rows() {
            for column in 0..tile.columns() {
                let mut sums = Accumulator::ZERO;
                for k in (0..a.width()).step_by(16) {
                    let left = Fragment::load(a, k, y + 16 * row);
                    sums.add_product(left, Fragment::load(a, x + 16 * column, k));
                }
                tile.store(column, row, sums);
            }
        }
    }
}
