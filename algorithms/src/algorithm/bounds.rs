//! Binary searches of a sorted slice, a thread for each.

use redwave_device::prelude::*;

use crate::key::Order;

/// Sets each of `indices` to how many elements of `sorted` come before the needle at its index,
/// which is the first place where that could be inserted. `sorted` must be in the declaration's order.
///
/// | Declaration | Method |
/// |---|---|
/// | `lower_bound!(name = \|a: T, b: T\| …)`, which says whether `a` comes before `b` | `name(stream, sorted, needles, indices)` |
/// | `lower_bound!(name = T)` or `lower_bound!(name = \|x: T\| -> K { … })`, by a [`Key`](crate::Key) | The same |
#[macro_export]
macro_rules! lower_bound {
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty;) => {
        $crate::lower_bound!(@ $head $T, $crate::__order!($T $(, $U)?), false);
    };
    (@ $head:tt $T:ty, $C:ty, $is_upper:literal) => {
        $crate::__method! { $head
            bounds::run(
                sorted: impl $crate::__private::Read<$T>,
                needles: impl $crate::__private::Read<$T>,
                indices: impl $crate::__private::Write<u32>
            )
            { needles: __file::Search<$T, __Function, $C, $is_upper> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(lower_bound $($declaration)*); };
}

/// As [`lower_bound!`], for the last place where each needle could be inserted.
#[macro_export]
macro_rules! upper_bound {
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty;) => {
        $crate::lower_bound!(@ $head $T, $crate::__order!($T $(, $U)?), true);
    };
    ($($declaration:tt)*) => { $crate::__declare!(upper_bound $($declaration)*); };
}

#[kernel(block = 256, template)]
pub fn search<T: Pod, F: CheckedBitPattern, C: Order<T, F>, const IS_UPPER: bool>(
    function: F,
    sorted: &[T],
    needles: &[T],
    indices: Output<u32>,
) {
    for (i, index) in indices {
        let needle = needles[i];
        *index = sorted.partition_point(|&element| match IS_UPPER {
            true => !C::less(function, needle, element),
            false => C::less(function, element, needle),
        }) as u32;
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::*;
    use crate::{
        Result,
        error::{check_countable, check_length},
    };

    pub fn run<T: Pod, F: CheckedBitPattern, C: Order<T, F>, const IS_UPPER: bool>(
        kernel: &Search<T, F, C, IS_UPPER>,
        stream: &Stream,
        function: F,
        sorted: impl Read<T>,
        needles: impl Read<T>,
        indices: impl Write<u32>,
    ) -> Result {
        check_countable("sorted", sorted.len())?;
        check_length("indices", indices.len(), needles.len())?;
        Ok(kernel.launch(stream, Grid::auto(), function, sorted, needles, indices)?)
    }
}
