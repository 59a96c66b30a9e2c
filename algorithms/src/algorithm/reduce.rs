//! Reductions.
//!
//! Each block reduces its share to one value, and one more block reduces those. No atomics are
//! involved, so a float sum is the same every time.

use redwave_device::{operator::Operator, prelude::*};

use crate::{
    declare::Function,
    fold::{self, Inputs},
    sweep,
};

pub(crate) const THREADS: usize = 512;

/// Combines all elements, or what a function makes of each, into the one element of `result`.
/// With no elements, that is the operator's identity. The operator need not commute.
///
/// | Declaration | Method |
/// |---|---|
/// | `reduce!(name = T, Operator)` | `name(stream, input, result)` |
/// | `reduce!(name = \|x: T\| -> R { … }, Operator)` | The same |
/// | `reduce!(name = \|x: A, y: B\| -> R { … }, Operator)` | `name(stream, a, b, result)` |
#[macro_export]
macro_rules! reduce {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => {
        $crate::__method! { $head
            reduce::run_1(input: impl $crate::__private::Read<$T>, result: impl $crate::__private::Write<$R>)
            { blocks: __file::Reduce1<$T, $R, __Function, $O>, totals: __file::ReduceTotals<$R, $O> }
        }
    };
    (@ $head:tt [$A:ty, $B:ty] -> $R:ty; $O:ty) => {
        $crate::__method! { $head
            reduce::run_2(
                a: impl $crate::__private::Read<$A>,
                b: impl $crate::__private::Read<$B>,
                result: impl $crate::__private::Write<$R>
            )
            { blocks: __file::Reduce2<$A, $B, $R, __Function, $O>, totals: __file::ReduceTotals<$R, $O> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(reduce $($declaration)*); };
}

#[kernel(block = THREADS, template)]
pub fn reduce_1<T: Pod, R: Pod, F: Function<(T,), Output = R>, O: Operator<R> + Default>(
    function: F,
    input: &[T],
    totals: Output<R, PerBlock>,
) {
    let total = if O::IS_COMMUTATIVE {
        let mut own = O::IDENTITY;
        sweep::for_each::<T, THREADS>(input, |_, x| own = O::combine(own, function.call((x,))));
        block::reduce(own, O::default())
    } else {
        in_order::<_, R, O>((input,), |item| function.call(item))
    };
    set(totals, total);
}

#[kernel(block = THREADS, template)]
pub fn reduce_2<
    A: Pod,
    B: Pod,
    R: Pod,
    F: Function<(A, B), Output = R>,
    O: Operator<R> + Default,
>(
    function: F,
    a: &[A],
    b: &[B],
    totals: Output<R, PerBlock>,
) {
    set(
        totals,
        in_order::<_, R, O>((a, b), |item| function.call(item)),
    );
}

#[kernel(block = THREADS, template)]
pub fn reduce_totals<R: Pod, O: Operator<R> + Default>(totals: &[R], result: Output<R, PerBlock>) {
    set(result, total_of::<R, O>(totals));
}

/// Each block takes one consecutive part.
fn in_order<I: Inputs, R: Pod, O: Operator<R> + Default>(
    inputs: I,
    map: impl Fn(I::Item) -> R,
) -> R {
    let share = inputs
        .len()
        .div_ceil(grid::blocks())
        .next_multiple_of(THREADS);
    let part = inputs.part(block::index() * share, share);
    part.map_or(O::IDENTITY, |part| fold::as_block::<I, R, O>(part, map))
}

/// Combines the blocks' totals, of which there are at most two for each thread.
pub(crate) fn total_of<R: Pod, O: Operator<R> + Default>(totals: &[R]) -> R {
    let own = |k: usize| {
        totals
            .get(2 * thread::index() + k)
            .copied()
            .unwrap_or(O::IDENTITY)
    };
    block::reduce(O::combine(own(0), own(1)), O::default())
}

/// Sets this block's element.
pub(crate) fn set<R: Pod>(output: Output<R, PerBlock>, value: R) {
    if let Some((_, slot)) = output.into_iter().next() {
        slot.set(value);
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
    use crate::{Result, error::check_length, launch};

    /// How many blocks share `len` elements: at least one, and no more than are resident at once.
    pub(crate) fn blocks<T>(stream: &Stream, len: usize) -> usize {
        let most = launch::resident_blocks(stream, THREADS).min(2 * THREADS);
        sweep::blocks::<T>(len, THREADS).clamp(1, most)
    }

    pub fn run_1<T: Pod, R: Pod, F: Function<(T,), Output = R>, O: Operator<R> + Default>(
        (first, second): &(Reduce1<T, R, F, O>, ReduceTotals<R, O>),
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        result: impl Write<R>,
    ) -> Result {
        check_length("result", result.len(), 1)?;
        let blocks = blocks::<T>(stream, input.len());
        if blocks == 1 {
            return Ok(first.launch(stream, Grid::auto(), function, input, result)?);
        }
        let mut totals = launch::temporary(stream, blocks)?;
        first.launch(stream, Grid::auto(), function, input, &mut totals)?;
        Ok(second.launch(stream, Grid::auto(), &totals, result)?)
    }

    #[allow(clippy::type_complexity, reason = "it names two kernels")]
    pub fn run_2<
        A: Pod,
        B: Pod,
        R: Pod,
        F: Function<(A, B), Output = R>,
        O: Operator<R> + Default,
    >(
        (first, second): &(Reduce2<A, B, R, F, O>, ReduceTotals<R, O>),
        stream: &Stream,
        function: F,
        a: impl Read<A>,
        b: impl Read<B>,
        result: impl Write<R>,
    ) -> Result {
        check_length("b", b.len(), a.len())?;
        check_length("result", result.len(), 1)?;
        let mut totals = launch::temporary(stream, blocks::<A>(stream, a.len()))?;
        first.launch(stream, Grid::auto(), function, a, b, &mut totals)?;
        Ok(second.launch(stream, Grid::auto(), &totals, result)?)
    }
}
