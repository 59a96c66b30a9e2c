//! The shape and the strides of a view of any rank, which the host and a kernel change alike.

use core::{
    array,
    ops::{Bound, Range, RangeBounds},
};

/// Where the elements of a view lie: the one at `index` is `Σ index[a] * strides[a]` after the first.
///
/// Every operation but [`broadcast`](Self::broadcast) gives some of the same elements, each at most
/// as often as before. That is what keeps a sub-view within its parent, and a mutable one sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry<const N: usize> {
    /// How many elements there are along each axis.
    pub shape: [usize; N],
    /// How many elements lie from one to the next along each axis.
    pub strides: [usize; N],
}

/// A geometry, and how many elements after its parent's first one it starts. That means nothing if
/// it is empty.
pub type Subview<const N: usize> = (usize, Geometry<N>);

/// The ends of `range`, where an open end is `len`.
#[inline]
pub fn bounds(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

impl<const N: usize> Geometry<N> {
    /// `len` elements in row-major order, if the shape has that many.
    pub fn packed(shape: [usize; N], len: usize) -> Option<Self> {
        let (mut strides, mut count) = ([0; N], 1_usize);
        for axis in (0..N).rev() {
            strides[axis] = count;
            count = count.checked_mul(shape[axis])?;
        }
        (count == len).then_some(Self { shape, strides })
    }

    /// Any strides, if the elements lie among the first `len`, and can be counted.
    pub fn strided(shape: [usize; N], strides: [usize; N], len: usize) -> Option<Self> {
        let geometry = Self { shape, strides };
        let (mut last, mut count) = (0_usize, 1_usize);
        for axis in 0..N {
            last = last.checked_add(shape[axis].saturating_sub(1).checked_mul(strides[axis])?)?;
            count = count.checked_mul(shape[axis].max(1))?;
        }
        (last < len || geometry.is_empty()).then_some(geometry)
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        (self.shape.iter()).fold(1, |count, &extent| count.wrapping_mul(extent))
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many elements lie from its first to its last, with those in the gaps.
    pub fn span(&self) -> usize {
        match self.is_empty() {
            true => 0,
            false => self.offset(self.shape.map(|extent| extent - 1)) + 1,
        }
    }

    /// Whether there is an element at `index`.
    pub fn contains(&self, index: [usize; N]) -> bool {
        (0..N).fold(true, |all, axis| all & (index[axis] < self.shape[axis]))
    }

    /// How far the element at `index` is after the first.
    pub fn offset(&self, index: [usize; N]) -> usize {
        let term = |axis: usize| index[axis].wrapping_mul(self.strides[axis]);
        (0..N).fold(0, |sum, axis| sum.wrapping_add(term(axis)))
    }

    /// The index of the element that is number `number` in row-major order.
    pub fn index_of(&self, mut number: usize) -> [usize; N] {
        let mut index = [0; N];
        for axis in (0..N).rev() {
            // The maximum spares a check for zero, and the slowest axis needs no division.
            let extent = self.shape[axis].max(1);
            (index[axis], number) = match axis {
                0 => (number, 0),
                _ => (number % extent, number / extent),
            };
        }
        index
    }

    /// Its axes, from the longest stride to the shortest.
    pub fn memory_order(&self) -> [usize; N] {
        let mut axes = array::from_fn(|axis| axis);
        axes.sort_unstable_by_key(|&axis| core::cmp::Reverse(self.strides[axis]));
        axes
    }

    /// Whether each axis steps over all that the faster ones reach, so that no element appears twice.
    pub fn is_nested(&self) -> bool {
        let mut reach = 1;
        let mut axes = self.memory_order().into_iter().rev();
        self.is_empty()
            || axes.all(|axis| {
                let is_clear = self.shape[axis] == 1 || self.strides[axis] >= reach;
                reach += (self.shape[axis] - 1) * self.strides[axis];
                is_clear
            })
    }

    /// The elements in `range` along `axis`.
    pub fn slice(mut self, axis: usize, range: Range<usize>) -> Option<Subview<N>> {
        (range.start <= range.end && range.end <= *self.shape.get(axis)?).then_some(())?;
        self.shape[axis] = range.end - range.start;
        Some((range.start.wrapping_mul(self.strides[axis]), self))
    }

    /// Every `step`-th element along `axis`, from the first.
    pub fn step_by(mut self, axis: usize, step: usize) -> Option<Subview<N>> {
        let extent = *self.shape.get(axis).filter(|_| step > 0)?;
        self.shape[axis] = extent.div_ceil(step);
        // A step beyond the end leaves one element, whose stride is never used.
        self.strides[axis] = self.strides[axis].wrapping_mul(if step < extent { step } else { 1 });
        Some((0, self))
    }

    /// The same elements, where axis `a` is what was `axes[a]`.
    pub fn permuted(self, axes: [usize; N]) -> Option<Subview<N>> {
        (0..N).all(|axis| axes.contains(&axis)).then_some(())?;
        let [shape, strides] = [self.shape, self.strides].map(|old| axes.map(|axis| old[axis]));
        Some((0, Self { shape, strides }))
    }

    /// The same elements, with the axes in reverse order.
    pub fn transposed(self) -> Self {
        let reversed = |old: [usize; N]| array::from_fn(|axis| old[N - 1 - axis]);
        let [shape, strides] = [self.shape, self.strides].map(reversed);
        Self { shape, strides }
    }

    /// The elements at `index` along `axis`, without that axis.
    pub fn at<const M: usize>(self, axis: usize, index: usize) -> Option<Subview<M>> {
        const { assert!(M + 1 == N) };
        (index < *self.shape.get(axis)?).then_some(())?;
        let without = |old: [usize; N]| array::from_fn(|new| old[new + usize::from(new >= axis)]);
        let [shape, strides] = [self.shape, self.strides].map(without);
        let start = index.wrapping_mul(self.strides[axis]);
        Some((start, Geometry { shape, strides }))
    }

    /// The same elements in another shape, if they are in row-major order with no gaps.
    pub fn reshaped<const M: usize>(self, shape: [usize; M]) -> Option<Subview<M>> {
        let packed = Self::packed(self.shape, self.len())?;
        let agrees =
            |axis: usize| self.shape[axis] == 1 || self.strides[axis] == packed.strides[axis];
        (self.is_empty() || (0..N).all(agrees)).then_some(())?;
        Some((0, Geometry::packed(shape, self.len())?))
    }

    /// The elements repeated to fill `shape`, along new leading axes and those of length 1.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Option<Subview<M>> {
        let (added, mut strides) = (M.checked_sub(N)?, [0; M]);
        for axis in 0..N {
            match self.shape[axis] {
                extent if extent == shape[added + axis] => {
                    strides[added + axis] = self.strides[axis]
                }
                1 => {}
                _ => return None,
            }
        }
        Some((0, Geometry::strided(shape, strides, usize::MAX)?))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::{collections::HashSet, vec::Vec};

    use super::*;

    fn offsets<const N: usize>((start, geometry): Subview<N>) -> Vec<usize> {
        let offset = |number| start + geometry.offset(geometry.index_of(number));
        (0..geometry.len()).map(offset).collect()
    }

    #[test]
    fn each_operation_picks_the_elements_that_it_names() {
        let whole = Geometry::packed([2, 3], 6).unwrap();
        assert_eq!(offsets(whole.slice(1, 1..3).unwrap()), [1, 2, 4, 5]);
        assert_eq!(offsets(whole.step_by(1, 2).unwrap()), [0, 2, 3, 5]);
        assert_eq!(offsets(whole.step_by(0, usize::MAX).unwrap()), [0, 1, 2]);
        assert_eq!(offsets((0, whole.transposed())), [0, 3, 1, 4, 2, 5]);
        assert_eq!(whole.permuted([1, 0]), Some((0, whole.transposed())));
        assert_eq!(offsets(whole.at::<1>(1, 2).unwrap()), [2, 5]);
        assert_eq!(offsets(whole.reshaped([6]).unwrap()), [0, 1, 2, 3, 4, 5]);
        let (_, column) = whole.slice(1, 0..1).unwrap();
        assert_eq!(offsets(column.broadcast([1, 2, 2]).unwrap()), [0, 0, 3, 3]);
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        let whole = Geometry::packed([2, 3], 6).unwrap();
        assert!(Geometry::packed([1 << 32, 1 << 32], 0).is_none());
        assert!(Geometry::strided([2, 3], [4, 1], 6).is_none());
        assert!(whole.slice(1, 2..4).is_none() && whole.slice(2, 0..0).is_none());
        assert!(whole.step_by(0, 0).is_none() && whole.permuted([1, 1]).is_none());
        assert!(whole.at::<1>(0, 2).is_none() && whole.transposed().reshaped([6]).is_none());
        assert!(whole.broadcast([4, 3]).is_none() && whole.broadcast([3]).is_none());
        assert!(whole.broadcast([usize::MAX, 2, 3]).is_none());
    }

    #[test]
    fn a_nested_geometry_has_no_element_twice() {
        let mut nested = 0;
        for digits in 0..4_usize.pow(3) * 7_usize.pow(3) {
            let shape = [1, 4, 16].map(|place| digits / place % 4);
            let strides = [64, 448, 3136].map(|place| digits / place % 7);
            let geometry = Geometry { shape, strides };
            let all = offsets((0, geometry));
            assert_eq!(all.iter().max().map_or(0, |last| last + 1), geometry.span());
            if geometry.is_nested() {
                assert_eq!(
                    HashSet::<&usize>::from_iter(&all).len(),
                    all.len(),
                    "{geometry:?}"
                );
                nested += usize::from(all.len() > 4);
            }
        }
        assert!(nested > 100);
    }
}
