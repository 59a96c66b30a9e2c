use redwave_device::prelude::*;

/// The README's kernel.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: Output<f32>) {
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}

#[kernel]
pub fn transpose(a: &[f32], rows: u32, columns: u32, out: Output<f32>) {
    let (rows, columns) = (rows as usize, columns as usize);
    for (i, out) in out {
        *out = a[(i % rows) * columns + i / rows];
    }
}

#[kernel]
pub fn matvec(a: &[f32], x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        let row = &a[i * x.len()..(i + 1) * x.len()];
        *y = row.iter().zip(x).map(|(a, x)| a * x).sum();
    }
}

#[kernel(block = (16, 16))]
pub fn naive_gemm(a: &[f32], b: &[f32], k: u32, c: Output2d<f32>) {
    let (n, k) = (c.width(), k as usize);
    for ((x, y), c) in c {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[y * k + i] * b[i * n + x];
        }
        *c = sum;
    }
}

/// Every side is a multiple of 16.
#[kernel(block = (16, 16))]
pub fn tiled_gemm(
    a: &[f32],
    b: &[f32],
    k: u32,
    c: Output2d<f32, Tiles<1, 1>>,
    mut left: Shared<[f32; 256]>,
    mut right: Shared<[f32; 256]>,
) {
    let (n, k, me) = (c.width(), k as usize, thread::position());
    for mut share in c {
        let ((x, y), mut sum) = (share.block_origin(), 0.0);
        for start in (0..k).step_by(16) {
            let (l, r) = block::sync((
                left.fill(|i| a[(y + i / 16) * k + start + i % 16]),
                right.fill(|i| b[(start + i / 16) * n + x + i % 16]),
            ));
            for i in 0..16 {
                sum += l[me.y * 16 + i] * r[i * 16 + me.x];
            }
            (left, right) = block::sync((l, r));
        }
        share.store([[sum]]);
    }
}

#[kernel]
pub fn fir(signal: &[f32], taps: &[f32], y: Output<f32>) {
    for (i, y) in y {
        let mut sum = 0.0;
        for (k, tap) in taps.iter().enumerate() {
            sum += tap * signal[i + k];
        }
        *y = sum;
    }
}

#[kernel]
pub fn polynomial(coefficients: &[f32], x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        *y = coefficients.iter().rev().fold(0.0, |sum, c| sum * x[i] + c);
    }
}

#[kernel]
pub fn path_lengths(paths: &[f32], points: u32, lengths: Output<f32>) {
    let points = points as usize;
    for (i, length) in lengths {
        let path = &paths[i * points..][..points];
        *length = path.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    }
}

#[kernel(block = 256)]
pub fn sum_f64(x: &[f64], total: Atomics<f64>) {
    let sum = block::reduce(grid::stride(x.len()).map(|i| x[i]).sum::<f64>(), Sum);
    if thread::index() == 0 {
        total[0].fetch_add(sum);
    }
}

#[kernel]
pub fn math_chain(x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        *y = x[i];
        for _ in 0..4 {
            *y = ((y.sin() + 1.0).exp() + 0.5).ln().tanh() * 3.0;
        }
    }
}
