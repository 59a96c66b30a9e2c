//! Packed dot products, and random numbers.

use redwave_device::{bytemuck::cast, math::Dot, prelude::*, random::Philox};

#[kernel]
pub fn dot_products(a: &[u32], b: &[u32], bytes: Output<[i32; 4]>, halves: Output<f32>) {
    for ((i, bytes), (_, half)) in bytes.into_iter().zip(halves) {
        let (a, b) = (a[i], b[i]);
        let (signed, unsigned) = (cast::<u32, [i8; 4]>, cast::<u32, [u8; 4]>);
        *bytes = [
            signed(a).dot(signed(b), bytes[0]),
            unsigned(a).dot(unsigned(b), bytes[1] as u32) as i32,
            unsigned(a).dot(signed(b), bytes[2]),
            signed(a).dot([1_u8, 2, 3, 200], bytes[3]),
        ];
        *half = cast::<u32, [f16; 2]>(a).dot(cast(b), *half);
    }
}

/// Bytes that lie in memory one by one, in a plain sum.
#[kernel]
pub fn row_products(a: &[[i8; 8]], b: &[[i8; 8]], out: Output<i32, PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = row_product(&a[i], &b[i]);
    }
}

pub fn row_product(a: &[i8; 8], b: &[i8; 8]) -> i32 {
    let product = |(&a, &b)| i32::from(a) * i32::from(b);
    a.iter().zip(b).map(product).sum()
}

/// The same sum over rows that are copied first, and so arrive as 64-bit words.
#[kernel]
pub fn copied_row_products(a: &[[i8; 8]], b: &[[i8; 8]], out: Output<i32, PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = copied_row_product(a[i], b[i]);
    }
}

fn copied_row_product(a: [i8; 8], b: [i8; 8]) -> i32 {
    (0..8).map(|i| i32::from(a[i]) * i32::from(b[i])).sum()
}

/// Sums that are dot products of a word's bytes, or nearly so.
#[kernel]
pub fn field_products(a: &[u64], b: &[u64], out: Output<[i32; 6], PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = field_product(a[i], b[i]);
    }
}

pub fn field_product(a: u64, b: u64) -> [i32; 6] {
    let signed = |word: u64, start: u32| i32::from((word >> start) as i8);
    let unsigned = |word: u64, start: u32| i32::from((word >> start) as u8);
    let starts = || (0..64).step_by(8);
    [
        starts().map(|at| unsigned(a, at) * unsigned(b, at)).sum(),
        starts().map(|at| signed(a, at) * unsigned(!b, at)).sum(),
        starts()
            .map(|at| signed(a >> 4, at) * signed(b >> 4, at))
            .sum(),
        starts()
            .map(|at| signed(a << 8, at) * signed(b ^ a, at))
            .sum(),
        starts().map(|at| signed(!a, at) * signed(b, at ^ 32)).sum(),
        starts()
            .map(|at| unsigned((a as i64 >> 16) as u64, at) * signed(b >> 16, at))
            .sum(),
    ]
}

pub fn drawn(seed: u64, stream: usize) -> [u64; 6] {
    let mut generator = Philox::new(seed, stream as u64);
    (0..stream % 5).for_each(|_| _ = generator.word());
    let [first, second] = generator.normal_pair::<f32>();
    [
        first.to_bits().into(),
        second.to_bits().into(),
        generator.uniform::<f32>().to_bits().into(),
        generator.uniform::<f64>().to_bits(),
        generator.normal::<f64>().to_bits(),
        generator.word().into(),
    ]
}

#[kernel]
pub fn draw(seed: u64, out: Output<[u64; 6]>) {
    for (i, out) in out {
        *out = drawn(seed, i);
    }
}
