//! Outputs of any rank, with any strides.

use core::{array, marker::PhantomData};

use bytemuck::Pod;
use redwave_abi::Geometry;

use super::{Scatter, Strided};
use crate::{
    ViewNd, block,
    cell::CellsNd,
    grid::{self, Stride},
    sys, thread,
};

/// A kernel parameter: an array with `N` axes to write, indexed as a [`ViewNd`] is.
///
/// `P` is [`Strided`], [`Tiled`] or [`Scatter`]. The host may slice, split or transpose it. A kernel may not,
/// since its threads could then disagree about which of them owns an element.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn channels_last(x: ViewNd<f32, 3>, y: OutputNd<f32, 3>) {
///     for ([row, column, channel], y) in y {
///         *y = x[[channel, row, column]];
///     }
/// }
/// # let mut y = [0.0; 4];
/// # channels_last(ViewNd::new(&[1.0, 2.0, 3.0, 4.0], [2, 1, 2]), OutputNd::new(&mut y, [1, 2, 2]));
/// # assert_eq!(y, [1.0, 3.0, 2.0, 4.0]);
/// ```
#[derive(Debug)]
pub struct OutputNd<'a, T, const N: usize, P = Strided> {
    first: *mut T,
    geometry: Geometry<N>,
    borrow: PhantomData<&'a mut [T]>,
    partition: PhantomData<fn(P) -> P>,
}

/// The partition in which a block takes a tile of its own shape, and each thread one element of it.
///
/// The block's x, y and z lie along the last three axes, and z continues over any others. All of a
/// block's threads iterate together, so the loop may use barriers.
#[derive(Debug)]
pub enum Tiled {}

impl<T, const N: usize, P> OutputNd<'_, T, N, P> {
    /// # Safety
    /// The elements must be valid, distinct and exclusive to the launch, and every thread must make
    /// this call once, with the same arguments and the same `P`.
    pub(crate) unsafe fn from_parts(first: *mut T, geometry: Geometry<N>) -> Self {
        Self {
            first,
            geometry,
            borrow: PhantomData,
            partition: PhantomData,
        }
    }

    /// How many elements there are along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.geometry.shape
    }

    /// Borrows the output, to go over it more than once or lend it to a function.
    pub fn reborrow(&mut self) -> OutputNd<'_, T, N, P> {
        OutputNd { ..*self }
    }
}

impl<T: Pod, const N: usize> OutputNd<'_, T, N, Scatter> {
    /// Its elements, which any thread may read and write.
    pub fn cells(&self) -> CellsNd<'_, T, N> {
        // SAFETY: no thread holds a reference to an element, and a cell has its element's layout.
        unsafe { ViewNd::from_parts(self.first.cast(), self.geometry) }
    }
}

#[cfg(not(gpu))]
impl<'a, T, const N: usize, P> OutputNd<'a, T, N, P> {
    /// Lets host tests call a kernel, or a function that takes an output, as a grid of one thread.
    #[track_caller]
    pub fn new(elements: &'a mut [T], shape: [usize; N]) -> Self {
        let geometry = ViewNd::new(elements, shape);
        let (shape, strides) = (geometry.shape(), geometry.strides());
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::from_parts(elements.as_mut_ptr(), Geometry { shape, strides }) }
    }
}

/// A thread's elements of a [`Strided`] output, each with its index. The grid strides over them in
/// row-major order.
#[derive(Debug)]
pub struct ElementsNd<'a, T, const N: usize> {
    output: OutputNd<'a, T, N>,
    numbers: Stride,
}

impl<'a, T, const N: usize> IntoIterator for OutputNd<'a, T, N> {
    type Item = ([usize; N], &'a mut T);
    type IntoIter = ElementsNd<'a, T, N>;

    fn into_iter(self) -> Self::IntoIter {
        let (first, step) = grid::index_and_threads();
        ElementsNd {
            numbers: Stride::over_output(first, step, self.geometry.len()),
            output: self,
        }
    }
}

impl<'a, T, const N: usize> Iterator for ElementsNd<'a, T, N> {
    type Item = ([usize; N], &'a mut T);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.output.geometry.index_of(self.numbers.next()?);
        let offset = self.output.geometry.offset(index);
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        Some((index, unsafe { &mut *self.output.first.add(offset) }))
    }
}

/// A thread's place in one tile of a [`Tiled`] output. At the output's edge it may have no element.
#[derive(Debug)]
pub struct Point<'a, T, const N: usize> {
    /// The index of the tile's first element.
    pub tile_origin: [usize; N],
    /// The thread's own index, which may be beyond the output's shape.
    pub index: [usize; N],
    first: *mut T,
    /// Kept apart from `first`, since a pointer that may be null hides which buffer it is in.
    offset: Option<usize>,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T, const N: usize> Point<'a, T, N> {
    /// The thread's element, if the output has one there.
    pub fn element(self) -> Option<&'a mut T> {
        // SAFETY: the element exists. Only this block visits its tile, once, and each of the block's
        // threads has another place in it.
        self.offset
            .map(|offset| unsafe { &mut *self.first.add(offset) })
    }
}

/// A thread's [`Point`] in each of its block's tiles.
#[derive(Debug)]
pub struct Points<'a, T, const N: usize> {
    output: OutputNd<'a, T, N, Tiled>,
    /// Where the next tile starts, along the grid's x, y and z.
    next: [usize; 3],
    is_over: bool,
    is_single: bool,
}

/// A shape's extents along the grid's x, y and z.
fn along_the_grid<const N: usize>(shape: [usize; N]) -> [usize; 3] {
    let last = |back: usize| N.checked_sub(back).map_or(1, |axis| shape[axis]);
    let rest = (0..N.saturating_sub(2)).fold(1_usize, |all, axis| all.wrapping_mul(shape[axis]));
    [last(1), last(2), rest]
}

fn first_tile(axis: usize) -> usize {
    (block::position_along(axis as u32) * block::size_along(axis as u32)) as usize
}

fn grid_step(axis: usize) -> usize {
    grid::threads_along(axis as u32) as usize
}

impl<'a, T, const N: usize> IntoIterator for OutputNd<'a, T, N, Tiled> {
    type Item = Point<'a, T, N>;
    type IntoIter = Points<'a, T, N>;

    fn into_iter(self) -> Self::IntoIter {
        let [width, height, depth] = along_the_grid(self.shape());
        let [x, y, z] = [first_tile(0), first_tile(1), first_tile(2)];
        let is_covered =
            (grid_step(0) >= width) & (grid_step(1) >= height) & (grid_step(2) >= depth);
        let has_tile = (x < width) & (y < height) & (z < depth);
        Points {
            output: self,
            next: [x, y, z],
            is_over: !(sys::proved(has_tile) || has_tile),
            is_single: sys::proved(is_covered),
        }
    }
}

impl<T, const N: usize> Points<'_, T, N> {
    /// The index of the element at this place along the grid's axes.
    fn index(&self, [x, y, z]: [usize; 3]) -> [usize; N] {
        let mut planes = self.output.geometry;
        planes.shape = array::from_fn(|axis| if axis + 2 < N { planes.shape[axis] } else { 1 });
        let plane = planes.index_of(z);
        array::from_fn(|axis| match N - axis {
            1 => x,
            2 => y,
            _ => plane[axis],
        })
    }
}

impl<'a, T, const N: usize> Iterator for Points<'a, T, N> {
    type Item = Point<'a, T, N>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return None;
        }
        let ([width, height, depth], [x, y, z]) = (along_the_grid(self.output.shape()), self.next);
        self.next = match [x + grid_step(0), y + grid_step(1)] {
            [right, _] if right < width => [right, y, z],
            [_, below] if below < height => [first_tile(0), below, z],
            _ => [first_tile(0), first_tile(1), z + grid_step(2)],
        };
        self.is_over = self.is_single | (self.next[2] >= depth);

        let own = |axis: u32, start: usize| start + thread::position_along(axis) as usize;
        let place = [own(0, x), own(1, y), own(2, z)];
        let exists = (place[0] < width) & (place[1] < height) & (place[2] < depth);
        let index = self.index(place);
        Some(Point {
            tile_origin: self.index([x, y, z]),
            index,
            first: self.output.first,
            offset: exists.then_some(self.output.geometry.offset(index)),
            borrow: PhantomData,
        })
    }
}

/// What the host's side of a `#[kernel]` calls.
#[cfg(not(gpu))]
pub(crate) mod host {
    use super::{Scatter, Strided, Tiled, along_the_grid};

    /// The extent that the tiles must cover, along how many of the grid's axes, and a tile's size.
    type Tiling = ([usize; 3], usize, fn([u32; 3], u32) -> [usize; 2]);

    #[diagnostic::on_unimplemented(
        message = "an `OutputNd` is `Strided`, `Tiled` or `Scatter`, not `{Self}`"
    )]
    pub trait PartitionNd {
        const AXES: usize;
    }

    impl PartitionNd for Scatter {
        const AXES: usize = 0;
    }

    impl PartitionNd for Strided {
        const AXES: usize = 1;
    }

    impl PartitionNd for Tiled {
        const AXES: usize = 3;
    }

    /// How an output of this shape is cut into tiles.
    pub fn tiling_nd<P: PartitionNd, const N: usize>(shape: [usize; N]) -> Tiling {
        let extent = along_the_grid(shape);
        match P::AXES {
            3 => (extent, 3, |[x, y, _], _| [x as usize, y as usize]),
            axes => ([extent.iter().product(), 1, 1], axes, |[x, y, z], _| {
                [(x * y * z) as usize, 1]
            }),
        }
    }
}
