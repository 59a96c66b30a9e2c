//! The instances of `redwave-algorithms` that come ready made.

use redwave_algorithms as algorithms;
use redwave_device::operator::{Max, Min, Sum};

algorithms::reduce!(sum_f32 = f32, Sum);
algorithms::reduce!(min_f32 = f32, Min);
algorithms::reduce!(max_f32 = f32, Max);
algorithms::reduce!(sum_i32 = i32, Sum);
algorithms::reduce!(min_i32 = i32, Min);
algorithms::reduce!(max_i32 = i32, Max);
algorithms::inclusive_scan!(inclusive_u32 = u32, Sum);
algorithms::inclusive_scan!(inclusive_f32 = f32, Sum);
algorithms::exclusive_scan!(exclusive_u32 = u32, Sum);
algorithms::exclusive_scan!(exclusive_f32 = f32, Sum);
algorithms::histogram!(count_u8 = u8);
algorithms::transpose!(transpose_f32 = f32);
algorithms::transpose!(transpose_i32 = i32);

algorithms::radix_sort! {
    /// Sorts up to about 2^32 keys into rising order. It takes temporary memory of a little more than their size.
    pub sort = u32
}

algorithms::softmax! {
    /// Sets each row of `y` to the exponentials of that row of `x`, scaled to add up to 1.
    ///
    /// Large inputs do not overflow, and negative infinity gives 0. A row becomes all NaN if it
    /// has a NaN or positive infinity, or has nothing but negative infinity.
    pub softmax = f32
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Pod, Stream,
        arg::{DeviceWrite, Read, Read2d, Write, Write2d},
    };
    use redwave_algorithms::__private::{check_at_most, check_length};

    use super::{Max, Min, Sum};
    use crate::{Kernels, Result};

    /// Declares a trait for the types that a method has an instance for, and which instance that is.
    macro_rules! dispatch {
        ($trait:ident($input:ident, $output:ident): $(($T:ty, $choice:ty) => $instance:ident,)*) => {
            #[diagnostic::on_unimplemented(
                message = "`redwave-kernels` has this algorithm for other types than `{T}`",
                note = "one line with `redwave-algorithms` compiles it for any type"
            )]
            trait $trait<T: Pod, Choice> {
                fn run(&self, stream: &Stream, input: impl $input<T>, output: impl $output<T>) -> Result;
            }

            $(impl $trait<$T, $choice> for Kernels {
                fn run(&self, stream: &Stream, input: impl $input<$T>, output: impl $output<$T>) -> Result {
                    self.$instance(stream, input, output)
                }
            })*
        };
    }

    dispatch! { Reduces(Read, Write):
        (f32, Sum) => sum_f32, (f32, Min) => min_f32, (f32, Max) => max_f32,
        (i32, Sum) => sum_i32, (i32, Min) => min_i32, (i32, Max) => max_i32,
    }
    dispatch!(ScansInclusively(Read, Write): (u32, Sum) => inclusive_u32, (f32, Sum) => inclusive_f32,);
    dispatch!(ScansExclusively(Read, Write): (u32, Sum) => exclusive_u32, (f32, Sum) => exclusive_f32,);
    dispatch!(Transposes(Read2d, Write2d): (f32, ()) => transpose_f32, (i32, ()) => transpose_i32,);

    impl Kernels {
        /// Sets the one element of `result` to the [`Sum`], [`Min`] or [`Max`] of `x`, for `f32` or
        /// `i32`. If `x` is empty, that is the operator's identity, which for a float sum is -0.0.
        ///
        /// A float sum is added in an order that depends only on the device, the length and the
        /// offset of `x` from 16 bytes.
        pub fn reduce<T: Pod, O>(
            &self,
            stream: &Stream,
            x: impl Read<T>,
            result: impl Write<T>,
            _operator: O,
        ) -> Result
        where
            Self: Reduces<T, O>,
        {
            Reduces::run(self, stream, x, result)
        }

        /// Sets each of `sums` to the sum of `input` up to and including that index, for `u32` or
        /// `f32`. Integers wrap. Floats are added in an order that depends only on the device, so
        /// every run gives the same bits.
        pub fn inclusive_scan<T: Pod>(
            &self,
            stream: &Stream,
            input: impl Read<T>,
            sums: impl Write<T>,
        ) -> Result
        where
            Self: ScansInclusively<T, Sum>,
        {
            check_length("sums", sums.len(), input.len())?;
            ScansInclusively::run(self, stream, input, sums)
        }

        /// As [`inclusive_scan`](Self::inclusive_scan), where each sum stops before its own index,
        /// so the first is zero.
        pub fn exclusive_scan<T: Pod>(
            &self,
            stream: &Stream,
            input: impl Read<T>,
            sums: impl Write<T>,
        ) -> Result
        where
            Self: ScansExclusively<T, Sum>,
        {
            check_length("sums", sums.len(), input.len())?;
            ScansExclusively::run(self, stream, input, sums)
        }

        /// Sets each of the 256 `counts` to how many of `bytes` equal its index. There must be fewer than 2^32 bytes.
        pub fn histogram(
            &self,
            stream: &Stream,
            bytes: impl Read<u8>,
            counts: impl DeviceWrite<u32>,
        ) -> Result {
            check_length("counts", counts.len(), 256)?;
            check_at_most("bytes", bytes.len(), u32::MAX as usize)?;
            self.count_u8(stream, bytes, .., counts)
        }

        /// Sets the rows of `transposed` to the columns of `matrix`, for `f32` or `i32`.
        pub fn transpose<T: Pod>(
            &self,
            stream: &Stream,
            matrix: impl Read2d<T>,
            transposed: impl Write2d<T>,
        ) -> Result
        where
            Self: Transposes<T, ()>,
        {
            Transposes::run(self, stream, matrix, transposed)
        }
    }
}
