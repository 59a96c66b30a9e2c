//! Panics come back as errors, and leave nothing hanging or half done.

use std::{cell::Cell, panic, sync::Once};

use redwave::{Bounds, Error, Grid};
use redwave_conformance::{Kernels, panics::*};
use redwave_harness::{Context, Result, ensure};

use crate::support::{Shape, open, panic_of, same, suite, wave_size, written};

suite![
    every_sort_is_reported_where_the_cpu_reports_it,
    a_kernel_that_only_panics_is_reported,
    a_panic_straight_after_a_barrier_is_reported,
    a_bounds_check_is_not_optimised_away,
    a_panic_before_a_barrier_neither_hangs_nor_kills_the_process,
    no_survivor_acts_on_unwritten_shared_memory,
    a_panic_goes_to_its_own_stream,
    the_first_panic_of_a_stream_is_kept,
    a_download_returns_the_panic_of_a_launch_with_no_output,
];

const TABLE: [u32; 4] = [0, 1, 2, 3];

/// What each sort of `failure` must say.
const MESSAGES: [&str; 30] = [
    "index out of bounds: the len is 4 but the index is 4",
    "index out of bounds: the len is 4 but the index is 4398046511104",
    "index out of bounds: the len is 3 but the index is 4",
    "index out of bounds: the len is 2 but the index is 4",
    "index out of bounds: the len is 2 but the index is 4",
    "index out of bounds: the len is 2 but the index is 4",
    "called `Option::unwrap()` on a `None` value",
    "the table is too short",
    "called `Result::unwrap()` on an `Err` value",
    "not a byte",
    "attempt to divide by zero",
    "attempt to calculate the remainder with a divisor of zero",
    "attempt to divide with overflow",
    "range from 1 to 5 is out of bounds for a slice of length 4",
    "mid > len",
    "chunk size must be non-zero",
    "argument of integer logarithm must be positive",
    "explicit panic",
    "braces {} and ünïcödé",
    "4 is too many",
    "internal error: entered unreachable code",
    "blame the caller",
    "attempt to subtract with overflow",
    "assertion failed: sort != 23",
    "not this sort",
    "assertion `left != right` failed",
    "assertion `left == right` failed",
    "they differ",
    "(the message is made at run time)",
    "does not match destination slice length",
];

type Location = (String, u32, u32);

fn location_on_the_cpu(sort: u32) -> Option<Location> {
    thread_local!(static LAST: Cell<Option<Location>> = const { Cell::new(None) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if at.file().ends_with("src/panics.rs") => {
                LAST.set(Some((at.file().to_owned(), at.line(), at.column())));
            }
            _ => usual(info),
        }));
    });
    panic::catch_unwind(|| failure(sort, &TABLE, 4)).err()?;
    LAST.take()
}

fn every_sort_is_reported_where_the_cpu_reports_it() -> Result {
    let (kernels, stream) = open()?;
    let shape = Shape {
        blocks: [2, 2, 2],
        threads: [5, 4, 2],
    };
    let (table, mut out) = (stream.upload(&TABLE)?, stream.zeros(shape.total())?);
    let mut faults = Vec::new();
    for (sort, message) in (0..).zip(MESSAGES) {
        let culprit = sort as usize * 11;
        kernels.fail(&stream, shape.grid(), sort, culprit, &table, 4, &mut out)?;
        let panic = panic_of(&stream).context(message)?;
        let [block, thread] = [panic.block, panic.thread].map(|place| place.map(|at| at as usize));
        let bounds = panic.bounds.map(|Bounds { index, len }| {
            format!("index out of bounds: the len is {len} but the index is {index}")
        });
        let right = panic.kernel == "fail"
            && panic.message.contains(message)
            && (block, thread) == shape.place(culprit)
            && bounds.as_deref() == message.starts_with("index").then_some(message)
            && Some((panic.file.clone(), panic.line, panic.column)) == location_on_the_cpu(sort);
        faults.extend((!right).then(|| format!("sort {sort}: {panic}")));
    }
    ensure!(faults.is_empty(), "{faults:#?}");
    kernels.fail(&stream, shape.grid(), 30, 5, &table, 4, &mut out)?;
    same(
        &stream.download(&out)?,
        vec![1; shape.total()],
        "afterwards",
    )
}

fn a_kernel_that_only_panics_is_reported() -> Result {
    let (kernels, stream) = open()?;
    kernels.always_fail(&stream, Grid::blocks(9))?;
    assert_eq!(panic_of(&stream)?.message, "always");
    Ok(stream.synchronize()?)
}

fn a_panic_straight_after_a_barrier_is_reported() -> Result {
    let (kernels, stream) = open()?;
    kernels.fail_at_barrier(&stream, Grid::blocks(3), 3)?;
    stream.synchronize()?;
    kernels.fail_at_barrier(&stream, Grid::blocks(3), 2)?;
    assert_eq!(panic_of(&stream)?.block, [2, 0, 0]);
    Ok(())
}

fn a_bounds_check_is_not_optimised_away() -> Result {
    let (kernels, stream) = open()?;
    let (x, indices) = (stream.upload(&[5, 6, 7, 8, 99])?, stream.upload(&[0, 4])?);
    for unwrap in [false, true] {
        let mut out = stream.zeros(2)?;
        kernels.gather(
            &stream,
            Grid::covering(2),
            unwrap,
            x.slice(..4)?,
            &indices,
            &mut out,
        )?;
        assert_eq!(panic_of(&stream)?.thread, [1, 0, 0]);
        out.clear_poison();
        assert_eq!(stream.download(&out)?[1], 0);
    }
    Ok(())
}

fn a_panic_before_a_barrier_neither_hangs_nor_kills_the_process() -> Result {
    let (kernels, stream) = open()?;
    let mut out = stream.zeros(128)?;
    kernels.fail_in_block::<BEFORE_BARRIER>(&stream, Grid::new(1, 128), 70, 1, &mut out, 128)?;
    let panic = panic_of(&stream)?;
    let line = include_str!("../../src/panics.rs")
        .lines()
        .nth(panic.line as usize - 1);
    assert!(
        line.is_some_and(|line| line.contains("PLACE == BEFORE_BARRIER")),
        "{panic}"
    );
    assert_eq!(
        (&*panic.kernel, panic.thread),
        ("fail_in_block_BEFORE_BARRIER", [70, 0, 0])
    );
    kernels.fail_in_block::<BEFORE_BARRIER>(&stream, Grid::new(1, 128), 128, 1, &mut out, 128)?;
    same(&stream.download(&out)?, [128; 128], "afterwards")
}

fn survivors_stop<const PLACE: u32>() -> Result
where
    Kernels: HasFailInBlock<PLACE>,
{
    let (kernels, stream) = open()?;
    // The culprit is in the first wave, in a middle one, alone in a short one, and in the only one.
    for (size, thread) in [(192, 0), (192, 70), (129, 128), (100, 99), (20, 3)] {
        let (grid, case) = (Grid::new(3, size), (PLACE, size, thread));
        let mut out = stream.zeros(3 * size)?;
        kernels.fail_in_block::<PLACE>(&stream, grid, size + thread, 3, &mut out, size)?;
        let panic = panic_of(&stream).with_context(|| format!("{case:?}"))?;
        ensure!(panic.block == [1, 0, 0], "{case:?}: {panic}");
        ensure!(
            PLACE == WHOLE_BLOCK || panic.thread[0] as usize == thread,
            "{case:?}: {panic}"
        );
        out.clear_poison();
        let expected = [size as u32, 0, size as u32].map(|count| vec![count; size]);
        // One wave reduces without shared memory, so its other lanes may go on.
        if PLACE == BEFORE_REDUCE && size <= wave_size(&stream) {
            stream.fill(out.slice_mut(size..2 * size)?, 0)?;
        }
        same(&stream.download(&out)?, expected.concat(), case)?;

        let healthy = written(&stream, 3 * size, |out| {
            kernels.fail_in_block::<PLACE>(&stream, grid, 3 * size, 3, out, size)
        })?;
        same(&healthy, vec![size as u32; 3 * size], case)?;
    }
    Ok(())
}

fn no_survivor_acts_on_unwritten_shared_memory() -> Result {
    survivors_stop::<BEFORE_BARRIER>()?;
    survivors_stop::<INSIDE_FILL>()?;
    survivors_stop::<IN_LOOP>()?;
    survivors_stop::<UNIFORM_CHECK>()?;
    survivors_stop::<WHOLE_BLOCK>()?;
    survivors_stop::<BEFORE_REDUCE>()
}

fn a_panic_goes_to_its_own_stream() -> Result {
    let ((kernels, guilty), (_, innocent)) = (open()?, open()?);
    let (mut lost, mut kept) = (guilty.zeros(512)?, innocent.zeros(512)?);
    for _ in 0..4 {
        kernels.fail_in_block::<IN_LOOP>(&guilty, Grid::blocks(2), 300, 2, &mut lost, 256)?;
        kernels.fail_in_block::<IN_LOOP>(&innocent, Grid::blocks(2), 512, 2, &mut kept, 256)?;
        same(&innocent.download(&kept)?, [256; 512], "the other stream")?;
        assert_eq!(panic_of(&guilty)?.thread, [44, 0, 0]);
        innocent.synchronize()?;
    }
    Ok(guilty.synchronize()?)
}

fn the_first_panic_of_a_stream_is_kept() -> Result {
    let (kernels, stream) = open()?;
    let (table, mut out) = (stream.upload(&TABLE)?, stream.zeros(1)?);
    kernels.fail(&stream, Grid::covering(1), 10, 0, &table, 4, &mut out)?;
    kernels.always_fail(&stream, Grid::blocks(1))?;
    assert_eq!(panic_of(&stream)?.message, MESSAGES[10]);
    Ok(stream.synchronize()?)
}

fn a_download_returns_the_panic_of_a_launch_with_no_output() -> Result {
    let (kernels, stream) = open()?;
    let table = stream.upload(&TABLE)?;
    kernels.always_fail(&stream, Grid::blocks(1))?;
    let outcome = stream.download(&table);
    ensure!(
        matches!(&outcome, Err(Error::Panic(panic)) if panic.message == "always"),
        "{outcome:?}"
    );
    same(&stream.download(&table)?, TABLE, "afterwards")?;
    Ok(stream.synchronize()?)
}
