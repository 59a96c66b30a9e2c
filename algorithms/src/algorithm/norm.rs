//! Layer and RMS norms.
//!
//! A block takes a row. Each thread keeps its first run in registers, and reads any others again from the cache.

use core::array;

use redwave_device::prelude::*;

use crate::Real;

const RUN: usize = 8;

/// Sets each row of `y` to `(x - mean) / √(variance + epsilon) · weights + bias`, with the arithmetic in `f32`.
///
/// | Declaration | Method |
/// |---|---|
/// | `layer_norm!(name = T, R)`, where each is `f32`, `f16` or `bf16` | `name(stream, x, weights, bias, y, epsilon)` |
///
/// `x` has elements of `T`, and the others of `R`.
#[macro_export]
macro_rules! layer_norm {
    (@ $head:tt [$T:ty] -> $Same:ty; $R:ty) => {
        $crate::__method! { $head
            norm::layer(
                x: impl $crate::__private::Read2d<$T>,
                weights: impl $crate::__private::Read<$R>,
                bias: impl $crate::__private::Read<$R>,
                y: impl $crate::__private::Write2d<$R>,
                epsilon: f32
            )
            { rows: __file::NormRows<$T, $R, true> }
        }
    };
    ($(#[$doc:meta])* $vis:vis $name:ident = $T:ty, $R:ty $(,)?) => { $crate::__declare!(layer_norm $(#[$doc])* $vis $name = $T, $R); };
}

/// Sets each row of `y` to `x / √(mean of x² + epsilon) · weights`, with the types of [`layer_norm!`].
///
/// | Declaration | Method |
/// |---|---|
/// | `rms_norm!(name = T, R)` | `name(stream, x, weights, y, epsilon)` |
#[macro_export]
macro_rules! rms_norm {
    (@ $head:tt [$T:ty] -> $Same:ty; $R:ty) => {
        $crate::__method! { $head
            norm::rms(
                x: impl $crate::__private::Read2d<$T>,
                weights: impl $crate::__private::Read<$R>,
                y: impl $crate::__private::Write2d<$R>,
                epsilon: f32
            )
            { rows: __file::NormRows<$T, $R, false> }
        }
    };
    ($(#[$doc:meta])* $vis:vis $name:ident = $T:ty, $R:ty $(,)?) => { $crate::__declare!(rms_norm $(#[$doc])* $vis $name = $T, $R); };
}

#[kernel(template)]
pub fn norm_rows<T: Real, R: Real, const IS_CENTRED: bool>(
    x: View2d<T>,
    weights: &[R],
    bias: &[R],
    y: Output2d<R, Rows<RUN>>,
    epsilon: f32,
) {
    for (row, runs) in y {
        let (x, own, step) = (&x[row], thread::index() * RUN, block::size() * RUN);
        let first = x.load_or::<RUN>(own, T::zeroed());
        let run = |start: usize| {
            if start == own {
                first
            } else {
                x.load_or(start, T::zeroed())
            }
            .map(Into::<f32>::into)
        };
        let mean_of = |centre: f32, is_squared: bool| {
            let term = |value: f32| {
                if is_squared {
                    (value - centre) * (value - centre)
                } else {
                    value
                }
            };
            let of_run = |start: usize| {
                let values = run(start);
                (0..RUN)
                    .map(|i| {
                        if start + i < x.len() {
                            term(values[i])
                        } else {
                            0.0
                        }
                    })
                    .sum::<f32>()
            };
            block::reduce((own..x.len()).step_by(step).map(of_run).sum::<f32>(), Sum)
                / x.len() as f32
        };
        // The mean is subtracted before squaring, or a large one would cancel the variance.
        let mean = if IS_CENTRED { mean_of(0.0, false) } else { 0.0 };
        let scale = (mean_of(mean, true) + epsilon).sqrt().recip();
        for mut share in runs {
            let (values, weights) = (run(share.start()), share.load_from(weights, R::zeroed()));
            let bias = if IS_CENTRED {
                share.load_from(bias, R::zeroed())
            } else {
                Zeroable::zeroed()
            };
            share.store(array::from_fn(|i| {
                R::nearest(((values[i] - mean) * scale).mul_add(weights[i].into(), bias[i].into()))
            }));
        }
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Read2d, Write2d},
    };

    use super::*;
    use crate::{
        Result,
        error::{check_length, check_shape},
    };

    /// A grid of more blocks of 1,024 would exceed the limit of an axis. The kernel strides over the other rows.
    const MOST_BLOCKS: usize = 1 << 21;

    pub fn layer<T: Real, R: Real, F, const IS_CENTRED: bool>(
        kernel: &NormRows<T, R, IS_CENTRED>,
        stream: &Stream,
        _: F,
        x: impl Read2d<T>,
        weights: impl Read<R>,
        bias: impl Read<R>,
        y: impl Write2d<R>,
        epsilon: f32,
    ) -> Result {
        let (width, height) = (x.width(), x.height());
        check_length("weights", weights.len(), width)?;
        check_length("bias", bias.len(), width)?;
        check_shape("y", (y.width(), y.height()), (width, height))?;
        let threads = width
            .div_ceil(RUN)
            .clamp(1, 1024)
            .next_multiple_of(stream.device().properties().wave_size as usize);
        Ok(kernel.launch(
            stream,
            Grid::new(height.min(MOST_BLOCKS), threads),
            x,
            weights,
            bias,
            y,
            epsilon,
        )?)
    }

    pub fn rms<T: Real, R: Real, F>(
        kernel: &NormRows<T, R, false>,
        stream: &Stream,
        function: F,
        x: impl Read2d<T>,
        weights: impl Read<R>,
        y: impl Write2d<R>,
        epsilon: f32,
    ) -> Result {
        layer(kernel, stream, function, x, &weights, &weights, y, epsilon)
    }
}
