//! Combining consecutive elements in their order, as a wave or as a block.

use core::array;

use bytemuck::Pod;
use redwave_device::{block, operator::Operator, unroll, wave};

/// One slice, or two of one length, in a tuple.
pub(crate) trait Inputs: Copy {
    /// One element of each.
    type Item: Copy;

    fn len(self) -> usize;

    /// Up to `most` elements from `start` on, if there are any.
    fn part(self, start: usize, most: usize) -> Option<Self>;

    /// The elements at `index`, or the last if it is beyond the end. So loads need no branch, and
    /// are in flight together.
    fn nearest(self, index: usize) -> Self::Item;
}

impl<A: Pod> Inputs for (&[A],) {
    type Item = (A,);

    fn len(self) -> usize {
        self.0.len()
    }

    fn part(self, start: usize, most: usize) -> Option<Self> {
        let rest = self.0.get(start..).filter(|rest| !rest.is_empty())?;
        Some((&rest[..rest.len().min(most)],))
    }

    fn nearest(self, index: usize) -> (A,) {
        let last = self.0.len().saturating_sub(1);
        (self.0.get(index.min(last)).copied().unwrap_or(A::zeroed()),)
    }
}

impl<A: Pod, B: Pod> Inputs for (&[A], &[B]) {
    type Item = (A, B);

    fn len(self) -> usize {
        self.0.len()
    }

    fn part(self, start: usize, most: usize) -> Option<Self> {
        let (a,) = (self.0,).part(start, most)?;
        Some((a, self.1.get(start..)?.get(..a.len())?))
    }

    fn nearest(self, index: usize) -> (A, B) {
        ((self.0,).nearest(index).0, (self.1,).nearest(index).0)
    }
}

/// How many runs a lane loads at a time, and how many elements each has.
const RUNS: usize = 4;
const RUN: usize = 4;

/// Combines what `map` makes of each element. A wave's lanes call this together, and all get the result.
pub(crate) fn as_wave<I: Inputs, A: Pod, O: Operator<A> + Default>(
    inputs: I,
    map: impl Fn(I::Item) -> A,
) -> A {
    // Long elements would not fit in the registers.
    let runs = const { crate::tile::clamp(32 / size_of::<I::Item>(), 1, RUNS) };
    let step = runs * RUN * wave::size();
    // Where order does not matter, neighbouring lanes read neighbouring elements.
    let index = |k: usize, i: usize| match O::IS_COMMUTATIVE {
        true => (k * RUN + i) * wave::size() + wave::lane(),
        false => (k * wave::size() + wave::lane()) * RUN + i,
    };
    let (mut total, mut start) = (O::IDENTITY, 0);
    while let Some(part) = inputs.part(start, step) {
        let items: [[_; RUN]; RUNS] =
            array::from_fn(|k| array::from_fn(|i| part.nearest(index(k, i))));
        unroll::<RUNS>(|k| {
            if k < runs {
                let mut of_run = O::IDENTITY;
                unroll::<RUN>(|i| {
                    if index(k, i) < part.len() {
                        of_run = O::combine(of_run, map(items[k][i]));
                    }
                });
                if !O::IS_COMMUTATIVE {
                    of_run = wave::reduce(of_run, O::default());
                }
                total = O::combine(total, of_run);
            }
        });
        start += step;
    }
    if O::IS_COMMUTATIVE {
        wave::reduce(total, O::default())
    } else {
        total
    }
}

/// The same for a block, of which each wave takes one consecutive part.
pub(crate) fn as_block<I: Inputs, A: Pod, O: Operator<A> + Default>(
    inputs: I,
    map: impl Fn(I::Item) -> A,
) -> A {
    let share = inputs
        .len()
        .div_ceil(wave::count())
        .next_multiple_of(RUN * wave::size());
    let part = inputs.part(wave::index() * share, share);
    let total = part.map_or(O::IDENTITY, |part| as_wave::<I, A, O>(part, map));
    block::scan_waves(total, O::default()).total
}
