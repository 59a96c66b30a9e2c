//! Matrix multiplication in `f32`.
//!
//! A block makes a tile of 128 by 128, and each thread keeps its sums in registers, so one 16-byte
//! read of shared memory feeds 16 multiply-adds or more. While the block works through some steps
//! of the sum, the operands of the next ones are on their way into registers.

use core::array;

use redwave_device::{prelude::*, unroll};

/// The side of a block's tile.
const SIDE: usize = 128;
/// How many rows of 8 sums a thread has, and how many steps make straight-line code. NVIDIA needs
/// the larger figures to keep its arithmetic units fed, while AMD gains more from further waves.
const ROWS: usize = if cfg!(target_arch = "nvptx64") { 16 } else { 8 };
const UNROLLED: usize = if cfg!(target_arch = "nvptx64") { 16 } else { 4 };

const DOWN: usize = SIDE / ROWS;
const THREADS: usize = 16 * DOWN;
/// Each thread loads a square of 4 by 4 from each operand. This many lie along the sum.
const SQUARES: usize = THREADS / 32;

/// Four neighbours in a column of `a`, or in a row of `b`.
type Quad = [f32; 4];
/// The first step of every thread's square, then the second of each, and so on.
type Panel = [Quad; 4 * THREADS];

#[kernel(block = (16, DOWN as u32))]
fn gemm_f32_tiles(
    a: View2d<f32>,
    b: View2d<f32>,
    c: Output2d<f32, Tiles<8, ROWS>>,
    mut a_room: Shared<Panel>,
    mut b_room: Shared<Panel>,
) {
    for mut tile in c {
        // The squares are dealt out so that neighbouring threads later read neighbouring quads.
        let ((x, y), me) = (tile.block_origin(), thread::index());
        let (a_step, a_y) = (
            me % SQUARES * 4,
            y + me / SQUARES % DOWN * ROWS + me / SQUARES / DOWN * 4,
        );
        let (b_step, b_x) = (me / 32 * 4, x + me % 16 * 8 + me / 16 % 2 * 4);
        let squares = |k: u32| -> [[Quad; 4]; 2] {
            [
                a.window_or((k + a_step as u32) as usize, a_y as u32 as usize, 0.0),
                b.window_or(b_x as u32 as usize, (k + b_step as u32) as usize, 0.0),
            ]
        };

        let (mut sums, mut next, mut k) = ([[0.0; 8]; ROWS], squares(0), 0);
        loop {
            let panels = block::sync((
                // As mere moves, the transposition could be put beside the loads, and wait for them.
                a_room.fill(|i| next[0].map(|row| row[i / THREADS] + 0.0)),
                b_room.fill(|i| next[1][i / THREADS]),
            ));
            k += 4 * SQUARES as u32;
            let is_last = k >= a.width() as u32;
            if !is_last {
                next = squares(k);
            }
            add_products(&mut sums, &panels.0, &panels.1);
            (a_room, b_room) = block::sync(panels);
            if is_last {
                break;
            }
        }
        // A wide store needs its values in adjacent registers. Adding zero spares the sums that, so
        // NVIDIA can keep each in another bank than its factor.
        unroll::<ROWS>(|y| sums[y] = sums[y].map(|sum| sum + 0.0));
        tile.store(sums);
    }
}

fn add_products(sums: &mut [[f32; 8]; ROWS], a: &Panel, b: &Panel) {
    let me = thread::position();
    for part in 0..(4 * SQUARES / UNROLLED) as u32 {
        let square = part as usize * UNROLLED / 4;
        let (a, b) = (&a[me.y * SQUARES + square..], &b[square * 32 + me.x..]);
        unroll::<UNROLLED>(|step| {
            let (first, square) = (step % 4 * THREADS, step / 4);
            let a: [Quad; ROWS / 4] = array::from_fn(|i| a[first + i * DOWN * SQUARES + square]);
            let b: [Quad; 2] = array::from_fn(|i| b[first + square * 32 + i * 16]);
            unroll::<ROWS>(|y| {
                unroll::<8>(|x| {
                    // Going back and forth lets NVIDIA reuse an operand at every turn.
                    let x = if y % 2 == 0 { x } else { 7 - x };
                    sums[y][x] = a[y / 4][y % 4].mul_add(b[x / 4][x % 4], sums[y][x]);
                });
            });
        });
    }
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Stream,
        arg::{Read2d, Write2d},
    };

    use super::SIDE;
    use crate::{
        Kernels, Result,
        shape::{self, check_product},
    };

    impl Kernels {
        /// Sets `c` to the matrix product `a · b`. Each element is one chain of fused
        /// multiply-adds, so every processor gives the same result. A zero is always positive.
        #[doc(alias = "sgemm", alias = "matmul")]
        pub fn gemm_f32(
            &self,
            stream: &Stream,
            a: impl Read2d<f32>,
            b: impl Read2d<f32>,
            c: impl Write2d<f32>,
        ) -> Result {
            check_product(&a, &b, &c)?;
            let grid = shape::blocks_over_2d(c.width(), c.height(), (SIDE, SIDE));
            Ok(self.gemm_f32_tiles(stream, grid, a, b, c)?)
        }
    }
}
