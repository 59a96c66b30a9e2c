//! Wide reads from a slice.

use bytemuck::Pod;

use crate::{
    layout::{Arrays, Items, Layout, Tile},
    sys, unroll, wide,
};

/// Wide reads from a slice, which may be an input or a readable shared array.
pub trait Load<T: Pod>: sealed::Load {
    /// The `N` elements from `start` on, with `fill` for any beyond the end, read in accesses of
    /// up to 16 bytes.
    ///
    /// ```
    /// # use redwave_device::prelude::*;
    /// assert_eq!([1, 2, 3, 4, 5].load_or(3, 0), [4, 5, 0, 0]);
    /// ```
    fn load_or<const N: usize>(&self, start: usize, fill: T) -> [T; N];

    /// This thread's items of one tile, by the layout `L`, with `fill` for any beyond the end.
    /// `tile` counts tiles from the start of the slice.
    ///
    /// ```
    /// # use redwave_device::prelude::*;
    /// // On the host, a block has one thread.
    /// assert_eq!([1, 2, 3, 4, 5].load_tile::<Stripes<2, 2>>(1, 0), [[5, 0], [0, 0]]);
    /// ```
    fn load_tile<L: Layout<Shape: Arrays>>(&self, tile: usize, fill: T) -> Items<T, L>;
}

mod sealed {
    pub trait Load {}
    impl<T> Load for [T] {}
}

impl<T: Pod> Load<T> for [T] {
    fn load_or<const N: usize>(&self, start: usize, fill: T) -> [T; N] {
        let run = self.as_ptr().wrapping_add(start).cast::<[T; N]>();
        // In this form only one comparison is per thread, and nothing overflows.
        if start < self.len().saturating_sub(N.saturating_sub(1)) && wide::is_aligned(run) {
            // SAFETY: the run has just been found whole and aligned.
            unsafe { wide::read(run) }
        } else {
            // An opaque start keeps this arithmetic in the cold branch.
            let start = sys::opaque(start as u64) as usize;
            let rest = self.get(start..).unwrap_or_default();
            // A choice between an element and `fill` could become one between their addresses, which keeps `fill` in memory.
            let mut run = [fill; N];
            unroll::<N>(|index| {
                if let Some(&element) = rest.get(index) {
                    run[index] = element;
                }
            });
            run
        }
    }

    fn load_tile<L: Layout<Shape: Arrays>>(&self, tile: usize, fill: T) -> Items<T, L> {
        Tile::<L, 1>::nth(tile).load(self.into(), fill)
    }
}
