//! Matrix products, summed in `f32`, from one source for every processor.
//!
//! `f16` and `bf16` use WMMA on RDNA3 and RDNA4, MFMA on CDNA, `wgmma` on Hopper and `mma` on NVIDIA's
//! other GPUs. Elsewhere, and for `f32`, products are fused multiply-adds.
//!
//! | A block holds | For |
//! |---|---|
//! | [`Product`] | A tile of the product of two matrices in memory |
//! | [`Sums`], [`LeftTile`] and [`PerRow`], fed by a [`Pipeline`] | Chains of products with work on whole rows between them, such as attention |
//!
//! | A wave holds | For |
//! |---|---|
//! | [`Fragment`] and [`Accumulator`], 16 by 16 each | A schedule of your own. Operands come from memory or are [`Staged`], and results leave through [`WaveTiles`](crate::output::WaveTiles) |
//!
//! All of the threads that hold a value must use it together, or the kernel panics. They should name
//! the same matrices and positions. A block's size must be a multiple of [`wave::size`].
//!
//! ```
//! use redwave_device::{matrix::{Accumulator, Fragment}, output::WaveTiles, prelude::*};
//!
//! fn multiply(a: View2d<f16>, b: View2d<f16>, c: Output2d<f32, WaveTiles<32, 32>>) {
//!     for mut tile in c {
//!         let (x, y) = tile.origin();
//!         for row in 0..tile.rows() {
//!             for column in 0..tile.columns() {
//!                 let mut sums = Accumulator::ZERO;
//!                 for k in (0..a.width()).step_by(16) {
//!                     sums.add_product(Fragment::load(a, k, y + 16 * row), Fragment::load(b, x + 16 * column, k));
//!                 }
//!                 tile.store(column, row, sums);
//!             }
//!         }
//!     }
//! }
//! # let ([a, b], mut c) = ([[1., 2., 3., 4.], [5., 6., 7., 8.]].map(|x| x.map(f16::from_f32)), [[0.; 2]; 2]);
//! # multiply(View2d::new(&a, 2), View2d::new(&b, 2), (&mut c[..]).into());
//! # assert_eq!(c, [[19., 22.], [43., 50.]]);
//! ```

mod accumulator;
mod fragment;
#[cfg(target_arch = "nvptx64")]
mod group;
#[cfg_attr(target_arch = "amdgpu", path = "matrix/lanes/amd.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "matrix/lanes/nvidia.rs")]
#[cfg_attr(not(gpu), path = "matrix/lanes/host.rs")]
pub(crate) mod lanes;
mod operand;
mod panel;
mod pipeline;
mod product;
mod squares;
mod staged;
mod store;
mod sums;
mod workspace;

pub use accumulator::Accumulator;
pub(crate) use accumulator::runs;
pub use fragment::{Fragment, Half, Left, Right, Side};
pub use operand::Operand;
pub use pipeline::{Panel, Panels, Pipeline};
pub use product::{Factor, Product};
pub use staged::{Fetch, Fetched, Staged, finish_after};
pub use sums::{LeftTile, PerRow, Sums};

use crate::{block, sys, wave};

/// How many rows and columns a fragment has.
pub const SIZE: usize = 16;

/// A short wave would lack part of every matrix, and NVIDIA leaves its products undefined.
#[track_caller]
pub(crate) fn check_whole_waves() {
    assert!(
        block::size().is_multiple_of(wave::size()),
        "matrix fragments need a block whose size is a multiple of the wave size"
    );
}

/// Whether this is CDNA, whose waves of 64 have matrix cores and the registers for the largest tile.
fn is_cdna() -> bool {
    cfg_select! {
        target_arch = "amdgpu" => wave::size() == 64 && lanes::has_cores(),
        _ => false,
    }
}

/// Whether four waves can multiply as a group, straight from shared memory.
fn has_groups() -> bool {
    cfg_select! {
        target_arch = "nvptx64" => group::exists(),
        _ => false,
    }
}

/// Calls `body` with each number below `count`, which must be a constant in the compiled kernel. The
/// builder unrolls the loop, so the arrays that it indexes stay in registers.
fn each(count: usize, mut body: impl FnMut(usize)) {
    let mut index = 0;
    while index < count {
        sys::unroll_loop(index);
        body(index);
        index += 1;
    }
}
