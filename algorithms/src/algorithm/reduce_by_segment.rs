//! The total of each segment.
//!
//! A block takes several consecutive segments. A short one is reduced by one thread, a longer one by
//! a wave and the longest by the block, so a mixture of lengths costs no more than its parts.

use redwave_device::{operator::Operator, prelude::*};

use crate::{declare::Function, fold, segments};

const THREADS: usize = 256;
/// The longest segments that a thread and a wave reduce.
const MOST_FOR_THREAD: usize = 32;
const MOST_FOR_WAVE: usize = 4096;
/// The same for a wave if its block has no other segment.
const MOST_FOR_LONE_WAVE: usize = 512;

/// Sets `totals[s]` to the total of `input[offsets[s]..offsets[s + 1]]`, or of what a function makes
/// of those. The offsets must rise from 0 to the input's length, or the launch panics. An empty
/// segment gives the operator's identity.
///
/// | Declaration | Method |
/// |---|---|
/// | `reduce_by_segment!(name = T, Operator)` | `name(stream, input, offsets, totals)` |
/// | `reduce_by_segment!(name = \|x: T\| -> R { … }, Operator)` | The same |
#[macro_export]
macro_rules! reduce_by_segment {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => {
        $crate::__method! { $head
            reduce_by_segment::run(
                input: impl $crate::__private::Read<$T>,
                offsets: impl $crate::__private::Read<u32>,
                totals: impl $crate::__private::Write<$R>
            )
            { segments: __file::ReduceSegments<$T, $R, __Function, $O> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(reduce_by_segment $($declaration)*); };
}

/// Each block takes `per_block` segments, which is at most its size.
#[kernel(block = THREADS, template)]
pub fn reduce_segments<T: Pod, R: Pod, F: Function<(T,), Output = R>, O: Operator<R> + Default>(
    function: F,
    input: &[T],
    offsets: &[u32],
    totals: Output<R, Scatter>,
    per_block: u32,
) {
    let (totals, map) = (totals.cells(), |item| function.call(item));
    let first = block::index() * per_block as usize;
    let of_block = first..totals.len().min(first + per_block as usize);
    let elements = |segment: usize| &input[segments::checked(offsets, segment, input.len())];

    let per_wave = (per_block as usize).div_ceil(wave::count());
    let of_wave = first + wave::index() * per_wave;
    let own = Some(of_wave + wave::lane())
        .filter(|own| wave::lane() < per_wave && of_block.contains(own));
    let own_elements = own.map_or(&[][..], elements);
    let (len, mut total) = (own_elements.len(), O::IDENTITY);
    if len <= MOST_FOR_THREAD {
        total = own_elements
            .iter()
            .fold(total, |total, &x| O::combine(total, map((x,))));
    }

    let most_for_wave = if per_block == 1 {
        MOST_FOR_LONE_WAVE
    } else {
        MOST_FOR_WAVE
    };
    let mut waiting = wave::ballot(len > MOST_FOR_THREAD && len <= most_for_wave);
    while waiting != 0 {
        let lane = waiting.trailing_zeros() as usize;
        let of_lane = fold::as_wave::<_, R, O>((elements(of_wave + lane),), map);
        if lane == wave::lane() {
            total = of_lane;
        }
        waiting &= waiting - 1;
    }

    if block::reduce(u32::from(len > most_for_wave), Max) != 0 {
        for segment in of_block {
            let elements = elements(segment);
            if elements.len() > most_for_wave {
                let of_segment = fold::as_block::<_, R, O>((elements,), map);
                if own == Some(segment) {
                    total = of_segment;
                }
            }
        }
    }
    if let Some(own) = own {
        totals[own].set(total);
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
        launch,
    };

    pub fn run<T: Pod, R: Pod, F: Function<(T,), Output = R>, O: Operator<R> + Default>(
        kernel: &ReduceSegments<T, R, F, O>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        offsets: impl Read<u32>,
        totals: impl Write<R>,
    ) -> Result {
        check_countable("input", input.len())?;
        let segments = segments::count(offsets.len(), input.len())?;
        check_length("totals", totals.len(), segments)?;
        let (mean, waves) = (
            input.len() / segments.max(1),
            THREADS / stream.device().properties().wave_size as usize,
        );
        // A wave takes about a thousand elements, unless that would leave part of the device idle.
        let to_fill = segments / launch::resident_blocks(stream, THREADS);
        let per_block = match mean {
            ..=MOST_FOR_THREAD => THREADS.min(to_fill.max(THREADS * 4 / mean.max(4))),
            _ if mean <= MOST_FOR_LONE_WAVE
                || mean <= MOST_FOR_WAVE / 2 && to_fill >= waves / 2 =>
            {
                (waves * 1024 / mean)
                    .min(to_fill)
                    .next_multiple_of(waves)
                    .max(waves)
            }
            _ => 1,
        };
        let grid = Grid::blocks(segments.div_ceil(per_block));
        Ok(kernel.launch(
            stream,
            grid,
            function,
            input,
            offsets,
            totals,
            per_block as u32,
        )?)
    }
}
