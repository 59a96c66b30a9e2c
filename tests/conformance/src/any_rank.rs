use redwave_device::prelude::*;

#[kernel(instances(1, 2, 4))]
pub fn add_views<const N: usize>(x: ViewNd<u32, N>, y: OutputNd<u32, N>) {
    for (index, y) in y {
        *y += x[index];
    }
}

/// Adds each element, and counts the threads that take themselves to be in the wrong tile.
#[kernel(instances(1, 2, 3, 4))]
pub fn add_tiles<const N: usize>(
    x: ViewNd<u32, N>,
    y: OutputNd<u32, N, Tiled>,
    wrong: Atomics<u32>,
) {
    for point in y {
        let first = wave::broadcast(point.tile_origin[N - 1], 0);
        wrong[0].fetch_add((point.index[N - 1] - thread::position().x != first).into());
        let index = point.index;
        if let Some(y) = point.element() {
            *y += x[index];
        }
    }
}

/// What some sub-views of a 4 by 5 by 6 array hold.
pub fn parts_of(x: ViewNd<u32, 3>, i: usize) -> [u32; 7] {
    let mix = |all: u32, &x: &u32| all.wrapping_mul(31) ^ x;
    let (front, back) = x.split_at(2, i % 7);
    [
        x.at(i % 3, 3).iter().fold(0, mix),
        x.slice(1, i % 5..)
            .step_by(2, 1 + i % 4)
            .iter()
            .fold(0, mix),
        x.transposed()[[i % 6, i % 5, i % 4]],
        x.permuted([1, 2, 0])
            .at(0, i % 5)
            .at(1, 2)
            .iter()
            .fold(0, mix),
        front.iter().fold(back.len() as u32, mix),
        x.at(0, 1)
            .reshaped([3, 10])
            .slice(0, 1..=1)
            .broadcast([2, 4, 10])[[1, i % 4, i % 10]],
        x.get([i % 5, (i % 6).wrapping_sub(1), i % 7])
            .copied()
            .unwrap_or(u32::MAX),
    ]
}

#[kernel]
pub fn take_parts(x: ViewNd<u32, 3>, out: Output<[u32; 7]>) {
    for (i, out) in out {
        *out = parts_of(x, i);
    }
}

#[kernel(block = (8, 8))]
pub fn transpose_in_place(x: CellsNd<u32, 2>) {
    let at = thread::global_position();
    if at.x < at.y && at.y < x.shape()[0] {
        x[[at.y, at.x]].swap(&x.transposed()[[at.y, at.x]]);
    }
}
