//! The source of `v2.hipfb`, which `cargo redwave build --arch gfx1100,gfx942,ptx` made with this
//! file as a kernel crate's `src/v2.rs`. Neither file may ever change.

use redwave_device::prelude::*;

#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub(crate) enum Change {
    Keep,
    Add(u32),
}

#[derive(Parameter)]
pub(crate) struct Moves<'a> {
    pub(crate) places: &'a [u32],
    pub(crate) changes: Option<&'a [Change]>,
}

#[kernel(block = 64)]
pub(crate) fn place(moves: Moves, x: ViewNd<u32, 3>, y: Cells<u32>) {
    for i in grid::stride(moves.places.len()) {
        let value = x[[0, i / 2, i % 2]];
        y[moves.places[i] as usize].set(match moves.changes.map(|changes| changes[i]) {
            Some(Change::Add(more)) => value + more,
            _ => value,
        });
    }
}

#[kernel]
pub(crate) fn number(limit: usize, y: OutputNd<u32, 2>) {
    for ([row, column], y) in y {
        let (a, b, c) = (limit + 1, -2_i8, 0.5_f32);
        assert!(row < limit, "{row} {limit} {a} {b} {c}");
        *y = (10 * row + column) as u32;
    }
}
