//! Matrix multiplication of `f16` on the matrix cores, with sums in `f32`.
//!
//! A block makes a tile of 128 by 128. Its waves multiply the fragments in one pair of shared
//! arrays while later ones are fetched into another, so each round needs a single barrier.
//!
//! NVIDIA's copies need no registers, and a third pair lets them start two rounds ahead. On AMD that
//! would cost registers and resident blocks, so the third pair is left unused, and takes no room.

use core::array;

use redwave_device::{
    matrix::{Accumulator, Left, Right, SIZE, Staged, finish_after},
    output::{WaveTile, WaveTiles},
    prelude::*,
    shared::Read,
    unroll,
};

const IS_NVIDIA: bool = cfg!(target_arch = "nvptx64");
/// The side of a block's tile.
const SIDE: usize = 128;
/// Four waves on NVIDIA and CDNA. RDNA's fragments take more registers, so it has eight.
const THREADS: u32 = if IS_NVIDIA { 128 } else { 256 };
/// How many fragments a round goes along the sum.
const DEPTH: usize = 2;

type LeftPanel = [[Staged<Left>; DEPTH]; SIDE / SIZE];
type RightPanel = [[Staged<Right>; SIDE / SIZE]; DEPTH];
type Sums = [[Accumulator; 4]; 4];
type Tile<'a> = WaveTile<'a, f32, SIDE, SIDE>;

#[kernel(block = (THREADS, 1))]
#[expect(
    clippy::too_many_arguments,
    reason = "each shared array is a parameter"
)]
fn gemm_f16_tiles(
    a: View2d<f16>,
    b: View2d<f16>,
    c: Output2d<f32, WaveTiles<SIDE, SIDE>>,
    a0: Shared<LeftPanel>,
    b0: Shared<RightPanel>,
    a1: Shared<LeftPanel>,
    b1: Shared<RightPanel>,
    a2: Shared<LeftPanel>,
    b2: Shared<RightPanel>,
) {
    let (mut first, mut second, mut third) = ((a0, b0), (a1, b1), (a2, b2));
    for mut tile in c {
        let (x, y) = tile.block_origin();
        let (mut sums, mut round) = ([[Accumulator::ZERO; 4]; 4], 0);
        let start = |round: u32| (round * (DEPTH * SIZE) as u32) as usize;

        // Every array has a type of its own, so these cannot be closures.
        macro_rules! fetch {
            ($room:expr, $round:expr) => {
                (
                    $room.0.fetch(a, start($round), y),
                    $room.1.fetch(b, x, start($round)),
                )
            };
        }
        // Multiplies `$ready` while `$coming` arrives. It gives the first as blank and the second
        // as ready, with the result of `$meanwhile`.
        macro_rules! multiply {
            ($ready:expr, $coming:expr, $meanwhile:expr) => {{
                let (arrived, result) = finish_after($coming, || {
                    let result = $meanwhile;
                    add_products(&mut sums, &tile, &$ready.0, &$ready.1);
                    result
                });
                (block::sync(($ready, arrived)), result)
            }};
        }

        if IS_NVIDIA {
            let (arrived, mut coming) = finish_after(fetch!(first, 0), || fetch!(second, 1));
            let mut ready = block::sync(arrived);
            loop {
                let ((blank, ready1), coming2) = multiply!(ready, coming, fetch!(third, round + 2));
                let ((blank, ready2), coming0) =
                    multiply!(ready1, coming2, fetch!(blank, round + 3));
                ((third, ready), coming) = multiply!(ready2, coming0, fetch!(blank, round + 4));
                round += 3;
                if start(round) >= a.width() {
                    break;
                }
            }
            let unused = block::sync((coming.0.finish(), coming.1.finish()));
            (first, second) = block::sync((ready, unused));
        } else {
            let mut ready = block::sync(finish_after(fetch!(first, 0), || ()).0);
            loop {
                let ((blank, ready1), ()) = multiply!(ready, fetch!(second, round + 1), ());
                ((second, ready), ()) = multiply!(ready1, fetch!(blank, round + 2), ());
                round += 2;
                if start(round) >= a.width() {
                    break;
                }
            }
            first = block::sync(ready);
        }

        tile.store_all(&sums);
    }
}

fn add_products(
    sums: &mut Sums,
    tile: &Tile,
    a: &Shared<LeftPanel, Read>,
    b: &Shared<RightPanel, Read>,
) {
    let ((left, top), (columns, rows)) = (tile.offset(), (tile.columns(), tile.rows()));
    unroll::<DEPTH>(|k| {
        // On RDNA a wave has only two rows, and the repeated reads are dropped.
        let a: [_; 4] = array::from_fn(|row| a.fragment(k, top + row % rows));
        let b: [_; 4] = array::from_fn(|column| b.fragment(left + column, k));
        // Constant indices keep the sums in registers.
        unroll::<16>(|index| {
            let (column, row) = (index % 4, index / 4);
            if column < columns && row < rows {
                sums[row][column].add_product(a[row], b[column]);
            }
        });
    });
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Stream,
        arg::{Read2d, Write2d},
    };

    use super::{SIDE, f16};
    use crate::{
        Kernels, Result,
        shape::{self, check_product},
    };

    impl Kernels {
        /// Sets `c` to the matrix product `a · b`, summed in `f32` on the matrix cores of
        /// processors that have them.
        ///
        /// On NVIDIA it is fastest where the rows of `a` and `b` start at multiples of 16 bytes,
        /// as those of a pitched buffer do.
        #[doc(alias = "hgemm", alias = "matmul")]
        pub fn gemm_f16(
            &self,
            stream: &Stream,
            a: impl Read2d<f16>,
            b: impl Read2d<f16>,
            c: impl Write2d<f32>,
        ) -> Result {
            check_product(&a, &b, &c)?;
            let grid = shape::blocks_over_2d(c.width(), c.height(), (SIDE, SIDE));
            Ok(self.gemm_f16_tiles(stream, grid, a, b, c)?)
        }
    }
}
