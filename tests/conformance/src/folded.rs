//! A layout that `redwave-device` does not have.

use redwave_device::{
    layout::{BlockShape, Layout},
    prelude::*,
};

/// Thread `t` has pair `t` from the tile's start, and pair `t` from its end.
pub enum Folded {}

// SAFETY: the tile has two pairs for each thread. The first runs divide its first half among the
// threads, and the second runs its second half.
unsafe impl Layout for Folded {
    type Shape = [[(); 2]; 2];

    fn tile(block: BlockShape) -> [usize; 1] {
        [4 * block.size()]
    }

    fn origin() -> [usize; 1] {
        [2 * thread::index()]
    }

    fn offset(run: usize) -> [usize; 1] {
        [run * (4 * (block::size() - thread::index()) - 2)]
    }
}
