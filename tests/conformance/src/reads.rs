//! Reads of several wide runs at once, with a fill for what does not exist.

use redwave_device::{layout::BlockStripes, prelude::*};

#[kernel(instances((u8, 16, 2), (u16, 3, 3), (u32, 4, 4), (u64, 1, 1)))]
pub fn read_windows<T: Pod, const W: usize, const H: usize>(
    view: View2d<T>,
    fill: T,
    corners: &[[usize; 2]],
    out: Output<[[T; W]; H]>,
) {
    for (i, out) in out {
        let [x, y] = corners[i];
        *out = view.window_or(x, y, fill);
    }
}

/// Each thread of one block reads its items of each of `tiles`.
#[kernel(block = 3, instances((u8, 16, 2), (u16, 3, 3), (u32, 4, 4)))]
pub fn read_runs<T: Pod, const N: usize, const K: usize>(
    x: &[T],
    fill: T,
    tiles: &[usize],
    out: Output<[[T; N]; K]>,
) {
    for (i, out) in out {
        *out = x.load_tile::<BlockStripes<N, K>>(tiles[i / 3], fill);
    }
}
