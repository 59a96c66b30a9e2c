//! Each precision's kernels, under common names.

use redwave::{DeviceBuffer, Grid, Stream, View2d, View2dMut, ViewNd, ViewNdMut};
use redwave_algorithms::{Attention, Real, Result};
use redwave_gpt2_kernels::Kernels;

use crate::weights::{Linear, Norm};

/// The type of the weights and activations: `f32`, `f16` or `bf16`, each with the feature of its name.
#[expect(private_bounds, reason = "only this crate has kernels for one")]
pub trait Precision: Operations {}
impl<T: Operations> Precision for T {}

/// Where work is queued, and which tokens it is for: the last `count` of each sequence.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub(crate) kernels: &'a Kernels,
    pub(crate) stream: &'a Stream,
    pub(crate) count: usize,
    pub(crate) lengths: &'a DeviceBuffer<u32>,
}

pub(crate) trait Operations: Real {
    fn embed(
        pass: Pass<'_>,
        tables: [View2d<'_, Self>; 2],
        tokens: &DeviceBuffer<u32>,
        x: View2dMut<'_, f32>,
    ) -> Result;
    fn norm(
        pass: Pass<'_>,
        norm: &Norm<Self>,
        epsilon: f32,
        x: View2d<'_, f32>,
        y: View2dMut<'_, Self>,
    ) -> Result;
    fn linear(
        pass: Pass<'_>,
        layer: &Linear<Self>,
        has_gelu: bool,
        x: View2d<'_, Self>,
        y: View2dMut<'_, Self>,
    ) -> Result;
    fn add_linear(
        pass: Pass<'_>,
        layer: &Linear<Self>,
        x: View2d<'_, Self>,
        y: View2dMut<'_, f32>,
    ) -> Result;
    fn remember(
        pass: Pass<'_>,
        projected: View2d<'_, Self>,
        cache: ViewNdMut<'_, Self, 3>,
    ) -> Result;
    fn attend(
        pass: Pass<'_>,
        inputs: [ViewNd<'_, Self, 4>; 3],
        output: ViewNdMut<'_, Self, 4>,
    ) -> Result;
}

macro_rules! operations {
    ($T:ty: $norm:ident, $linear:ident, $attend:ident, $add_linear:ident) => {
        impl Operations for $T {
            fn embed(
                pass: Pass<'_>,
                [words, positions]: [View2d<'_, Self>; 2],
                tokens: &DeviceBuffer<u32>,
                x: View2dMut<'_, f32>,
            ) -> Result {
                Ok(pass.kernels.embed(
                    pass.stream,
                    Grid::auto(),
                    words,
                    positions,
                    tokens,
                    pass.count as u32,
                    pass.lengths,
                    x,
                )?)
            }

            fn norm(
                pass: Pass<'_>,
                norm: &Norm<Self>,
                epsilon: f32,
                x: View2d<'_, f32>,
                y: View2dMut<'_, Self>,
            ) -> Result {
                pass.kernels
                    .$norm(pass.stream, x, &norm.weights, &norm.bias, y, epsilon)
            }

            fn linear(
                pass: Pass<'_>,
                layer: &Linear<Self>,
                has_gelu: bool,
                x: View2d<'_, Self>,
                y: View2dMut<'_, Self>,
            ) -> Result {
                pass.kernels.$linear(
                    pass.stream,
                    x,
                    layer.weights.view_2d(x.width())?,
                    &layer.bias,
                    y,
                    has_gelu,
                )
            }

            fn add_linear(
                pass: Pass<'_>,
                layer: &Linear<Self>,
                x: View2d<'_, Self>,
                y: View2dMut<'_, f32>,
            ) -> Result {
                pass.kernels.$add_linear(
                    pass.stream,
                    x,
                    layer.weights.view_2d(x.width())?,
                    &layer.bias,
                    y,
                )
            }

            fn remember(
                pass: Pass<'_>,
                projected: View2d<'_, Self>,
                cache: ViewNdMut<'_, Self, 3>,
            ) -> Result {
                let grid = Grid::blocks(projected.height());
                Ok(pass.kernels.remember(
                    pass.stream,
                    grid,
                    projected,
                    pass.count as u32,
                    pass.lengths,
                    cache,
                )?)
            }

            fn attend(
                pass: Pass<'_>,
                [queries, keys, values]: [ViewNd<'_, Self, 4>; 3],
                output: ViewNdMut<'_, Self, 4>,
            ) -> Result {
                pass.kernels.$attend(
                    pass.stream,
                    queries,
                    keys,
                    values,
                    output,
                    Attention::causal().lengths(pass.lengths.view()),
                )
            }
        }
    };
}

#[cfg(feature = "f32")]
operations!(f32: norm_f32, linear_f32, attend_f32, add_linear_f32);
#[cfg(feature = "f16")]
operations!(redwave_device::f16: norm_f16, linear_f16, attend_f16, add_linear_f16);
#[cfg(feature = "bf16")]
operations!(redwave_device::bf16: norm_bf16, linear_bf16, attend_bf16, add_linear_bf16);
