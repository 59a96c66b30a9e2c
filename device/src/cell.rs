//! Plain reads and writes at an index of the kernel's choosing.
//!
//! Threads that use one element must take turns, with a barrier between them or in two launches.
//! If they race, a read gives some mixture of the bits that were written, and nothing worse. The
//! simulator's sanitizer reports that, with both lines.
//!
//! ```
//! # use redwave_device::prelude::*;
//! # redwave_device::kernels!(@unbuilt);
//! #[kernel]
//! pub fn scatter(x: &[[f32; 3]], places: &[u32], y: Cells<[f32; 3]>) {
//!     for i in grid::stride(x.len()) {
//!         y[places[i] as usize].set(x[i]);
//!     }
//! }
//! # fn main() {}
//! ```

use core::{cell::UnsafeCell, fmt, mem::MaybeUninit, ops::Deref, ptr, slice};

use bytemuck::Pod;

use crate::{ViewNd, sys};

/// A kernel parameter: a slice in which any thread may read and write any element.
pub struct Cells<'a, T>(pub(crate) &'a [Cell<T>]);

/// A kernel parameter: the same with `N` axes, and all that a [`ViewNd`] can do.
pub type CellsNd<'a, T, const N: usize> = ViewNd<'a, Cell<T>, N>;

impl<T> Clone for Cells<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Cells<'_, T> {}

impl<T> Deref for Cells<'_, T> {
    type Target = [Cell<T>];

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

/// Lets a thread use its own array, or a host test a buffer, where a function takes cells.
impl<'a, T: Pod> From<&'a mut [T]> for Cells<'a, T> {
    fn from(elements: &'a mut [T]) -> Self {
        // SAFETY: a cell has its element's layout, and the borrow is exclusive.
        Self(unsafe { &*(ptr::from_mut(elements) as *const [Cell<T>]) })
    }
}

/// One element that other threads may read and write too. It never lends a reference to its value.
#[repr(transparent)]
pub struct Cell<T>(UnsafeCell<T>);

/// Evaluates `$body` with the widest word that `$type` is aligned for, and the primitives that move it.
macro_rules! by_words {
    ($type:ty, |$word:ident, $read:pat_param, $write:pat_param| $body:expr) => {
        match align_of::<$type>() {
            1 => by_words!(@as u8 cell_read_8 cell_write_8, $word, $read, $write, $body),
            2 => by_words!(@as u16 cell_read_16 cell_write_16, $word, $read, $write, $body),
            4 => by_words!(@as u32 cell_read_32 cell_write_32, $word, $read, $write, $body),
            _ => by_words!(@as u64 cell_read_64 cell_write_64, $word, $read, $write, $body),
        }
    };
    (@as $width:ident $reader:ident $writer:ident, $word:ident, $read:pat, $write:pat, $body:expr) => {{
        type $word = $width;
        let ($read, $write) = (sys::$reader, sys::$writer);
        $body
    }};
}

/// Copies 16 bytes at a time, and gives fixed bits even in a race.
///
/// # Safety
/// `T` must be aligned to 16 bytes, `from` valid for reading, and `to` for writing.
unsafe fn copy_wide<T: Pod>(from: *const T, to: *mut T) {
    for index in 0..size_of::<T>() / 16 {
        // SAFETY: by the caller's promise.
        unsafe {
            sys::cell_copy_128(
                from.cast::<[u32; 4]>().add(index),
                to.cast::<[u32; 4]>().add(index),
            )
        }
    }
}

/// The same memory as cells of another type, as many as fit, unless it is not aligned for that type.
///
/// ```
/// # use redwave_device::{cell, prelude::*};
/// let mut words = [0_u32; 5];
/// let cells = Cells::from(&mut words[..]);
/// let pairs = cell::cast::<u32, [u32; 2]>(&cells).unwrap();
/// pairs[1].set([7, 8]);
/// assert_eq!((pairs.len(), cells[3].get()), (2, 8));
/// ```
pub fn cast<T: Pod, U: Pod>(cells: &[Cell<T>]) -> Option<&[Cell<U>]> {
    const {
        assert!(
            size_of::<U>() > 0,
            "a cell cannot be cast to a zero-sized type"
        )
    };
    let (first, len) = (
        cells.as_ptr().cast::<Cell<U>>(),
        size_of_val(cells) / size_of::<U>(),
    );
    // SAFETY: the new cells are aligned and lie within the old, and any bits are valid for both types.
    (align_of::<U>() <= align_of::<T>() || first.is_aligned())
        .then(|| unsafe { slice::from_raw_parts(first, len) })
}

impl<T: Pod> Cell<T> {
    /// Reads the value.
    pub fn get(&self) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        if const { align_of::<T>() >= 16 } {
            // SAFETY: both are whole `T`s, and any bits are a valid `Pod`.
            return unsafe {
                copy_wide(self.0.get(), value.as_mut_ptr());
                value.assume_init()
            };
        }
        by_words!(T, |Word, read, _| {
            let (from, to) = (
                self.0.get().cast::<Word>(),
                value.as_mut_ptr().cast::<Word>(),
            );
            for index in 0..size_of::<T>() / size_of::<Word>() {
                // SAFETY: both are aligned words of a `T`. The primitive gives fixed bits even in a race.
                unsafe { to.add(index).write(read(from.add(index))) }
            }
        });
        // SAFETY: every word has been written, and any bits are a valid `Pod`.
        unsafe { value.assume_init() }
    }

    /// Writes the value.
    pub fn set(&self, value: T) {
        if const { align_of::<T>() >= 16 } {
            // SAFETY: both are whole `T`s. Nothing refers to the cell's value.
            return unsafe { copy_wide(&raw const value, self.0.get()) };
        }
        by_words!(T, |Word, _, write| {
            let (from, to) = (
                (&raw const value).cast::<Word>(),
                self.0.get().cast::<Word>(),
            );
            for index in 0..size_of::<T>() / size_of::<Word>() {
                // SAFETY: both are aligned words of a `T`, which has no padding. Nothing refers to the cell's value.
                unsafe { write(to.add(index), from.add(index).read()) }
            }
        });
    }

    /// Writes what `change` makes of the value. This is a read and then a write, and not atomic.
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// Exchanges the values of two cells.
    pub fn swap(&self, other: &Self) {
        let (mine, theirs) = (self.get(), other.get());
        self.set(theirs);
        other.set(mine);
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Cell").field(&self.get()).finish()
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Cells<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
