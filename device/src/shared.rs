//! Shared memory (AMD's LDS), which a block's threads use in phases.
//!
//! A kernel takes an array as a parameter, either `Shared<[T; N]>` or, sized at launch,
//! `Shared<[T]>`. The array's type says what the block may do with it until the next
//! [`block::sync`], so nothing is read before it is written, or while another thread writes it.
//!
//! | Phase | A thread may | `block::sync` leads to |
//! |---|---|---|
//! | [`Blank`] | [`fill`](Shared::fill) its share | [`Read`], once filled |
//! | [`Read`] | read any element | [`Blank`] |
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

use core::{marker::PhantomData, ops::Deref};

use bytemuck::Pod;

use crate::{
    atomic::{self, Block, Element},
    block, thread,
};

/// An array in shared memory, in phase `P`.
///
/// `'id` is invariant and differs between a kernel's arrays. Threads therefore cannot disagree
/// about which array they hand to a barrier.
#[derive(Debug)]
pub struct Shared<'id, A: ?Sized, P = Blank> {
    pub(crate) array: *mut A,
    phase: PhantomData<(*mut &'id (), P)>,
}

/// The phase in which the array's contents are unknown, and each thread may write its share.
#[derive(Debug)]
pub enum Blank {}

/// The phase in which every thread may read every element.
#[derive(Debug)]
pub enum Read {}

/// The phase in which every thread may update every element atomically.
#[derive(Debug)]
pub enum Atomic {}

/// The phase of an array that this thread is done with. [`block::sync`] takes it to phase `P`.
#[derive(Debug)]
pub struct Before<P>(PhantomData<P>);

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
        let first = A::elements(self.array).cast::<A::Element>();
        // Counting rounds gives a loop that unrolls once the block's size is known.
        for round in 0..self.len().div_ceil(block::size().max(1)) {
            let index = round * block::size() + thread::index();
            if index < self.len() {
                // SAFETY: the element is in bounds and this thread's, and no thread reads it now.
                unsafe { first.add(index).write(element(index)) };
            }
        }
        self.into_phase()
    }
}

impl<'id, A: Array<Element: Element> + ?Sized> Shared<'id, A, Before<Read>> {
    /// Makes the next phase [`Atomic`].
    #[must_use = "pass the array to `block::sync`"]
    pub fn then_atomic(self) -> Shared<'id, A, Before<Atomic>> {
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
    note = "it takes a filled, readable or atomic `Shared` array by value, or a tuple of them"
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
    ($($from:ty => $to:ty),*) => {$(
        impl<A: Array + ?Sized> sealed::Advance for Shared<'_, A, $from> {}
        impl<'id, A: Array + ?Sized> Advance for Shared<'id, A, $from> {
            type Next = Shared<'id, A, $to>;

            unsafe fn advance(self) -> Self::Next {
                self.into_phase()
            }
        }
    )*};
}

phases!(Before<Read> => Read, Before<Atomic> => Atomic, Before<Blank> => Blank, Read => Blank, Atomic => Read);
phases!(crate::matrix::Fetched => Read);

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
