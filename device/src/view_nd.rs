//! Views of any rank.

use core::{
    marker::PhantomData,
    ops::{Index, RangeBounds},
};

use redwave_abi::{Geometry, Subview, bounds};

use crate::{View2d, report, view::Pitched};

/// A kernel parameter: an array with `N` axes and any strides, to read.
///
/// An index lists the axes from the slowest, as in `ndarray` and NumPy: `view[[z, y, x]]`. The
/// methods that give another view move no data, and panic if their arguments do not fit.
///
/// ```
/// # use redwave_device::ViewNd;
/// let matrix = ViewNd::new(&[1, 2, 3, 4, 5, 6], [2, 3]);
/// assert_eq!(matrix.transposed()[[2, 0]], 3);
/// assert_eq!(matrix.slice(1, 1..).at(0, 1).iter().sum::<i32>(), 11);
/// ```
#[derive(Debug)]
pub struct ViewNd<'a, T, const N: usize> {
    first: *const T,
    geometry: Geometry<N>,
    borrow: PhantomData<&'a T>,
}

impl<T, const N: usize> Clone for ViewNd<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for ViewNd<'_, T, N> {}

impl<'a, T, const N: usize> ViewNd<'a, T, N> {
    /// # Safety
    /// Each element must be valid to borrow for `'a`.
    pub(crate) unsafe fn from_parts(first: *const T, geometry: Geometry<N>) -> Self {
        Self {
            first,
            geometry,
            borrow: PhantomData,
        }
    }

    /// Views any slice in row-major order, such as a shared array or some [cells](crate::cell).
    #[track_caller]
    pub fn new(elements: &'a [T], shape: [usize; N]) -> Self {
        let Some(geometry) = Geometry::packed(shape, elements.len()) else {
            panic!("the shape does not have {} elements", elements.len());
        };
        // SAFETY: it has just the elements of the slice.
        unsafe { Self::from_parts(elements.as_ptr(), geometry) }
    }

    /// How many elements there are along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.geometry.shape
    }

    /// How many elements lie from one to the next along each axis.
    pub fn strides(&self) -> [usize; N] {
        self.geometry.strides
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.geometry.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.geometry.is_empty()
    }

    /// The element at `index`, if there is one. An index that has wrapped below 0 has none.
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        // SAFETY: the element exists.
        (self.geometry.contains(index)).then(|| unsafe { self.element(index) })
    }

    /// Its elements, in row-major order.
    pub fn iter(&self) -> impl Iterator<Item = &'a T> + use<'a, T, N> {
        let view = *self;
        // SAFETY: a number below the length is that of an element.
        (0..view.len()).map(move |number| unsafe { view.element(view.geometry.index_of(number)) })
    }

    /// The elements in `range` along `axis`.
    #[track_caller]
    pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Self {
        let len = self.extent(axis);
        let range @ core::ops::Range { start, end } = bounds(range, len);
        match self.geometry.slice(axis, range) {
            Some(part) => self.part(part),
            None => {
                panic!("range from {start} to {end} is out of bounds for an axis of length {len}")
            }
        }
    }

    /// The elements before `middle` along `axis`, and the rest.
    #[track_caller]
    pub fn split_at(self, axis: usize, middle: usize) -> (Self, Self) {
        (self.slice(axis, ..middle), self.slice(axis, middle..))
    }

    /// Every `step`-th element along `axis`, from the first.
    #[track_caller]
    pub fn step_by(self, axis: usize, step: usize) -> Self {
        self.extent(axis);
        self.part(self.geometry.step_by(axis, step).expect("the step is 0"))
    }

    /// The same elements, with the axes in reverse order.
    pub fn transposed(self) -> Self {
        self.part((0, self.geometry.transposed()))
    }

    /// The same elements, where axis `a` is what was `axes[a]`.
    #[track_caller]
    pub fn permuted(self, axes: [usize; N]) -> Self {
        let permuted = self.geometry.permuted(axes);
        self.part(permuted.expect("a permutation names each axis once"))
    }

    /// The same elements in another shape. They must be in row-major order, with no gaps.
    #[track_caller]
    pub fn reshaped<const M: usize>(self, shape: [usize; M]) -> ViewNd<'a, T, M> {
        let reshaped = self.geometry.reshaped(shape);
        self.part(reshaped.expect("the view is not contiguous, or has another number of elements"))
    }

    /// The elements repeated to fill `shape`, along new leading axes and those of length 1.
    #[track_caller]
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> ViewNd<'a, T, M> {
        let repeated = self.geometry.broadcast(shape);
        self.part(repeated.expect("the view cannot be broadcast to this shape"))
    }

    #[track_caller]
    fn extent(&self, axis: usize) -> usize {
        assert!(axis < N, "a view of {N} axes has no axis {axis}");
        self.geometry.shape[axis]
    }

    /// `part` must come from this view's geometry.
    fn part<const M: usize>(self, (start, geometry): Subview<M>) -> ViewNd<'a, T, M> {
        // SAFETY: it has only elements of this view.
        unsafe { ViewNd::from_parts(self.first.wrapping_add(start), geometry) }
    }

    /// # Safety
    /// There must be an element at `index`.
    unsafe fn element(&self, index: [usize; N]) -> &'a T {
        // SAFETY: by the caller's promise.
        unsafe { &*self.first.add(self.geometry.offset(index)) }
    }
}

impl<'a, T> ViewNd<'a, T, 2> {
    /// The same matrix as a [`View2d`], if its rows are contiguous and within that type's limits.
    pub fn rows(self) -> Option<View2d<'a, T>> {
        let Geometry {
            shape: [height, width],
            strides: [pitch, step],
        } = self.geometry;
        let pitch_bytes = if height > 1 {
            pitch.saturating_mul(size_of::<T>())
        } else {
            0
        };
        let fits = (width.saturating_mul(size_of::<T>().max(1)) | height | pitch_bytes) < 1 << 31;
        let rows = Pitched {
            first: self.first.cast_mut(),
            width: width as u32,
            height: height as u32,
            pitch_bytes: pitch_bytes as u32,
        };
        // SAFETY: the rows have just the elements of this view.
        (fits & (step == 1 || width <= 1)).then(|| unsafe { View2d::from_rows(rows) })
    }
}

/// Stable Rust cannot name the rank `N - 1`.
macro_rules! lower_ranks {
    ($($rank:literal)*) => {$(
        impl<'a, T> ViewNd<'a, T, $rank> {
            /// The elements at `index` along `axis`, without that axis.
            #[track_caller]
            pub fn at(self, axis: usize, index: usize) -> ViewNd<'a, T, { $rank - 1 }> {
                let len = self.extent(axis);
                match self.geometry.at(axis, index) {
                    Some(part) => self.part(part),
                    None => report::out_of_bounds(index, len),
                }
            }
        }
    )*};
}

lower_ranks!(2 3 4 5 6 7 8);

impl<T, const N: usize> Index<[usize; N]> for ViewNd<'_, T, N> {
    type Output = T;

    #[track_caller]
    #[expect(clippy::needless_range_loop, reason = "a counted loop unrolls at once")]
    fn index(&self, index: [usize; N]) -> &T {
        for axis in 0..N {
            report::check_index(index[axis], self.geometry.shape[axis]);
        }
        // SAFETY: the element exists.
        unsafe { self.element(index) }
    }
}
