//! A reduction within each block.

use redwave_device::prelude::*;

/// Leaves each block's part of the dot product in `parts`, which has an element per block.
#[kernel(block = 256)]
pub fn dot(a: &[f32], b: &[f32], parts: Output<f32, PerBlock>) {
    let b = &b[..a.len()];
    let mine: f32 = grid::stride(a.len()).map(|i| a[i] * b[i]).sum();
    let ours = block::reduce(mine, Sum);
    for (_, part) in parts {
        part.set(ours);
    }
}
