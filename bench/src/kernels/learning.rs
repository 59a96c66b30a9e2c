use redwave_device::prelude::*;

#[kernel(block = 256)]
pub fn rms_norm(x: View2d<f32>, w: &[f32], eps: f32, y: Output2d<f32, Rows<1>>) {
    for (row, runs) in y {
        let x = x.row(row);
        let mut squares = 0.0;
        for i in (thread::index()..x.len()).step_by(256) {
            squares += x[i] * x[i];
        }
        let scale = 1.0 / (block::reduce(squares, Sum) / x.len() as f32 + eps).sqrt();
        for mut run in runs {
            let i = run.start();
            if let [y] = run.as_mut_slice() {
                *y = x[i] * scale * w[i];
            }
        }
    }
}

/// 32 weights of four bits, and their scale.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "redwave_device::bytemuck")]
#[repr(C)]
pub struct Q4 {
    pub scale: f16,
    pub weights: [u8; 16],
}

#[kernel(block = 256)]
pub fn matvec_q4(w: &[Q4], x: &[f32], y: Output<f32, PerWave>) {
    let groups = x.len() / 32;
    for (row, y) in y {
        let mut sum = 0.0;
        for group in (wave::lane()..groups).step_by(wave::size()) {
            let q = &w[row * groups + group];
            let mut part = 0.0;
            for j in 0..16 {
                part += (i32::from(q.weights[j] & 15) - 8) as f32 * x[group * 32 + j];
                part += (i32::from(q.weights[j] >> 4) - 8) as f32 * x[group * 32 + j + 16];
            }
            sum += part * q.scale.to_f32();
        }
        y.set(wave::reduce(sum, Sum));
    }
}

#[kernel(block = 256)]
pub fn matvec_i8(w: &[u32], x: &[u32], scale: &[f32], y: Output<f32, PerWave>) {
    for (row, y) in y {
        let mut sum = 0;
        for k in (wave::lane()..x.len()).step_by(wave::size()) {
            let (a, b) = (w[row * x.len() + k], x[k]);
            for byte in 0..4 {
                sum += i32::from((a >> (8 * byte)) as i8) * i32::from((b >> (8 * byte)) as i8);
            }
        }
        y.set(wave::reduce(sum, Sum) as f32 * scale[row]);
    }
}

/// Square images and filters, with no padding.
#[kernel]
pub fn conv2d(x: &[f32], w: &[f32], channels: u32, side: u32, taps: u32, y: Output<f32>) {
    let (channels, side, taps) = (channels as usize, side as usize, taps as usize);
    let out_side = side - taps + 1;
    for (i, y) in y {
        let (column, row) = (i % out_side, i / out_side % out_side);
        let filter = i / (out_side * out_side);
        let mut sum = 0.0;
        for c in 0..channels {
            for dy in 0..taps {
                for dx in 0..taps {
                    sum += x[(c * side + row + dy) * side + column + dx]
                        * w[((filter * channels + c) * taps + dy) * taps + dx];
                }
            }
        }
        *y = sum;
    }
}

#[kernel]
pub fn max_pool(x: &[f32], width: u32, y: Output<f32>) {
    let width = width as usize;
    for (i, y) in y {
        let corner = i / (width / 2) * 2 * width + i % (width / 2) * 2;
        let top = x[corner].max(x[corner + 1]);
        *y = top.max(x[corner + width].max(x[corner + width + 1]));
    }
}

#[kernel]
pub fn embed(table: &[f32], tokens: &[u32], width: u32, out: Output<f32>) {
    let width = width as usize;
    for (i, out) in out {
        *out = table[tokens[i / width] as usize * width + i % width];
    }
}

#[kernel]
pub fn cross_entropy(logits: &[f32], labels: &[u32], classes: u32, loss: Output<f32>) {
    let classes = classes as usize;
    for (i, loss) in loss {
        let row = &logits[i * classes..(i + 1) * classes];
        let most = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let sum: f32 = row.iter().map(|x| (x - most).exp()).sum();
        *loss = sum.ln() + most - row[labels[i] as usize];
    }
}

#[kernel]
pub fn nearest_centre(points: &[f32], centres: &[f32], dimensions: u32, nearest: Output<u32>) {
    let dimensions = dimensions as usize;
    for (i, nearest) in nearest {
        let point = &points[i * dimensions..][..dimensions];
        let (mut best, mut least) = (0, f32::INFINITY);
        for (index, centre) in centres.chunks(dimensions).enumerate() {
            let pairs = point.iter().zip(centre);
            let distance: f32 = pairs.map(|(a, b)| (a - b) * (a - b)).sum();
            if distance < least {
                (best, least) = (index, distance);
            }
        }
        *nearest = best as u32;
    }
}
