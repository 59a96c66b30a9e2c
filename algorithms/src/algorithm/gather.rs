//! Gather and scatter.

use redwave_device::{layout::BlockStripes, prelude::*, unroll};

use crate::{declare::Function, tile};

const THREADS: usize = 256;
/// How many accesses a thread has in flight.
const ITEMS: usize = 2;

/// Sets `output[i]` to `input[indices[i]]`, or to what a function makes of that. An index beyond the
/// input is a panic.
///
/// | Declaration | Method |
/// |---|---|
/// | `gather!(name = T)` | `name(stream, input, indices, output)` |
/// | `gather!(name = \|x: T\| -> R { … })` | The same |
#[macro_export]
macro_rules! gather {
    (@ $head:tt [$T:ty] -> $R:ty;) => { $crate::gather!(@ $head $T, $R, gathered, GatherTiles); };
    (@ $head:tt $T:ty, $R:ty, $run:ident, $Kernel:ident) => {
        $crate::__method! { $head
            gather::$run(
                input: impl $crate::__private::Read<$T>,
                indices: impl $crate::__private::Read<u32>,
                output: impl $crate::__private::Write<$R>
            )
            { tiles: __file::$Kernel<$T, $R, __Function> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(gather $($declaration)*); };
}

/// Sets `output[indices[i]]` to `input[i]`, with the declarations and the method of [`gather!`]. An index
/// beyond the output is a panic. The indices must differ: an element that is named twice gets
/// either value, or a mixture of their bits.
#[macro_export]
macro_rules! scatter {
    (@ $head:tt [$T:ty] -> $R:ty;) => { $crate::gather!(@ $head $T, $R, scattered, ScatterTiles); };
    ($($declaration:tt)*) => { $crate::__declare!(scatter $($declaration)*); };
}

#[kernel(block = THREADS, template)]
pub fn gather_tiles<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
    function: F,
    input: &[T],
    indices: &[u32],
    output: Output<R, BlockStripes<1, ITEMS>>,
) {
    for mut share in output {
        let indices = &indices[share.tile() * THREADS * ITEMS..];
        let indices: [u32; ITEMS] = tile::load_striped(indices.len(), |position| indices[position]);
        let (mut elements, mut results) = ([T::zeroed(); ITEMS], [[R::zeroed()]; ITEMS]);
        unroll::<ITEMS>(|k| elements[k] = input[indices[k] as usize]);
        unroll::<ITEMS>(|k| results[k] = [function.call((elements[k],))]);
        share.store(results);
    }
}

#[kernel(block = THREADS, template)]
pub fn scatter_tiles<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
    function: F,
    input: &[T],
    indices: &[u32],
    output: Cells<R>,
) {
    let start = block::index() * THREADS * ITEMS;
    let (input, indices) = (&input[start..], &indices[start..input.len()]);
    let elements: [T; ITEMS] = tile::load_striped(input.len(), |position| input[position]);
    let indices: [u32; ITEMS] = tile::load_striped(input.len(), |position| indices[position]);
    unroll::<ITEMS>(|k| {
        if k * THREADS + thread::index() < input.len() {
            output[indices[k] as usize].set(function.call((elements[k],)));
        }
    });
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::*;
    use crate::{Result, error::check_length};

    pub fn gathered<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
        kernel: &GatherTiles<T, R, F>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        indices: impl Read<u32>,
        output: impl Write<R>,
    ) -> Result {
        check_length("output", output.len(), indices.len())?;
        Ok(kernel.launch(stream, Grid::auto(), function, input, indices, output)?)
    }

    pub fn scattered<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
        kernel: &ScatterTiles<T, R, F>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        indices: impl Read<u32>,
        output: impl Write<R>,
    ) -> Result {
        check_length("indices", indices.len(), input.len())?;
        let grid = Grid::blocks(input.len().div_ceil(THREADS * ITEMS));
        Ok(kernel.launch(stream, grid, function, input, indices, output)?)
    }
}
