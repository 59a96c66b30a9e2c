//! Diffuses heat over a plate whose rows are shared out among MPI ranks, each with a GPU of its choice.
//!
//! The rows at a rank's edges travel through pinned memory, so any MPI will do, while the GPU works on the others.

#![forbid(unsafe_code)]

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::panic;

use anyhow::{Result, anyhow, ensure};
use mpi::{request, topology::SimpleCommunicator, traits::*};
use redwave::{Device, DeviceBuffer, Grid, Stream};
use redwave_heat_mpi::Kernels;

const WIDTH: usize = 250;
/// Without the rows above and below the plate, which keep their heat.
const HEIGHT: usize = 190;
const STEPS: usize = 30;

fn main() {
    let universe = mpi::initialize().expect("MPI is started only here");
    let world = universe.world();
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| run(&world)));
    if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
        eprintln!("error: rank {}: {error:#}", world.rank());
        // Returning would wait for the other ranks, which may be waiting for this one.
        world.abort(1);
    }
}

fn run(world: &SimpleCommunicator) -> Result<()> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    ensure!(
        2 * ranks <= HEIGHT,
        "each rank needs two of the {HEIGHT} rows"
    );
    let rank_on_this_machine = world.split_shared(world.rank()).rank() as usize;
    let gpu = Device::open(rank_on_this_machine % Device::count()?)?;
    let own = rank * HEIGHT / ranks..(rank + 1) * HEIGHT / ranks;
    println!(
        "rank {rank} has the rows {own:?} on device {}, {}",
        gpu.ordinal(),
        gpu.properties().name
    );

    let plate = Vec::from_iter((0..WIDTH * (HEIGHT + 2)).map(|i| (i * i % 1009) as f32));
    let result = diffuse(world, &gpu, &plate[cells(own.start..own.end + 2)])?;
    if rank > 0 {
        world.process_at_rank(0).send(&result[..]);
        return Ok(());
    }
    let others = (1..world.size()).flat_map(|rank| world.process_at_rank(rank).receive_vec().0);
    let whole = Vec::from_iter(result.into_iter().chain(others));
    ensure!(
        whole == on_the_cpu(plate),
        "the result differs from the CPU's"
    );
    let mut hash = DefaultHasher::new();
    whole.iter().for_each(|heat| hash.write_u32(heat.to_bits()));
    println!(
        "{STEPS} steps match the CPU, with the hash {:016x}",
        hash.finish()
    );
    Ok(())
}

fn cells(rows: Range<usize>) -> Range<usize> {
    rows.start * WIDTH..rows.end * WIDTH
}

/// Takes a rank's rows with a halo row on each side, and gives its rows after the last step.
fn diffuse(world: &SimpleCommunicator, gpu: &Device, start: &[f32]) -> Result<Vec<f32>> {
    let (kernels, inner, edges) = (redwave_heat_mpi::load(gpu)?, gpu.stream()?, gpu.stream()?);
    let (mut now, mut next) = (inner.upload(start)?, inner.upload(start)?);
    let last = start.len() / WIDTH - 2;
    // Each neighbour, the row that it gets, and the halo row that it fills.
    let mut sides = vec![(world.rank() - 1, 1, 0), (world.rank() + 1, last, last + 1)];
    sides.retain(|(neighbour, ..)| (0..world.size()).contains(neighbour));
    let (mut outgoing, mut incoming) = (gpu.pinned(2 * WIDTH)?, gpu.pinned(2 * WIDTH)?);

    for _ in 0..STEPS {
        for (side, &(_, row, _)) in sides.iter().enumerate() {
            edges.copy(
                now.slice(cells(row..row + 1))?,
                outgoing.slice_mut(cells(side..side + 1))?,
            )?;
        }
        // These rows need no halo, so they are worked on during the exchange. The buffers order the two streams.
        step(&kernels, &inner, &now, &mut next, 2..last)?;

        let neighbours = sides.iter().map(|(neighbour, ..)| *neighbour);
        swap_rows(world, neighbours, &outgoing.read()?, &mut incoming.write()?);
        for (side, &(_, _, halo)) in sides.iter().enumerate() {
            edges.copy(
                incoming.slice(cells(side..side + 1))?,
                now.slice_mut(cells(halo..halo + 1))?,
            )?;
        }
        for row in [1, last] {
            step(&kernels, &edges, &now, &mut next, row..row + 1)?;
        }
        (now, next) = (next, now);
    }
    Ok(inner.download(now.slice(cells(1..last + 1))?)?)
}

fn step(
    kernels: &Kernels,
    stream: &Stream,
    now: &DeviceBuffer<f32>,
    next: &mut DeviceBuffer<f32>,
    rows: Range<usize>,
) -> redwave::Result<()> {
    let now = now.slice(cells(rows.start - 1..rows.end + 1))?;
    let mut next = next.slice_mut(cells(rows))?;
    kernels.diffuse(
        stream,
        Grid::auto(),
        now.view_2d(WIDTH)?,
        next.view_2d_mut(WIDTH)?,
    )
}

/// Sends a row to each neighbour and receives one from it, all at once.
fn swap_rows(
    world: &SimpleCommunicator,
    neighbours: impl Iterator<Item = i32>,
    outgoing: &[f32],
    incoming: &mut [f32],
) {
    request::scope(|scope| {
        let rows = outgoing.chunks(WIDTH).zip(incoming.chunks_mut(WIDTH));
        let requests = Vec::from_iter(neighbours.zip(rows).map(|(neighbour, (sent, received))| {
            let process = world.process_at_rank(neighbour);
            (
                process.immediate_receive_into(scope, received),
                process.immediate_send(scope, sent),
            )
        }));
        for (receive, send) in requests {
            receive.wait();
            send.wait();
        }
    });
}

fn on_the_cpu(mut plate: Vec<f32>) -> Vec<f32> {
    for _ in 0..STEPS {
        let old = plate.clone();
        for i in cells(1..HEIGHT + 1).filter(|i| (1..WIDTH - 1).contains(&(i % WIDTH))) {
            plate[i] = 0.2 * (old[i - WIDTH] + old[i - 1] + old[i] + old[i + 1] + old[i + WIDTH]);
        }
    }
    plate[cells(1..HEIGHT + 1)].to_vec()
}
