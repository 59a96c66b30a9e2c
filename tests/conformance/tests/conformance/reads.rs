//! Windows and tiles hold the right elements at every alignment, and the fill beyond the end.

use std::{array, fmt::Debug};

use redwave::{Grid, Pod};
use redwave_conformance::{
    Kernels,
    reads::{HasReadRuns, HasReadWindows},
};
use redwave_harness::Result;

use crate::support::{open, same, suite, written};

suite![
    windows_are_filled_beyond_the_edges,
    runs_are_filled_beyond_the_end
];

/// Every pair of some numbers, among them those that are small again in 32 bits or after a sum.
fn pairs(first: usize, second: usize) -> Vec<[usize; 2]> {
    let huge = [1 << 31, (1 << 32) - 1, 1 << 32, usize::MAX - 15, usize::MAX];
    let numbers = move |end: usize| (0..end).chain(huge);
    Vec::from_iter(numbers(first).flat_map(|a| numbers(second).map(move |b| [a, b])))
}

fn windows<T: Pod + PartialEq + Debug + From<u8>, const W: usize, const H: usize>() -> Result
where
    Kernels: HasReadWindows<T, W, H>,
{
    let (kernels, stream) = open()?;
    let (all, fill): (Vec<T>, _) = ((1..=224).map(T::from).collect(), T::from(255));
    let corners = pairs(34, 9);
    let (matrix, at) = (stream.upload(&all)?, stream.upload(&corners)?);
    for (pitch, columns, rows) in [
        (32, 0..32, 0..7),
        (32, 1..30, 1..6),
        (32, 16..18, 6..7),
        (28, 0..27, 0..8),
        (7, 0..7, 0..7),
        (32, 5..5, 0..7),
        (32, 0..32, 3..3),
    ] {
        let view = matrix.view_2d(pitch)?;
        let view = view.window(columns.clone(), rows.clone())?;
        let out = written(&stream, corners.len(), |out| {
            kernels.read_windows::<T, W, H>(&stream, Grid::blocks(1), view, fill, &at, out)
        })?;
        let element = |x: usize, y: usize| match (columns.clone().nth(x), rows.clone().nth(y)) {
            (Some(x), Some(y)) => all[y * pitch + x],
            _ => fill,
        };
        let expected = corners.iter().map(|[x, y]| {
            array::from_fn(|down| {
                array::from_fn(|across| element(x.saturating_add(across), y.saturating_add(down)))
            })
        });
        same(&out, expected, (W, pitch, &columns, &rows))?;
    }
    Ok(())
}

fn windows_are_filled_beyond_the_edges() -> Result {
    windows::<u8, 16, 2>()?;
    windows::<u16, 3, 3>()?;
    windows::<u32, 4, 4>()?;
    windows::<u64, 1, 1>()
}

fn runs<T: Pod + PartialEq + Debug + From<u8>, const N: usize, const K: usize>() -> Result
where
    Kernels: HasReadRuns<T, N, K>,
{
    let (kernels, stream) = open()?;
    let (all, fill): (Vec<T>, _) = ((1..=50).map(T::from).collect(), T::from(255));
    // The large ones are small again once they are multiplied by a tile's length.
    let tiles = [
        0,
        1,
        2,
        1 << 32,
        1 << 60,
        1 << 62,
        usize::MAX / 27 + 1,
        usize::MAX,
    ];
    let (x, at) = (stream.upload(&all)?, stream.upload(&tiles)?);
    // The first two are whole numbers of runs, of which one is aligned.
    for range in [0..48, 1..49, 0..50, 3..4, 7..7] {
        let slice = x.slice(range.clone())?;
        let out = written(&stream, 3 * tiles.len(), |out| {
            kernels.read_runs::<T, N, K>(&stream, Grid::blocks(1), slice, fill, &at, out)
        })?;
        let element = |index: usize| all[range.clone()].get(index).copied().unwrap_or(fill);
        let expected = (0..3 * tiles.len()).map(|i| {
            array::from_fn(|run| {
                let start = tiles[i / 3].saturating_mul(3 * N * K);
                let first = start.saturating_add((3 * run + i % 3) * N);
                array::from_fn(|index| element(first.saturating_add(index)))
            })
        });
        same(&out, expected, (N, &range))?;
    }
    Ok(())
}

fn runs_are_filled_beyond_the_end() -> Result {
    runs::<u8, 16, 2>()?;
    runs::<u16, 3, 3>()?;
    runs::<u32, 4, 4>()
}
