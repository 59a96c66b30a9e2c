//! Sum, minimum and maximum.
//!
//! Each block reduces its share to one value, and one more block reduces those. No atomics are
//! involved, so a float sum is the same every time.

use redwave_device::{operator::Operator, prelude::*};

use crate::sweep;

const THREADS: usize = 512;

/// `totals` has an element for each block.
#[kernel(block = 512, instances((f32, Sum), (f32, Min), (f32, Max), (i32, Sum), (i32, Min), (i32, Max)))]
fn reduce_blocks<T: Pod, O: Operator<T> + Default>(x: &[T], totals: Output<T, PerBlock>) {
    let mut mine = O::IDENTITY;
    sweep::for_each::<T, THREADS>(x, |element| mine = O::combine(mine, element));
    let total = block::reduce(mine, O::default());
    if let Some((_, slot)) = totals.into_iter().next() {
        slot.set(total);
    }
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::{HasReduceBlocks, Operator, Pod, THREADS};
    use crate::{Kernels, Result, error::check_length, sweep::STEP_BYTES};

    /// As many as are resident at once.
    const BLOCKS_PER_MULTIPROCESSOR: usize = 4;

    impl Kernels {
        /// Sets the one element of `result` to the [`Sum`](crate::Sum), [`Min`](crate::Min) or
        /// [`Max`](crate::Max) of `x`, for `f32` or `i32`. If `x` is empty, that is the operator's
        /// identity, which for a float sum is -0.0.
        ///
        /// A float sum is added in an order that depends only on the device, the length and the
        /// offset of `x` from 16 bytes.
        pub fn reduce<T: Pod, O: Operator<T> + Default>(
            &self,
            stream: &Stream,
            x: impl Read<T>,
            result: impl Write<T>,
            _operator: O,
        ) -> Result
        where
            Self: HasReduceBlocks<T, O>,
        {
            check_length("result", result.len(), 1)?;
            let most =
                stream.device().properties().multiprocessors as usize * BLOCKS_PER_MULTIPROCESSOR;
            let blocks = (x.len() * size_of::<T>())
                .div_ceil(THREADS * STEP_BYTES)
                .min(most);
            if blocks <= 1 {
                return Ok(self.reduce_blocks::<T, O>(stream, Grid::auto(), x, result)?);
            }
            #[allow(
                unsafe_code,
                reason = "zeroing the totals first would cost 1% of a long reduction"
            )]
            // SAFETY: each block of the first launch writes its total, before the second reads it.
            let mut totals = unsafe { stream.scratch_uninit(blocks) }?;
            self.reduce_blocks::<T, O>(stream, Grid::auto(), x, &mut totals)?;
            Ok(self.reduce_blocks::<T, O>(stream, Grid::auto(), &totals, result)?)
        }
    }
}
