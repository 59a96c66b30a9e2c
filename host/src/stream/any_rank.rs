//! Moving arrays of any rank to and from a device.

use bytemuck::Pod;
use redwave_abi::Geometry;

use super::Stream;
use crate::arg::ReadNd;
use crate::memory::Tensor;
use crate::{BufferNd, Result, View2d};

impl Stream {
    /// Allocates an array of this shape, and queues its zeroing.
    pub fn zeros_nd<T: Pod, const N: usize>(&self, shape: [usize; N]) -> Result<BufferNd<T, N>> {
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        BufferNd::new(self.zeros(len)?, shape)
    }

    /// Copies `elements`, in row-major order, to a new array of this shape.
    pub fn upload_nd<T: Pod, const N: usize>(
        &self,
        elements: &[T],
        shape: [usize; N],
    ) -> Result<BufferNd<T, N>> {
        BufferNd::new(self.upload(elements)?, shape)
    }

    /// As [`download`](Self::download), for a view with any strides. The elements come in its own row-major order.
    pub fn download_nd<T: Pod, const N: usize>(&self, from: impl ReadNd<T, N>) -> Result<Vec<T>> {
        let tensor = from.view().tensor;
        let (len, shape) = (tensor.geometry.len(), tensor.geometry.shape);
        if len == 0 {
            return Ok(Vec::new());
        }
        let (elements, copied) = self.download_in_memory_order(tensor)?;
        if copied.reshaped([len]).is_some() {
            return Ok(elements);
        }
        let mut ordered = super::copy::reserve(len)?;
        let repeated = copied
            .broadcast(shape)
            .expect("only a repeated axis was cut")
            .1;
        ordered.extend((0..len).map(|number| elements[repeated.offset(repeated.index_of(number))]));
        Ok(ordered)
    }

    /// Each element once, and where it lies among those. No gap is read, since another view may be writing there.
    fn download_in_memory_order<T: Pod, const N: usize>(
        &self,
        tensor: Tensor<'_, N>,
    ) -> Result<(Vec<T>, Geometry<N>)> {
        let mut geometry = tensor.geometry;
        for axis in (0..N).filter(|&axis| tensor.geometry.strides[axis] == 0) {
            geometry.shape[axis] = 1;
        }
        // One copy takes a run of elements from each of some rows. The axes that are left are looped over.
        let (mut copied, mut outer, mut count) = (geometry, Vec::new(), 1);
        let (mut width, mut height, mut pitch) = (1, 1, 1);
        for axis in geometry.memory_order().into_iter().rev() {
            let (extent, stride) = (geometry.shape[axis], geometry.strides[axis]);
            copied.strides[axis] = count;
            count *= extent;
            match (outer.is_empty(), height) {
                _ if extent == 1 => {}
                (true, 1) if stride == width => (width, pitch) = (width * extent, width * extent),
                (true, 1) if stride > width => (height, pitch) = (extent, stride),
                (true, 2..) if stride == height * pitch => height *= extent,
                _ => outer.push((extent, stride)),
            }
        }

        let mut elements = super::copy::reserve(count)?;
        elements.resize(count, T::zeroed());
        for (mut number, to) in elements.chunks_mut(width * height).enumerate() {
            let mut start = 0;
            for &(extent, stride) in &outer {
                (start, number) = (start + number % extent * stride, number / extent);
            }
            let rows = tensor.region.slice::<T>(start..)?;
            match height {
                1 => self.copy(crate::Slice::<T>::new(rows.slice::<T>(..width)?), to)?,
                _ => self.copy(
                    View2d::<T>::new(rows.spaced_rows::<T>(width, height, pitch)),
                    to,
                )?,
            }
        }
        Ok((elements, copied))
    }
}

/// With the feature `ndarray`.
#[cfg(feature = "ndarray")]
impl Stream {
    /// Copies an `ndarray` of any strides to a new array of its shape.
    pub fn upload_array<T: Pod, const N: usize>(
        &self,
        array: &ndarray::ArrayRef<T, ndarray::Dim<[usize; N]>>,
    ) -> Result<BufferNd<T, N>>
    where
        ndarray::Dim<[usize; N]>: ndarray::Dimension,
    {
        let (shape, ordered) = (
            std::array::from_fn(|axis| array.shape()[axis]),
            array.as_standard_layout(),
        );
        self.upload_nd(ordered.as_slice().expect("the layout is standard"), shape)
    }

    /// As [`download_nd`](Self::download_nd), to an `ndarray` of the view's shape.
    pub fn download_array<T: Pod, const N: usize>(
        &self,
        from: impl ReadNd<T, N>,
    ) -> Result<ndarray::Array<T, ndarray::Dim<[usize; N]>>>
    where
        ndarray::Dim<[usize; N]>: ndarray::Dimension,
    {
        let (shape, mut dimensions) = (from.shape(), ndarray::Dim::<[usize; N]>::default());
        (0..N).for_each(|axis| dimensions[axis] = shape[axis]);
        ndarray::Array::from_shape_vec(dimensions, self.download_nd(from)?).map_err(|error| {
            crate::Error::BadView {
                shape: shape.into(),
                operation: format!("made an `ndarray`: {error}"),
            }
        })
    }
}
