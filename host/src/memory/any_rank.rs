//! Buffers and views of any rank.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;
use redwave_abi::{Geometry, Subview, bounds};

use super::{Buffer, DeviceBuffer, Plane, Region, Slice, SliceMut, View2d, View2dMut};
use crate::{Error, Result};

/// Elements in device memory that know their shape, in row-major order.
///
/// [`Stream::zeros_nd`](crate::Stream::zeros_nd) and [`Stream::upload_nd`](crate::Stream::upload_nd) make them.
#[doc(alias = "tensor")]
pub struct BufferNd<T, const N: usize> {
    elements: DeviceBuffer<T>,
    geometry: Geometry<N>,
}

/// Elements of a buffer along `N` axes with any strides, for reading. An index lists the axes from the slowest.
///
/// The methods that give another view move no data, and return [`Error::BadView`] if their arguments do not fit.
#[derive(Clone, Copy)]
pub struct ViewNd<'a, T, const N: usize> {
    pub(crate) tensor: Tensor<'a, N>,
    marker: PhantomData<T>,
}

/// As [`ViewNd`], for writing. Pass `&mut view` to use it more than once.
pub struct ViewNdMut<'a, T, const N: usize> {
    pub(crate) tensor: Tensor<'a, N>,
    marker: PhantomData<T>,
}

/// Both kinds of view, without the element's type.
#[derive(Clone, Copy)]
pub(crate) struct Tensor<'a, const N: usize> {
    /// From the first element to the last.
    pub(crate) region: Region<'a>,
    pub(crate) geometry: Geometry<N>,
}

impl<'a, const N: usize> Tensor<'a, N> {
    /// The `part` of the elements of `T` in `region`, or an error that says what could not be done to `shape`.
    fn within<T>(
        region: Region<'a>,
        part: Option<Subview<N>>,
        shape: &[usize],
        operation: fmt::Arguments<'_>,
    ) -> Result<Self> {
        let (start, geometry) = part.ok_or_else(|| Error::BadView {
            shape: shape.into(),
            operation: operation.to_string(),
        })?;
        let start = if geometry.is_empty() { 0 } else { start };
        let region = region.slice::<T>(start..start + geometry.span())?;
        Ok(Self { region, geometry })
    }

    fn packed<T>(region: Region<'a>, shape: [usize; N]) -> Result<Self> {
        let len = region.bytes / size_of::<T>();
        let whole = Geometry::packed(shape, len).map(|it| (0, it));
        Self::within::<T>(
            region,
            whole,
            &[len],
            format_args!("given the shape {shape:?}"),
        )
    }

    fn strided<T>(
        region: Region<'a>,
        shape: [usize; N],
        strides: [usize; N],
        writes: bool,
    ) -> Result<Self> {
        let len = region.bytes / size_of::<T>();
        let whole = Geometry::strided(shape, strides, len).filter(|it| !writes || it.is_nested());
        let purpose = if writes {
            ", with no element twice"
        } else {
            ""
        };
        let operation =
            format_args!("given the shape {shape:?} and the strides {strides:?}{purpose}");
        Self::within::<T>(region, whole.map(|it| (0, it)), &[len], operation)
    }

    fn part<T, const M: usize>(
        self,
        part: Option<Subview<M>>,
        operation: fmt::Arguments<'_>,
    ) -> Result<Tensor<'a, M>> {
        Tensor::within::<T>(self.region, part, &self.geometry.shape, operation)
    }

    fn slice<T>(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = bounds(range, self.geometry.shape.get(axis).copied().unwrap_or(0));
        let part = self.geometry.slice(axis, range.clone());
        self.part::<T, N>(part, format_args!("cut to {range:?} along axis {axis}"))
    }
}

impl<'a> Tensor<'a, 2> {
    fn of_rows<T>(plane: Plane<'a>) -> Result<Self> {
        let size = size_of::<T>();
        if !plane.pitch.is_multiple_of(size) {
            return Err(Error::Misfit(std::any::type_name::<T>()));
        }
        let shape = [plane.extent.height, plane.extent.width / size];
        Self::strided::<T>(plane.region, shape, [plane.pitch / size, 1], false)
    }
}

/// What both kinds of view can do. Each of these keeps a mutable view's elements distinct.
macro_rules! views {
    ($($view:ident)*) => {$(
        impl<'a, T: Pod, const N: usize> $view<'a, T, N> {
            pub(crate) fn new(tensor: Tensor<'a, N>) -> Self {
                Self { tensor, marker: PhantomData }
            }

            /// How many elements there are along each axis.
            pub fn shape(&self) -> [usize; N] {
                self.tensor.geometry.shape
            }

            /// How many elements lie from one to the next along each axis.
            pub fn strides(&self) -> [usize; N] {
                self.tensor.geometry.strides
            }

            /// The address of its first element, for other libraries.
            pub fn as_ptr(&self) -> *const T {
                self.tensor.region.address().0.cast()
            }

            /// All of it, for reading.
            pub fn view(&self) -> ViewNd<'_, T, N> {
                ViewNd::new(self.tensor)
            }

            /// The elements in `range` along `axis`.
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
                self.tensor.slice::<T>(axis, range).map(Self::new)
            }

            /// The elements before `middle` along `axis`, and the rest.
            pub fn split_at(self, axis: usize, middle: usize) -> Result<(Self, Self)> {
                let (before, rest) = (self.tensor.slice::<T>(axis, ..middle)?, self.tensor.slice::<T>(axis, middle..)?);
                Ok((Self::new(before), Self::new(rest)))
            }

            /// Every `step`-th element along `axis`, from the first.
            pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
                let part = self.tensor.geometry.step_by(axis, step);
                self.tensor.part::<T, N>(part, format_args!("stepped by {step} along axis {axis}")).map(Self::new)
            }

            /// The same elements, with the axes in reverse order.
            pub fn transposed(self) -> Self {
                Self::new(Tensor { geometry: self.tensor.geometry.transposed(), ..self.tensor })
            }

            /// The same elements, where axis `a` is what was `axes[a]`.
            pub fn permuted(self, axes: [usize; N]) -> Result<Self> {
                let part = self.tensor.geometry.permuted(axes);
                self.tensor.part::<T, N>(part, format_args!("permuted by {axes:?}")).map(Self::new)
            }

            /// The same elements in another shape. They must be in row-major order, with no gaps.
            pub fn reshaped<const M: usize>(self, shape: [usize; M]) -> Result<$view<'a, T, M>> {
                let (part, strides) = (self.tensor.geometry.reshaped(shape), self.strides());
                self.tensor.part::<T, M>(part, format_args!("reshaped to {shape:?}, from the strides {strides:?}")).map($view::new)
            }
        }

        impl<T: Pod, const N: usize> fmt::Debug for $view<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("shape", &self.shape()).field("strides", &self.strides()).finish()
            }
        }

        views!(@lower $view: 2 3 4 5 6 7 8);
    )*};
    // Stable Rust cannot name the rank `N - 1`.
    (@lower $view:ident: $($rank:literal)*) => {$(
        impl<'a, T: Pod> $view<'a, T, $rank> {
            /// The elements at `index` along `axis`, without that axis.
            pub fn at(self, axis: usize, index: usize) -> Result<$view<'a, T, { $rank - 1 }>> {
                let part = self.tensor.geometry.at(axis, index);
                self.tensor.part::<T, _>(part, format_args!("indexed by {index} along axis {axis}")).map($view::new)
            }
        }

        impl<'a, T: Pod> $view<'a, T, { $rank - 1 }> {
            /// The same elements, with a first axis of length 1 before the others.
            #[doc(alias = "unsqueeze")]
            pub fn with_new_axis(self) -> $view<'a, T, $rank> {
                let Tensor { region, geometry: Geometry { shape, strides } } = self.tensor;
                let after = |first, rest: [usize; $rank - 1]| std::array::from_fn(|axis| axis.checked_sub(1).map_or(first, |it| rest[it]));
                $view::new(Tensor { region, geometry: Geometry { shape: after(1, shape), strides: after(0, strides) } })
            }
        }
    )*};
}

views!(ViewNd ViewNdMut);

impl<'a, T: Pod, const N: usize> ViewNd<'a, T, N> {
    /// The elements repeated to fill `shape`, along new leading axes and those of length 1.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<ViewNd<'a, T, M>> {
        let part = self.tensor.geometry.broadcast(shape);
        (self
            .tensor
            .part::<T, M>(part, format_args!("broadcast to {shape:?}")))
        .map(ViewNd::new)
    }
}

impl<T: Pod, const N: usize> ViewNdMut<'_, T, N> {
    /// All of it, borrowed for a shorter time.
    pub fn view_mut(&mut self) -> ViewNdMut<'_, T, N> {
        ViewNdMut::new(self.tensor)
    }
}

impl<T: Pod, const N: usize> BufferNd<T, N> {
    /// Gives a buffer a shape, or returns [`Error::BadView`].
    pub fn new(elements: DeviceBuffer<T>, shape: [usize; N]) -> Result<Self> {
        let geometry = elements.view_nd(shape)?.tensor.geometry;
        Ok(Self { elements, geometry })
    }

    /// How many elements there are along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.geometry.shape
    }

    /// All of it, for reading.
    pub fn view(&self) -> ViewNd<'_, T, N> {
        ViewNd::new(self.tensor())
    }

    /// All of it, for writing.
    pub fn view_mut(&mut self) -> ViewNdMut<'_, T, N> {
        ViewNdMut::new(self.tensor())
    }

    /// Its elements, for whatever reads a linear buffer.
    pub fn flat(&self) -> Slice<'_, T> {
        self.elements.view()
    }

    /// Its elements, for whatever writes a linear buffer.
    pub fn flat_mut(&mut self) -> SliceMut<'_, T> {
        self.elements.view_mut()
    }

    /// Its elements, without the shape.
    pub fn into_flat(self) -> DeviceBuffer<T> {
        self.elements
    }

    fn tensor(&self) -> Tensor<'_, N> {
        Tensor {
            region: self.flat().region,
            geometry: self.geometry,
        }
    }
}

impl<T: Pod, const N: usize> fmt::Debug for BufferNd<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferNd")
            .field("shape", &self.shape())
            .finish()
    }
}

impl<T: Pod, M> Buffer<T, M> {
    /// As an array of this shape in row-major order, or [`Error::BadView`].
    pub fn view_nd<const N: usize>(&self, shape: [usize; N]) -> Result<ViewNd<'_, T, N>> {
        self.view().view_nd(shape)
    }

    /// As [`view_nd`](Self::view_nd), for writing.
    pub fn view_nd_mut<const N: usize>(
        &mut self,
        shape: [usize; N],
    ) -> Result<ViewNdMut<'_, T, N>> {
        self.view_mut().into_nd(shape)
    }
}

impl<'a, T: Pod, M> Slice<'a, T, M> {
    /// As an array of this shape in row-major order, or [`Error::BadView`].
    pub fn view_nd<const N: usize>(&self, shape: [usize; N]) -> Result<ViewNd<'a, T, N>> {
        Tensor::packed::<T>(self.region, shape).map(ViewNd::new)
    }

    /// As an array with these strides, counted in elements, or [`Error::BadView`] if that would leave the slice.
    pub fn view_strided<const N: usize>(
        &self,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<ViewNd<'a, T, N>> {
        Tensor::strided::<T>(self.region, shape, strides, false).map(ViewNd::new)
    }
}

impl<'a, T: Pod, M> SliceMut<'a, T, M> {
    /// As [`Slice::view_nd`], for writing.
    pub fn into_nd<const N: usize>(self, shape: [usize; N]) -> Result<ViewNdMut<'a, T, N>> {
        Tensor::packed::<T>(self.region, shape).map(ViewNdMut::new)
    }

    /// As [`Slice::view_strided`], for writing. Each axis must step over all that those of shorter strides reach.
    pub fn into_strided<const N: usize>(
        self,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<ViewNdMut<'a, T, N>> {
        Tensor::strided::<T>(self.region, shape, strides, true).map(ViewNdMut::new)
    }
}

/// Rows become axis 0. It is [`Error::Misfit`] unless their pitch is a whole number of elements.
impl<'a, T: Pod> TryFrom<View2d<'a, T>> for ViewNd<'a, T, 2> {
    type Error = Error;

    fn try_from(rows: View2d<'a, T>) -> Result<Self> {
        Tensor::of_rows::<T>(rows.plane).map(Self::new)
    }
}

/// The same, for writing.
impl<'a, T: Pod> TryFrom<View2dMut<'a, T>> for ViewNdMut<'a, T, 2> {
    type Error = Error;

    fn try_from(rows: View2dMut<'a, T>) -> Result<Self> {
        Tensor::of_rows::<T>(rows.plane).map(Self::new)
    }
}
