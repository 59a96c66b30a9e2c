use redwave_device::prelude::*;

#[kernel]
pub fn heat_3d(u: &[f32], nx: u32, ny: u32, nz: u32, next: Output<f32>) {
    let (nx, ny, nz) = (nx as usize, ny as usize, nz as usize);
    for (i, next) in next {
        let (x, y, z) = (i % nx, i / nx % ny, i / (nx * ny));
        if x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1 {
            let around =
                u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
            *next = u[i] + 0.1 * (around - 6.0 * u[i]);
        } else {
            *next = u[i];
        }
    }
}

/// The volume is a plane of `ny * nz` rows, and `ny` is a multiple of 8.
#[kernel(block = (32, 8))]
pub fn stencil_in_tiles(
    u: &[f32],
    ny: u32,
    nz: u32,
    out: Output2d<f32, Tiles<1, 1>>,
    mut tile: Shared<[f32; 340]>,
) {
    let (nx, ny, nz) = (out.width(), ny as usize, nz as usize);
    for mut share in out {
        let ((bx, by), (x, yz)) = (share.block_origin(), share.origin());
        let (z, y0) = (by / ny, by % ny);
        let at = |x: usize, y: usize, z: usize| {
            if x < nx && y < ny && z < nz {
                u[(z * ny + y) * nx + x]
            } else {
                0.0
            }
        };
        let s = block::sync(tile.fill(|i| {
            at(
                (bx + i % 34).wrapping_sub(1),
                (y0 + i / 34).wrapping_sub(1),
                z,
            )
        }));
        let (c, y) = ((yz - by + 1) * 34 + x - bx + 1, y0 + yz - by);
        let around = s[c - 1] + s[c + 1] + s[c - 34] + s[c + 34];
        share.store([[around + at(x, y, z.wrapping_sub(1)) + at(x, y, z + 1) - 6.0 * s[c]]]);
        tile = block::sync(s);
    }
}

#[kernel]
pub fn life(cells: &[u8], width: u32, height: u32, next: Output<u8>) {
    let (width, height) = (width as usize, height as usize);
    for (i, next) in next {
        let (x, y) = (i % width, i / width);
        let mut alive = 0;
        for dy in [height - 1, 0, 1] {
            for dx in [width - 1, 0, 1] {
                alive += cells[(y + dy) % height * width + (x + dx) % width];
            }
        }
        *next = (alive == 3 || alive - cells[i] == 3) as u8;
    }
}

#[kernel]
pub fn gravity(bodies: &[[f32; 4]], accelerations: Output<[f32; 3]>) {
    for (i, acceleration) in accelerations {
        let mut sum = [0.0; 3];
        for j in 0..bodies.len() {
            let d = [0, 1, 2].map(|axis| bodies[j][axis] - bodies[i][axis]);
            let squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
            let pull = bodies[j][3] / (squared * squared.sqrt());
            for axis in 0..3 {
                sum[axis] += d[axis] * pull;
            }
        }
        *acceleration = sum;
    }
}

#[kernel]
pub fn mandelbrot(width: u32, step: f32, limit: u32, counts: Output<u32>) {
    for (i, count) in counts {
        let cx = (i % width as usize) as f32 * step - 2.0;
        let cy = (i / width as usize) as f32 * step - 1.5;
        let (mut x, mut y, mut n) = (0.0, 0.0, 0);
        while n < limit && x * x + y * y < 4.0 {
            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
            n += 1;
        }
        *count = n;
    }
}

fn xoshiro(s: &mut [u32; 4]) -> f32 {
    let (result, t) = (s[0].wrapping_add(s[3]), s[1] << 9);
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= t;
    s[3] = s[3].rotate_left(11);
    (result >> 8) as f32 * (1.0 / 16777216.0)
}

#[kernel(block = 256)]
pub fn monte_carlo(n: u32, state: Output<[u32; 4], PerThread>, hits: Atomics<u32>) {
    let mut mine = 0;
    if let Some((_, state)) = state.element() {
        for _ in 0..n {
            let (x, y) = (xoshiro(state), xoshiro(state));
            mine += u32::from(x * x + y * y < 1.0);
        }
    }
    hits[0].fetch_add(mine);
}

#[kernel]
pub fn bin_particles(positions: &[[f32; 2]], side: u32, counts: Atomics<u32>) {
    let (i, side) = (thread::global_index(), side as usize);
    if i < positions.len() {
        let [x, y] = positions[i].map(|p| ((p * side as f32) as usize).min(side - 1));
        counts[y * side + x].fetch_add(1);
    }
}
