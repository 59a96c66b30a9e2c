//! A kernel that is called as a plain function gives what a GPU gives, or says why it cannot.

use std::{array, panic};

use redwave::Grid;
use redwave_conformance::on_host::*;
use redwave_device::{View2d, block, f16};
use redwave_harness::{Context, Result, ensure};

use crate::support::{open, same, suite, written};

suite![
    every_declared_thread_runs,
    a_kernel_within_a_kernel_is_a_helper,
    waves_share_out_a_matrix,
    threads_that_would_meet_are_refused,
];

fn every_declared_thread_runs() -> Result {
    let (kernels, stream) = open()?;
    let mut places = [[0; 4]; 100];
    tell_places([7, 0], places.as_mut_slice().into());
    let on_gpu = written(&stream, 100, |out| {
        kernels.tell_places(&stream, Grid::blocks(3), [7, 0], out)
    })?;
    same(&places, on_gpu, "places")
}

fn a_kernel_within_a_kernel_is_a_helper() -> Result {
    let (kernels, stream) = open()?;
    let mut counts = [0; 150];
    count_twice(counts.as_mut_slice().into());
    let on_gpu = written(&stream, 150, |y| {
        kernels.count_twice(&stream, Grid::blocks(1), y)
    })?;
    same(&counts, on_gpu, "counts")
}

fn waves_share_out_a_matrix() -> Result {
    const SIDE: usize = 37;
    let at = |x: usize, y: usize| ((x * 3 + y * 5) % 7) as f32;
    let a: [f16; SIDE * SIDE] = array::from_fn(|i| f16::from_f32(at(i % SIDE, i / SIDE)));
    let mut square = [[0.0; SIDE]; SIDE];
    square_matrix(View2d::new(&a, SIDE), square.as_mut_slice().into());
    let product = |i: usize| (0..SIDE).map(|k| at(k, i / SIDE) * at(i % SIDE, k)).sum();
    same(
        square.as_flattened(),
        (0..SIDE * SIDE).map(product),
        "square",
    )
}

fn threads_that_would_meet_are_refused() -> Result {
    let refusal = panic::catch_unwind(|| {
        normalise_rows(View2d::new(&[1.0; 4], 4), [[0.0; 4]].as_mut_slice().into());
    });
    let refusal = refusal.err().context("it gave a result")?;
    let message = refusal.downcast_ref::<String>().context("no message")?;
    for part in ["`normalise_rows`", "256 threads", "Launch it"] {
        ensure!(message.contains(part), "{message}");
    }
    ensure!(block::size() == 1, "the caller is alone again");
    Ok(())
}
