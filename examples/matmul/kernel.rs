//! Tiles in shared memory.

use redwave_device::prelude::*;

/// The side of a block, and of the tiles that it multiplies.
pub const TILE: usize = 16;

/// Sets `c` to the product of `a` and `b`.
#[kernel(block = (TILE, TILE))]
pub fn matmul(
    a: View2d<f32>,
    b: View2d<f32>,
    c: Output2d<f32, Tiles<1, 1>>,
    mut a_tile: Shared<[f32; TILE * TILE]>,
    mut b_tile: Shared<[f32; TILE * TILE]>,
) {
    assert!(a.width() == b.height(), "the matrices do not fit together");
    let me = thread::position();
    for mut element in c {
        let (x, y) = element.origin();
        let mut sum = 0.0;
        for k in (0..a.width()).step_by(TILE) {
            // Each thread fills the one element at its own position.
            let (a_part, b_part) = block::sync((
                a_tile.fill(|_| a.get(k + me.x, y).copied().unwrap_or(0.0)),
                b_tile.fill(|_| b.get(x, k + me.y).copied().unwrap_or(0.0)),
            ));
            for i in 0..TILE {
                sum = a_part[me.y * TILE + i].mul_add(b_part[i * TILE + me.x], sum);
            }
            (a_tile, b_tile) = block::sync((a_part, b_part));
        }
        element.store([[sum]]);
    }
}
