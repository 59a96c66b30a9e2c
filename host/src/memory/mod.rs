//! Buffers, views of them, and the record of the work that uses them.

mod allocation;
mod buffer;
mod host;
mod pitched;
mod region;
mod slice;
mod uses;

pub(crate) use allocation::Allocation;
pub use buffer::{Buffer, DeviceBuffer, DeviceMemory, PinnedBuffer, PinnedMemory};
pub use host::{HostMut, HostRef};
pub use pitched::{PitchedBuffer, View2d, View2dMut};
pub(crate) use region::{Plane, Region, byte_size};
pub use slice::{Slice, SliceMut};
pub(crate) use uses::{Access, Claims, Mode, Uses};
