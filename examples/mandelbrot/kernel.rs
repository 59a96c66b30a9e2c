//! A struct passed by value, and threads that run for different times.

use redwave_device::prelude::*;

/// The part of the complex plane to draw.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Viewport {
    /// The point at the top left pixel.
    pub corner: [f32; 2],
    /// The distance between pixels.
    pub step: f32,
    /// How many iterations count as never escaping.
    pub limit: u32,
}

impl Viewport {
    /// The red, green and blue of a pixel.
    pub fn colour(&self, x: usize, y: usize) -> [u8; 3] {
        let c = (
            self.corner[0] + x as f32 * self.step,
            self.corner[1] - y as f32 * self.step,
        );
        let mut z = (0.0_f32, 0.0_f32);
        let escape = (0..self.limit).find(|_| {
            z = (z.0 * z.0 - z.1 * z.1 + c.0, 2.0 * z.0 * z.1 + c.1);
            z.0 * z.0 + z.1 * z.1 > 4.0
        });
        let glow = escape.map_or(0.0, |steps| (steps as f32 / self.limit as f32).sqrt());
        [glow * 2.0, glow * glow * 1.5, glow * 0.4].map(|level| (level * 255.0) as u8)
    }
}

/// Draws the Mandelbrot set.
#[kernel(block = (16, 16))]
pub fn mandelbrot(viewport: Viewport, image: Output2d<[u8; 3]>) {
    for ((x, y), pixel) in image {
        *pixel = viewport.colour(x, y);
    }
}
