//! Runs Rust kernels on AMD GPUs through HIP, on NVIDIA GPUs through CUDA, or on a simulator.
//!
//! ```
//! let gpu = redwave::Device::open(0)?;
//! let stream = gpu.stream()?;
//! let mut numbers = stream.upload(&[1, 2, 3, 4])?;
//! stream.fill(numbers.slice_mut(2..)?, 7)?;
//! assert_eq!(stream.download(&numbers)?, [1, 2, 7, 7]);
//! # Ok::<(), redwave::Error>(())
//! ```
//!
//! Work is a method on a [`Stream`], and mostly returns before it has run. Each buffer remembers the work queued on
//! it, so another stream, the host or a drop waits for just what it conflicts with. Safe code cannot race on a buffer
//! or free one that is in use.
//!
//! There are three layers, which can be mixed: this safe one, [`driver`] with `Result`s, and [`raw`] with the C
//! functions.

pub mod arg;
mod capturing;
pub mod collective;
mod device;
#[cfg(feature = "dlpack")]
pub mod dlpack;
pub mod driver;
mod error;
mod event;
mod exit;
mod graph;
mod launch;
mod memory;
mod module;
mod number;
mod owned;
mod panic;
mod platform;
mod queue;
pub mod raw;
mod runtime;
mod stream;

pub use bytemuck::{Pod, Zeroable};
pub use device::Device;
pub use driver::{CopyKind, EventFlags, MemoryInfo, PinnedFlags, Properties, StreamFlags};
pub use error::{Error, Result};
pub use event::{Event, Finished};
pub use graph::Graph;
pub use launch::{Dims, Grid, LaunchError, UntypedLaunch, launch_on_devices};
pub use memory::{
    Buffer, BufferNd, DeviceBuffer, DeviceMemory, HostMut, HostRef, PinnedBuffer, PinnedMemory,
    PitchedBuffer, Slice, SliceMut, View2d, View2dMut, ViewNd, ViewNdMut,
};
pub use module::Module;
pub use panic::{Bounds, KernelPanic};
pub use platform::Platform;
pub use runtime::Runtime;
pub use stream::{ForeignWork, Stream};

/// What `#[kernel]` generates calls to, and what `cargo redwave` needs. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::launch::{Launch, Tiling};
    pub use crate::module::{Instance, Launchers, Signature, load};
    pub use crate::platform::installed_hip;
}

/// Locks `mutex`. No user code runs under this crate's locks, so poison says nothing about their data.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
