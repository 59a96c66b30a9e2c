//! Read-only 2-D views.

use core::{array, marker::PhantomData, ops::Index, slice};

use crate::report;

/// Rows of elements at a fixed distance from each other.
#[derive(Debug)]
pub(crate) struct Pitched<T> {
    pub(crate) first: *mut T,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pitch_bytes: usize,
}

impl<T> Pitched<T> {
    /// The address of an element, which need not exist.
    pub(crate) fn at(&self, x: usize, y: usize) -> *mut T {
        self.first
            .wrapping_byte_add(y.wrapping_mul(self.pitch_bytes))
            .wrapping_add(x)
    }
}

impl<T> Clone for Pitched<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pitched<T> {}

/// A kernel parameter: a matrix or image to read, whose rows may be padded.
///
/// `view[y]` is a row, so `view[y][x]` is an element. A row, a [`column`](Self::column) or a
/// [`window`](Self::window) is checked once, and then read without further checks.
#[derive(Debug)]
pub struct View2d<'a, T> {
    rows: Pitched<T>,
    borrow: PhantomData<&'a [T]>,
}

impl<T> Clone for View2d<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View2d<'_, T> {}

impl<'a, T> View2d<'a, T> {
    /// # Safety
    /// Every row must be aligned, and valid for reading for `'a`.
    pub(crate) unsafe fn from_rows(rows: Pitched<T>) -> Self {
        Self {
            rows,
            borrow: PhantomData,
        }
    }

    /// Views `elements` as rows of `width`. An incomplete last row is left out.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let view = View2d::new(&[1, 2, 3, 4, 5, 6], 3);
    /// assert_eq!((view.height(), view[1][0]), (2, 4));
    /// ```
    pub fn new(elements: &'a [T], width: usize) -> Self {
        let height = elements.len().checked_div(width).unwrap_or(0);
        let rows = Pitched {
            first: elements.as_ptr().cast_mut(),
            width,
            height,
            pitch_bytes: width.wrapping_mul(size_of::<T>()),
        };
        // SAFETY: the rows lie within `elements`.
        unsafe { Self::from_rows(rows) }
    }

    /// How many elements a row has.
    pub fn width(&self) -> usize {
        self.rows.width
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.rows.height
    }

    /// The element in column `x` of row `y`, if there is one.
    pub fn get(&self, x: usize, y: usize) -> Option<&'a T> {
        // SAFETY: the element exists.
        ((x < self.width()) & (y < self.height())).then(|| unsafe { &*self.rows.at(x, y) })
    }

    /// Row `y`. It panics if there is none.
    #[track_caller]
    pub fn row(&self, y: usize) -> &'a [T] {
        report::check_index(y, self.height());
        // SAFETY: the row exists.
        unsafe { slice::from_raw_parts(self.rows.at(0, y), self.width()) }
    }

    /// The elements of column `x`, from the top. It panics if there is no such column.
    #[track_caller]
    pub fn column(&self, x: usize) -> Column<'a, T> {
        report::check_index(x, self.width());
        Column {
            next: self.rows.at(x, 0),
            remaining: self.height(),
            pitch_bytes: self.rows.pitch_bytes,
            borrow: PhantomData,
        }
    }

    /// `H` rows of `W` elements, starting in column `x` of row `y`, if they all exist.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let view = View2d::new(&[1, 2, 3, 4, 5, 6], 3);
    /// assert_eq!(view.window(1, 0), Some([&[2, 3], &[5, 6]]));
    /// assert_eq!(view.window::<2, 2>(0_usize.wrapping_sub(1), 0), None);
    /// ```
    pub fn window<const W: usize, const H: usize>(
        &self,
        x: usize,
        y: usize,
    ) -> Option<[&'a [T; W]; H]> {
        const { assert!(W > 0 && H > 0, "a window cannot be empty") };
        let fits =
            (x < self.width().saturating_sub(W - 1)) & (y < self.height().saturating_sub(H - 1));
        // SAFETY: the elements exist.
        fits.then(|| array::from_fn(|row| unsafe { &*self.rows.at(x, y + row).cast() }))
    }
}

impl<T> Index<usize> for View2d<'_, T> {
    type Output = [T];

    #[track_caller]
    fn index(&self, y: usize) -> &[T] {
        self.row(y)
    }
}

/// The elements of one column of a [`View2d`].
#[derive(Debug, Clone)]
pub struct Column<'a, T> {
    next: *const T,
    remaining: usize,
    pitch_bytes: usize,
    borrow: PhantomData<&'a T>,
}

impl<'a, T> Iterator for Column<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.remaining = self.remaining.checked_sub(1)?;
        // SAFETY: a row remained, and this is its element.
        let element = unsafe { &*self.next };
        self.next = self.next.wrapping_byte_add(self.pitch_bytes);
        Some(element)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<T> ExactSizeIterator for Column<'_, T> {}
