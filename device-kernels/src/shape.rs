//! The grid of the matrix products.
//!
//! `Grid::auto` goes by the layout that the host's build sees, and theirs may depend on the vendor.

use redwave::Grid;

/// Blocks of 1,024 threads stay within the limit of an axis. Outputs stride over what is left.
const MAX_BLOCKS: usize = u32::MAX as usize / 1024;

/// A block for each `per_block` width and height of a matrix.
pub(crate) fn blocks_over_2d(width: usize, height: usize, per_block: (usize, usize)) -> Grid {
    Grid::blocks((
        width.div_ceil(per_block.0).min(MAX_BLOCKS),
        height.div_ceil(per_block.1).min(u16::MAX.into()),
    ))
}
