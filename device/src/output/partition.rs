//! What the launcher needs to know of an output's type.

use super::{BlockTiles, EachRow, Packed, Scatter, element_wise::packed_run};
use crate::layout::{
    BlockShape, Layout,
    shape::{Unrolled, checked_side},
};

/// What divides an [`Output`](super::Output) of `RANK` dimensions among the threads: any
/// [`Layout`], or one of four that are defined by other means. [`Packed`] picks a layout by the
/// element's size, [`EachRow`] applies one to each row, and [`BlockTiles`] and [`Scatter`] have none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a layout of an output in {RANK} dimension(s)"
)]
pub trait Partition<const RANK: usize = 1>: sealed::Partition<RANK> {}

#[diagnostic::do_not_recommend]
impl<P: sealed::Partition<RANK>, const RANK: usize> Partition<RANK> for P {}

mod sealed {
    use crate::layout::BlockShape;

    pub trait Partition<const RANK: usize> {
        /// Whether the launcher must see to it that the grid has a thread for every element.
        const PER_THREAD: bool = false;
        /// Along how many of the grid's axes the blocks find their tiles. With 1 they go by
        /// `block::index()`, whatever the grid's shape, and with 0 there are no tiles.
        const AXES: usize;

        /// The size of a block's tile, in an output of `T`.
        fn tile_of<T>(block: BlockShape) -> [usize; RANK];
    }
}

impl<L: Layout<RANK>, const RANK: usize> sealed::Partition<RANK> for L {
    // `#[kernel]` evaluates this even under `cargo check`, so a shape that is out of range is an
    // error at the kernel.
    const PER_THREAD: bool = {
        assert!(L::Shape::RUN * L::Shape::RUNS > 0);
        <L as Layout<RANK>>::PER_THREAD
    };
    const AXES: usize = RANK;

    fn tile_of<T>(block: BlockShape) -> [usize; RANK] {
        L::tile(block)
    }
}

impl sealed::Partition<1> for Packed {
    const AXES: usize = 1;

    fn tile_of<T>(block: BlockShape) -> [usize; 1] {
        [block.size() * packed_run::<T>()]
    }
}

impl<L: Layout> sealed::Partition<2> for EachRow<L> {
    const AXES: usize = <L as sealed::Partition<1>>::AXES;

    fn tile_of<T>(_: BlockShape) -> [usize; 2] {
        [usize::MAX, 1]
    }
}

impl<const W: usize, const H: usize> sealed::Partition<2> for BlockTiles<W, H> {
    const AXES: usize = {
        checked_side(W);
        checked_side(H);
        2
    };

    fn tile_of<T>(_: BlockShape) -> [usize; 2] {
        [W, H]
    }
}

/// One implementation for every rank would overlap with that for layouts.
macro_rules! scatter {
    ($($rank:literal)*) => {$(
        impl sealed::Partition<$rank> for Scatter {
            const AXES: usize = 0;

            fn tile_of<T>(_: BlockShape) -> [usize; $rank] {
                [usize::MAX; $rank]
            }
        }
    )*};
}

scatter!(1 2);

/// What the host's side of a `#[kernel]` calls.
#[cfg(not(gpu))]
pub(crate) mod host {
    use super::{BlockShape, Partition};
    use crate::output::Output;

    /// How many threads a grid must have for this output.
    pub fn least_threads<T, P: Partition>(output: &Output<'_, T, P>) -> usize {
        if P::PER_THREAD { output.len() } else { 0 }
    }

    /// Along how many axes of the grid an output's tiles lie.
    pub const fn tile_axes<P: Partition<RANK>, const RANK: usize>() -> usize {
        P::AXES
    }

    /// The width and height of an output's tiles.
    pub fn tile_size<T, P: Partition<RANK>, const RANK: usize>(
        threads: [u32; 3],
        wave_size: u32,
    ) -> [usize; 2] {
        let tile = P::tile_of::<T>(BlockShape { threads, wave_size });
        [0, 1].map(|axis| tile.get(axis).copied().unwrap_or(1))
    }
}
