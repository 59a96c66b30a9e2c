use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::allocation::ALIGNMENT;
use super::{Allocation, Plane, Region, byte_size};
use crate::arg::Element;
use crate::driver::Extent;
use crate::{Device, Result};

/// Rows of elements in device memory, padded so that each starts at a multiple of 256 bytes.
///
/// [`Stream::zeros_2d`](crate::Stream::zeros_2d) and [`Stream::upload_2d`](crate::Stream::upload_2d) make them.
#[doc(alias = "hipMallocPitch")]
pub struct PitchedBuffer<T> {
    allocation: Arc<Allocation>,
    extent: Extent,
    pitch: usize,
    marker: PhantomData<T>,
}

/// Rows of a pitched or linear buffer, for reading.
#[derive(Clone, Copy)]
pub struct View2d<'a, T> {
    pub(crate) plane: Plane<'a>,
    marker: PhantomData<T>,
}

/// Rows of a pitched or linear buffer, for writing. Pass `&mut view` to use it more than once.
pub struct View2dMut<'a, T> {
    pub(crate) plane: Plane<'a>,
    marker: PhantomData<T>,
}

impl<T: Element> PitchedBuffer<T> {
    /// Its contents are arbitrary.
    pub(crate) fn allocate(device: &Device, width: usize, height: usize) -> Result<Self> {
        let extent = Extent {
            width: byte_size::<T>(width as u128)?,
            height,
        };
        // Not `hipMallocPitch`, which fails on processors without image support.
        let pitch = extent.width.next_multiple_of(ALIGNMENT);
        let bytes = byte_size::<u8>(pitch as u128 * height as u128)?;
        Ok(Self {
            allocation: Arc::new(Allocation::on_device(device, bytes)?),
            extent,
            pitch,
            marker: PhantomData,
        })
    }

    /// All its rows, and their padding.
    pub(crate) fn region(&self) -> Region<'_> {
        Region::whole(&self.allocation, self.pitch * self.extent.height)
    }

    /// As [`Buffer::clear_poison`](crate::Buffer::clear_poison).
    pub fn clear_poison(&mut self) {
        self.allocation.uses().marks.clear_reported();
    }

    fn plane(&self) -> Plane<'_> {
        let padding = self.pitch - self.extent.width;
        Plane::new(&self.allocation, 0, self.extent, self.pitch, padding)
    }
}

impl<'a, T> View2d<'a, T> {
    pub(crate) fn new(plane: Plane<'a>) -> Self {
        Self {
            plane,
            marker: PhantomData,
        }
    }

    fn plane(&self) -> Plane<'a> {
        self.plane
    }
}

impl<'a, T> View2dMut<'a, T> {
    /// Nothing else may refer to the rows of `plane` for `'a`.
    pub(super) fn new(plane: Plane<'a>) -> Self {
        Self {
            plane,
            marker: PhantomData,
        }
    }

    fn plane(&self) -> Plane<'a> {
        self.plane
    }
}

macro_rules! reading_methods {
    ($($name:ident: $type:ty),*) => {$(
        impl<T: Element> $type {
            /// Elements in a row.
            pub fn width(&self) -> usize {
                self.plane().extent.width / size_of::<T>()
            }

            /// Rows.
            pub fn height(&self) -> usize {
                self.plane().extent.height
            }

            /// Bytes from the start of one row to the start of the next.
            pub fn pitch(&self) -> usize {
                self.plane().pitch
            }

            /// The address of its first element, for other libraries.
            pub fn as_ptr(&self) -> *const T {
                self.plane().region.address().0.cast()
            }

            /// All of it, for reading.
            pub fn view(&self) -> View2d<'_, T> {
                View2d::new(self.plane())
            }

            /// A rectangle of it, or [`Error::OutOfRange`](crate::Error::OutOfRange).
            pub fn window(&self, columns: impl RangeBounds<usize>, rows: impl RangeBounds<usize>) -> Result<View2d<'_, T>> {
                self.plane().window::<T>(columns, rows).map(View2d::new)
            }
        }

        impl<T: Element> fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("width", &self.width())
                    .field("height", &self.height())
                    .field("pitch", &self.pitch())
                    .finish()
            }
        }
    )*};
}

macro_rules! writing_methods {
    ($($type:ty),*) => {$(
        impl<T: Element> $type {
            /// As [`as_ptr`](Self::as_ptr), for writing.
            pub fn as_mut_ptr(&mut self) -> *mut T {
                self.as_ptr().cast_mut()
            }

            /// All of it, for writing.
            pub fn view_mut(&mut self) -> View2dMut<'_, T> {
                View2dMut::new(self.plane())
            }

            /// A rectangle of it for writing, or [`Error::OutOfRange`](crate::Error::OutOfRange).
            pub fn window_mut(
                &mut self,
                columns: impl RangeBounds<usize>,
                rows: impl RangeBounds<usize>,
            ) -> Result<View2dMut<'_, T>> {
                self.plane().window::<T>(columns, rows).map(View2dMut::new)
            }
        }
    )*};
}

reading_methods!(PitchedBuffer: PitchedBuffer<T>, View2d: View2d<'_, T>, View2dMut: View2dMut<'_, T>);
writing_methods!(PitchedBuffer<T>, View2dMut<'_, T>);
