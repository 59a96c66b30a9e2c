//! A user's linear layer, with transposed weights, a bias and GELU.

use redwave_algorithms::gelu;
use redwave_device::{matrix::Product, output::BlockTiles, prelude::*};

#[kernel(block = (Product::<f16, 128, 128>::THREADS, 1))]
pub fn linear(
    x: View2d<f16>,
    weights: View2d<f16>,
    bias: &[f32],
    y: Output2d<f16, BlockTiles<128, 128>>,
) {
    for ((left, top), tile) in y {
        Product::<_, 128, 128>::of(x.part(.., top..), weights.transposed().part(left.., ..))
            .store(tile, |column, _, sum| {
                f16::from_f32(gelu(sum + bias[left + column]))
            });
    }
}
