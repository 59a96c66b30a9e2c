//! Which thread has which element, in outputs and in shared arrays.

use core::array;

use redwave_device::{
    layout::{BlockStripes, Layout},
    output::EachRow,
    prelude::*,
};

use crate::folded::Folded;

/// Adds to each element that of `x`, or 7 beyond its end, and a sign of who did so: the block, the
/// thread and the item, a million, ten and one at a time.
#[kernel(instances(Folded, Stripes<2, 2>, BlockStripes<2, 2>))]
pub fn sign_shares<L: Layout<Shape = [[(); 2]; 2]>>(x: &[u32], out: Output<u32, L>) {
    for mut share in out {
        assert!(share.tile() % grid::blocks() == block::index());
        let (old, x) = (share.load_or(0), share.load_from(x, 7));
        let sign = |item| (block::index() * 1_000_000 + thread::index() * 10 + item) as u32;
        share.store(array::from_fn(|run| {
            array::from_fn(|k| old[run][k] + x[run][k] + sign(2 * run + k))
        }));
    }
}

/// Stores each thread's items in the layout `Folded`, and loads them as `Runs`.
#[kernel]
pub fn exchange_layouts(out: Output<u32, Runs<4>>, items: Shared<[u32]>) {
    let first = 10 * thread::index() as u32;
    let items = block::sync(items.store::<Folded>([[first, first + 1], [first + 2, first + 3]]));
    for mut run in out {
        run.store(items.load_tile::<Runs<4>>(0, u32::MAX));
    }
}

/// Transposes the first 7 columns of the first 5 rows of `matrix`, with 99 for what it lacks.
#[kernel(block = (4, 3))]
pub fn transpose_in_shared(
    matrix: View2d<u32>,
    tile: Output2d<u32, Tiles<2, 2>>,
    transposed: Output<[u32; 5]>,
    items: Shared<[[u32; 7]; 5]>,
) {
    let Some(share) = tile.into_iter().next() else {
        return;
    };
    let items = block::sync(items.store_2d::<Tiles<2, 2>>(share.load_from(matrix, 99)));
    for (x, column) in transposed {
        *column = items.map(|row| row[x]);
    }
}

fn grid_shape() -> [u32; 4] {
    let (blocks, threads) = (grid::shape(), block::shape());
    [blocks.x, blocks.y, threads.x, threads.y].map(|count| count as u32)
}

/// The other outputs are there only to ask for blocks.
#[kernel]
pub fn report_grid(
    shape: Output<[u32; 4], PerThread>,
    _packed: Output<u16, Packed>,
    _waves: Output<u8, PerWave>,
    _rows: Output2d<u8, EachRow<Folded>>,
    _own: Output<u8, Folded>,
    _scattered: Output<u8, Scatter>,
) {
    if let Some((_, shape)) = shape.element() {
        *shape = grid_shape();
    }
}

#[kernel(block = (8, 4))]
pub fn report_grid_2d(shape: Output<[u32; 4]>, _tiles: Output2d<u8, Tiles<4, 2>>) {
    for (_, shape) in shape {
        *shape = grid_shape();
    }
}
