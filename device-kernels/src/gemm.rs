//! Matrix products that come ready made.

use redwave_device::{matrix::Product, output::BlockTiles, prelude::*};

const SIDE: usize = 128;

redwave_algorithms::gemm!(product_f16 = f32, f16, f16);

/// Unlike a `gemm!`, this never cuts a sum into parts.
#[kernel(block = (Product::<f32, SIDE, SIDE>::THREADS, 1))]
fn gemm_f32_tiles(a: View2d<f32>, b: View2d<f32>, c: Output2d<f32, BlockTiles<SIDE, SIDE>>) {
    for ((x, y), tile) in c {
        Product::<_, SIDE, SIDE>::of(a.part(.., y..), b.part(x.., ..)).store(tile, |_, _, sum| sum);
    }
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read2d, Write2d},
    };
    use redwave_algorithms::__private::check_shape;

    use super::f16;
    use crate::{Kernels, Result};

    impl Kernels {
        /// Sets `c` to the matrix product `a · b`, summed in `f32` on the matrix cores of
        /// processors that have them.
        #[doc(alias = "hgemm", alias = "matmul")]
        pub fn gemm_f16(
            &self,
            stream: &Stream,
            a: impl Read2d<f16>,
            b: impl Read2d<f16>,
            mut c: impl Write2d<f32>,
        ) -> Result {
            self.product_f16(stream, a.view(), b.view(), c.view_mut())
        }

        /// Sets `c` to the matrix product `a · b`. Each element is one chain of fused
        /// multiply-adds, so every processor gives the same result. A zero is always positive.
        ///
        /// For a small result, a `gemm!` of `redwave-algorithms` is faster, since it cuts the sum into parts.
        #[doc(alias = "sgemm", alias = "matmul")]
        pub fn gemm_f32(
            &self,
            stream: &Stream,
            a: impl Read2d<f32>,
            b: impl Read2d<f32>,
            c: impl Write2d<f32>,
        ) -> Result {
            check_shape("b", (b.width(), b.height()), (b.width(), a.width()))?;
            check_shape("c", (c.width(), c.height()), (b.width(), a.height()))?;
            Ok(self.gemm_f32_tiles(stream, Grid::auto(), a, b, c)?)
        }
    }
}
