//! Wide reads from a 2-D view.

use core::{array, hint::select_unpredictable};

use bytemuck::Pod;

use crate::{View2d, sys, unroll, view::narrowed, wide};

impl<T: Pod> View2d<'_, T> {
    /// `H` rows of `W` elements, starting in column `x` of row `y`, with `fill` for any that do
    /// not exist. They are read in accesses of up to 16 bytes, which are all in flight together.
    ///
    /// ```
    /// # use redwave_device::View2d;
    /// let view = View2d::new(&[1, 2, 3, 4, 5, 6], 3);
    /// assert_eq!(view.window_or(1, 0, 0), [[2, 3], [5, 6]]);
    /// assert_eq!(view.window_or(2, 1, 0), [[6, 0], [0, 0]]);
    /// assert_eq!(view.window_or(usize::MAX, usize::MAX, 0), [[0, 0], [0, 0]]);
    /// ```
    pub fn window_or<const W: usize, const H: usize>(
        &self,
        x: usize,
        y: usize,
        fill: T,
    ) -> [[T; W]; H] {
        // In a loop that moves by whole windows, this test is invariant and is hoisted.
        let is_aligned = self.rows.is_aligned::<W>(x);
        match self.window::<W, H>(x, y).filter(|_| is_aligned) {
            // SAFETY: each row is a reference to `W` elements, and is aligned.
            Some(rows) => array::from_fn(|row| unsafe { wide::read(rows[row]) }),
            None => {
                // Opaque coordinates keep this arithmetic in the cold branch.
                let [x, y] = [x, y].map(|start| sys::opaque_word(narrowed(start)) as usize);
                let mut window = self.by_elements(x, y, fill);
                if size_of::<T>() < 4 {
                    unroll::<H>(|row| keep_in_words(&mut window[row]));
                }
                window
            }
        }
    }

    /// The same window, at any alignment and across any edge.
    fn by_elements<const W: usize, const H: usize>(
        &self,
        x: usize,
        y: usize,
        fill: T,
    ) -> [[T; W]; H] {
        let (rest, mut window) = (self.rows.from(x, y), [[fill; W]; H]);
        if rest.width == 0 || rest.height == 0 {
            return window;
        }
        // The last row and column stand in for those beyond them, so every address is valid.
        unroll::<H>(|down| {
            let row = (down as u32).min(rest.height - 1);
            let len = if (down as u32) < rest.height {
                rest.width
            } else {
                0
            };
            unroll::<W>(|across| {
                let column = (across as u32).min(rest.width - 1);
                // SAFETY: the element exists.
                let element = unsafe { *rest.at(column as usize, row as usize) };
                // Narrow elements behind branches are packed one by one, in more registers than there are. For wide
                // ones the branch is faster, and an `else` would choose between two addresses.
                if size_of::<T>() < 4 {
                    window[down][across] =
                        select_unpredictable((across as u32) < len, element, fill);
                } else if (across as u32) < len {
                    window[down][across] = element;
                }
            });
        });
        window
    }
}

/// Hides that `row` was put together from narrow elements. Otherwise the wide path would hand on its
/// row element by element too, and wait for each load to take it apart.
fn keep_in_words<R: Pod>(row: &mut R) {
    for word in bytemuck::bytes_of_mut(row).as_chunks_mut::<4>().0 {
        *word = sys::opaque_word(u32::from_ne_bytes(*word)).to_ne_bytes();
    }
}
