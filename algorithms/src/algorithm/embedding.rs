//! Looking up rows of a table.

use redwave_device::prelude::*;

use crate::declare::Function;

const THREADS: usize = 128;
const RUN: usize = 8;

/// Sets row `i` of `output` to row `indices[i]` of `table`, or to what a function makes of its elements. An
/// index beyond the table is a panic.
///
/// | Declaration | Method |
/// |---|---|
/// | `embedding!(name = T)` | `name(stream, table, indices, output)` |
/// | `embedding!(name = \|x: T\| -> R { … })` | The same |
#[macro_export]
macro_rules! embedding {
    (@ $head:tt [$T:ty] -> $R:ty;) => {
        $crate::__method! { $head
            embedding::run(
                table: impl $crate::__private::Read2d<$T>,
                indices: impl $crate::__private::Read<u32>,
                output: impl $crate::__private::Write2d<$R>
            )
            { rows: __file::LookUpRows<$T, $R, __Function> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(embedding $($declaration)*); };
}

#[kernel(block = THREADS, template)]
pub fn look_up_rows<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
    function: F,
    table: View2d<T>,
    indices: &[u32],
    output: Output2d<R, Rows<RUN>>,
) {
    for (row, runs) in output {
        let elements = &table[indices[row] as usize];
        for mut share in runs {
            // The function must see only real elements, since it may panic on others.
            share.store(
                share
                    .load_from(elements, elements[0])
                    .map(|element| function.call((element,))),
            );
        }
    }
}

#[cfg(not(gpu))]
pub fn run<T: Pod, R: Pod, F: Function<(T,), Output = R>>(
    kernel: &LookUpRows<T, R, F>,
    stream: &redwave::Stream,
    function: F,
    table: impl redwave::arg::Read2d<T>,
    indices: impl redwave::arg::Read<u32>,
    output: impl redwave::arg::Write2d<R>,
) -> crate::Result {
    crate::error::check_shape(
        "output",
        (output.width(), output.height()),
        (table.width(), indices.len()),
    )?;
    Ok(kernel.launch(
        stream,
        redwave::Grid::auto(),
        function,
        table,
        indices,
        output,
    )?)
}
