//! A matrix in memory, as it is or transposed.

use core::ops::RangeBounds;

use crate::{View2d, view::Pitched};

/// A [`View2d`] or, from [`View2d::transposed`], its transpose. Products read either at the same speed.
#[derive(Debug)]
pub struct Operand<'a, T, const IS_TRANSPOSED: bool = false>(View2d<'a, T>);

impl<T, const IS_TRANSPOSED: bool> Clone for Operand<'_, T, IS_TRANSPOSED> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const IS_TRANSPOSED: bool> Copy for Operand<'_, T, IS_TRANSPOSED> {}

impl<'a, T> From<View2d<'a, T>> for Operand<'a, T> {
    fn from(view: View2d<'a, T>) -> Self {
        Self(view)
    }
}

impl<'a, T> View2d<'a, T> {
    /// Its transpose, for a [matrix product](crate::matrix). No data moves.
    pub fn transposed(self) -> Operand<'a, T, true> {
        Operand(self)
    }
}

impl<'a, T, const IS_TRANSPOSED: bool> Operand<'a, T, IS_TRANSPOSED> {
    /// `stored` or its transpose, for code that is generic over which.
    pub fn new(stored: View2d<'a, T>) -> Self {
        Self(stored)
    }

    /// How many columns it has.
    pub fn width(self) -> usize {
        Self::as_stored(self.0.width(), self.0.height()).0
    }

    /// How many rows it has.
    pub fn height(self) -> usize {
        Self::as_stored(self.0.width(), self.0.height()).1
    }

    /// Those of these columns and rows that exist.
    #[must_use]
    pub fn part(self, columns: impl RangeBounds<usize>, rows: impl RangeBounds<usize>) -> Self {
        Self(match IS_TRANSPOSED {
            true => self.0.part(rows, columns),
            false => self.0.part(columns, rows),
        })
    }

    /// Turns a column and a row of the operand into those of the view, and back.
    pub(super) fn as_stored(x: usize, y: usize) -> (usize, usize) {
        if IS_TRANSPOSED { (y, x) } else { (x, y) }
    }

    pub(super) fn view(self) -> View2d<'a, T> {
        self.0
    }

    /// The stored rows of 16-bit elements, whatever those stand for.
    pub(super) fn halves(self) -> Pitched<u16> {
        self.0.rows.cast()
    }

    /// # Safety
    /// The element must exist.
    pub(super) unsafe fn read(self, x: usize, y: usize) -> T
    where
        T: Copy,
    {
        let (x, y) = Self::as_stored(x, y);
        // SAFETY: by the caller's promise.
        unsafe { *self.0.rows.at(x, y) }
    }
}
