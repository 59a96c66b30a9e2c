//! Wide reads from a 2-D view.

use core::array;

use bytemuck::Pod;

use crate::{View2d, wide};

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
        // Rows are evenly spaced, so if the first two are aligned, all are.
        let is_aligned = |rows: &[&[T; W]; H]| {
            wide::is_aligned::<T, W>(rows[0].as_ptr())
                & wide::is_aligned::<T, W>(rows[1 % H].as_ptr())
        };
        match self.window(x, y).filter(is_aligned) {
            // SAFETY: each row is a reference to `W` elements, and is aligned.
            Some(rows) => array::from_fn(|row| unsafe { wide::read(rows[row].as_ptr()) }),
            None => {
                // Clamped to the view, the sums below cannot wrap back into it.
                let (x, y) = (
                    wide::rarely(x).min(self.width()),
                    wide::rarely(y).min(self.height()),
                );
                array::from_fn(|down| {
                    array::from_fn(|across| {
                        self.get(x + across, y + down)
                            .map_or(fill, |element| *element)
                    })
                })
            }
        }
    }
}
