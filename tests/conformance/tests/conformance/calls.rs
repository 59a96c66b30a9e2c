//! Calls through `dyn` and function pointers, and recursion.

use redwave::Grid;
use redwave_conformance::calls::*;
use redwave_harness::{Result, ensure};

use crate::support::{open, panic_of, same, suite, written};

suite![
    every_kind_of_call_gives_the_cpus_result,
    functions_that_refer_to_each_other_give_the_cpus_result,
    running_out_of_stack_is_a_panic_at_the_call,
    recursion_works_between_barriers,
    a_chosen_barrier_is_checked,
];

/// The number of the line of the kernels' source that ends in this comment.
fn line_of(comment: &str) -> u32 {
    let mut lines = (1..).zip(include_str!("../../src/calls.rs").lines());
    lines
        .find(|line| line.1.ends_with(comment))
        .map_or(0, |line| line.0)
}

fn every_kind_of_call_gives_the_cpus_result() -> Result {
    let (kernels, stream) = open()?;
    for grid in [Grid::auto(), Grid::blocks(1)] {
        let out = written(&stream, 150, |out| kernels.calls(&stream, grid, out))?;
        same(&out, (0..150).map(called), grid)?;
    }
    Ok(())
}

fn functions_that_refer_to_each_other_give_the_cpus_result() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 150, |out| {
        kernels.cycles_of_references(&stream, Grid::auto(), out)
    })?;
    same(&out, (0..150).map(referred), "cycles of references")
}

fn running_out_of_stack_is_a_panic_at_the_call() -> Result {
    let (kernels, stream) = open()?;
    let (shallow, deep) = ([0, 200, 7], [3, 1500, 0]);
    let depths = stream.upload(&shallow)?;
    let out = written(&stream, 3, |out| {
        kernels.descend_by_default(&stream, Grid::auto(), &depths, out)
    })?;
    same(&out, shallow.map(descend), "shallow")?;

    let depths = stream.upload(&deep)?;
    kernels.descend_by_default(&stream, Grid::auto(), &depths, &mut stream.zeros(3)?)?;
    let panic = panic_of(&stream)?;
    ensure!(panic.message.contains("more than 2048 bytes"), "{panic}");
    assert_eq!(
        (panic.line, panic.thread),
        (line_of("the recursive call"), [1, 0, 0])
    );

    let out = written(&stream, 3, |out| {
        kernels.descend_far(&stream, Grid::auto(), &depths, out)
    })?;
    same(&out, deep.map(descend), "deep")
}

fn recursion_works_between_barriers() -> Result {
    let (kernels, stream) = open()?;
    let x = Vec::from_iter((0..64).map(|i| i * i * 37 % 1000));
    let buffer = stream.upload(&x)?;
    let out = written(&stream, 2, |out| {
        kernels.recurse_between_barriers(&stream, Grid::auto(), &buffer, out)
    })?;
    same(&out, [expected_between_barriers(&x); 2], "totals")?;

    kernels.recurse_between_barriers(
        &stream,
        Grid::auto(),
        buffer.slice(..63)?,
        &mut stream.zeros(1)?,
    )?;
    let panic = panic_of(&stream)?;
    assert_eq!(
        (panic.line, panic.thread),
        (line_of("the check"), [63, 0, 0])
    );
    assert_eq!(panic.bounds.map(|it| (it.index, it.len)), Some((63, 63)));
    Ok(())
}

fn a_chosen_barrier_is_checked() -> Result {
    let (kernels, stream) = open()?;
    for (choice, expected) in [(0, 64), (1, 2)] {
        let choices = stream.upload(&[choice; 64])?;
        let out = written(&stream, 64, |out| {
            kernels.choose_a_collective(&stream, Grid::auto(), &choices, out)
        })?;
        same(&out, [expected; 64], choice)?;
    }
    let choices = stream.upload(&[0, 1].repeat(32))?;
    kernels.choose_a_collective(&stream, Grid::auto(), &choices, &mut stream.zeros(64)?)?;
    let panic = panic_of(&stream)?;
    ensure!(panic.message.starts_with("only some of"), "{panic}");
    Ok(())
}
