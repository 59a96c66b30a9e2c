//! The grid: all the blocks of one launch.

use core::ops::Range;

use crate::{
    block, sys, thread,
    view::{clamped, narrowed},
};

/// A position or a shape along the three axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dim3 {
    /// The axis that varies fastest.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The axis that varies slowest.
    pub z: usize,
}

impl Dim3 {
    pub(crate) fn from_fn(along: impl Fn(u32) -> u32) -> Self {
        Self {
            x: along(0) as usize,
            y: along(1) as usize,
            z: along(2) as usize,
        }
    }

    pub(crate) fn position(along: impl Fn(u32) -> u32) -> Self {
        Self {
            y: sys::on_second_axis(along(1)) as usize,
            ..Self::from_fn(along)
        }
    }
}

/// The launcher keeps the y and z axes below 2^16 blocks.
pub(crate) fn blocks_along(axis: u32) -> u32 {
    if axis < sys::grid_axes() {
        sys::grid_size(axis)
    } else {
        1
    }
}

/// The launcher keeps each axis below 2^32 threads.
pub(crate) fn threads_along(axis: u32) -> u32 {
    blocks_along(axis) * block::size_along(axis)
}

/// How many blocks the grid has along each axis.
#[doc(alias = "gridDim")]
pub fn shape() -> Dim3 {
    Dim3::from_fn(blocks_along)
}

/// How many blocks the grid has.
pub fn blocks() -> usize {
    (blocks_along(2) * blocks_along(1)) as usize * blocks_along(0) as usize
}

/// How many threads the grid has.
pub fn threads() -> usize {
    if sys::grid_axes() == 1 {
        threads_along(0) as usize
    } else {
        blocks() * block::size()
    }
}

/// The thread's global index, and how many threads there are.
///
/// Most launches use only the x axis, whatever the kernel allows. A test for that is much cheaper
/// than multiplying out six sizes.
pub(crate) fn index_and_threads() -> (usize, usize) {
    let other_axes =
        blocks_along(1) | blocks_along(2) | block::size_along(1) | block::size_along(2);
    let along_x = (
        thread::global_position_along(0) as usize,
        threads_along(0) as usize,
    );
    if other_axes == 1 {
        along_x
    } else {
        (thread::global_index(), threads())
    }
}

/// What threads stride over: a length, which stands for `0..len`, or a range.
pub trait Indices {
    /// The first index, and how many there are.
    #[doc(hidden)]
    fn start_and_len(self) -> (usize, usize);
}

impl Indices for usize {
    fn start_and_len(self) -> (usize, usize) {
        (0, self)
    }
}

impl Indices for Range<usize> {
    fn start_and_len(self) -> (usize, usize) {
        (self.start, self.len())
    }
}

/// Every `step`-th of `indices`, from number `first` on.
pub(crate) fn every(
    indices: impl Indices,
    first: usize,
    step: usize,
) -> impl Iterator<Item = usize> {
    let (start, len) = indices.start_and_len();
    Stride::new(first, step, len).map(move |number| start + number)
}

/// The indices that fall to this thread when the grid strides over `0..len`, or over a range.
///
/// ```
/// # use redwave_device::grid;
/// fn my_part_of_the_sum(x: &[f32]) -> f32 {
///     grid::stride(x.len()).map(|i| x[i]).sum()
/// }
/// # assert_eq!(my_part_of_the_sum(&[1.0, 2.0]), 3.0);
/// ```
pub fn stride(indices: impl Indices) -> impl Iterator<Item = usize> {
    let (first, step) = index_and_threads();
    every(indices, first, step)
}

/// `step_by` without its first-step flag and overflow checks, which cost a kernel registers.
#[derive(Debug, Clone)]
pub(crate) struct Stride {
    next: usize,
    step: usize,
    end: usize,
    is_single: bool,
}

impl Stride {
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Self {
        Self {
            next: first,
            step,
            end,
            is_single: false,
        }
    }

    /// Each index that is still to come plus `distance`, as far as that is below the end.
    pub(crate) fn shifted(&self, distance: usize) -> Self {
        Self {
            next: self.next + distance,
            ..*self
        }
    }

    /// A grid's stride over an output. Most grids cover theirs, and then there is no loop.
    pub(crate) fn over_output(first: usize, step: usize, end: usize) -> Self {
        Self {
            is_single: sys::proved(step >= end),
            ..Self::new(first, step, end)
        }
    }
}

impl Iterator for Stride {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        (index < self.end).then(|| {
            self.next = if self.is_single {
                self.end
            } else {
                index.wrapping_add(self.step)
            };
            index
        })
    }
}

/// A grid's stride over the positions below `end`, row by row.
#[derive(Debug)]
pub(crate) struct Stride2d {
    first_x: u32,
    next: (u32, u32),
    step: (u32, u32),
    end: (u32, u32),
    in_range: bool,
    is_single: bool,
}

impl Stride2d {
    /// The positions of the member at `position` of `members`, whose z axis continues its y axis.
    /// `end` must be below 2^31.
    pub(crate) fn new(position: Dim3, members: Dim3, end: (u32, u32)) -> Self {
        let (x, y) = (
            position.x as u32,
            narrowed(position.z * members.y + position.y),
        );
        let step = (clamped(members.x), clamped(members.y * members.z));
        Self {
            first_x: x,
            next: (x, y),
            step,
            end,
            in_range: (x < end.0) & (y < end.1),
            is_single: sys::proved((step.0 >= end.0) & (step.1 >= end.1)),
        }
    }
}

impl Iterator for Stride2d {
    type Item = (u32, u32);

    fn next(&mut self) -> Option<(u32, u32)> {
        let (x, y) = self.next;
        self.in_range.then(|| {
            let right = x + self.step.0;
            self.next = if right < self.end.0 {
                (right, y)
            } else {
                (self.first_x, y + self.step.1)
            };
            self.in_range = !self.is_single & (self.next.1 < self.end.1);
            (x, y)
        })
    }
}
