use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::{DeviceMemory, Region, View2d, View2dMut};
use crate::arg::Element;
use crate::{Device, Result};

/// Part of a buffer, for reading: the `&[T]` of GPU memory.
pub struct Slice<'a, T, M = DeviceMemory> {
    pub(crate) region: Region<'a>,
    marker: PhantomData<(T, M)>,
}

/// Part of a buffer, for writing: the `&mut [T]` of GPU memory. Pass `&mut slice` to use it more than once.
pub struct SliceMut<'a, T, M = DeviceMemory> {
    pub(crate) region: Region<'a>,
    marker: PhantomData<(T, M)>,
}

impl<T, M> Clone for Slice<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M> Copy for Slice<'_, T, M> {}

impl<'a, T: Element, M> Slice<'a, T, M> {
    pub(crate) fn new(region: Region<'a>) -> Self {
        Self {
            region,
            marker: PhantomData,
        }
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.region.bytes / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.region.bytes == 0
    }

    /// The device that its buffer was allocated through.
    pub fn device(&self) -> &'a Device {
        &self.region.allocation.device
    }

    /// Its address, for other libraries.
    pub fn as_ptr(&self) -> *const T {
        self.region.address().0.cast()
    }

    /// Part of it, or [`Error::OutOfRange`](crate::Error::OutOfRange).
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.region.slice::<T>(range).map(Self::new)
    }

    /// The same bytes as another type, or [`Error::Misfit`](crate::Error::Misfit).
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U, M>>
    where
        T: Pod,
    {
        self.region.cast::<U>().map(Slice::new)
    }

    /// As rows of `width` elements, or [`Error::RaggedRows`](crate::Error::RaggedRows).
    pub fn view_2d(&self, width: usize) -> Result<View2d<'a, T>> {
        self.region.rows::<T>(width).map(View2d::new)
    }

    pub(super) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("len", &self.len())
            .field("address", &self.as_ptr())
            .field("device", &self.device().ordinal())
            .field("pinned", &self.region.allocation.is_pinned)
            .finish()
    }
}

impl<'a, T: Element, M> SliceMut<'a, T, M> {
    /// Nothing else may refer to `region` for `'a`.
    pub(crate) fn new(region: Region<'a>) -> Self {
        Self {
            region,
            marker: PhantomData,
        }
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.view().len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.view().is_empty()
    }

    /// Its address, for other libraries.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.view().as_ptr().cast_mut()
    }

    /// All of it, for reading.
    pub fn view(&self) -> Slice<'_, T, M> {
        Slice::new(self.region)
    }

    /// All of it, borrowed for a shorter time.
    pub fn view_mut(&mut self) -> SliceMut<'_, T, M> {
        SliceMut::new(self.region)
    }

    /// Part of it for reading, or [`Error::OutOfRange`](crate::Error::OutOfRange).
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T, M>> {
        self.view().slice(range)
    }

    /// Part of it, or [`Error::OutOfRange`](crate::Error::OutOfRange).
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T, M>> {
        self.region.slice::<T>(range).map(SliceMut::new)
    }

    /// The elements before `middle` and the rest, or [`Error::OutOfRange`](crate::Error::OutOfRange).
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((
            Self::new(self.region.slice::<T>(..middle)?),
            Self::new(self.region.slice::<T>(middle..)?),
        ))
    }

    /// The same bytes as another type, or [`Error::Misfit`](crate::Error::Misfit).
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U, M>>
    where
        T: Pod,
    {
        self.region.cast::<U>().map(SliceMut::new)
    }

    /// As rows of `width` elements, or [`Error::RaggedRows`](crate::Error::RaggedRows).
    pub fn view_2d_mut(&mut self, width: usize) -> Result<View2dMut<'_, T>> {
        self.region.rows::<T>(width).map(View2dMut::new)
    }
}

impl<T: Element, M> fmt::Debug for Slice<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Slice", f)
    }
}

impl<T: Element, M> fmt::Debug for SliceMut<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().describe("SliceMut", f)
    }
}
