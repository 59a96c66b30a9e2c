//! Reading and writing a run of elements in accesses of up to 16 bytes.

use core::array;

use bytemuck::Pod;

/// AMD's wide accesses work at any address. NVIDIA's must be aligned to their size.
const NEEDS_ALIGNMENT: bool = cfg!(target_arch = "nvptx64");

/// The alignment that the widest accesses to a whole `R` need.
const fn alignment<R>() -> usize {
    if NEEDS_ALIGNMENT {
        1 << (size_of::<R>() | 16).trailing_zeros()
    } else {
        1
    }
}

pub(crate) fn is_aligned<T, const N: usize>(first: *const T) -> bool {
    first.addr().is_multiple_of(alignment::<[T; N]>())
}

/// Whether the run at `first`, which is element `start` of `len`, is whole and aligned.
pub(crate) fn fits<T, const N: usize>(first: *const T, start: usize, len: usize) -> bool {
    // In this form only one comparison is per thread, and nothing overflows.
    start < len.saturating_sub(N.saturating_sub(1)) && is_aligned::<T, N>(first)
}

/// `index`, for use in a rare branch. The work that depends on it then stays in that branch.
pub(crate) fn rarely(index: usize) -> usize {
    crate::sys::opaque(index as u64) as usize
}

macro_rules! aligned_place {
    ($run:ident: $type:ty, |$place:ident| $access:expr) => {
        aligned_place!($run: $type, |$place| $access, 2 4 8 16)
    };
    ($run:ident: $type:ty, |$place:ident| $access:expr, $($bytes:literal)*) => {
        match alignment::<$type>() {
            $($bytes => {
                #[repr(C, align($bytes))]
                struct Aligned<R>(R);
                let $place = $run as *mut Aligned<$type>;
                $access
            })*
            _ => {
                let $place = $run as *mut ($type,);
                $access
            }
        }
    };
}

/// # Safety
/// `first` must be [aligned](is_aligned), and valid for reading `N` elements.
pub(crate) unsafe fn read<T: Pod, const N: usize>(first: *const T) -> [T; N] {
    // SAFETY: by the caller's promise.
    aligned_place!(first: [T; N], |run| unsafe { (*run).0 })
}

/// # Safety
/// `first` must be [aligned](is_aligned), and valid for writing `N` elements.
pub(crate) unsafe fn write<T: Pod, const N: usize>(first: *mut T, values: [T; N]) {
    // SAFETY: by the caller's promise.
    aligned_place!(first: [T; N], |run| unsafe { (*run).0 = values })
}

/// Wide reads from a slice.
pub trait Load<T>: sealed::Load {
    /// The `N` elements from `start` on, with `fill` for any beyond the end, read in accesses of
    /// up to 16 bytes.
    ///
    /// ```
    /// # use redwave_device::prelude::*;
    /// assert_eq!([1, 2, 3, 4, 5].load_or(3, 0), [4, 5, 0, 0]);
    /// ```
    fn load_or<const N: usize>(&self, start: usize, fill: T) -> [T; N];

    /// `K` such runs, each `step` elements after the last. If the slice's length, `start` and
    /// `step` are multiples of `N`, all the reads are in flight together, whereas on AMD one
    /// [`load_or`](Self::load_or) may wait for the one before.
    ///
    /// ```
    /// # use redwave_device::prelude::*;
    /// assert_eq!([1, 2, 3, 4, 5, 6].load_runs_or(0, 4, 0), [[1, 2], [5, 6], [0, 0]]);
    /// assert_eq!([1, 2, 3, 4, 5].load_runs_or(1, 3, 0), [[2, 3], [5, 0]]);
    /// assert_eq!([1, 2, 3, 4].load_runs_or(2, usize::MAX - 1, 0), [[3, 4], [0, 0]]);
    /// ```
    fn load_runs_or<const N: usize, const K: usize>(
        &self,
        start: usize,
        step: usize,
        fill: T,
    ) -> [[T; N]; K];
}

mod sealed {
    pub trait Load {}
    impl<T> Load for [T] {}
}

impl<T: Pod> Load<T> for [T] {
    fn load_or<const N: usize>(&self, start: usize, fill: T) -> [T; N] {
        let first = self.as_ptr().wrapping_add(start);
        if fits::<T, N>(first, start, self.len()) {
            // SAFETY: just checked.
            unsafe { read(first) }
        } else {
            let rest = self.get(rarely(start)..).unwrap_or_default();
            array::from_fn(|index| rest.get(index).copied().unwrap_or(fill))
        }
    }

    fn load_runs_or<const N: usize, const K: usize>(
        &self,
        start: usize,
        step: usize,
        fill: T,
    ) -> [[T; N]; K] {
        let nth = |start: usize, run: usize| start.saturating_add(step.saturating_mul(run));
        let none_is_ragged =
            self.len().is_multiple_of(N) && start.is_multiple_of(N) && step.is_multiple_of(N);
        if none_is_ragged && is_aligned::<T, N>(self.as_ptr()) {
            array::from_fn(|run| match self.get(nth(start, run)) {
                // SAFETY: the run starts at a multiple of `N` below the length, which is one too.
                // So it is whole, and aligned as the slice is.
                Some(_) => unsafe { read(self.as_ptr().add(nth(start, run))) },
                None => [fill; N],
            })
        } else {
            array::from_fn(|run| {
                self.get(rarely(nth(start, run))..)
                    .unwrap_or_default()
                    .load_or(0, fill)
            })
        }
    }
}
