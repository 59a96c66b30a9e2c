//! Sorts, scans, reductions, selections, matrix products and attention on the GPU, for your own types.
//!
//! One line in a kernel crate compiles an algorithm, and gives the crate's `Kernels` a method that
//! picks its launches and its temporary memory. Only what a crate names is compiled.
//!
//! ```
//! use redwave_device::prelude::*;
//!
//! # redwave_device::kernels!(@unbuilt);
//! redwave_algorithms::reduce!(pub total = f64, Sum);
//! redwave_algorithms::select!(pub above(limit: f64) = |x: f64| x > limit);
//!
//! fn run(kernels: &Kernels, stream: &redwave::Stream) -> redwave_algorithms::Result {
//!     let x = stream.upload(&[1.0, 5.0, 3.0])?;
//!     let (mut large, mut count, mut sum) = (stream.zeros(3)?, stream.zeros(1)?, stream.zeros(1)?);
//!     kernels.above(stream, &x, &mut large, &mut count, 2.0)?;
//!     kernels.total(stream, &large, &mut sum)
//! }
//! # fn main() {}
//! ```
//!
//! # Declarations
//!
//! Every macro takes `name = function`, after any doc comment and visibility.
//!
//! | The function | Means |
//! |---|---|
//! | `f32` | Elements of that type, as they are |
//! | `\|p: Particle\| -> u32 { p.cell }` | Elements of the closure's type, and what it makes of each |
//! | `\|x: f32\| x > 0.0` | The same with a `bool` result, which need not be written |
//!
//! `name(limit: f32)` declares values that the closure may use. The method takes them last.
//! Elements are [`Pod`](bytemuck::Pod), of up to 64 bytes, and an
//! [`Operator`](redwave_device::operator::Operator) must implement `Default`.
//!
//! # Pieces
//!
//! The algorithms are built from [`sweep`], [`tile`], [`exchange`], [`rank`] and [`block_sort`],
//! which any kernel can call.

#![no_std]
#![deny(unsafe_code)]
#![cfg_attr(gpu, forbid(unsafe_code))]
#![allow(
    clippy::too_many_arguments,
    reason = "a kernel's buffers and shared arrays are parameters"
)]

#[cfg(not(gpu))]
extern crate std;

pub mod block_sort;
mod declare;
#[cfg(not(gpu))]
mod error;
pub mod exchange;
mod fold;
mod key;
#[cfg(not(gpu))]
mod launch;
mod look_back;
mod pair;
pub mod rank;
mod real;
mod search;
mod segments;
pub mod sweep;
pub mod tile;

/// A file for each algorithm. Their macros expand to these items, none of which is stable.
#[doc(hidden)]
pub mod algorithm {
    pub mod arg_min;
    pub mod attention;
    pub mod bounds;
    pub mod embedding;
    pub mod gather;
    pub mod gemm;
    pub mod histogram;
    pub mod map;
    pub mod merge_sort;
    pub mod norm;
    pub mod radix_sort;
    pub mod reduce;
    pub mod reduce_by_key;
    pub mod reduce_by_segment;
    pub mod scan;
    pub mod scan_by_key;
    pub mod select;
    pub mod softmax;
    pub mod top_k;
    pub mod transpose;
}

#[cfg(not(gpu))]
pub use algorithm::{
    attention::Attention,
    gemm::{Matrices, MatricesMut},
};
pub use algorithm::{gemm::Transposed, histogram::Sample};
#[cfg(not(gpu))]
pub use error::{Error, Result};
pub use key::{Bits, Key};
pub use real::{Real, gelu};

/// What the macros expand to. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    #[cfg(not(gpu))]
    pub use redwave::{
        Stream,
        arg::{DeviceWrite, Read, Read2d, ReadNd, Write, Write2d, WriteNd},
    };
    pub use redwave_device;

    #[cfg(not(gpu))]
    pub use crate::error::{check_at_most, check_length, check_shape};
    pub use crate::{
        declare::Function,
        key::{ByFallingKey, ByKey, ByLess},
    };
}
