//! `println!` in kernels.

use redwave::Grid;
use redwave_conformance::formats;
use redwave_harness::{Context, Result};

use crate::support::{open, panic_of, same, suite};

suite![
    lines_are_formatted_as_on_the_cpu,
    every_line_is_printed_or_counted_as_dropped,
    a_line_survives_a_later_panic
];

fn lines_are_formatted_as_on_the_cpu() -> Result {
    let (kernels, stream) = open()?;
    for (n, x) in [
        (65, 0.1),
        (-3, -1234.5678),
        (i64::MIN + 200, 1e-40),
        (i64::MAX - 9, f64::NAN),
        (33, -0.0),
    ] {
        let mut expected = String::new();
        macro_rules! line {
            ($($format:tt)*) => { expected += &(format!($($format)*) + "\n") };
        }
        formats!(line, n, x);
        kernels.print_formats(&stream, Grid::new(1, 1), n, x)?;
        stream.synchronize()?;
        assert_eq!(stream.take_output(), expected);
    }
    Ok(())
}

fn every_line_is_printed_or_counted_as_dropped() -> Result {
    let (kernels, stream) = open()?;
    let print = |threads: usize| -> Result<(Vec<usize>, String)> {
        kernels.print_indices(&stream, Grid::new(threads / 100, 100), false)?;
        stream.synchronize()?;
        let output = stream.take_output();
        let mut indices: Vec<usize> = output
            .lines()
            .filter_map(|line| line.parse().ok())
            .collect();
        indices.sort_unstable();
        indices.dedup();
        Ok((
            indices,
            output.lines().last().context("no output")?.to_owned(),
        ))
    };
    let (indices, last) = print(20_000)?;
    assert!(
        last.contains("dropped") && last.contains(&(20_000 - indices.len()).to_string()),
        "{last}"
    );
    let (indices, last) = print(300)?;
    assert!(!last.contains("dropped"));
    same(&indices, 0..300, "afterwards")
}

fn a_line_survives_a_later_panic() -> Result {
    let (kernels, stream) = open()?;
    kernels.print_indices(&stream, Grid::new(1, 1), true)?;
    panic_of(&stream)?;
    assert_eq!(stream.take_output(), "0\n");
    Ok(())
}
