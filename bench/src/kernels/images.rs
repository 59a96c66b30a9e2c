use redwave_device::prelude::*;

#[kernel]
pub fn grayscale(rgb: &[u8], gray: Output<u8>) {
    for (i, gray) in gray {
        let (r, g, b) = (rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
        *gray = ((77 * r as u32 + 150 * g as u32 + 29 * b as u32) >> 8) as u8;
    }
}

#[kernel]
pub fn box_blur(image: &[f32], width: i32, height: i32, out: Output<f32>) {
    for (i, out) in out {
        let (x, y) = (i as i32 % width, i as i32 / width);
        let mut sum = 0.0;
        for dy in -2..=2 {
            for dx in -2..=2 {
                let (nx, ny) = ((x + dx).clamp(0, width - 1), (y + dy).clamp(0, height - 1));
                sum += image[(ny * width + nx) as usize];
            }
        }
        *out = sum / 25.0;
    }
}

#[kernel]
pub fn sobel(image: View2d<f32>, out: Output2d<f32>) {
    for ((x, y), out) in out {
        if x == 0 || y == 0 || x == image.width() - 1 || y == image.height() - 1 {
            *out = 0.0;
            continue;
        }
        let gx = image[y - 1][x + 1] + 2.0 * image[y][x + 1] + image[y + 1][x + 1]
            - image[y - 1][x - 1]
            - 2.0 * image[y][x - 1]
            - image[y + 1][x - 1];
        let gy = image[y + 1][x - 1] + 2.0 * image[y + 1][x] + image[y + 1][x + 1]
            - image[y - 1][x - 1]
            - 2.0 * image[y - 1][x]
            - image[y - 1][x + 1];
        *out = (gx * gx + gy * gy).sqrt();
    }
}

#[kernel]
pub fn resize(image: &[f32], width: u32, height: u32, scale: f32, out: Output2d<f32>) {
    let (width, height) = (width as usize, height as usize);
    for ((x, y), out) in out {
        let (fx, fy) = (x as f32 * scale, y as f32 * scale);
        let (x0, y0) = (fx as usize, fy as usize);
        let (x1, y1) = ((x0 + 1).min(width - 1), (y0 + 1).min(height - 1));
        let (tx, ty) = (fx - x0 as f32, fy - y0 as f32);
        let top = image[y0 * width + x0] * (1.0 - tx) + image[y0 * width + x1] * tx;
        let bottom = image[y1 * width + x0] * (1.0 - tx) + image[y1 * width + x1] * tx;
        *out = top * (1.0 - ty) + bottom * ty;
    }
}

#[kernel]
pub fn blur_rows(image: &[f32], weights: &[f32], width: u32, out: Output<f32>) {
    let radius = weights.len() as isize / 2;
    for (i, out) in out {
        let x = (i % width as usize) as isize;
        let mut sum = 0.0;
        for d in -radius..=radius {
            if x + d >= 0 && x + d < width as isize {
                sum += weights[(d + radius) as usize] * image[(i as isize + d) as usize];
            }
        }
        *out = sum;
    }
}

#[kernel]
pub fn count_levels(image: &[u8], bins: Atomics<u32>) {
    let i = thread::global_index();
    if i < image.len() {
        bins[image[i] as usize].fetch_add(1);
    }
}

#[kernel(block = 256)]
pub fn nchw_to_nhwc(x: &[f32], c: u32, h: u32, w: u32, y: Output<f32, PerThread>) {
    let (c, h, w) = (c as usize, h as usize, w as usize);
    if let Some((i, y)) = y.element() {
        let (ci, wi, hi, n) = (i % c, i / c % w, i / (c * w) % h, i / (c * w * h));
        *y = x[((n * c + ci) * h + hi) * w + wi];
    }
}
