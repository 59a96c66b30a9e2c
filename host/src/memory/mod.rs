//! Buffers, views of them, and the record of the work that uses them.

mod allocation;
mod any_rank;
mod buffer;
mod cache;
mod host;
mod pitched;
mod poison;
mod region;
mod slice;
mod span;
mod uses;

pub(crate) use allocation::Allocation;
pub(crate) use any_rank::Tensor;
pub use any_rank::{BufferNd, ViewNd, ViewNdMut};
pub use buffer::{Buffer, DeviceBuffer, DeviceMemory, PinnedBuffer, PinnedMemory};
pub(crate) use cache::Cache;
pub use host::{HostMut, HostRef};
pub use pitched::{PitchedBuffer, View2d, View2dMut};
pub(crate) use region::{Plane, Region, byte_size};
pub use slice::{Slice, SliceMut};
pub(crate) use span::Span;
pub(crate) use uses::{Access, Claims, Mode, Uses};
