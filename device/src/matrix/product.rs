//! A block's tile of the product of two matrices in memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::{
    Accumulator, Fragment, Half, Left, Operand, Right, SIZE, each, has_groups, lanes,
    panel::Raw,
    pipeline::{self, Feed, Halves, Reads},
    squares::{Part, Squares},
    store::{BAND, Band, Target},
};
use crate::{View2d, bf16, block, cell::Cell, f16, thread, wave};

/// The most rows of fragments that a wave has, and the most fragments.
const MOST_ROWS: usize = if cfg!(target_arch = "nvptx64") { 4 } else { 8 };
const MOST_FRAGMENTS: usize = MOST_ROWS * BAND / SIZE;

/// What a [`Product`] multiplies: `f32`, [`f16`](struct@f16) or [`bf16`].
pub trait Factor: sealed::Factor + Pod + Into<f32> {}

mod sealed {
    use super::{Operand, Product};

    pub trait Factor: Sized {
        fn multiply<const W: usize, const H: usize, const A: bool, const B: bool>(
            product: &mut Product<Self, W, H>,
            a: Operand<'_, Self, A>,
            b: Operand<'_, Self, B>,
        );
    }
}

macro_rules! factors {
    ($($type:ty: |$product:ident, $a:ident, $b:ident| $body:expr;)*) => {$(
        impl Factor for $type {}
        impl sealed::Factor for $type {
            fn multiply<const W: usize, const H: usize, const A: bool, const B: bool>(
                $product: &mut Product<Self, W, H>,
                $a: Operand<'_, Self, A>,
                $b: Operand<'_, Self, B>,
            ) {
                $body
            }
        }
    )*};
}

factors! {
    f32: |product, a, b| Part::<W, H>::multiply(&mut product.squares, a, b);
    f16: |product, a, b| product.multiply(a, b);
    bf16: |product, a, b| product.multiply(a, b);
}

/// A tile of `W` by `H` sums in `f32`, spread over a block of [`THREADS`](Self::THREADS).
///
/// 128 by 128 suits every processor, and 64 by 64 a small result. Large products are fastest with
/// 256 by 128 on Hopper, and on CDNA with 256 by 256, which panics elsewhere.
///
/// ```
/// use redwave_device::{matrix::Product, output::BlockTiles, prelude::*};
///
/// # redwave_device::kernels!(@unbuilt);
/// #[kernel(block = (Product::<bf16, 128, 128>::THREADS, 1))]
/// pub fn linear(x: View2d<bf16>, weights: View2d<bf16>, bias: &[f32], y: Output2d<f32, BlockTiles<128, 128>>) {
///     for ((left, top), tile) in y {
///         Product::<_, 128, 128>::of(x.part(.., top..), weights.transposed().part(left.., ..))
///             .store(tile, |column, _, sum| sum + bias[left + column]);
///     }
/// }
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Product<T, const W: usize, const H: usize> {
    /// The rows of this wave's fragments, one after another. These are for 16-bit factors.
    fragments: [Accumulator; MOST_FRAGMENTS],
    /// And these for `f32`.
    squares: Squares,
    factor: PhantomData<T>,
}

impl<T: Factor, const W: usize, const H: usize> Product<T, W, H> {
    /// How many threads the block must have. It may differ between the vendors.
    pub const THREADS: usize = {
        assert!(
            matches!((W, H), (64 | 128, 64 | 128 | 256) | (256, 128 | 256)),
            "a product's sides are 64, 128 or 256, and it is at most twice as wide as high"
        );
        // A thread has up to 128 sums. Fewer leave room for further waves, which pays unless NVIDIA multiplies `f32`.
        match W * H {
            ..=8192 => 128,
            16_384 if size_of::<T>() == 2 || !cfg!(target_arch = "nvptx64") => 256,
            sums => sums / 128,
        }
    };

    /// The product of the first `H` rows of `a` and the first `W` columns of `b`, with zeros for those
    /// that do not exist. The sum goes as far as both do. All of the block's threads must call this together.
    ///
    /// For `f32`, each sum is one chain of fused multiply-adds, the same on every processor. On NVIDIA
    /// it is fastest where the rows of both views start at multiples of 16 bytes.
    #[track_caller]
    pub fn of<'a, const A: bool, const B: bool>(
        a: impl Into<Operand<'a, T, A>>,
        b: impl Into<Operand<'a, T, B>>,
    ) -> Self {
        assert!(
            block::size() == Self::THREADS,
            "the block must have the product's `THREADS`"
        );
        assert!(
            W * H < 256 * 256 || super::is_cdna(),
            "a product of 256 by 256 needs CDNA"
        );
        let (a, b) = (a.into(), b.into());
        let steps = a.width().min(b.height());
        let mut product = Self {
            fragments: [Accumulator::ZERO; MOST_FRAGMENTS],
            squares: Default::default(),
            factor: PhantomData,
        };
        T::multiply(&mut product, a.part(..steps, ..), b.part(.., ..steps));
        product
    }

    /// Sets the first `W` columns of the first `H` rows of `cells`, as far as they exist, to `new(x, y, sum)`.
    /// All of the block's threads must call this together.
    pub fn store<U: Pod>(&self, cells: View2d<'_, Cell<U>>, new: impl Fn(usize, usize, f32) -> U) {
        self.finish(Target {
            cells,
            is_read: false,
            new: |x, y, _, sum| new(x, y, sum),
        });
    }

    /// As [`store`](Self::store), with `new(x, y, old, sum)`.
    pub fn update<U: Pod>(
        &self,
        cells: View2d<'_, Cell<U>>,
        new: impl Fn(usize, usize, U, f32) -> U,
    ) {
        self.finish(Target {
            cells,
            is_read: true,
            new: |x, y, old: Option<U>, sum| new(x, y, old.unwrap_or(U::zeroed()), sum),
        });
    }

    fn finish<U: Pod>(&self, target: Target<'_, U, impl Fn(usize, usize, Option<U>, f32) -> U>) {
        if const { size_of::<T>() == 4 } {
            let write = |band, slab: &_| Part::<W, H>::write(&self.squares, band, slab);
            return target.store(Part::<W, H>::bands(), Part::<W, H>::band, write);
        }
        let Share {
            columns,
            rows,
            down,
            ..
        } = Share::of(W, H, 0);
        let across = columns * SIZE / BAND;
        let band = |wave: usize, number: usize| {
            let (column, row) = Share::of(W, H, wave).first;
            Band {
                x: column * SIZE + number % across * BAND,
                y: (row + number / across * down) * SIZE,
                spacing: 1,
            }
        };
        target.store(rows * across, band, |number, slab| {
            slab.write_fragments(&self.fragments[number * BAND / SIZE..])
        });
    }
}

/// A wave's fragments of a tile. Its columns are neighbours, and its rows alternate with those of the other waves.
#[derive(Clone, Copy)]
struct Share {
    columns: usize,
    rows: usize,
    /// How many waves lie down the tile.
    down: usize,
    /// The column and row of its first fragment.
    first: (usize, usize),
}

impl Share {
    fn of(width: usize, height: usize, wave: usize) -> Self {
        // A group reads its operands from shared memory once, however wide they are.
        let across = if has_groups() { 1 } else { width / BAND };
        let (columns, down) = (width / SIZE / across, wave::count() / across);
        Self {
            columns,
            rows: height / SIZE / down,
            down,
            first: (wave % across * columns, wave / across),
        }
    }
}

impl<T: Half, const W: usize, const H: usize> Product<T, W, H> {
    fn multiply<const A: bool, const B: bool>(
        &mut self,
        a: Operand<'_, T, A>,
        b: Operand<'_, T, B>,
    ) {
        // Hopper and CDNA's largest tile have the shared memory for deeper panels.
        let depth = if has_groups() || W * H == 256 * 256 {
            64
        } else {
            32
        };
        let rounds = a.width().div_ceil(depth) as u32;
        let feed = (
            Halves::new(a, (H, depth), true),
            Halves::new(b, (W, depth), true),
        );
        let (left, right, a_bytes) = (feed.0.panel(), feed.1.panel(), feed.0.bytes());
        let panels = |stage: *mut u8| (left(stage), right(stage.wrapping_add(a_bytes)));
        let share = Share::of(W, H, thread::index() / wave::size());

        #[cfg(target_arch = "nvptx64")]
        if has_groups() {
            return self.multiply_in_groups(feed, rounds, panels);
        }
        pipeline::run(feed, rounds, Reads::InTheCall, |_, stage| {
            let (a, b) = panels(stage);
            each(depth / SIZE, |step| self.add_step(share, a, b, step));
        });
    }

    /// Each fragment that is read serves a whole row or column of the wave's products.
    fn add_step<const A: bool, const B: bool>(
        &mut self,
        share: Share,
        a: Raw<Left, A>,
        b: Raw<Right, B>,
        step: usize,
    ) {
        let mut right = [[0; lanes::MOST_WORDS]; BAND / SIZE];
        each(BAND / SIZE, |column| {
            // SAFETY: the fragment is in the panel, which the pipeline has lent, and the waves are whole.
            right[column] = unsafe { b.read((share.first.0, column), step) }
        });
        each(share.rows, |row| {
            // SAFETY: as above.
            let left = Fragment::<_, T>::from_words(unsafe {
                a.read((share.first.1, row * share.down), step)
            });
            each(BAND / SIZE, |column| {
                self.fragments[row * BAND / SIZE + column]
                    .add_product(left, Fragment::from_words(right[column]));
            });
        });
    }

    #[cfg(target_arch = "nvptx64")]
    fn multiply_in_groups<const A: bool, const B: bool>(
        &mut self,
        feed: impl Feed,
        rounds: u32,
        panels: impl Fn(*mut u8) -> (Raw<Left, A>, Raw<Right, B>),
    ) {
        use super::group;

        let Share {
            columns,
            rows,
            down,
            first,
        } = Share::of(W, H, thread::index() / wave::size());
        // Coming from one lane, this is known to be the same in the wave, as a descriptor must be.
        let top = wave::read_lane((first.1 / 4 * 4) as u32, 0) as usize;

        group::hold(&mut self.fragments, rows * columns);
        pipeline::run(feed, rounds, Reads::InGroups, |_, stage| {
            let (a, b) = panels(stage);
            group::begin();
            each(4, |step| {
                each(rows, |row| {
                    let line = (top + row * down) * SIZE;
                    // SAFETY: the panels have these shapes, and the pipeline lends them until it has waited for the products.
                    unsafe {
                        group::add_product::<T, A, B>(
                            &mut self.fragments[row * columns..],
                            (a, line),
                            b,
                            step,
                        )
                    };
                });
            });
            group::end();
        });
        group::hold(&mut self.fragments, rows * columns);
    }
}
