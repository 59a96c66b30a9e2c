//! Wide reads from a 2-D view.

use core::array;

use bytemuck::Pod;

use crate::{View2d, sys, view::narrowed, wide};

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
            None if self.rows.width.min(self.rows.height) == 0 => [[fill; W]; H],
            None => {
                // Clamped to the view, the sums below cannot wrap back into it.
                let clamped = |start: usize, extent: u32| {
                    sys::opaque_word(narrowed(start)).min(extent) as usize
                };
                let (x, y) = (clamped(x, self.rows.width), clamped(y, self.rows.height));
                // SAFETY: the view has elements.
                let element = |x, y| unsafe { self.rows.read_or(x, y, fill) };
                array::from_fn(|down| array::from_fn(|across| element(x + across, y + down)))
            }
        }
    }
}
