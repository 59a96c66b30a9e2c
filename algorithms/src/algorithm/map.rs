//! Element-wise maps. Each thread moves 16 bytes of the output, at any offset.

use redwave_device::prelude::*;

use crate::declare::Function;

/// Sets each element of `output` to a function of the inputs' elements at its index.
///
/// | Declaration | Method |
/// |---|---|
/// | `map!(name = \|x: A\| -> R { … })` | `name(stream, input, output)` |
/// | `map!(name = \|x: A, y: B\| -> R { … })` | `name(stream, a, b, output)` |
/// | `map!(name = \|x: A, y: B, z: C\| -> R { … })` | `name(stream, a, b, c, output)` |
#[macro_export]
macro_rules! map {
    (@ $head:tt [$A:ty] -> $R:ty;) => {
        $crate::__method! { $head
            map::run_1(input: impl $crate::__private::Read<$A>, output: impl $crate::__private::Write<$R>)
            { runs: __file::Map1<$A, $R, __Function> }
        }
    };
    (@ $head:tt [$A:ty, $B:ty] -> $R:ty;) => {
        $crate::__method! { $head
            map::run_2(
                a: impl $crate::__private::Read<$A>,
                b: impl $crate::__private::Read<$B>,
                output: impl $crate::__private::Write<$R>
            )
            { runs: __file::Map2<$A, $B, $R, __Function> }
        }
    };
    (@ $head:tt [$A:ty, $B:ty, $C:ty] -> $R:ty;) => {
        $crate::__method! { $head
            map::run_3(
                a: impl $crate::__private::Read<$A>,
                b: impl $crate::__private::Read<$B>,
                c: impl $crate::__private::Read<$C>,
                output: impl $crate::__private::Write<$R>
            )
            { runs: __file::Map3<$A, $B, $C, $R, __Function> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(map $($declaration)*); };
}

#[kernel(block = 256, template)]
pub fn map_1<A: Pod, R: Pod, F: Function<(A,), Output = R>>(
    function: F,
    a: &[A],
    output: Output<R, Packed>,
) {
    output.assign(a, |a| function.call((a,)));
}

#[kernel(block = 256, template)]
pub fn map_2<A: Pod, B: Pod, R: Pod, F: Function<(A, B), Output = R>>(
    function: F,
    a: &[A],
    b: &[B],
    output: Output<R, Packed>,
) {
    output.assign((a, b), |elements| function.call(elements));
}

#[kernel(block = 256, template)]
pub fn map_3<A: Pod, B: Pod, C: Pod, R: Pod, F: Function<(A, B, C), Output = R>>(
    function: F,
    a: &[A],
    b: &[B],
    c: &[C],
    output: Output<R, Packed>,
) {
    output.assign((a, b, c), |elements| function.call(elements));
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

    pub fn run_1<A: Pod, R: Pod, F: Function<(A,), Output = R>>(
        kernel: &Map1<A, R, F>,
        stream: &Stream,
        function: F,
        input: impl Read<A>,
        output: impl Write<R>,
    ) -> Result {
        check_length("output", output.len(), input.len())?;
        Ok(kernel.launch(stream, Grid::auto(), function, input, output)?)
    }

    pub fn run_2<A: Pod, B: Pod, R: Pod, F: Function<(A, B), Output = R>>(
        kernel: &Map2<A, B, R, F>,
        stream: &Stream,
        function: F,
        a: impl Read<A>,
        b: impl Read<B>,
        output: impl Write<R>,
    ) -> Result {
        check_length("b", b.len(), a.len())?;
        check_length("output", output.len(), a.len())?;
        Ok(kernel.launch(stream, Grid::auto(), function, a, b, output)?)
    }

    pub fn run_3<A: Pod, B: Pod, C: Pod, R: Pod, F: Function<(A, B, C), Output = R>>(
        kernel: &Map3<A, B, C, R, F>,
        stream: &Stream,
        function: F,
        a: impl Read<A>,
        b: impl Read<B>,
        c: impl Read<C>,
        output: impl Write<R>,
    ) -> Result {
        check_length("b", b.len(), a.len())?;
        check_length("c", c.len(), a.len())?;
        check_length("output", output.len(), a.len())?;
        Ok(kernel.launch(stream, Grid::auto(), function, a, b, c, output)?)
    }
}
