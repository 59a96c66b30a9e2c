//! Read-only 2-D views.

use core::{
    array,
    marker::PhantomData,
    ops::{Index, Range, RangeBounds},
    ptr, slice,
};

use redwave_abi::bounds;

use crate::{report, wide};

/// Rows of elements at a fixed distance from each other.
///
/// All three numbers are below 2^31. A GPU's 64-bit arithmetic takes two to four instructions.
#[derive(Debug)]
pub(crate) struct Pitched<T> {
    pub(crate) first: *mut T,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) pitch_bytes: u32,
}

impl<T> Pitched<T> {
    /// Rows with nothing between them.
    #[track_caller]
    pub(crate) fn packed(first: *mut T, width: usize, height: usize) -> Self {
        let pitch_bytes = width.saturating_mul(size_of::<T>());
        assert!(
            width.max(height).max(pitch_bytes) < 1 << 31,
            "a 2-D view has fewer than 2^31 rows, of fewer than 2^31 bytes"
        );
        Self {
            first,
            width: width as u32,
            height: height as u32,
            pitch_bytes: pitch_bytes as u32,
        }
    }

    /// The same rows, with elements of another type of the same layout.
    pub(crate) fn cast<U>(self) -> Pitched<U> {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>()) };
        let Self {
            first,
            width,
            height,
            pitch_bytes,
        } = self;
        Pitched {
            first: first.cast(),
            width,
            height,
            pitch_bytes,
        }
    }

    /// # Safety
    /// Row `y` must exist, and `x` be at most its width.
    pub(crate) unsafe fn at(&self, x: usize, y: usize) -> *mut T {
        // SAFETY: the address is in the row, or just past it. Both numbers fit in 32 bits.
        unsafe {
            self.first
                .byte_add(y as u32 as usize * self.pitch_bytes as usize)
                .add(x as u32 as usize)
        }
    }

    /// Whether the run of `N` elements from column `x` is [aligned](wide::is_aligned) in every row.
    pub(crate) fn is_aligned<const N: usize>(&self, x: usize) -> bool {
        let parts = [
            self.first.addr(),
            self.pitch_bytes as usize,
            x.wrapping_mul(size_of::<T>()),
        ];
        let [first, pitch, x] =
            parts.map(|part| wide::is_aligned::<[T; N]>(ptr::without_provenance(part)));
        first & pitch & x
    }

    /// Whether there are `width` by `height` elements from column `x` and row `y` on. Unlike the
    /// sizes that [`Self::from`] gives, this takes only scalar instructions if the wave agrees.
    /// `width` and `height` must be below 2^31.
    pub(crate) fn holds(&self, (x, y): (usize, usize), (width, height): (usize, usize)) -> bool {
        let fits = |start: usize, len: usize, extent: u32| clamped(start) + len as u32 <= extent;
        fits(x, width, self.width) & fits(y, height, self.height)
    }

    /// The part from column `x` and row `y` on. If it has no elements, it may have no address.
    pub(crate) fn from(&self, x: usize, y: usize) -> Self {
        let (x, y) = (narrowed(x), narrowed(y));
        // AMD's scalar unit has no saturating subtraction, but it has these.
        let beyond = |extent: u32, start: u32| {
            extent
                .wrapping_sub(start.min(1 << 31))
                .cast_signed()
                .max(0)
                .cast_unsigned()
        };
        let row = self
            .first
            .wrapping_byte_add(y as usize * self.pitch_bytes as usize);
        Self {
            first: row.wrapping_add(x as usize),
            width: beyond(self.width, x),
            height: beyond(self.height, y),
            pitch_bytes: self.pitch_bytes,
        }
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
    pub(crate) rows: Pitched<T>,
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
    #[track_caller]
    pub fn new(elements: &'a [T], width: usize) -> Self {
        let height = elements.len().checked_div(width).unwrap_or(0);
        let rows = Pitched::packed(elements.as_ptr().cast_mut(), width, height);
        // SAFETY: the rows lie within `elements`.
        unsafe { Self::from_rows(rows) }
    }

    /// How many elements a row has.
    pub fn width(&self) -> usize {
        self.rows.width as usize
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.rows.height as usize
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

    /// Those of these columns and rows that exist.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let part = View2d::new(&[1, 2, 3, 4, 5, 6], 3).part(1..9, 1..);
    /// assert_eq!((part.height(), &part[0]), (1, &[5, 6][..]));
    /// ```
    #[must_use]
    pub fn part(self, columns: impl RangeBounds<usize>, rows: impl RangeBounds<usize>) -> Self {
        let cut = |range: Range<usize>, extent: u32| {
            let end = narrowed(range.end).min(extent);
            (narrowed(range.start).min(end) as usize, end)
        };
        let (x, width) = cut(bounds(columns, self.width()), self.rows.width);
        let (y, height) = cut(bounds(rows, self.height()), self.rows.height);
        // SAFETY: each row is part of one of this view's.
        unsafe {
            Self::from_rows(
                Pitched {
                    width,
                    height,
                    ..self.rows
                }
                .from(x, y),
            )
        }
    }

    /// The elements of column `x`, from the top. It panics if there is no such column.
    #[track_caller]
    pub fn column(&self, x: usize) -> Column<'a, T> {
        report::check_index(x, self.width());
        Column {
            next: self.rows.first.wrapping_add(x),
            remaining: self.rows.height,
            pitch_bytes: self.rows.pitch_bytes,
            borrow: PhantomData,
        }
    }

    /// The `H` rows of `W` elements around the one in column `x` of row `y`, if they all exist.
    /// That element is at `[H / 2][W / 2]`.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let view = View2d::new(&[1, 2, 3, 4, 5, 6], 3);
    /// assert_eq!(view.around(1, 1), Some([&[1, 2, 3], &[4, 5, 6]]));
    /// assert_eq!(view.around::<3, 1>(0, 0), None);
    /// ```
    pub fn around<const W: usize, const H: usize>(
        &self,
        x: usize,
        y: usize,
    ) -> Option<[&'a [T; W]; H]> {
        self.window_from(
            narrowed(x).wrapping_sub(W as u32 / 2),
            narrowed(y).wrapping_sub(H as u32 / 2),
        )
    }

    /// `H` rows of `W` elements, starting in column `x` of row `y`, if they all exist.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let view = View2d::new(&[1, 2, 3, 4, 5, 6], 3);
    /// assert_eq!(view.window(1, 0), Some([&[2, 3], &[5, 6]]));
    /// assert_eq!(view.window::<2, 2>(2, 0), None);
    /// ```
    pub fn window<const W: usize, const H: usize>(
        &self,
        x: usize,
        y: usize,
    ) -> Option<[&'a [T; W]; H]> {
        self.window_from(narrowed(x), narrowed(y))
    }

    fn window_from<const W: usize, const H: usize>(
        &self,
        x: u32,
        y: u32,
    ) -> Option<[&'a [T; W]; H]> {
        const {
            assert!(
                0 < W && W <= 1024 && 0 < H && H <= 1024,
                "a window's side is from 1 to 1024"
            )
        };
        let Pitched {
            width,
            height,
            pitch_bytes,
            ..
        } = self.rows;
        let starts = |extent: u32, side: usize| extent.saturating_sub(side as u32 - 1);
        ((x < starts(width, W)) & (y < starts(height, H))).then(|| {
            // SAFETY: the elements exist.
            array::from_fn(|row| unsafe {
                &*self
                    .rows
                    .at(x as usize, y as usize)
                    .byte_add(row * pitch_bytes as usize)
                    .cast()
            })
        })
    }
}

/// As [`narrowed`], and small enough that adding a coordinate within a view cannot overflow.
pub(crate) fn clamped(coordinate: usize) -> u32 {
    coordinate.min(1 << 31) as u32
}

/// A coordinate in 32 bits, where one that does not fit is still beyond every view.
pub(crate) fn narrowed(coordinate: usize) -> u32 {
    u32::try_from(coordinate).unwrap_or(u32::MAX)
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
    remaining: u32,
    pitch_bytes: u32,
    borrow: PhantomData<&'a T>,
}

impl<'a, T> Iterator for Column<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.remaining = self.remaining.checked_sub(1)?;
        // SAFETY: a row remained, and this is its element.
        let element = unsafe { &*self.next };
        self.next = self.next.wrapping_byte_add(self.pitch_bytes as usize);
        Some(element)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl<T> ExactSizeIterator for Column<'_, T> {}
