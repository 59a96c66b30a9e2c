//! Packed dot products, and random numbers.

use fastrand::Rng;
use redwave::Grid;
use redwave_conformance::narrow::*;
use redwave_device::f16;
use redwave_harness::{Result, ensure};

use crate::support::{open, same, suite, written};

suite![
    dot_products_add_each_pair,
    a_plain_sum_of_byte_products_is_exact,
    a_sum_of_products_of_fields_is_exact,
    random_numbers_are_the_hosts
];

fn dot_products_add_each_pair() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(1));
    // Each half is a normal `f16`.
    let [a, b] = [(); 2]
        .map(|()| Vec::from_iter((0..300).map(|_| rng.u32(..) & !0x4000_4000 | 0x2000_2000)));
    let (mut bytes, mut halves) = (
        stream.upload(&[[i32::MAX, -1, 5, 0]; 300])?,
        stream.upload(&[0.25; 300])?,
    );
    kernels.dot_products(
        &stream,
        Grid::auto(),
        &stream.upload(&a)?,
        &stream.upload(&b)?,
        &mut bytes,
        &mut halves,
    )?;

    let expected = a.iter().zip(&b).map(|(a, b)| {
        let (signed, unsigned) = (
            |x: &u32| x.to_le_bytes().map(|x| i32::from(x as i8)),
            |x: &u32| x.to_le_bytes().map(i32::from),
        );
        let dot = |a: [i32; 4], b: [i32; 4], sum: i32| {
            (0..4).fold(sum, |sum, i| sum.wrapping_add(a[i] * b[i]))
        };
        [
            dot(signed(a), signed(b), i32::MAX),
            dot(unsigned(a), unsigned(b), -1),
            dot(unsigned(a), signed(b), 5),
            dot(signed(a), [1, 2, 3, 200], 0),
        ]
    });
    same(&stream.download(&bytes)?, expected, "bytes")?;
    for ((&a, &b), found) in a.iter().zip(&b).zip(stream.download(&halves)?) {
        let [a, b] =
            [a, b].map(|word| bytemuck::cast::<u32, [f16; 2]>(word).map(|x| f64::from(x.to_f32())));
        let (exact, size) = (
            a[0] * b[0] + a[1] * b[1] + 0.25,
            (a[0] * b[0]).abs() + (a[1] * b[1]).abs() + 0.25,
        );
        ensure!(
            (f64::from(found) - exact).abs() <= 2.0 * f64::from(f32::EPSILON) * size,
            "{found}, not {exact}"
        );
    }
    Ok(())
}

fn a_plain_sum_of_byte_products_is_exact() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(2));
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..300).map(|_| [(); 8].map(|()| rng.i8(..)))));
    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let out = written(&stream, 300, |out| {
        kernels.row_products(&stream, Grid::auto(), &left, &right, out)
    })?;
    let sums = || a.iter().zip(&b).map(|(a, b)| row_product(a, b));
    same(&out, sums(), "sums")?;
    let out = written(&stream, 300, |out| {
        kernels.copied_row_products(&stream, Grid::auto(), &left, &right, out)
    })?;
    same(&out, sums(), "sums of copies")
}

fn a_sum_of_products_of_fields_is_exact() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(3));
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..300).map(|_| rng.u64(..))));
    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let out = written(&stream, 300, |out| {
        kernels.field_products(&stream, Grid::auto(), &left, &right, out)
    })?;
    same(
        &out,
        a.iter().zip(&b).map(|(&a, &b)| field_product(a, b)),
        "sums",
    )
}

fn random_numbers_are_the_hosts() -> Result {
    let (kernels, stream) = open()?;
    let seed = 0x0123_4567_89ab_cdef;
    let out = written(&stream, 300, |out| {
        kernels.draw(&stream, Grid::auto(), seed, out)
    })?;
    same(&out, (0..300).map(|i| drawn(seed, i)), "numbers")
}
