//! Matrix products.
//!
//! A block makes a tile of the result, of one of three sizes, and [`thin`] serves a result of a few rows
//! or columns. Where those would leave the device idle, the sum is cut into parts, which a second launch
//! adds in order. `plan` chooses.

#[cfg(not(gpu))]
mod host;
#[cfg(not(gpu))]
mod matrices;
#[cfg(not(gpu))]
mod plan;
pub mod thin;

use core::marker::PhantomData;

use redwave_device::{
    cell::Cell,
    matrix::{Factor, Operand, Product},
    prelude::*,
};

#[cfg(not(gpu))]
pub use self::{
    host::{run, run_with_bias},
    matrices::{Matrices, MatricesMut},
};
use crate::{
    Real,
    declare::Function,
    tile::{self, IS_NVIDIA},
};

/// The sides of the tiles. The large one is as wide on both vendors, and only CDNA's is as high.
pub const SMALL: usize = 64;
pub const MEDIUM: usize = 128;
pub const LARGE: usize = 256;
pub const LARGE_HEIGHT: usize = if IS_NVIDIA { MEDIUM } else { LARGE };
const THREADS: usize = 256;
/// How many elements a thread of [`add_parts`] takes.
const RUN: usize = 4;

/// Sets `c` to what a function makes of each sum of the matrix product `a · b`.
///
/// | Declaration | Method |
/// |---|---|
/// | `gemm!(name = R, A, B)` | `name(stream, a, b, c)` |
/// | `gemm!(name = \|sum: f32\| -> R { … }, A, B)` | The same |
/// | `gemm!(name = \|sum: f32, bias: V\| -> R { … }, A, B)` | `name(stream, a, b, bias, c)`, with a `V` for each column |
///
/// `A` and `B` are the same one of `f32`, `f16` and `bf16`, and either may be [`Transposed`]. The sums are
/// in `f32`. Each matrix may be a [batch](crate::Matrices), and an operand that is not serves for all of one.
#[macro_export]
macro_rules! gemm {
    (@ $head:tt [$S:ty] -> $R:ty; $A:ty, $B:ty $(,)?) => {
        $crate::gemm!(@ $head run, Stores<($S,)>, $R, $A, $B,);
    };
    (@ $head:tt [$S:ty, $V:ty] -> $R:ty; $A:ty, $B:ty $(,)?) => {
        $crate::gemm!(@ $head run_with_bias, Stores<($S, $V)>, $R, $A, $B, $V);
    };
    (@ $head:tt $run:ident, $Form:ident<$Arguments:ty>, $R:ty, $A:ty, $B:ty, $($V:ty)?) => {
        use $crate::algorithm::gemm::Stored as __Stored;

        type __T = <$A as __Stored>::Element;
        type __E = $crate::algorithm::gemm::$Form<$Arguments>;
        const __A: bool = <$A as __Stored>::IS_TRANSPOSED;
        const __B: bool = <$B as __Stored>::IS_TRANSPOSED;

        $crate::__method! { $head
            gemm::$run(
                a: impl $crate::Matrices<__T>,
                b: impl $crate::Matrices<<$B as __Stored>::Element>,
                $(bias: impl $crate::__private::Read<$V>,)?
                c: impl $crate::MatricesMut<$R>
            )
            {
                small: __file::GemmTiles<__T, __A, __B, __Function, __E, { __file::SMALL }, { __file::SMALL }>,
                medium: __file::GemmTiles<__T, __A, __B, __Function, __E, { __file::MEDIUM }, { __file::MEDIUM }>,
                large: __file::GemmTiles<__T, __A, __B, __Function, __E, { __file::LARGE }, { __file::LARGE_HEIGHT }>,
                along: __file::thin::GemmThin<__T, true, __Function, __E>,
                across: __file::thin::GemmThin<__T, false, __Function, __E>,
                parts: __file::AddParts<__Function, __E>,
                copy: __file::CopyPadded<__T>,
            }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(gemm $($declaration)*); };
}

/// As [`gemm!`], where the function first takes what `c` held. With declared values, that gives BLAS's `αAB + βC`.
///
/// | Declaration | Method |
/// |---|---|
/// | `gemm_update!(name = \|old: R, sum: f32\| -> R { … }, A, B)` | `name(stream, a, b, c)` |
/// | `gemm_update!(name = \|old: R, sum: f32, bias: V\| -> R { … }, A, B)` | `name(stream, a, b, bias, c)` |
#[macro_export]
macro_rules! gemm_update {
    (@ $head:tt [$O:ty, $S:ty] -> $R:ty; $A:ty, $B:ty $(,)?) => {
        $crate::gemm!(@ $head run, Updates<($O, $S)>, $R, $A, $B,);
    };
    (@ $head:tt [$O:ty, $S:ty, $V:ty] -> $R:ty; $A:ty, $B:ty $(,)?) => {
        $crate::gemm!(@ $head run_with_bias, Updates<($O, $S, $V)>, $R, $A, $B, $V);
    };
    ($($declaration:tt)*) => { $crate::__declare!(gemm_update $($declaration)*); };
}

/// Says in a [`gemm!`](crate::gemm) that the method is given the transpose of that operand, as the weights of a
/// linear layer are stored.
#[derive(Debug)]
pub struct Transposed<T>(PhantomData<T>);

#[diagnostic::on_unimplemented(
    message = "an operand is `f32`, `f16` or `bf16`, or `Transposed` of one, and not `{Self}`"
)]
pub trait Stored {
    type Element: Factor;
    const IS_TRANSPOSED: bool;
}

impl<T: Factor> Stored for T {
    type Element = T;
    const IS_TRANSPOSED: bool = false;
}

impl<T: Factor> Stored for Transposed<T> {
    type Element = T;
    const IS_TRANSPOSED: bool = true;
}

/// How the function `F` is called.
pub trait Epilogue<F> {
    type Bias: Pod;
    type Output: Pod;
    const READS: bool;

    fn call(
        function: F,
        old: Self::Output,
        sum: f32,
        bias: impl Fn() -> Self::Bias,
    ) -> Self::Output;
}

/// The forms of [`Epilogue`], with the function's parameters.
pub struct Stores<Arguments>(PhantomData<Arguments>);
pub struct Updates<Arguments>(PhantomData<Arguments>);

macro_rules! epilogues {
    ($($Form:ident<$Arguments:ty> [$($V:ident)?] $Bias:ty, $reads:literal, |$old:pat_param, $sum:ident, $bias:pat_param| $arguments:expr;)*) => {$(
        impl<F: Function<$Arguments, Output = R>, S: Real, R: Pod, $($V: Pod)?> Epilogue<F> for $Form<$Arguments> {
            type Bias = $Bias;
            type Output = R;
            const READS: bool = $reads;

            fn call(function: F, $old: R, $sum: f32, $bias: impl Fn() -> $Bias) -> R {
                let $sum = S::nearest($sum);
                function.call($arguments)
            }
        }
    )*};
}

epilogues! {
    Stores<(S,)> [] u8, false, |_, sum, _| (sum,);
    Stores<(S, V)> [V] V, false, |_, sum, bias| (sum, bias());
    Updates<(R, S)> [] u8, true, |old, sum, _| (old, sum);
    Updates<(R, S, V)> [V] V, true, |old, sum, bias| (old, sum, bias());
}

/// Gives one element of the result its value.
fn finish<F, E: Epilogue<F>>(
    function: F,
    cell: &Cell<E::Output>,
    sum: f32,
    bias: impl Fn() -> E::Bias,
) {
    let old = if E::READS {
        cell.get()
    } else {
        Zeroable::zeroed()
    };
    cell.set(E::call(function, old, sum, bias));
}

/// How the sum is cut. With more than one part, a launch writes `partial` sums, and leaves the result alone.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parts {
    count: u32,
    /// How many steps each has.
    len: u32,
}

impl Parts {
    /// This block's steps of the sum. The grid's y counts the parts, where there are several, and its z the matrices.
    fn steps(self) -> core::ops::Range<usize> {
        let start = if self.count > 1 {
            block::position().y as u32 * self.len
        } else {
            0
        } as usize;
        start..start + self.len as usize
    }
}

/// This block's matrix of a batch, which the host has checked.
fn rows_of<T>(batch: ViewNd<'_, T, 3>) -> View2d<'_, T> {
    batch
        .at(0, block::position().z)
        .rows()
        .expect("the rows are contiguous")
}

/// Blocks go down a group of `1 << group_bits` rows of tiles before they go across, which keeps their
/// operands in the cache. The grid's y counts the groups, unless the sum has parts.
#[kernel(block = (Product::<T, W, H>::THREADS, 1, 1), min_blocks = LARGE / W, template)]
pub fn gemm_tiles<
    T: Factor,
    const A: bool,
    const B: bool,
    F: CheckedBitPattern,
    E: Epilogue<F>,
    const W: usize,
    const H: usize,
>(
    function: F,
    a: ViewNd<T, 3>,
    b: ViewNd<T, 3>,
    bias: &[E::Bias],
    c: OutputNd<E::Output, 3, Scatter>,
    parts: Parts,
    partial: OutputNd<f32, 4, Scatter>,
    group_bits: u32,
) {
    assert!(
        W < LARGE || size_of::<T>() == 2,
        "the large tile is for 16-bit operands"
    );
    let (c, place, is_partial) = (
        rows_of(c.cells()),
        block::position(),
        W < LARGE && parts.count > 1,
    );
    let (column, row) = (
        place.x as u32 >> group_bits,
        place.x as u32 & ((1 << group_bits) - 1),
    );
    let group = if is_partial { 0 } else { place.y as u32 };
    let (x, y) = (
        (column * W as u32) as usize,
        (((group << group_bits) + row) * H as u32) as usize,
    );
    if y >= c.height() {
        return;
    }
    let product = Product::<T, W, H>::of(
        Operand::<_, A>::new(rows_of(a)).part(parts.steps(), y..),
        Operand::<_, B>::new(rows_of(b)).part(x.., parts.steps()),
    );
    let new = |column: usize, old, sum| E::call(function, old, sum, || bias[x + column]);
    if is_partial {
        product.store(
            rows_of(partial.cells().at(0, place.y)).part(x.., y..),
            |_, _, sum| sum,
        );
    } else if E::READS {
        product.update(c.part(x.., y..), |column, _, old, sum| {
            new(column, old, sum)
        });
    } else {
        product.store(c.part(x.., y..), |column, _, sum| {
            new(column, Zeroable::zeroed(), sum)
        });
    }
}

/// `partial` has a packed copy of `c` for each part. A thread takes a run of their elements.
#[kernel(block = THREADS, template)]
pub fn add_parts<F: CheckedBitPattern, E: Epilogue<F>>(
    function: F,
    partial: &[f32],
    parts: u32,
    bias: &[E::Bias],
    c: OutputNd<E::Output, 3, Scatter>,
) {
    let (c, first) = (c.cells(), thread::global_index() * RUN);
    if first >= c.len() {
        return;
    }
    let mut sums = [0.0; RUN];
    for batch in (0..parts).step_by(4) {
        // Beyond the last part there are only zeros.
        let runs = [0, 1, 2, 3]
            .map(|part| partial.load_or::<RUN>((batch + part) as usize * c.len() + first, 0.0));
        sums = core::array::from_fn(|i| runs.iter().fold(sums[i], |sum, run| sum + run[i]));
    }
    let [_, height, width] = c.shape().map(|len| len.max(1) as u32);
    for number in first as u32..(first + RUN).min(c.len()) as u32 {
        let [matrix, y, x] = [
            number / width / height,
            number / width % height,
            number % width,
        ]
        .map(|it| it as usize);
        finish::<F, E>(function, &c[[matrix, y, x]], sums[0], || bias[x]);
        sums = core::array::from_fn(|i| sums[(i + 1) % RUN]);
    }
}

/// Copies matrices of any strides to `padded`, in which each row has a multiple of eight elements. A thread takes eight.
#[kernel(block = THREADS, template)]
pub fn copy_padded<T: Pod>(from: ViewNd<T, 3>, padded: Output<T, Scatter>) {
    let [_, height, width] = from.shape();
    let (number, across, height) = (
        thread::global_index() as u32,
        width.div_ceil(8).max(1) as u32,
        height.max(1) as u32,
    );
    let [matrix, y, x] = [
        number / across / height,
        number / across % height,
        number % across,
    ]
    .map(|it| it as usize);
    if let Some(cells) = padded.cells().as_chunks::<8>().0.get(number as usize) {
        let row = from.at(0, matrix).at(0, y);
        tile::store_run(
            cells,
            core::array::from_fn(|offset| {
                row.get([8 * x + offset]).copied().unwrap_or(T::zeroed())
            }),
        );
    }
}
