//! Arrays with three axes, and a tile of shared memory with a halo.

use redwave_device::prelude::*;

/// A block's tile and one more element on every side, as `[z, y, x]`.
const HALO: [usize; 3] = [2 + 2, 4 + 2, 32 + 2];

/// The next temperature at a point, from those around it.
pub fn step(centre: f32, neighbours: [f32; 6]) -> f32 {
    centre + 0.1 * (neighbours.iter().sum::<f32>() - 6.0 * centre)
}

/// One step of diffusion in a box of any size, whose surroundings stay at 0.
#[kernel(block = (32, 4, 2))]
pub fn diffuse_3d(
    now: ViewNd<f32, 3>,
    next: OutputNd<f32, 3, Tiled>,
    mut halo: Shared<[f32; HALO[0] * HALO[1] * HALO[2]]>,
) {
    for point in next {
        let loaded = block::sync(halo.fill(|i| {
            let within = [i / HALO[2] / HALO[1], i / HALO[2] % HALO[1], i % HALO[2]];
            let index =
                [0, 1, 2].map(|axis| (point.tile_origin[axis] + within[axis]).wrapping_sub(1));
            now.get(index).copied().unwrap_or(0.0)
        }));
        if let Some(next) = point.element() {
            let (u, own) = (ViewNd::new(&*loaded, HALO), thread::position());
            let [z, y, x] = [own.z + 1, own.y + 1, own.x + 1];
            let around = [
                [z - 1, y, x],
                [z + 1, y, x],
                [z, y - 1, x],
                [z, y + 1, x],
                [z, y, x - 1],
                [z, y, x + 1],
            ];
            *next = step(u[[z, y, x]], around.map(|index| u[index]));
        }
        halo = block::sync(loaded);
    }
}
