//! The first least or greatest element, and its index: a reduction over keys paired with indices.

use redwave_device::{operator::Operator, prelude::*};

use super::reduce::{THREADS, set, total_of};
use crate::{Bits, Key, declare::Function, key::BitsOf, pair::Pair, sweep};

/// Finds the first element with the least [`Key`](crate::Key). `least` and `index` have one element
/// each. With no elements, `index` becomes `u32::MAX` and `least` zero.
///
/// | Declaration | Method |
/// |---|---|
/// | `arg_min!(name = T)` | `name(stream, input, least, index)` |
/// | `arg_min!(name = \|x: T\| -> K { … })` | The same |
#[macro_export]
macro_rules! arg_min {
    (@ $head:tt [$T:ty] -> $K:ty;) => { $crate::arg_min!(@ $head $T, $K, least, false); };
    (@ $head:tt $T:ty, $K:ty, $found:ident, $is_max:literal) => {
        $crate::__method! { $head
            arg_min::run(
                input: impl $crate::__private::Read<$T>,
                $found: impl $crate::__private::Write<$T>,
                index: impl $crate::__private::Write<u32>
            )
            { blocks: __file::FindInBlocks<$T, __Function, $is_max>, totals: __file::Choose<$T, <$K as $crate::Key>::Bits> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(arg_min $($declaration)*); };
}

/// As [`arg_min!`], for the first element with the greatest key.
#[macro_export]
macro_rules! arg_max {
    (@ $head:tt [$T:ty] -> $K:ty;) => { $crate::arg_min!(@ $head $T, $K, greatest, true); };
    ($($declaration:tt)*) => { $crate::__declare!(arg_max $($declaration)*); };
}

/// Keeps the lesser bits, and of equal ones the lesser index.
#[derive(Clone, Copy, Default)]
struct First;

impl<B: Bits> Operator<Pair<B, u32>> for First {
    const IDENTITY: Pair<B, u32> = Pair(B::MAX, u32::MAX);

    fn combine(left: Pair<B, u32>, right: Pair<B, u32>) -> Pair<B, u32> {
        let (Pair(a, i), Pair(b, j)) = (left, right);
        let is_right = (b < a) | ((b == a) & (j < i));
        Pair(if is_right { b } else { a }, if is_right { j } else { i })
    }
}

#[kernel(block = THREADS, template)]
pub fn find_in_blocks<T: Pod, F: Function<(T,), Output: Key>, const IS_MAX: bool>(
    function: F,
    input: &[T],
    candidates: Output<Pair<BitsOf<F, T>, u32>, PerBlock>,
) {
    let mut own = First::IDENTITY;
    sweep::for_each::<T, THREADS>(input, |index, element| {
        let bits = function.call((element,)).bits();
        own = First::combine(own, Pair(if IS_MAX { !bits } else { bits }, index as u32));
    });
    set(candidates, block::reduce(own, First));
}

#[kernel(block = THREADS, template)]
pub fn choose<T: Pod, B: Bits>(
    input: &[T],
    candidates: &[Pair<B, u32>],
    found: Output<T, PerBlock>,
    index: Output<u32, PerBlock>,
) {
    let Pair(_, best) = total_of::<_, First>(candidates);
    set(
        found,
        input.get(best as usize).copied().unwrap_or(T::zeroed()),
    );
    set(index, best);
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
        algorithm::reduce,
        error::{check_countable, check_length},
        launch,
    };

    #[allow(clippy::type_complexity, reason = "it names two kernels")]
    pub fn run<T: Pod, F: Function<(T,), Output: Key>, const IS_MAX: bool>(
        (first, second): &(FindInBlocks<T, F, IS_MAX>, Choose<T, BitsOf<F, T>>),
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        found: impl Write<T>,
        index: impl Write<u32>,
    ) -> Result {
        check_countable("input", input.len())?;
        check_length(if IS_MAX { "greatest" } else { "least" }, found.len(), 1)?;
        check_length("index", index.len(), 1)?;
        let mut candidates = launch::temporary(stream, reduce::blocks::<T>(stream, input.len()))?;
        first.launch(stream, Grid::auto(), function, &input, &mut candidates)?;
        Ok(second.launch(stream, Grid::auto(), input, &candidates, found, index)?)
    }
}
