//! The calling thread (AMD's work-item).

use core::hint::assert_unchecked;

use crate::{block, grid::Dim3, sys};

pub(crate) fn position_along(axis: u32) -> u32 {
    match sys::declared_block_size(axis) {
        0 => sys::thread_position(axis),
        1 => 0,
        size => {
            let position = sys::thread_position(axis);
            // SAFETY: the launcher refuses any block size but the declared one.
            unsafe { assert_unchecked(position < size) };
            position
        }
    }
}

/// The launcher keeps each axis below 2^32 threads.
pub(crate) fn global_position_along(axis: u32) -> u32 {
    block::position_along(axis) * block::size_along(axis) + position_along(axis)
}

/// The thread's position in its block.
#[doc(alias = "threadIdx")]
pub fn position() -> Dim3 {
    Dim3::position(position_along)
}

/// The thread's index in its block, below [`block::size`] whatever the block's shape.
pub fn index() -> usize {
    ((position_along(2) * block::size_along(1) + position_along(1)) * block::size_along(0)
        + position_along(0)) as usize
}

/// The thread's position in the grid.
pub fn global_position() -> Dim3 {
    Dim3::position(global_position_along)
}

/// The thread's index in the grid, below [`grid::threads`](crate::grid::threads) whatever the
/// launch's shape. The threads of a block have consecutive indices.
pub fn global_index() -> usize {
    if sys::grid_axes() == 1 {
        global_position_along(0) as usize
    } else {
        block::index() * block::size() + index()
    }
}

/// As [`index`], but new to the optimiser. What is computed from it is not hoisted out of a loop or a
/// cold branch, to where it would take up registers.
pub(crate) fn unknown_index() -> usize {
    let unknown = sys::opaque_word(index() as u32) as usize;
    // SAFETY: it is the thread's index.
    unsafe { core::hint::assert_unchecked(unknown < block::size()) };
    unknown
}
