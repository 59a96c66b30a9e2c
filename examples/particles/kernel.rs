//! Algorithms for a type of one's own, in a line each.

#![allow(missing_docs, reason = "the names say it all")]

use redwave_algorithms::{lower_bound, map, radix_sort};
use redwave_device::prelude::*;

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 2],
    pub mass: f32,
}

/// The cell that a particle is in, when the unit square is cut into `side` by `side`.
pub fn cell(particle: Particle, side: u32) -> u32 {
    let [x, y] = particle.position.map(|at| (at * side as f32) as u32);
    y * side + x
}

radix_sort!(pub sort_by_cell(side: u32) = |p: Particle| -> u32 { cell(p, side) });
map!(pub cells_of(side: u32) = |p: Particle| -> u32 { cell(p, side) });
lower_bound!(pub starts_of = u32);
