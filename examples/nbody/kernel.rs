//! Structs, math, and a helper that the host shares.

use redwave_device::prelude::*;

/// Keeps the force between close bodies finite.
const SOFTENING: f32 = 0.01;

/// A point mass.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    /// Where it is.
    pub position: [f32; 3],
    /// Its mass.
    pub mass: f32,
}

impl Body {
    /// `acceleration`, with what `other` adds to it.
    pub fn pulled(&self, acceleration: [f32; 3], other: &Self) -> [f32; 3] {
        let offset: [f32; 3] =
            core::array::from_fn(|axis| other.position[axis] - self.position[axis]);
        let closeness = offset
            .iter()
            .fold(SOFTENING, |sum, &d| d.mul_add(d, sum))
            .fast_rsqrt();
        let pull = other.mass * closeness * closeness * closeness;
        core::array::from_fn(|axis| offset[axis].mul_add(pull, acceleration[axis]))
    }
}

/// Finds each body's acceleration under the gravity of all the others.
#[kernel(block = 256)]
pub fn accelerate(
    bodies: &[Body],
    accelerations: Output<[f32; 3], PerThread>,
    mut tile: Shared<[Body; 256]>,
) {
    // Threads without a body still help to fill the tile, and missing bodies have no mass.
    let body_at = |index: usize| bodies.get(index).copied().unwrap_or_default();
    let me = body_at(thread::global_index());
    let mut acceleration = [0.0; 3];
    for first in (0..bodies.len()).step_by(tile.len()) {
        let others = block::sync(tile.fill(|i| body_at(first + i)));
        acceleration = others
            .iter()
            .fold(acceleration, |sum, other| me.pulled(sum, other));
        tile = block::sync(others);
    }
    if let Some((_, mine)) = accelerations.element() {
        *mine = acceleration;
    }
}
