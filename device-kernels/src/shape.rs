//! The shapes and the grid of the matrix products.
//!
//! `Grid::auto` goes by the layout that the host's build sees, and theirs may depend on the vendor.

use redwave::{Grid, Pod, arg::Read2d};
use redwave_algorithms::{__private::check_shape, Result};

/// Blocks of 1,024 threads stay within the limit of an axis. Outputs stride over what is left.
const MAX_BLOCKS: usize = u32::MAX as usize / 1024;

/// A block for each `per_block` width and height of a matrix.
pub(crate) fn blocks_over_2d(width: usize, height: usize, per_block: (usize, usize)) -> Grid {
    Grid::blocks((
        width.div_ceil(per_block.0).min(MAX_BLOCKS),
        height.div_ceil(per_block.1).min(u16::MAX.into()),
    ))
}

/// Whether `c` can be the matrix product `a · b`.
pub(crate) fn check_product<T: Pod, U: Pod>(
    a: &impl Read2d<T>,
    b: &impl Read2d<T>,
    c: &impl Read2d<U>,
) -> Result {
    check_shape("b", (b.width(), b.height()), (b.width(), a.width()))?;
    check_shape("c", (c.width(), c.height()), (b.width(), a.height()))
}
