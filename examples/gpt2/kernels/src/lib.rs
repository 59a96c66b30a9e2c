//! GPT-2's kernels. Weights and activations have the chosen precision, and the residual stream is in `f32`.

#![no_std]
#![forbid(unsafe_code)]

use redwave_algorithms::{
    Real, Transposed, arg_max, attention, gelu, gemm, gemm_update, layer_norm,
};
use redwave_device::prelude::*;

redwave_device::kernels!();

/// How many elements a head has, in every size of GPT-2.
pub const HEAD: usize = 64;

/// Adds `count` tokens to each sequence's length. The lengths stay on the device, so one graph serves for every token.
#[kernel]
pub fn lengthen(lengths: Output<u32>, count: u32) {
    for (_, length) in lengths {
        *length += count;
    }
}

/// The sequence and the position of a row, where each sequence has a row for each of its last `count` tokens.
fn place(row: usize, count: u32, lengths: &[u32]) -> (usize, usize) {
    let sequence = (row as u32 / count) as usize;
    (
        sequence,
        (lengths[sequence] - count + row as u32 % count) as usize,
    )
}

/// Sets each row of `x` to the embedding of its token plus that of its position.
#[kernel(block = 128, instances(f32, f16, bf16))]
pub fn embed<T: Real>(
    words: View2d<T>,
    positions: View2d<T>,
    tokens: &[u32],
    count: u32,
    lengths: &[u32],
    x: Output2d<f32, Rows<8>>,
) {
    for (row, runs) in x {
        let (word, position) = (
            &words[tokens[row] as usize],
            &positions[place(row, count, lengths).1],
        );
        for mut run in runs {
            let [word, position] = [word, position].map(|from| run.load_from(from, T::zeroed()));
            run.store(core::array::from_fn(|i| {
                word[i].into() + position[i].into()
            }));
        }
    }
}

/// Copies the keys and values that end each row of `projected` to their position in the cache. A block takes a row.
#[kernel(block = 192, instances(f32, f16, bf16))]
pub fn remember<T: Real>(
    projected: View2d<T>,
    count: u32,
    lengths: &[u32],
    cache: OutputNd<T, 3, Scatter>,
) {
    let (row, (sequence, position)) = (
        &projected[block::index()],
        place(block::index(), count, lengths),
    );
    let rows = cache
        .cells()
        .at(0, sequence)
        .rows()
        .expect("the rows are contiguous");
    let (new, runs) = (&row[row.len() / 3..], rows[position].as_chunks::<8>().0);
    for run in block::stride(runs.len()) {
        redwave_algorithms::tile::store_run(&runs[run], new.load_or(8 * run, T::zeroed()));
    }
}

arg_max! {
    /// Finds the most likely token.
    pub choose = f32
}

macro_rules! precision {
    ($T:ty: $norm:ident, $linear:ident, $attend:ident, $add_linear:ident) => {

        layer_norm! {
            /// Normalises the residual stream.
            pub $norm = f32, $T
        }
        gemm! {
            /// A linear layer, with GELU or without.
            pub $linear(has_gelu: bool) = |sum: f32, bias: f32| -> $T { Real::nearest(if has_gelu { gelu(sum + bias) } else { sum + bias }) },
            $T, Transposed<$T>
        }
        attention! {
            /// Attention, for the heads of GPT-2.
            pub $attend = $T, HEAD
        }
        gemm_update! {
            /// Adds a linear layer's output to what is there.
            pub $add_linear = |old: f32, sum: f32, bias: f32| -> f32 { old + (sum + bias) },
            $T, Transposed<$T>
        }
    };
}

#[cfg(feature = "f32")]
precision!(f32: norm_f32, linear_f32, attend_f32, add_linear_f32);
#[cfg(feature = "f16")]
precision!(f16: norm_f16, linear_f16, attend_f16, add_linear_f16);
#[cfg(feature = "bf16")]
precision!(bf16: norm_bf16, linear_bf16, attend_bf16, add_linear_bf16);
