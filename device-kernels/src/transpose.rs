//! Matrix transposition.
//!
//! Each thread transposes a square of 4 by 4 in its registers. Every access is 16 bytes wide and a wave
//! uses whole sectors of the cache, so neither shared memory nor a barrier is needed.
//!
//! Neighbouring blocks write neighbouring columns, so their writes join up into long rows, but their
//! reads do not. A block's tile of the output is therefore tall and narrow, which gives it long rows
//! of the input.

use core::array;

use redwave_device::prelude::*;

#[kernel(block = (4, 32), instances(i32, f32))]
fn transpose_squares<T: Pod>(matrix: View2d<T>, transposed: Output2d<T, Tiles<4, 4>>) {
    for mut tile in transposed {
        let (x, y) = tile.origin();
        let square: [[T; 4]; 4] = matrix.window_or(y, x, T::zeroed());
        tile.store(array::from_fn(|column| square.map(|row| row[column])));
    }
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read2d, Write2d},
    };

    use super::{HasTransposeSquares, Pod};
    use crate::{Kernels, Result, error::check_shape};

    impl Kernels {
        /// Sets the rows of `transposed` to the columns of `matrix`, for `f32` or `i32`.
        pub fn transpose<T: Pod>(
            &self,
            stream: &Stream,
            matrix: impl Read2d<T>,
            transposed: impl Write2d<T>,
        ) -> Result
        where
            Self: HasTransposeSquares<T>,
        {
            check_shape(
                "transposed",
                (transposed.width(), transposed.height()),
                (matrix.height(), matrix.width()),
            )?;
            Ok(self.transpose_squares(stream, Grid::auto(), matrix, transposed)?)
        }
    }
}
