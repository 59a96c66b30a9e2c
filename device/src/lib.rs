//! Write GPU kernels in safe `no_std` Rust.
//!
//! ```
//! use redwave_device::prelude::*;
//!
//! # redwave_device::kernels!(@unbuilt);
//! #[kernel]
//! pub fn vector_add(a: &[f32], b: &[f32], c: Output<f32>) {
//!     for (i, c) in c {
//!         *c = a[i] + b[i];
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! A kernel crate compiles for the host as well. There [`kernel`] adds a typed launcher to the
//! struct that [`kernels!`] declares, and everything in this crate acts as the only thread of a
//! grid, so helper functions can be unit-tested. A kernel that declares its block runs there once
//! for each of its threads, and panics if they would have to meet.
//!
//! # Convergence
//!
//! All threads of a block must reach each function of [`block`] that waits, together, and all
//! lanes of a wave each function of [`wave`] that exchanges values. The builder proves that they
//! do, or else the kernel checks, and panics with the line and the branch.

#![no_std]

#[cfg(not(gpu))]
extern crate std;

mod abi;
pub mod atomic;
pub mod block;
mod float16;
pub mod grid;
#[cfg(not(gpu))]
mod host;
mod kernels;
pub mod layout;
mod load;
pub mod math;
pub mod matrix;
pub mod operator;
pub mod output;
pub mod relay;
mod report;
#[cfg(gpu)]
mod runtime;
pub mod shared;
mod sys;
pub mod thread;
mod unroll;
mod view;
#[cfg(gpu)]
mod vote;
pub mod wave;
mod wide;
mod window;

pub use bytemuck;
pub use float16::{bf16, f16};
pub use load::Load;
/// Makes a function a kernel, and gives the crate's `Kernels` a method that launches it.
///
/// | Parameter | The launcher takes |
/// |---|---|
/// | a scalar, or any [`Pod`](bytemuck::Pod) struct or array | the value |
/// | an enum that derives [`NoUninit`](bytemuck::NoUninit) and [`CheckedBitPattern`](bytemuck::CheckedBitPattern) | the value |
/// | `&[T]`, [`View2d<T>`] | `&buffer`, or a view of one |
/// | [`Output<T, P>`](output::Output), [`Output2d<T, P>`](output::Output2d), [`Atomics<T, S>`](atomic::Atomics) | `&mut buffer`, or a mutable view of one |
/// | [`Shared<[T; N]>`](shared::Shared) | nothing |
/// | [`Shared<[T]>`](shared::Shared) | its length |
///
/// `block = 256` or `block = (16, 16)` declares the block size. The compiler then knows it, and
/// the launcher refuses another, or a grid with more axes than the declaration has.
///
/// `contract` lets the compiler fuse `a * b + c` into one operation that rounds once, as hipcc does by default.
///
/// A generic kernel lists its `instances`, as tuples if it has several generic parameters.
///
/// ```
/// # use redwave_device::prelude::*;
/// # redwave_device::kernels!(@unbuilt);
/// #[kernel(block = 256, instances(f32, i32))]
/// pub fn square<T: Pod + core::ops::Mul<Output = T>>(x: &[T], y: Output<T, Packed>) {
///     y.assign(x, |x| x * x);
/// }
/// # fn main() {}
/// ```
pub use redwave_device_macros::kernel;
/// Prints a line from a kernel, at the stream's next synchronisation.
///
/// It takes Rust's format syntax with a constant width and precision, and up to 15 values: `bool`,
/// `char`, floats and integers of up to 64 bits. A stream holds a bounded number of lines, and
/// says how many it dropped.
///
/// ```
/// # use redwave_device::{println, thread};
/// let x = 1.5_f32;
/// println!("thread {} has {x:.3}", thread::index());
/// ```
pub use redwave_device_macros::println;
pub use unroll::unroll;
pub use view::{Column, View2d};

/// What most kernels need.
pub mod prelude {
    pub use bytemuck::{Pod, Zeroable};

    pub use crate::{
        Load, View2d,
        atomic::Atomics,
        bf16, block, f16, grid, kernel,
        math::{FastFloat, Float},
        operator::{Max, Min, Sum},
        output::{
            Output, Output2d, Packed, PerBlock, PerThread, PerWave, Rows, Runs, Scatter, Stripes,
            Tiles,
        },
        println,
        shared::Shared,
        thread, wave,
    };
}

/// What the macros expand to. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use redwave_abi::{Description, ParameterDescription, ParameterKind};

    pub use crate::{
        abi::{Arguments, Value, array_layout, element_layout, is_per_thread, value_layout},
        report::print::{Printable, print},
    };
    #[cfg(not(gpu))]
    pub use crate::{
        host::run_threads,
        output::host::{least_threads, tile_axes, tile_size},
    };
}
