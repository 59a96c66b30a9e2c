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
pub mod cell;
mod float16;
pub mod grid;
#[cfg(not(gpu))]
mod host;
mod kernels;
pub mod layout;
mod load;
pub mod math;
pub mod matrix;
mod misuse;
pub mod operator;
pub mod output;
pub mod random;
pub mod relay;
mod report;
#[cfg(gpu)]
mod runtime;
pub mod shared;
mod sys;
pub mod thread;
mod unroll;
mod view;
mod view_nd;
#[cfg(gpu)]
mod vote;
pub mod wave;
mod wide;
mod window;

pub use bytemuck;
pub use float16::{bf16, f16};
pub use load::Load;
/// Lets a kernel take a struct of slices, views, outputs and values as one parameter.
///
/// On the host it declares a struct with `Argument` after the name, which has a buffer, or a
/// reference to one, in place of each of those. The launcher borrows that: with `&mut` if the
/// kernel writes a field.
///
/// ```
/// # use redwave_device::prelude::*;
/// # redwave_device::kernels!(@unbuilt);
/// #[derive(Parameter)]
/// pub struct Table<'a> {
///     values: &'a [f32],
///     step: f32,
/// }
///
/// #[kernel]
/// pub fn look_up(table: Table, x: Output<f32>) {
///     for (_, x) in x {
///         *x = table.values[(*x / table.step) as usize];
///     }
/// }
///
/// fn launch(kernels: &Kernels, stream: &redwave::Stream) -> redwave::Result<()> {
///     let table = TableArgument { values: stream.upload(&[2.0, 3.0])?, step: 0.5 };
///     kernels.look_up(stream, redwave::Grid::auto(), &table, &mut stream.zeros(9)?)
/// }
/// # fn main() {}
/// ```
pub use redwave_device_macros::Parameter;
/// Compiles instances of [templates](kernel) into this crate's bundle.
///
/// `name { first: …, second: … }` makes the kernels `name_first` and `name_second`. On the host it
/// also declares a function `name`, which takes the crate's `Kernels` and gives a launcher for each.
/// `name as other { … }` gives that function another name.
///
/// ```
/// # use redwave_device::prelude::*;
/// # redwave_device::kernels!(@unbuilt);
/// // In a library, which needs no build script:
/// #[kernel(template)]
/// pub fn set_all<T: Pod>(out: Output<T, Packed>, value: T) {
///     out.fill(value);
/// }
///
/// // In the crate that knows the type:
/// redwave_device::instances!(setter { points: SetAll<[f32; 3]> });
///
/// fn launch(kernels: &Kernels, stream: &redwave::Stream) -> redwave::Result<()> {
///     setter(kernels).launch(stream, redwave::Grid::auto(), &mut stream.zeros(9)?, [1.0; 3])
/// }
/// # fn main() {}
/// ```
pub use redwave_device_macros::instances;
/// Makes a function a kernel, and gives the crate's `Kernels` a method that launches it.
///
/// | Parameter | The launcher takes |
/// |---|---|
/// | a scalar, or any [`Pod`](bytemuck::Pod) struct or array | the value |
/// | an enum or struct that derives [`CheckedBitPattern`](prelude::CheckedBitPattern) | the value |
/// | `&[T]`, [`View2d<T>`], [`ViewNd<T, N>`] | `&buffer`, or a view of one |
/// | `Option<&[T]>` | `Some(&buffer)` or `None` |
/// | [`Output<T, P>`](output::Output), [`Output2d<T, P>`](output::Output2d), [`OutputNd<T, N, P>`](output::OutputNd) | `&mut buffer`, or a mutable view of one |
/// | [`Cells<T>`](cell::Cells), [`CellsNd<T, N>`](cell::CellsNd), [`Atomics<T, S>`](atomic::Atomics) | the same |
/// | a struct of these that derives [`Parameter`] | a reference to its `…Argument` |
/// | [`Shared<[T; N]>`](shared::Shared) | nothing |
/// | [`Shared<[T]>`](shared::Shared) | its length |
///
/// `block = 256` or `block = (16, 16)` declares the block size. The compiler then knows it, and
/// the launcher refuses another, or a grid with more axes than the declaration has.
///
/// `contract` lets the compiler fuse `a * b + c` into one operation that rounds once, as hipcc does by default.
///
/// `min_blocks = 3` limits a thread's registers on NVIDIA, so that a multiprocessor holds three of the declared
/// blocks. It has no effect on AMD, where what does not fit would need scratch memory.
///
/// `stack = 8192` gives each thread that many bytes for recursion, in place of 2048.
///
/// A generic kernel lists its `instances`, as tuples if it has several generic parameters. Or it is
/// a `template`, whose [`instances!`] any crate can choose, through a type named after it in camel case.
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
pub use view_nd::ViewNd;

/// `bytemuck`'s traits, with derives that work in a crate that does not depend on `bytemuck`.
mod plain_data {
    #[allow(hidden_glob_reexports, reason = "only its derives are to be hidden")]
    pub use bytemuck::*;
    pub use redwave_device_macros::{CheckedBitPattern, Pod, Zeroable};
}

/// What most kernels need.
pub mod prelude {
    /// The name by which the macros reach this crate, whatever the manifest calls it.
    #[doc(hidden)]
    pub use crate as redwave_device;
    pub use crate::{
        Load, Parameter, View2d, ViewNd,
        atomic::Atomics,
        bf16, block,
        cell::{Cells, CellsNd},
        f16, grid, kernel,
        math::{FastFloat, Float},
        operator::{Max, Min, Sum},
        output::{
            Output, Output2d, OutputNd, Packed, PerBlock, PerThread, PerWave, Rows, Runs, Scatter,
            Stripes, Tiled, Tiles,
        },
        plain_data::{CheckedBitPattern, Pod, Zeroable},
        println,
        shared::Shared,
        thread, wave,
    };
}

/// What the macros expand to. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use redwave_abi::Description;

    pub use crate::{
        abi::{Arguments, Bits, Parameter, Template, Value, parts, parts::Defined},
        report::print::{Printable, print},
        wide::realign,
    };
    #[cfg(not(gpu))]
    pub use crate::{
        host::run_threads,
        output::{
            any_rank::host::tiling_nd,
            host::{least_threads, tile_axes, tile_size},
        },
    };
}
