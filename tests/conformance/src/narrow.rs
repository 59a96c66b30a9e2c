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
