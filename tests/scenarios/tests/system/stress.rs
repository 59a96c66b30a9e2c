//! Sixteen threads that share streams, kernels and inputs, on two devices where there are two.

use std::thread;

use redwave::{DeviceBuffer, Grid, PinnedBuffer, Platform, Stream};
use redwave_harness::{Result, Test};
use redwave_tests::{Gpu, Machine, Scale};

use crate::support::{heap_bytes, live_handles};

const THREADS: usize = 16;
const PHASES: usize = 5;
const OPERATIONS: usize = 100_000;
const LEN: usize = 37;

pub(crate) fn tests() -> Vec<Test> {
    let name = "mixed_operations_give_right_results_and_hold_no_memory";
    vec![Test::new(name, mixed_operations).alone(&[("REDWAVE_SIM_CHECK", "memory")])]
}

/// What all threads share on one device.
struct Common<'a> {
    gpu: &'a Gpu,
    stream: Stream,
    ramp: DeviceBuffer<i32>,
}

/// A buffer, and what it must hold once its work has run.
struct Modelled {
    buffer: DeviceBuffer<i32>,
    model: Vec<i32>,
}

/// One thread's own objects on one device.
struct Side<'a> {
    common: &'a Common<'a>,
    stream: Stream,
    slots: [Modelled; 2],
    pinned: PinnedBuffer<i32>,
}

impl<'a> Side<'a> {
    fn new(common: &'a Common<'a>) -> Result<Self> {
        let stream = common.gpu.device.stream()?;
        let slot = || {
            stream.zeros(LEN).map(|buffer| Modelled {
                buffer,
                model: vec![0; LEN],
            })
        };
        Ok(Self {
            common,
            slots: [slot()?, slot()?],
            pinned: common.gpu.device.pinned(LEN)?,
            stream,
        })
    }

    /// Does one thing, on either stream, and leaves all ordering to the host crate.
    fn step(&mut self, remote: &Modelled, random: &mut fastrand::Rng) -> Result {
        let Common {
            gpu: Gpu { kernels, .. },
            ramp,
            ..
        } = self.common;
        let stream = if random.bool() {
            &self.stream
        } else {
            &self.common.stream
        };
        random.shuffle(&mut self.slots);
        let [from, to] = &mut self.slots;
        let (grid, value) = (Grid::new(1, 32), random.i32(0..1 << 20));
        let ramped = || {
            from.model
                .iter()
                .zip(0..)
                .map(|(value, index)| value + index)
                .collect()
        };
        match random.u8(..20) {
            0..6 => {
                kernels.vector_add(stream, grid, &from.buffer, ramp, &mut to.buffer)?;
                to.model = ramped();
            }
            6..8 => {
                let part = random.usize(..LEN)..;
                kernels.set(stream, grid, to.buffer.slice_mut(part.clone())?, value)?;
                to.model[part].fill(value);
            }
            8..10 => {
                let part = ..random.usize(..LEN);
                stream.fill(to.buffer.slice_mut(part)?, value)?;
                to.model[part].fill(value);
            }
            10..12 => {
                stream.copy(&remote.buffer, &mut to.buffer)?;
                to.model.clone_from(&remote.model);
            }
            12 => {
                to.model.fill_with(|| random.i32(0..1000));
                to.buffer = stream.upload(&to.model)?;
            }
            13 => {
                let mut temporary = self.stream.scratch(LEN)?;
                kernels.vector_add(stream, grid, &from.buffer, ramp, &mut temporary)?;
                stream.copy(&temporary, &mut to.buffer)?;
                to.model = ramped();
            }
            14 => {
                let add = |stream: &Stream| {
                    kernels.vector_add(stream, grid, &from.buffer, ramp, &mut to.buffer)
                };
                stream.capture(add)?.replay()?;
                to.model = ramped();
            }
            15 => self.stream.wait(&self.common.stream.record()?)?,
            16 => {
                stream.copy(&from.buffer, &mut self.pinned)?;
                assert_eq!(*self.pinned.read()?, from.model);
            }
            _ => assert_eq!(stream.download(&from.buffer)?, from.model),
        }
        Ok(())
    }
}

fn work(commons: &[Common<'_>; 2], seed: usize) -> Result {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut sides = [Side::new(&commons[0])?, Side::new(&commons[1])?];
    for _ in 0..OPERATIONS / PHASES / THREADS {
        random.shuffle(&mut sides);
        let [near, far] = &mut sides;
        near.step(&far.slots[0], &mut random)?;
    }
    for side in &sides {
        for slot in &side.slots {
            assert_eq!(side.stream.download(&slot.buffer)?, slot.model);
        }
    }
    Ok(())
}

fn mixed_operations() -> Result {
    let machine = Machine::open(Scale::Reduced, redwave_kernels::load)?;
    let is_simulated = machine.first().device.platform() == Platform::Sim;
    let common = |index: usize| -> Result<_> {
        let gpu = &machine.gpus()[index % machine.gpus().len()];
        let stream = gpu.device.stream()?;
        Ok(Common {
            gpu,
            ramp: stream.upload(&Vec::from_iter(0..LEN as i32))?,
            stream,
        })
    };
    let commons = [common(0)?, common(1)?];

    if is_simulated {
        // The simulator remembers this many frees, to name them in findings. Let that list reach its full size first.
        for _ in 0..16_384 {
            machine.first().device.pinned::<u8>(1)?;
        }
    }
    let mut heap = Vec::with_capacity(PHASES);
    for phase in 0..PHASES {
        thread::scope(|scope| {
            let (commons, seeds) = (&commons, phase * THREADS..(phase + 1) * THREADS);
            let threads: Vec<_> = seeds
                .map(|seed| scope.spawn(move || work(commons, seed)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        for gpu in machine.gpus() {
            gpu.device.synchronize()?;
        }
        heap.push(heap_bytes());
    }
    // The first phase grows tables to their working size. After it, a byte kept for each operation would show.
    println!("heap bytes after each phase: {heap:?}");
    assert!(heap[PHASES - 1] < heap[0] + (64 << 10), "{heap:?}");
    drop(commons);
    drop(machine);
    assert!(
        !is_simulated || live_handles() == 0,
        "{} handles are live",
        live_handles()
    );
    Ok(())
}
