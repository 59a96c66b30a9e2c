//! Arguments that do not agree are refused by name, and bad data is a panic that says why.

use redwave_harness::{Result, Test, ensure, tests};

use crate::support::Gpu;

pub(super) fn tests() -> Vec<Test> {
    tests![
        lengths_that_do_not_agree_are_named,
        bad_offsets_edges_and_indices_panic,
        a_refusal_ends_a_capture
    ]
}

fn lengths_that_do_not_agree_are_named() -> Result {
    let Gpu { own, stream, .. } = &Gpu::open()?;
    // Each argument is a buffer of the given length, or for an output a mutable one.
    macro_rules! refuses {
        ($($method:ident($($argument:tt),*) => $message:literal;)*) => {$(
            let refusal = own.$method(stream, $(refuses!(@ $argument)),*).map_err(|error| error.to_string());
            ensure!(refusal.as_ref().is_err_and(|it| it.starts_with($message)), "{}: {refusal:?}", stringify!($method));
        )*};
        (@ [$len:literal]) => { &mut stream.zeros($len)? };
        (@ [$width:literal, $height:literal]) => { &mut stream.zeros_2d($width, $height)? };
        (@ ($value:expr)) => { $value };
    }
    refuses! {
        brighten([3], [4], (1.0)) => "`output` has 4 elements, but must have 3";
        mix([3], [2], [3]) => "`b` has 2";
        assemble([3], [3], [2], [3]) => "`c` has 2";
        sum([3], [0]) => "`result` has 0";
        dot([3], [4], [1]) => "`b` has 4";
        first_least([3], [2], [1]) => "`least` has 2";
        first_greatest([3], [1], [0]) => "`index` has 0";
        count_odd([3], [3], [3]) => "`totals` has 3 elements, but must have 2";
        count_odd([3], [1], [0]) => "`offsets` has 1 elements, but must have at least 2";
        compose_runs([3], [2], [3], [3], [1]) => "`values` has 2";
        compose_runs([3], [3], [2], [3], [1]) => "`unique` has 2";
        encode([3], [3], [2], [1]) => "`lengths` has 2";
        compose_so_far([3], [2]) => "`totals` has 2";
        compose_in_runs([3], [4], [3]) => "`values` has 4";
        sums_in_segments([3], [0], [3]) => "`offsets` has 0";
        above([3], [2], [1], (0.0)) => "`selected` has 2 elements, but must have at least 3";
        split_by_sign([3], [3], [2], [1]) => "`rejected` has 2";
        dedup([3], [3], [2]) => "`count` has 2";
        sort_falling([3], [2]) => "`values` has 2";
        sort_segments([3], [4], [2]) => "`values` has 4";
        greatest_floats([3], [4], [4]) => "`greatest` has 4 elements, but may have at most 3";
        greatest_floats([3], [2], [1]) => "`indices` has 1";
        first_places([3], [2], [3]) => "`indices` has 3";
        gather_records([3], [2], [3]) => "`output` has 3";
        scatter_widened([3], [2], [3]) => "`indices` has 2";
        count_i32([3], (..), [0]) => "`counts` has 0";
        count_i32([3], (5..5), [4]) => "`range` must";
        count_weights([3], (0.0..), [4]) => "`range` must";
        count_weights([3], (0.0..f32::NAN), [4]) => "`range` must";
        count_between([3], [4], [4]) => "`edges` has 4 elements, but must have 5";
        transpose_f16([3, 2], [3, 2]) => "`transposed` is 3 wide and 2 high, but must be 2 wide and 3 high";
        softmax_bf16([3, 2], [2, 3]) => "`y` is 2 wide";
    }
    Ok(())
}

fn bad_offsets_edges_and_indices_panic() -> Result {
    let Gpu { own, stream, .. } = &Gpu::open()?;
    let panics = |queued: redwave_algorithms::Result, message: &str| {
        queued?;
        let outcome = stream.synchronize().map_err(|error| error.to_string());
        ensure!(
            outcome.as_ref().is_err_and(|it| it.contains(message)),
            "{outcome:?} for {message}"
        );
        Ok(())
    };
    let bad_offsets = [
        ([0, 7, 5, 9], "1 is 7..5"),
        ([1, 2, 3, 9], "0 is 1..2"),
        ([0, 2, 3, 8], "2 is 3..8"),
        ([0, 2, 3, 99], "2 is 3..99"),
    ];
    for (offsets, segment) in bad_offsets {
        let offsets = stream.upload(&offsets)?;
        let message = format!("`offsets` must rise from 0 to the length, 9, but segment {segment}");
        panics(
            own.count_odd(stream, &stream.zeros(9)?, &offsets, &mut stream.zeros(3)?),
            &message,
        )?;
        panics(
            own.sums_in_segments(stream, &stream.zeros(9)?, &offsets, &mut stream.zeros(9)?),
            &message,
        )?;
        panics(
            own.sort_segments(
                stream,
                &mut stream.zeros(9)?,
                &mut stream.zeros(9)?,
                &offsets,
            ),
            &message,
        )?;
    }
    let edges = stream.upload(&[0.0, 2.0, 1.0])?;
    panics(
        own.count_between(stream, &stream.zeros(9)?, &edges, &mut stream.zeros(2)?),
        "`edges` must not fall, but do after index 1",
    )?;
    let (indices, message) = (stream.upload(&[0, 5])?, "the len is 2 but the index is 5");
    panics(
        own.gather_records(stream, &stream.zeros(2)?, &indices, &mut stream.zeros(2)?),
        message,
    )?;
    panics(
        own.scatter_widened(stream, &stream.zeros(2)?, &indices, &mut stream.zeros(2)?),
        message,
    )
}

fn a_refusal_ends_a_capture() -> Result {
    let Gpu { own, stream, .. } = &Gpu::open()?;
    let (input, mut result) = (stream.zeros(3)?, stream.zeros(2)?);
    let graph = stream.capture(|stream| Ok(own.sum(stream, &input, &mut result)?));
    ensure!(
        graph.is_err_and(|error| error.to_string() == "`result` has 2 elements, but must have 1")
    );
    Ok(())
}
