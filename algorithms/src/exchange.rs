//! Exchanging items among a block's threads, through shared memory.

use core::array;

use bytemuck::{Pod, Zeroable};
use redwave_device::{
    block,
    cell::{self, Cell},
    shared::{self, Shared},
    thread, unroll,
};

use crate::tile::Wide;

/// How long a `Shared<[Wide; _]>` must be to hold `len` elements of `T`.
pub const fn wides<T>(len: usize) -> usize {
    (len * size_of::<T>()).div_ceil(size_of::<Wide>())
}

/// Shared memory that can hold arrays of any types, and be used again for others.
///
/// ```
/// # use redwave_algorithms::{exchange::{Exchange, wides}, tile::Wide};
/// # use redwave_device::prelude::*;
/// fn to_blocked(striped: [f32; 5], shared: Shared<[Wide; wides::<f32>(256 * 5)]>) -> [f32; 5] {
///     Exchange::new(shared).striped_to_blocked(striped)
/// }
/// ```
#[derive(Debug)]
pub struct Exchange<'id, const WIDES: usize>(Shared<'id, [Wide; WIDES], shared::Cell>);

impl<'id, const WIDES: usize> Exchange<'id, WIDES> {
    /// It has a barrier.
    pub fn new(shared: Shared<'id, [Wide; WIDES]>) -> Self {
        Self(block::sync(shared.fill(|_| Wide::zeroed()).then_cells()))
    }

    /// A barrier, which must come between two threads' uses of an element.
    pub fn sync(&self) {
        block::sync(&self.0);
    }

    /// The array of `len` elements that starts `start` [wides] in. It panics if that does not fit.
    #[track_caller]
    pub fn array<T: Pod>(&self, start: usize, len: usize) -> Array<'_, T> {
        const {
            assert!(
                align_of::<T>() <= align_of::<Wide>(),
                "an element is aligned to at most 16 bytes"
            )
        };
        Array(&cell::cast(&self.0[start..]).unwrap_or_default()[..len])
    }

    /// Takes items that are a block's width apart, and gives consecutive ones. It has two barriers.
    pub fn striped_to_blocked<T: Pod, const N: usize>(&self, items: [T; N]) -> [T; N] {
        self.through(|array| array.set_striped(items), Array::blocked)
    }

    /// The reverse of [`striped_to_blocked`](Self::striped_to_blocked).
    pub fn blocked_to_striped<T: Pod, const N: usize>(&self, items: [T; N]) -> [T; N] {
        self.through(|array| array.set_blocked(items), Array::striped)
    }

    fn through<'a, T: Pod, const N: usize>(
        &'a self,
        write: impl FnOnce(Array<'a, T>),
        read: impl FnOnce(Array<'a, T>) -> [T; N],
    ) -> [T; N] {
        let array = self.array(0, N * block::size());
        write(array);
        self.sync();
        let items = read(array);
        self.sync();
        items
    }
}

/// An array in an [`Exchange`]. An index beyond its end stands for its last element, which takes
/// fewer instructions than a check.
///
/// With an odd number of items for each thread, blocked accesses have no bank conflicts.
#[derive(Clone, Copy)]
pub struct Array<'a, T>(&'a [Cell<T>]);

impl<'a, T: Pod> Array<'a, T> {
    /// The element at `index`.
    pub fn at(self, index: u32) -> &'a Cell<T> {
        &self.0[index.min(self.0.len() as u32 - 1) as usize]
    }

    /// This thread's `N` consecutive elements.
    pub fn blocked<const N: usize>(self) -> [T; N] {
        array::from_fn(|k| self.at((thread::index() * N + k) as u32).get())
    }

    /// Sets them.
    pub fn set_blocked<const N: usize>(self, items: [T; N]) {
        unroll::<N>(|k| self.at((thread::index() * N + k) as u32).set(items[k]));
    }

    /// This thread's `N` elements that are a block's width apart.
    pub fn striped<const N: usize>(self) -> [T; N] {
        array::from_fn(|k| self.at((k * block::size() + thread::index()) as u32).get())
    }

    /// Sets them.
    pub fn set_striped<const N: usize>(self, items: [T; N]) {
        unroll::<N>(|k| {
            self.at((k * block::size() + thread::index()) as u32)
                .set(items[k])
        });
    }
}
