//! The partition that gives each wave one stretch, and stripes it over the lanes.

use core::{array, marker::PhantomData};

use bytemuck::{Pod, Zeroable};

use super::Output;
use crate::{block, grid::Stride, thread, unroll, wave, wide};

/// The partition for work that goes through the elements in order, such as a scan.
///
/// The grid's blocks stride over tiles of `N * K` elements a thread. A tile is a stretch for each
/// wave, a stretch is `K` stripes, and a stripe is a run of `N` elements for each lane. So every
/// access of a wave is to consecutive memory, and waves meet only once in a tile.
///
/// All of a block's threads iterate together, so the loop may use barriers. The last tile may be
/// cut short.
///
/// ```
/// # use redwave_device::{output::Stripes, prelude::*};
/// fn double(x: &[u32], y: Output<u32, Stripes<4, 2>>) {
///     for mut share in y {
///         share.store(share.load_from(x, 0).map(|run| run.map(|x| 2 * x)));
///     }
/// }
/// # let mut y = [0; 9];
/// # double(&[1, 2, 3, 4, 5, 6, 7, 8, 9], (&mut y[..]).into());
/// # assert_eq!(y, [2, 4, 6, 8, 10, 12, 14, 16, 18]);
/// ```
#[derive(Debug)]
pub enum Stripes<const N: usize, const K: usize> {}

pub(super) const fn check_shape(run_len: usize, runs: usize) {
    assert!(
        0 < run_len && run_len <= 64 && 0 < runs && runs <= 64,
        "a thread has from 1 to 64 stripes, of 1 to 64 elements each"
    );
}

/// The `K` runs of `N` elements that one thread owns in a tile of [`Stripes`].
#[derive(Debug)]
pub struct Share<'a, T, const N: usize, const K: usize> {
    first: *mut T,
    len: usize,
    tile: usize,
    right: PhantomData<&'a mut [T]>,
}

impl<T: Pod, const N: usize, const K: usize> Share<'_, T, N, K> {
    /// Which tile of the output this is.
    pub fn tile(&self) -> usize {
        self.tile
    }

    /// The elements of `input` at this share's indices, with `fill` for any beyond its end.
    pub fn load_from<U: Pod>(&self, input: &[U], fill: U) -> [[U; N]; K] {
        let first = input.as_ptr().wrapping_add(self.start());
        let mut runs = <[[U; N]; K]>::zeroed();
        if self.fits(input.as_ptr(), input.len()) {
            // SAFETY: the input has the whole tile, and every run starts at a multiple of `N`.
            unroll::<K>(|run| runs[run] = unsafe { wide::read(first.add(Self::offset(run))) });
        } else {
            let len = self.len_within(input.len());
            unroll::<K>(|run| {
                runs[run] = array::from_fn(|index| match Self::offset(run) + index {
                    // SAFETY: the input has this element.
                    offset if offset < len => unsafe { first.add(offset).read() },
                    _ => fill,
                });
            });
        }
        runs
    }

    /// Writes the values for the elements that exist.
    pub fn store(&mut self, runs: [[T; N]; K]) {
        let first = self.first.wrapping_add(self.start());
        if self.fits(self.first, self.len) {
            // SAFETY: the run exists, is this thread's, and starts at a multiple of `N`.
            unroll::<K>(|run| unsafe { wide::write(first.add(Self::offset(run)), runs[run]) });
        } else {
            let len = self.len_within(self.len);
            unroll::<K>(|run| {
                unroll::<N>(|index| {
                    let offset = Self::offset(run) + index;
                    if offset < len {
                        // SAFETY: the element exists, and is this thread's.
                        unsafe { first.add(offset).write(runs[run][index]) };
                    }
                });
            });
        }
    }

    fn tile_len() -> usize {
        block::size() * N * K
    }

    fn start(&self) -> usize {
        self.tile * Self::tile_len()
    }

    /// Whether the slice of `len` elements at `first` is aligned, and has the whole tile.
    fn fits<U>(&self, first: *const U, len: usize) -> bool {
        (self.tile < len / Self::tile_len()) & wide::is_aligned::<U, N>(first)
    }

    /// How much of the tile a slice of `len` elements has.
    fn len_within(&self, len: usize) -> usize {
        len.saturating_sub(self.start()).min(Self::tile_len())
    }

    /// Where in the tile one of this thread's runs starts. A short wave has short stripes.
    fn offset(run: usize) -> usize {
        // A tile has at most 2^22 elements.
        let [wave_size, index] = [wave::size(), thread::index()].map(|number| number as u32);
        let first = index / wave_size * wave_size * (N * K) as u32 + index % wave_size * N as u32;
        first as usize + run * (wave::last_lane() + 1) * N
    }
}

/// A thread's shares of a [`Stripes`] output.
#[derive(Debug)]
pub struct Shares<'a, T, const N: usize, const K: usize> {
    output: Output<'a, T, Stripes<N, K>>,
    tiles: Stride,
}

impl<'a, T: Pod, const N: usize, const K: usize> IntoIterator for Output<'a, T, Stripes<N, K>> {
    type Item = Share<'a, T, N, K>;
    type IntoIter = Shares<'a, T, N, K>;

    fn into_iter(self) -> Self::IntoIter {
        const { check_shape(N, K) };
        Shares {
            tiles: Stride::over_blocks(self.len.div_ceil(Self::Item::tile_len())),
            output: self,
        }
    }
}

impl<'a, T: Pod, const N: usize, const K: usize> Iterator for Shares<'a, T, N, K> {
    type Item = Share<'a, T, N, K>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Share {
            first: self.output.first,
            len: self.output.len,
            tile: self.tiles.next()?,
            right: PhantomData,
        })
    }
}
