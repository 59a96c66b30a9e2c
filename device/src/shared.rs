//! Shared memory (AMD's LDS), which a block's threads use in phases.
//!
//! A kernel takes an array as a parameter, either `Shared<[T; N]>` or, sized at launch,
//! `Shared<[T]>`. The array's type says what the block may do with it until the next
//! [`block::sync`], so nothing is read before it is written, or while another thread writes it.
//!
//! | Phase | A thread may | `block::sync` leads to |
//! |---|---|---|
//! | [`Blank`] | [`fill`](Shared::fill) its elements, or [`store`](Shared::store) its items in a [layout](crate::layout) | [`Read`], once written |
//! | [`Read`] | read any element | [`Blank`] |
//! | [`Cell`] | read and write any element | [`Read`] |
//! | [`Atomic`] | update any element atomically | [`Read`] |
//!
//! ```
//! # use redwave_device::prelude::*;
//! # redwave_device::kernels!(@unbuilt);
//! /// Reverses each group of 256 elements.
//! #[kernel(block = 256)]
//! pub fn reverse(x: &[f32], y: Output<f32, PerThread>, tile: Shared<[f32; 256]>) {
//!     let tile = block::sync(tile.fill(|i| x[block::index() * 256 + i]));
//!     if let Some((_, y)) = y.element() {
//!         *y = tile[255 - thread::index()];
//!     }
//! }
//! # fn main() {}
//! ```

use core::{marker::PhantomData, mem::MaybeUninit, ops::Deref};

use bytemuck::Pod;

use crate::{
    atomic::{self, Block, Element},
    block, cell,
    layout::{Arrays, BlockShape, Items, Layout, Region, Share, Strided},
    view::Pitched,
};

/// An array in shared memory, in phase `P`.
///
/// `'id` is invariant and differs between a kernel's arrays. Threads therefore cannot disagree
/// about which array they hand to a barrier.
#[derive(Debug)]
pub struct Shared<'id, A: ?Sized, P = Blank> {
    pub(crate) array: *mut A,
    phase: PhantomData<*mut (&'id (), P)>,
}

/// The phase in which the array's contents are unknown, and each thread may write its share.
#[derive(Debug)]
pub enum Blank {}

/// The phase in which every thread may read every element.
#[derive(Debug)]
pub enum Read {}

/// The phase in which every thread may read and write every element, as a [`cell::Cell`].
/// `block::sync(&array)` is a barrier within the phase.
#[derive(Debug)]
pub enum Cell {}

/// The phase in which every thread may update every element atomically.
#[derive(Debug)]
pub enum Atomic {}

/// The phase of an array that this thread is done with. [`block::sync`] takes it to phase `P`.
///
/// `L` is the layout in which the thread wrote its share, in `RANK` dimensions. It is part of the
/// type, so threads that meet at a barrier have used the same one, and left no element unwritten.
#[derive(Debug)]
pub struct Before<P, L = Strided, const RANK: usize = 1>(PhantomData<(P, L)>);

mod sealed {
    pub trait Array {
        type Element;

        fn elements(array: *mut Self) -> *mut [Self::Element];
    }

    pub trait Advance {}
}

/// `[T; N]` or `[T]`, where `T` is [`Pod`].
pub trait Array: sealed::Array<Element: Pod> {}

impl<T: Pod, const N: usize> Array for [T; N] {}
impl<T, const N: usize> sealed::Array for [T; N] {
    type Element = T;

    fn elements(array: *mut Self) -> *mut [T] {
        array
    }
}

impl<T: Pod> Array for [T] {}
impl<T> sealed::Array for [T] {
    type Element = T;

    fn elements(array: *mut Self) -> *mut [T] {
        array
    }
}

impl<'id, A: Array + ?Sized, P> Shared<'id, A, P> {
    /// How many elements the array has.
    pub fn len(&self) -> usize {
        A::elements(self.array).len()
    }

    /// Whether the array has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn into_phase<Next>(self) -> Shared<'id, A, Next> {
        Shared {
            array: self.array,
            phase: PhantomData,
        }
    }
}

impl<'id, A: Array + ?Sized> Shared<'id, A> {
    /// # Safety
    /// `array` must be shared memory that nothing else uses, the same for the whole block, and
    /// no other array may have this `'id`.
    pub(crate) unsafe fn new(array: *mut A) -> Self {
        Self {
            array,
            phase: PhantomData,
        }
    }

    /// Writes `element(i)` to each element `i` of this thread's share, in rising order. Element
    /// `i` belongs to thread `i % block::size()`.
    #[must_use = "pass the array to `block::sync` to read it"]
    pub fn fill(
        self,
        mut element: impl FnMut(usize) -> A::Element,
    ) -> Shared<'id, A, Before<Read>> {
        let elements = A::elements(self.array) as *mut [MaybeUninit<A::Element>];
        // Counting tiles gives a loop that unrolls once the block's size is known.
        for tile in 0..self.len().div_ceil(block::size().max(1)) {
            let start = tile * block::size();
            // SAFETY: the tile starts within the array, which no thread reads in this phase.
            let share = unsafe { Share::<_, Strided>::new(elements.into(), [tile], [start]) };
            let index = share.start();
            if let Some(place) = share.into_first_run().first_mut() {
                place.write(element(index));
            }
        }
        self.into_phase()
    }

    /// Writes this thread's items in the layout `L`, in wide accesses. Items beyond the array's end
    /// are left out. It panics if the array is longer than one tile.
    ///
    /// [Loading](crate::Load::load_tile) them in another layout exchanges items among the threads:
    ///
    /// ```
    /// # use redwave_device::{layout::BlockStripes, prelude::*};
    /// fn blocked_to_striped(items: [u32; 4], exchange: Shared<[u32; 1024]>) -> [[u32; 1]; 4] {
    ///     block::sync(exchange.store::<Runs<4>>(items)).load_tile::<BlockStripes<1, 4>>(0, 0)
    /// }
    /// ```
    #[must_use = "pass the array to `block::sync` to read it"]
    #[track_caller]
    pub fn store<L: Layout<Shape: Arrays>>(
        self,
        items: Items<A::Element, L>,
    ) -> Shared<'id, A, Before<Read, L>> {
        let region = A::elements(self.array).into();
        self.store_tile(region, items)
    }

    /// `region` must be the whole array.
    #[track_caller]
    fn store_tile<T: Pod, L: Layout<RANK, Shape: Arrays>, const RANK: usize>(
        self,
        region: Region<T, RANK>,
        items: Items<T, L, RANK>,
    ) -> Shared<'id, A, Before<Read, L, RANK>> {
        let tile = L::tile(BlockShape::current());
        assert!(
            (0..RANK).all(|axis| region.extent[axis] <= tile[axis]),
            "the shared array is larger than the layout's tile, so part of it would not be written"
        );
        // SAFETY: no thread reads the array in this phase, and neither does the store.
        unsafe { Share::<T, L, RANK>::new(region, [0; RANK], [0; RANK]) }.store(items);
        self.into_phase()
    }
}

impl<'id, T: Pod, const W: usize, const H: usize> Shared<'id, [[T; W]; H]> {
    /// As [`store`](Self::store), to `H` rows of `W` elements.
    #[must_use = "pass the array to `block::sync` to read it"]
    #[track_caller]
    pub fn store_2d<L: Layout<2, Shape: Arrays>>(
        self,
        items: Items<T, L, 2>,
    ) -> Shared<'id, [[T; W]; H], Before<Read, L, 2>> {
        let region = Pitched::packed(self.array.cast(), W, H).into();
        self.store_tile(region, items)
    }
}

impl<'id, A: Array<Element: Element> + ?Sized, L, const RANK: usize>
    Shared<'id, A, Before<Read, L, RANK>>
{
    /// Makes the next phase [`Atomic`].
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_atomic(self) -> Shared<'id, A, Before<Atomic, L, RANK>> {
        self.into_phase()
    }
}

impl<'id, A: Array<Element: Element> + ?Sized> Shared<'id, A, Read> {
    /// Makes the next phase [`Atomic`], with the contents kept.
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_atomic(self) -> Shared<'id, A, Before<Atomic>> {
        self.into_phase()
    }
}

impl<'id, A: Array + ?Sized, L, const RANK: usize> Shared<'id, A, Before<Read, L, RANK>> {
    /// Makes the next phase [`Cell`].
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_cells(self) -> Shared<'id, A, Before<Cell, L, RANK>> {
        self.into_phase()
    }
}

impl<'id, A: Array + ?Sized> Shared<'id, A, Read> {
    /// Makes the next phase [`Cell`], with the contents kept.
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_cells(self) -> Shared<'id, A, Before<Cell>> {
        self.into_phase()
    }
}

impl<'id, A: Array + ?Sized> Shared<'id, A, Cell> {
    /// Makes the next phase [`Blank`].
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_blank(self) -> Shared<'id, A, Before<Blank>> {
        self.into_phase()
    }
}

impl<'id, A: Array + ?Sized> Shared<'id, A, Atomic> {
    /// Makes the next phase [`Blank`].
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_blank(self) -> Shared<'id, A, Before<Blank>> {
        self.into_phase()
    }
}

impl<A: Array + ?Sized> Deref for Shared<'_, A, Read> {
    type Target = A;

    fn deref(&self) -> &A {
        // SAFETY: every element was written before the barrier that began this phase, and no
        // thread can write again until this one gives up `self` at another.
        unsafe { &*self.array }
    }
}

impl<A: Array + ?Sized> Deref for Shared<'_, A, Cell> {
    type Target = [cell::Cell<A::Element>];

    fn deref(&self) -> &Self::Target {
        // SAFETY: every element has been written, a cell has its element's layout, and in this
        // phase all accesses go through cells.
        unsafe { &*(A::elements(self.array) as *const Self::Target) }
    }
}

impl<A: Array<Element: Element> + ?Sized> Deref for Shared<'_, A, Atomic> {
    type Target = [atomic::Atomic<A::Element, Block>];

    fn deref(&self) -> &Self::Target {
        // SAFETY: every element has been written, an atomic has its element's layout, and in
        // this phase all accesses are atomic.
        unsafe { &*(A::elements(self.array) as *const Self::Target) }
    }
}

/// What [`block::sync`] takes: a [`Shared`] array that has a next phase, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`block::sync` cannot move `{Self}` to another phase",
    note = "it takes by value a `Shared` array that has been filled, by reference one of cells or atomics, or a tuple of these"
)]
pub trait Advance: sealed::Advance {
    /// The same in the next phase.
    type Next;

    /// # Safety
    /// The whole block must just have passed one barrier, each thread holding this value.
    #[doc(hidden)]
    unsafe fn advance(self) -> Self::Next;
}

macro_rules! phases {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        impl<A: Array + ?Sized, $($generics)*> sealed::Advance for Shared<'_, A, $from> {}
        impl<'id, A: Array + ?Sized, $($generics)*> Advance for Shared<'id, A, $from> {
            type Next = Shared<'id, A, $to>;

            unsafe fn advance(self) -> Self::Next {
                self.into_phase()
            }
        }
    )*};
}

phases! {
    [Next, L, const RANK: usize] Before<Next, L, RANK> => Next;
    [] Read => Blank;
    [] Cell => Read;
    [] Atomic => Read;
}

/// A borrowed array stays in its phase, and the barrier only orders the accesses to it.
macro_rules! lasting_phases {
    ($($phase:ty),*) => {$(
        impl<A: Array + ?Sized> sealed::Advance for &Shared<'_, A, $phase> {}
        impl<A: Array + ?Sized> Advance for &Shared<'_, A, $phase> {
            type Next = ();

            unsafe fn advance(self) {}
        }
    )*};
}

lasting_phases!(Cell, Atomic);

macro_rules! tuples {
    ($(($($index:tt $part:ident),*))*) => {$(
        impl<$($part: Advance),*> sealed::Advance for ($($part,)*) {}
        impl<$($part: Advance),*> Advance for ($($part,)*) {
            type Next = ($($part::Next,)*);

            unsafe fn advance(self) -> Self::Next {
                // SAFETY: the caller's promise covers every part.
                unsafe { ($(self.$index.advance(),)*) }
            }
        }
    )*};
}

tuples!((0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));
