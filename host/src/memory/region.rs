//! Untyped views, which hold the arithmetic of the typed ones.

use std::any::type_name;
use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use super::allocation::ALIGNMENT;
use super::{Access, Allocation, Mode, Span};
use crate::driver::{Address, Extent, Rows};
use crate::{Error, Result};

/// The bytes in `count` elements, if such a buffer can exist.
pub(crate) fn byte_size<T>(count: u128) -> Result<usize> {
    let element_size = size_of::<T>();
    if element_size == 0 || align_of::<T>() > ALIGNMENT {
        return Err(Error::UnsupportedElement(type_name::<T>()));
    }
    let bytes = count
        .checked_mul(element_size as u128)
        .and_then(|bytes| isize::try_from(bytes).ok());
    bytes.map(isize::cast_unsigned).ok_or(Error::SizeOverflow {
        elements: count,
        element_size,
    })
}

fn resolve(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let Range { start, end } = redwave_abi::bounds(range, len);
    if start <= end && end <= len {
        Ok(start..end)
    } else {
        Err(Error::OutOfRange { start, end, len })
    }
}

/// Consecutive bytes of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) offset: usize,
    pub(crate) bytes: usize,
}

impl<'a> Region<'a> {
    pub(crate) fn whole(allocation: &'a Arc<Allocation>, bytes: usize) -> Self {
        Self {
            allocation,
            offset: 0,
            bytes,
        }
    }

    pub(crate) fn address(&self) -> Address {
        self.allocation.address.offset(self.offset)
    }

    pub(crate) fn device_address(&self) -> Address {
        self.allocation.device_address.offset(self.offset)
    }

    pub(crate) fn access(&self, mode: Mode) -> Access<'a> {
        Access {
            allocation: self.allocation,
            span: Span::linear(self.offset, self.bytes),
            mode,
        }
    }

    pub(crate) fn slice<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = resolve(range, self.bytes / size_of::<T>())?;
        Ok(Self {
            offset: self.offset + range.start * size_of::<T>(),
            bytes: range.len() * size_of::<T>(),
            ..self
        })
    }

    /// Checks that it can be seen as elements of `T`.
    pub(super) fn cast<T>(self) -> Result<Self> {
        byte_size::<T>(0)?;
        let is_aligned = [self.address(), self.device_address()]
            .iter()
            .all(|address| address.0.cast::<T>().is_aligned());
        if is_aligned && self.bytes.is_multiple_of(size_of::<T>()) {
            Ok(self)
        } else {
            Err(Error::Misfit(type_name::<T>()))
        }
    }

    /// `height` rows of `width` elements from its start on, each `pitch` elements after the last. They must lie in it.
    pub(crate) fn spaced_rows<T>(self, width: usize, height: usize, pitch: usize) -> Plane<'a> {
        let [width, pitch] = [width, pitch].map(|elements| elements * size_of::<T>());
        let plane = Plane::new(
            self.allocation,
            self.offset,
            Extent { width, height },
            pitch,
            0,
        );
        assert!(width <= pitch && plane.region.bytes <= self.bytes);
        plane
    }

    /// As rows of `width` elements, with no gaps.
    pub(super) fn rows<T>(self, width: usize) -> Result<Plane<'a>> {
        let len = self.bytes / size_of::<T>();
        if !len.is_multiple_of(width) {
            return Err(Error::RaggedRows { len, width });
        }
        let pitch = byte_size::<T>(width as u128)?;
        Ok(Plane {
            region: self,
            extent: Extent {
                width: pitch,
                height: len.checked_div(width).unwrap_or(0),
            },
            pitch,
            padding: 0,
        })
    }
}

/// Rows of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    /// From the first row's first byte to the last row's last.
    pub(crate) region: Region<'a>,
    pub(crate) extent: Extent,
    pub(crate) pitch: usize,
    /// The bytes straight after each row that belong to no element.
    padding: usize,
}

impl<'a> Plane<'a> {
    pub(super) fn new(
        allocation: &'a Arc<Allocation>,
        offset: usize,
        extent: Extent,
        pitch: usize,
        padding: usize,
    ) -> Self {
        let bytes = match extent {
            Extent { width: 0, .. } | Extent { height: 0, .. } => 0,
            Extent { width, height } => (height - 1) * pitch + width,
        };
        Self {
            // Even an empty one keeps its offset, since the allocation's start may be misaligned for its elements.
            region: Region {
                allocation,
                offset,
                bytes,
            },
            extent,
            pitch,
            padding,
        }
    }

    /// A row counts with its padding, so that whole rows are consecutive bytes.
    pub(crate) fn access(&self, mode: Mode) -> Access<'a> {
        let Extent { width, height } = self.extent;
        let span = match width {
            0 => Span::linear(self.region.offset, 0),
            _ => Span::rows(self.region.offset, width + self.padding, height, self.pitch),
        };
        Access {
            span,
            ..self.region.access(mode)
        }
    }

    pub(crate) fn rows(&self) -> Rows {
        Rows {
            address: self.region.address(),
            pitch: self.pitch,
        }
    }

    pub(super) fn window<T>(
        self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let columns = resolve(columns, self.extent.width / size_of::<T>())?;
        let rows = resolve(rows, self.extent.height)?;
        let offset = self.region.offset + rows.start * self.pitch + columns.start * size_of::<T>();
        let extent = Extent {
            width: columns.len() * size_of::<T>(),
            height: rows.len(),
        };
        let reaches_the_edge = columns.end * size_of::<T>() == self.extent.width;
        Ok(Self::new(
            self.region.allocation,
            offset,
            extent,
            self.pitch,
            if reaches_the_edge { self.padding } else { 0 },
        ))
    }
}
