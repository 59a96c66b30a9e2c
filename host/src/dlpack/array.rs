//! An array that owns a share of its memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use redwave_abi::Geometry;

use super::claim::Claim;
use super::{ExchangeError, Export};
use crate::arg::Number;
use crate::memory::{Allocation, Region, Tensor};
use crate::{Buffer, BufferNd, Device, Error, Result, Slice, SliceMut, ViewNd, ViewNdMut};

/// Elements along `N` axes with any strides, in device or pinned memory that is this crate's or another framework's.
///
/// Dropping it waits for its work, and then gives its share of the memory back.
#[doc(alias = "tensor")]
pub struct Array<T, const N: usize> {
    pub(super) allocation: Arc<Allocation>,
    /// Of its first element, in bytes.
    pub(super) offset: usize,
    pub(super) geometry: Geometry<N>,
    /// An imported array has one. So does its allocation, which a graph may keep for longer.
    pub(super) claim: Option<Arc<Claim>>,
    pub(super) is_read_only: bool,
    pub(super) marker: PhantomData<T>,
}

impl<T: Number, const N: usize> Array<T, N> {
    /// Gives a device or pinned buffer a shape, or returns [`Error::BadView`].
    pub fn new<M>(elements: Buffer<T, M>, shape: [usize; N]) -> Result<Self> {
        Ok(Self::sharing(elements.view_nd(shape)?))
    }

    /// The caller must give up every other way to write the memory.
    fn sharing(view: ViewNd<'_, T, N>) -> Self {
        let Tensor { region, geometry } = view.tensor;
        Self {
            allocation: region.allocation.clone(),
            offset: region.offset,
            geometry,
            claim: None,
            is_read_only: false,
            marker: PhantomData,
        }
    }

    /// How many elements there are along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.geometry.shape
    }

    /// The device that it is on, or that it was pinned or imported through.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// Whether it lies in pinned host memory.
    pub fn is_pinned(&self) -> bool {
        self.allocation.is_pinned
    }

    /// All of it, for reading.
    pub fn view(&self) -> ViewNd<'_, T, N> {
        ViewNd::new(self.tensor())
    }

    /// All of it, for writing.
    ///
    /// # Errors
    /// If it is read-only, has an element twice, or overlaps another imported array, gaps included.
    pub fn view_mut(&mut self) -> Result<ViewNdMut<'_, T, N>> {
        if self.is_read_only {
            return Err(ExchangeError::ReadOnly.into());
        }
        if !self.geometry.is_nested() {
            return Err(Error::BadView {
                shape: self.shape().into(),
                operation: format!(
                    "written with the strides {:?}, which may repeat elements",
                    self.geometry.strides
                ),
            });
        }
        self.claim.iter().try_for_each(|it| it.make_exclusive())?;
        Ok(ViewNdMut::new(self.tensor()))
    }

    /// Its elements, for whatever reads a linear buffer. They must be in row-major order, with no gaps.
    pub fn flat(&self) -> Result<Slice<'_, T>> {
        let flat = self.view().reshaped([self.geometry.len()])?;
        Ok(Slice::new(flat.tensor.region))
    }

    /// As [`flat`](Self::flat), for writing.
    pub fn flat_mut(&mut self) -> Result<SliceMut<'_, T>> {
        let len = self.geometry.len();
        Ok(SliceMut::new(
            self.view_mut()?.reshaped([len])?.tensor.region,
        ))
    }

    /// Keeps only a view of it, such as `|all| all.transposed().slice(0, 2..)`.
    pub fn into_view<const M: usize>(
        self,
        choose: impl FnOnce(ViewNd<'_, T, N>) -> Result<ViewNd<'_, T, M>>,
    ) -> Result<Array<T, M>> {
        let view = choose(self.view())?;
        // A closure can also return a view of some `static` buffer.
        if !Arc::ptr_eq(view.tensor.region.allocation, &self.allocation) {
            return Err(ExchangeError::OtherView.into());
        }
        Ok(Array {
            claim: self.claim.clone(),
            is_read_only: self.is_read_only,
            ..Array::sharing(view)
        })
    }

    /// Waits for its work, and gives it up for other frameworks to take.
    ///
    /// # Errors
    /// [`Error::Panic`] if its contents come from a launch that panicked, of which they could never learn.
    pub fn export(self) -> Result<Export> {
        if Arc::strong_count(&self.allocation) > 1 {
            return Err(ExchangeError::Captured.into());
        }
        // SAFETY: this was the only way left to reach the memory from here.
        let export = unsafe { Export::sharing(self.view(), self.is_read_only) }?;
        self.claim.inspect(|claim| claim.release());
        Ok(export)
    }

    fn tensor(&self) -> Tensor<'_, N> {
        let bytes = self.geometry.span() * size_of::<T>();
        let mut region = Region::whole(&self.allocation, bytes);
        region.offset = self.offset;
        Tensor {
            region,
            geometry: self.geometry,
        }
    }
}

impl<T: Number, const N: usize> From<BufferNd<T, N>> for Array<T, N> {
    fn from(buffer: BufferNd<T, N>) -> Self {
        Self::sharing(buffer.view())
    }
}

impl<T: Number, const N: usize> fmt::Debug for Array<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Array").field(&self.view()).finish()
    }
}
