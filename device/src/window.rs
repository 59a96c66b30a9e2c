//! Wide reads from a 2-D view.

use core::array;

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
                let (rest, mut window) = (self.rows.from(x, y), [[fill; W]; H]);
                if rest.width > 0 && rest.height > 0 {
                    // The last row and column are read again for those beyond them, so no branch comes between the loads.
                    unroll::<H>(|down| {
                        let (row, len) = (
                            (down as u32).min(rest.height - 1),
                            if (down as u32) < rest.height {
                                rest.width
                            } else {
                                0
                            },
                        );
                        unroll::<W>(|across| {
                            // SAFETY: the element exists.
                            let element = unsafe {
                                *rest.at((across as u32).min(rest.width - 1) as usize, row as usize)
                            };
                            // A choice between this and `fill` could become one between their addresses, which keeps both in memory.
                            if (across as u32) < len {
                                window[down][across] = element;
                            }
                        });
                    });
                }
                window
            }
        }
    }
}
