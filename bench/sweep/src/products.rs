//! The matrix products and the attention that the benchmark times.

use redwave_algorithms::{Transposed, attention, gemm};
use redwave_device::prelude::*;

gemm!(pub gemm_f32 = f32, f32, f32);
gemm!(pub gemm_f16 = f16, f16, f16);
gemm!(pub gemm_bf16 = bf16, bf16, Transposed<bf16>);
attention!(pub attend_64 = f16, 64);
attention!(pub attend_128 = bf16, 128);
