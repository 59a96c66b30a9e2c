//! The launches of a merge sort.

use redwave::{
    Grid, Stream,
    arg::{DeviceWrite, Read},
};

use super::*;
use crate::{
    Result,
    error::{check_countable, check_length},
    launch,
};

/// The kernels of one sort.
pub(crate) struct Sorter<
    'a,
    T,
    V,
    F,
    C,
    const PAIRS: bool,
    const BY_SEGMENT: bool,
    const N: usize,
    const WIDES: usize,
>(
    pub(crate) &'a SortTiles<T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>,
    pub(crate) &'a Split<T, F, C>,
    pub(crate) &'a MergeTiles<T, V, F, C, PAIRS, N, WIDES>,
)
where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>;

type Kernels<
    T,
    V,
    F,
    C,
    const PAIRS: bool,
    const BY_SEGMENT: bool,
    const N: usize,
    const WIDES: usize,
> = (
    SortTiles<T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>,
    Split<T, F, C>,
    MergeTiles<T, V, F, C, PAIRS, N, WIDES>,
);

pub fn keys<T: Pod, F: CheckedBitPattern, C: Order<T, F>, const N: usize, const WIDES: usize>(
    kernels: &Kernels<T, u8, F, C, false, false, N, WIDES>,
    stream: &Stream,
    function: F,
    keys: impl DeviceWrite<T>,
) -> Result {
    pairs(
        kernels,
        stream,
        function,
        keys,
        &mut launch::nothing(stream)?,
    )
}

pub fn pairs<
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
    const PAIRS: bool,
    const N: usize,
    const WIDES: usize,
>(
    (tiles, split, merge): &Kernels<T, V, F, C, PAIRS, false, N, WIDES>,
    stream: &Stream,
    function: F,
    keys: impl DeviceWrite<T>,
    values: impl DeviceWrite<V>,
) -> Result {
    Sorter(tiles, split, merge).sort(stream, function, keys, values, &launch::nothing(stream)?)
}

pub fn keys_by_segment<
    T: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
    const N: usize,
    const WIDES: usize,
>(
    kernels: &Kernels<T, u8, F, C, false, true, N, WIDES>,
    stream: &Stream,
    function: F,
    keys: impl DeviceWrite<T>,
    offsets: impl Read<u32>,
) -> Result {
    pairs_by_segment(
        kernels,
        stream,
        function,
        keys,
        &mut launch::nothing(stream)?,
        offsets,
    )
}

pub fn pairs_by_segment<
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
    const PAIRS: bool,
    const N: usize,
    const WIDES: usize,
>(
    (tiles, split, merge): &Kernels<T, V, F, C, PAIRS, true, N, WIDES>,
    stream: &Stream,
    function: F,
    keys: impl DeviceWrite<T>,
    values: impl DeviceWrite<V>,
    offsets: impl Read<u32>,
) -> Result {
    segments::count(offsets.len(), keys.len())?;
    Sorter(tiles, split, merge).sort(stream, function, keys, values, offsets)
}

impl<T, V, F, C, const PAIRS: bool, const BY_SEGMENT: bool, const N: usize, const WIDES: usize>
    Sorter<'_, T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>
where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
    pub(crate) fn sort(
        self,
        stream: &Stream,
        function: F,
        mut keys: impl DeviceWrite<T>,
        mut values: impl DeviceWrite<V>,
        offsets: impl Read<u32>,
    ) -> Result {
        let (Self(sort_tiles, split, merge_tiles), len) = (self, keys.len());
        check_countable("keys", len)?;
        check_length("values", values.len(), if PAIRS { len } else { 0 })?;
        let tiling = Tiling::new(len, N, BY_SEGMENT);
        let tiles = tiling.tiles() as usize;
        let levels = tiles.next_power_of_two().ilog2();
        let if_merged = |len: usize| if levels > 0 { len } else { 0 };
        let resident = launch::resident_blocks(stream, THREADS);
        let (mut spare_keys, mut spare_values) = (
            launch::temporary(stream, if_merged(len))?,
            launch::temporary(stream, if_merged(values.len()))?,
        );
        let mut first_segments =
            launch::temporary(stream, if BY_SEGMENT { if_merged(tiles) } else { 0 })?;
        let mut busy_levels = stream.scratch(first_segments.len().min(1))?;
        // A block's own search holds it up and reads more, which matters only once blocks must queue.
        let mut splits = launch::temporary(
            stream,
            if tiles > resident * if BY_SEGMENT { 4 } else { 1 } {
                tiles
            } else {
                0
            },
        )?;

        // Each pass changes sides, and the last must end in the caller's buffers.
        let into_spare = levels % 2 == 1;
        let (mut from, mut to) = (
            (keys.view_mut(), values.view_mut()),
            (spare_keys.view_mut(), spare_values.view_mut()),
        );
        let grid = Grid::blocks(tiles);
        sort_tiles.launch(
            stream,
            grid,
            function,
            &mut from.0,
            &mut from.1,
            &mut to.0,
            &mut to.1,
            into_spare,
            offsets,
            &mut first_segments,
            &mut busy_levels,
        )?;
        if into_spare {
            (from, to) = (to, from);
        }

        // With segments, most tiles may have nothing to do.
        let grid = if BY_SEGMENT {
            Grid::blocks(tiles.min(2 * resident))
        } else {
            grid
        };
        for level in 0..levels {
            let pass = Pass { tiling, level };
            if !splits.is_empty() {
                split.launch(
                    stream,
                    Grid::auto(),
                    function,
                    &from.0,
                    pass,
                    &first_segments,
                    &busy_levels,
                    &mut splits,
                )?;
            }
            merge_tiles.launch(
                stream,
                grid,
                function,
                &mut from.0,
                &mut from.1,
                &mut to.0,
                &mut to.1,
                pass,
                &first_segments,
                &busy_levels,
                &splits,
            )?;
            (from, to) = (to, from);
        }
        Ok(())
    }
}
