//! Threads that miss a barrier or a wave operation panic, and those that meet there all the same do not.

use std::array;

use hsaco_loader::{Bundle, CodeObject, signature::Signatures};
use redwave::{Grid, Stream};
use redwave_conformance::Kernels;
use redwave_harness::{Context, Result, ensure};

use crate::support::{SHAPES, open, panic_of, same, suite, wave_size, written};

suite![
    lanes_that_returned_are_missed,
    a_ragged_stride_misses_its_reduction,
    a_ragged_stride_misses_its_barrier,
    two_barriers_are_not_one,
    threads_may_part_and_meet_again,
    an_operation_that_nobody_reaches_misses_nobody,
    a_loop_that_starts_another_keeps_its_own_rounds,
    lanes_in_different_rounds_are_not_together,
    lanes_meet_on_their_way_out_of_a_loop,
    a_matrix_product_needs_every_lane,
    a_wave_looks_back_together,
    an_operator_may_reduce,
    a_barrier_in_an_operator_is_checked,
    a_total_is_uniform_only_if_its_operator_is_known,
    a_panic_on_a_returning_path_stops_the_block,
    a_panic_ends_the_whole_wave,
    a_call_through_a_pointer_is_checked,
    what_is_proved_is_not_checked,
];

const SOURCE: &str = include_str!("../../src/convergence.rs");
const BARRIER: &str = "only some of the block's threads reach this barrier";
const WAVE: &str = "only some of the wave's lanes reach this wave operation";

fn line_with(comment: &str) -> Result<usize> {
    let index = SOURCE.lines().position(|line| line.ends_with(comment));
    Ok(index.with_context(|| format!("no line ends in {comment:?}"))? + 1)
}

/// Expects the panic `what`, at the line `place` if that is certain, which blames the line `branch`.
fn parted(stream: &Stream, what: &str, place: Option<&str>, branch: &str) -> Result {
    let panic = panic_of(stream)?;
    ensure!(panic.file.ends_with("src/convergence.rs"), "{panic}");
    ensure!(panic.message.starts_with(what), "{panic}");
    if let Some(place) = place {
        ensure!(
            panic.line as usize == line_with(&format!("// {place}"))?,
            "{panic}"
        );
    }
    let branch = line_with(&format!("// ^ {branch}"))? - 1;
    ensure!(
        panic
            .message
            .contains(&format!(" {}:{branch}:", panic.file)),
        "{panic}"
    );
    Ok(())
}

fn lanes_that_returned_are_missed() -> Result {
    let (kernels, stream) = open()?;
    let sum = |len: usize, total: &mut _| {
        kernels.sum_after_return(
            &stream,
            Grid::new(4, 256),
            &stream.upload(&vec![1; len])?,
            total,
        )
    };
    sum(1000, &mut stream.zeros(1)?)?;
    parted(&stream, WAVE, Some("the sum of a wave"), "the early return")?;
    // A whole wave may stay away.
    for len in [1024, 960] {
        same(
            &written(&stream, 1, |total| sum(len, total))?,
            [len as u32],
            len,
        )?;
    }
    Ok(())
}

fn a_ragged_stride_misses_its_reduction() -> Result {
    let (kernels, stream) = open()?;
    let x = stream.upload(&[1; 1024])?;
    for grid in [Grid::blocks(4), Grid::blocks(1)] {
        // With 960, only whole waves are missing.
        for len in [1000, 960] {
            kernels.reduce_in_stride(&stream, grid, &x, &mut stream.zeros(len)?)?;
            parted(
                &stream,
                BARRIER,
                Some("the sum of a block"),
                "the stride that reduces",
            )?;
        }
        let sums = written(&stream, 1024, |y| {
            kernels.reduce_in_stride(&stream, grid, &x, y)
        })?;
        same(&sums, [256; 1024], grid)?;
    }
    Ok(())
}

fn a_ragged_stride_misses_its_barrier() -> Result {
    let (kernels, stream) = open()?;
    let x = stream.upload(&[1; 1024])?;
    for grid in [Grid::blocks(4), Grid::blocks(1)] {
        kernels.sync_in_stride(&stream, grid, &x, &mut stream.zeros(1000)?)?;
        parted(
            &stream,
            BARRIER,
            Some("the first sync"),
            "the stride that syncs",
        )?;
        let sums = written(&stream, 1024, |y| {
            kernels.sync_in_stride(&stream, grid, &x, y)
        })?;
        same(&sums, [256; 1024], grid)?;
    }
    Ok(())
}

fn two_barriers_are_not_one() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::blocks(1));
    for first_set in [1, 64, 127] {
        let flags = stream.upload(&array::from_fn::<_, 128, _>(|i| u32::from(i >= first_set)))?;
        kernels.two_barriers(&stream, grid, &flags, &mut stream.zeros(128)?)?;
        parted(&stream, BARRIER, None, "the choice of a barrier")?;
    }
    for flag in [0, 1] {
        let flags = stream.upload(&[flag; 128])?;
        let sums = written(&stream, 128, |out| {
            kernels.two_barriers(&stream, grid, &flags, out)
        })?;
        same(&sums, [128 * (flag + 1); 128], flag)?;
    }
    Ok(())
}

fn threads_may_part_and_meet_again() -> Result {
    let (kernels, stream) = open()?;
    let (ones, with_zero) = (stream.upload(&[1; 9])?, stream.upload(&[1, 1, 0])?);
    for shape in SHAPES {
        let (grid, total, size) = (shape.grid(), shape.total(), shape.block_size());
        let sums = written(&stream, total, |out| {
            kernels.meet_after_search(&stream, grid, &ones, out)
        })?;
        same(&sums, vec![size as u32; total], shape)?;
        if size > 3 {
            kernels.meet_after_search(&stream, grid, &with_zero, &mut stream.zeros(total)?)?;
            parted(&stream, BARRIER, Some("after the search"), "the search")?;
        }
    }
    Ok(())
}

fn an_operation_that_nobody_reaches_misses_nobody() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::new(2, 128));
    let indices = written(&stream, 1000, |y| {
        kernels.vote_if_asked(&stream, grid, false, y)
    })?;
    same(&indices, 0..1000, "with no vote")?;
    kernels.vote_if_asked(&stream, grid, true, &mut stream.zeros(1000)?)?;
    parted(&stream, WAVE, Some("the vote"), "the stride that may vote")
}

fn a_loop_that_starts_another_keeps_its_own_rounds() -> Result {
    let (kernels, stream) = open()?;
    let mut values: Vec<u32> = (0..128).map(|i| (i * 37 % 11 + 1) << (i % 7)).collect();
    let x = stream.upload(&values)?;
    let settled = written(&stream, 128, |out| {
        kernels.settle(&stream, Grid::new(1, 128), &x, out)
    })?;
    for wave in values.chunks_mut(wave_size(&stream)) {
        for _ in 0..4 {
            wave.iter_mut().for_each(|it| *it >>= it.trailing_zeros());
            let greatest = *wave.iter().max().context("an empty wave")?;
            wave.iter_mut().for_each(|it| *it += greatest);
        }
    }
    same(&settled, values.into_iter().map(|it| [it, 4]), "settled")
}

fn lanes_in_different_rounds_are_not_together() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::new(1, 64));
    kernels.take_turns(&stream, grid, 4, &mut stream.zeros(64)?)?;
    parted(&stream, WAVE, Some("in turn"), "the turn")?;
    let sums = written(&stream, 64, |out| kernels.take_turns(&stream, grid, 1, out))?;
    same(&sums, [wave_size(&stream) as u32; 64], "in one round")
}

fn lanes_meet_on_their_way_out_of_a_loop() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::new(1, 64));
    let (x, lanes) = (
        stream.upload(&Vec::from_iter(0..64))?,
        wave_size(&stream) as u32,
    );
    let sums = written(&stream, 64, |out| {
        kernels.meet_on_the_way_out(&stream, grid, &x, out)
    })?;
    same(&sums, [(0..lanes).sum(); 64], "sums")
}

fn a_matrix_product_needs_every_lane() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::new(1, 64));
    kernels.multiply_in_some_lanes(&stream, grid, 16, &mut stream.zeros(64)?)?;
    parted(
        &stream,
        WAVE,
        Some("the product"),
        "the lanes that multiply",
    )?;
    for (lanes, sum) in [(0, 0.0), (64, 16.0)] {
        let sums = written(&stream, 64, |out| {
            kernels.multiply_in_some_lanes(&stream, grid, lanes, out)
        })?;
        same(&sums, [sum; 64], lanes)?;
    }
    Ok(())
}

fn a_wave_looks_back_together() -> Result {
    let (kernels, stream) = open()?;
    let look_back = |lanes: usize, out: &mut _| {
        kernels.look_back_in_some_lanes(
            &stream,
            Grid::new(3, 32),
            lanes,
            &mut stream.zeros(3)?,
            out,
        )
    };
    look_back(1, &mut stream.zeros(96)?)?;
    parted(
        &stream,
        WAVE,
        Some("the look-back"),
        "the lanes that look back",
    )?;
    let totals = written(&stream, 96, |out| look_back(32, out))?;
    same(&totals, (0..96).map(|i| i / 32 * 5), "totals")
}

fn an_operator_may_reduce() -> Result {
    let (kernels, stream) = open()?;
    let x = stream.upload(&[1000])?;
    let total = |threads: usize| 1000 * threads.div_ceil(wave_size(&stream)) as u32;
    let totals = written(&stream, 130, |y| {
        kernels.nested_in_declared_block(&stream, Grid::blocks(1), &x, y)
    })?;
    same(&totals, [total(130); 130], "declared")?;
    for threads in [1, 65, 129, 130, 161, 256, 961] {
        let grid = Grid::new(1, threads);
        let totals = written(&stream, threads, |y| {
            kernels.nested_in_any_block(&stream, grid, &x, y)
        })?;
        same(&totals, vec![total(threads); threads], threads)?;
    }
    Ok(())
}

fn a_barrier_in_an_operator_is_checked() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::blocks(1));
    let mut x = [1; 128];
    let small = stream.upload(&x)?;
    same(
        &written(&stream, 128, |out| {
            kernels.hesitate(&stream, grid, &small, out)
        })?,
        [128; 128],
        "small",
    )?;
    x[70] = 5000;
    kernels.hesitate(&stream, grid, &stream.upload(&x)?, &mut stream.zeros(128)?)?;
    parted(
        &stream,
        BARRIER,
        Some("in the operator"),
        "the large number",
    )
}

fn a_total_is_uniform_only_if_its_operator_is_known() -> Result {
    let (kernels, stream) = open()?;
    kernels.branch_on_a_partisan_total(&stream, Grid::blocks(1))?;
    parted(
        &stream,
        BARRIER,
        Some("after the partisan total"),
        "the partisan total",
    )
}

/// Expects a panic with this message, after which no thread has printed.
fn stopped_by(stream: &Stream, message: &str) -> Result {
    let (panic, printed) = (panic_of(stream)?, stream.take_output());
    ensure!(panic.message == message, "{panic}");
    ensure!(printed.is_empty(), "{printed:?}");
    Ok(())
}

fn a_panic_on_a_returning_path_stops_the_block() -> Result {
    let (kernels, stream) = open()?;
    kernels.mirror(&stream, Grid::blocks(1), true, &mut stream.zeros(1)?)?;
    stopped_by(&stream, "bad input")
}

fn a_panic_ends_the_whole_wave() -> Result {
    let (kernels, stream) = open()?;
    for (threads, culprit) in [(128, 0), (128, 70), (70, 69)] {
        kernels.lose_a_lane(&stream, Grid::new(1, threads), culprit)?;
        stopped_by(&stream, "lost")?;
    }
    Ok(())
}

fn a_call_through_a_pointer_is_checked() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::new(1, 100));
    kernels.call_through_a_table(&stream, grid, 64, &mut stream.zeros(100)?)?;
    parted(&stream, BARRIER, Some("in the table"), "the callers")?;
    let results = written(&stream, 100, |out| {
        kernels.call_through_a_table(&stream, grid, 100, out)
    })?;
    same(&results, [101; 100], "all threads")
}

fn what_is_proved_is_not_checked() -> Result {
    for entry in Bundle::parse(Kernels::bundle())?.entries() {
        let signatures = match entry.target() {
            Some(_) => CodeObject::parse(entry.bytes)?.signatures()?,
            None if entry.bytes.is_empty() => continue,
            None => Signatures::from_ptx(str::from_utf8(entry.bytes)?)?,
        };
        let sites = signatures.context("no signature data")?.sites;
        let checks = |kernel| {
            (sites
                .iter()
                .filter(|it| it.convergence && it.kernel == kernel))
            .count()
        };
        let counts = [
            "all_proved",
            "settle",
            "sum_after_return",
            "reduce_in_stride",
        ]
        .map(checks);
        ensure!(counts == [0, 0, 1, 1], "{}: {counts:?}", entry.id);
    }
    Ok(())
}
