//! `hipMemset2DAsync`, behind a kernel and from many threads.

use std::{panic, thread};

use anyhow::Result;
use redwave::{PinnedBuffer, Stream};

use crate::Machine;
use crate::data::check;
use crate::machine::free_host_memory;
use crate::pitched::Rows;

/// The original's width, which on AMD is also its pitch, and one that leaves padding.
const WIDTHS: [usize; 2] = [256, 250];

fn height(machine: &Machine) -> usize {
    machine.scaled(256, 2)
}

fn rounds(machine: &Machine) -> usize {
    machine.scaled(100, 1)
}

/// 0x42 and on in steps of four. No square leaves 2 when divided by 4, so none is a kernel's output.
fn fill_value(step: usize) -> i8 {
    (0x42 + 4 * step) as i8
}

pub(super) fn after_a_kernel(machine: &Machine) -> Result<()> {
    for width in WIDTHS {
        square_then_fill(machine, width)?;
    }
    fill_spares_the_gaps(machine)
}

fn square_then_fill(machine: &Machine, width: usize) -> Result<()> {
    let (gpu, height) = (machine.first(), height(machine));
    let (stream, grid) = (
        gpu.blocking_stream()?,
        gpu.grid(machine.scaled(4 << 20, 1), 256),
    );
    // Each row is shifted, so that a wrong pitch shows.
    let inputs: Vec<_> = (0..width * height)
        .map(|index| (index + index / width) as i8)
        .collect();
    let mut input = Rows::new(machine, &stream, width, height)?;
    let mut output = Rows::new(machine, &stream, width, height)?;
    input.write(|input| gpu.device.copy(&inputs, input))?;
    let square = |output: &mut Rows| {
        input.read(|input| {
            output.write(|output| {
                gpu.kernels
                    .vector_square_pitched(&stream, grid, input, output)
            })
        })
    };

    let mut found = vec![-1; inputs.len()];
    square(&mut output)?;
    stream.synchronize()?;
    output.read(|output| gpu.device.copy(output, &mut found))?;
    check(&format!("the squares of width {width}"), &found, |index| {
        inputs[index].wrapping_mul(inputs[index])
    })?;

    for round in 0..rounds(machine) {
        let value = fill_value(round);
        square(&mut output)?;
        output.write(|output| stream.fill_bytes_2d(output, value.cast_unsigned()))?;
        stream.synchronize()?;
        output.read(|output| gpu.device.copy(output, &mut found))?;
        let what = format!("the fill after the kernel in round {round}, width {width}");
        check(&what, &found, |_| value)?;
    }
    input.free().and(output.free())
}

fn fill_spares_the_gaps(machine: &Machine) -> Result<()> {
    let ([whole, filled], value) = (WIDTHS, fill_value(0));
    let stream = machine.first().blocking_stream()?;
    let mut rows = stream.zeros_2d::<i8>(whole, height(machine))?;
    stream.fill_bytes_2d(rows.window_mut(..filled, ..)?, value.cast_unsigned())?;
    check(
        "the partly filled rows",
        &stream.download(&rows)?,
        |index| {
            if index % whole < filled { value } else { 0 }
        },
    )
}

/// What one thread fills, and where it copies that to.
struct Job {
    rows: Rows,
    copy: HostRows,
}

/// The original's kind of memory, and the kind to which a copy is still queued when its thread ends.
enum HostRows {
    Pageable(Vec<i8>),
    Pinned(PinnedBuffer<i8>),
}

impl Job {
    fn queue(&mut self, stream: &Stream, value: i8) -> redwave::Result<()> {
        self.rows
            .write(|rows| stream.fill_bytes_2d(rows, value.cast_unsigned()))?;
        self.rows.read(|rows| match &mut self.copy {
            HostRows::Pageable(copy) => stream.copy(rows, copy),
            HostRows::Pinned(copy) => stream.copy(rows, copy),
        })
    }

    fn check(&self, what: &str, value: i8) -> Result<()> {
        match &self.copy {
            HostRows::Pageable(copy) => check(what, copy, |_| value),
            HostRows::Pinned(copy) => check(what, &copy.read()?, |_| value),
        }
    }
}

pub(super) fn from_many_threads(machine: &Machine) -> Result<()> {
    // The original's rule: one for each CPU, and 200 MiB for each.
    let threads = thread::available_parallelism()?
        .get()
        .min(free_host_memory() / (200 << 20))
        .clamp(2, machine.scaled(1000, 2));
    WIDTHS
        .into_iter()
        .try_for_each(|width| fill_from_threads(machine, threads, width))
}

fn fill_from_threads(machine: &Machine, threads: usize, width: usize) -> Result<()> {
    let (gpu, height) = (machine.first(), height(machine));
    let stream = &gpu.blocking_stream()?;
    let mut jobs = Vec::new();
    for index in 0..threads {
        let copy = match index % 2 {
            0 => HostRows::Pageable(vec![-1; width * height]),
            _ => HostRows::Pinned(gpu.device.pinned(width * height)?),
        };
        let rows = Rows::new(machine, stream, width, height)?;
        jobs.push(Job { rows, copy });
    }
    for round in 0..rounds(machine) {
        thread::scope(|scope| {
            let running: Vec<_> = (round..)
                .zip(&mut jobs)
                .map(|(step, job)| scope.spawn(move || job.queue(stream, fill_value(step))))
                .collect();
            running.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause))
            })
        })?;
        stream.synchronize()?;
        for (index, job) in jobs.iter().enumerate() {
            let what = format!("the fill of thread {index} in round {round}, width {width}");
            job.check(&what, fill_value(round + index))?;
        }
    }
    jobs.into_iter().try_for_each(|job| job.rows.free())
}
