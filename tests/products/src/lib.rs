//! Instances of the matrix products, attention and the norms, and kernels of a block's tiles as a user would
//! write them. Between them they have each type, both ways of storing each operand, and each form of function.

#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the tests say what each does")]

pub mod linear;

use redwave_algorithms::*;
use redwave_device::{
    matrix::{Accumulator, Fragment, LeftTile, Panels, Pipeline, Product, Sums},
    output::{BlockTiles, WaveTiles},
    prelude::*,
};

redwave_device::kernels!();

gemm_update! {
    pub blend(alpha: f32, beta: f32) = |old: bf16, sum: f32, bias: i8| -> bf16 {
        bf16::from_f32(alpha * sum + beta * old.to_f32() + f32::from(bias))
    },
    Transposed<bf16>,
    Transposed<bf16>
}
gemm!(pub product_f32 = f32, Transposed<f32>, Transposed<f32>);
attention!(pub attend = bf16, 128);
layer_norm!(pub layer = f32, f16);
rms_norm!(pub rms = bf16, bf16);
embedding!(pub look_up = |x: u8| -> u32 { 1000 / u32::from(x) });

/// What [`linear`] is measured against.
#[kernel(block = (Product::<f16, 128, 128>::THREADS, 1))]
pub fn plain(a: View2d<f16>, b: View2d<f16>, c: Output2d<f16, BlockTiles<128, 128>>) {
    for ((x, y), tile) in c {
        Product::<_, 128, 128>::of(a.part(.., y..), b.part(x.., ..))
            .store(tile, |_, _, sum| f16::from_f32(sum));
    }
}

/// Sets `y` to `relu(x · first) · secondᵀ`. In the round `failing`, one thread panics.
#[kernel(block = (128, 1))]
pub fn perceptron(
    x: View2d<f16>,
    first: View2d<f16>,
    second: View2d<f16>,
    y: Output2d<f32, BlockTiles<64, 64>>,
    failing: usize,
) {
    for ((_, top), tile) in y {
        let (x, mut sums) = (
            LeftTile::<_, 64, 64>::load(x.part(.., top..)),
            Sums::<64, 64>::zero(),
        );
        Pipeline(Panels::across(first), Panels::down(second.transposed())).for_each(
            |round, first, second| {
                let mut hidden = Sums::<64, 64>::zero();
                hidden.add_product(&x, first);
                assert!(
                    round != failing || thread::index() != 70,
                    "one thread fails"
                );
                hidden.apply(|_, _, sum| sum.max(0.0));
                sums.add_product(&hidden.rounded(), second);
            },
        );
        sums.store(tile, |_, _, sum| sum);
    }
}

/// One wave sets `c` to `(a · bᵀ) · b`, plus the greatest of each row of `a · bᵀ` and 1,000 times the sum of each column.
#[kernel]
pub fn chained_fragments(a: View2d<bf16>, b: View2d<bf16>, c: Output2d<f32, WaveTiles<16, 16>>) {
    let mut first = Accumulator::ZERO;
    first.add_product(
        Fragment::load(a, 0, 0),
        Fragment::load(b.transposed(), 0, 0),
    );
    let mut second = first
        .reduce_rows(Max)
        .zip(first.reduce_columns(Sum), |row, column| {
            row + 1000.0 * column
        });
    second.add_product(first.rounded(), Fragment::load(b, 0, 0));
    for mut tile in c {
        tile.store(0, 0, second);
    }
}
