//! What the sections with cases drawn by a seed share: the device, how it is timed, and their summary.

mod torch;

use std::cell::RefCell;

use anyhow::{Result, ensure};
use fastrand::Rng;
use redwave::{Device, DeviceBuffer, Grid, Slice, Stream};
use redwave_sweep::{
    Kernels,
    data::{Element, HasCompare, HasGenerate},
};

use self::torch::Torch;
use crate::{
    report::{Row, Target},
    timing::median,
};

/// Which cases to draw.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub(crate) seed: u64,
    /// How many for each algorithm.
    pub(crate) cases: usize,
}

impl Draw {
    /// Random numbers for the work of this name, whatever else is measured.
    pub(crate) fn rng(self, name: &str) -> Rng {
        Rng::with_seed(name.bytes().fold(self.seed, |seed, byte| {
            seed.wrapping_mul(31) ^ u64::from(byte)
        }))
    }
}

/// Adds rows for the geometric mean of the ratios and for the worst, each with the least that it should be.
pub(crate) fn summarised(mut rows: Vec<Row>, targets: [Option<f64>; 2]) -> Vec<Row> {
    let ratios: Option<Vec<f64>> = rows.iter().map(|row| row.ratio).collect();
    let mean = (ratios.as_ref())
        .map(|all| (all.iter().map(|it| it.ln()).sum::<f64>() / all.len() as f64).exp());
    let worst = ratios.and_then(|all| all.into_iter().reduce(f64::min));
    if let Some((name, peer_name)) = rows
        .first()
        .map(|row| (row.name.clone(), row.peer_name.clone()))
    {
        for ((case, ratio), target) in [("geometric mean", mean), ("worst", worst)]
            .into_iter()
            .zip(targets)
        {
            let row = Row {
                name: name.clone(),
                case: case.into(),
                peer_name: peer_name.clone(),
                ratio,
                ..Row::default()
            };
            rows.push(row.aiming(target.map(Target::AtLeast)));
        }
    }
    rows
}

/// How many runs are timed, after one that is not.
const RUNS: usize = 7;
/// Reading this many bytes leaves nothing else in the cache.
const FLUSH_BYTES: usize = 256 << 20;

/// The kernels that make and compare data of `T`.
pub(crate) trait Has<T>: HasGenerate<T> + HasCompare<T> {}
impl<T> Has<T> for Kernels where Self: HasGenerate<T> + HasCompare<T> {}

pub(crate) struct Machine {
    pub(crate) kernels: Kernels,
    pub(crate) stream: Stream,
    pub(crate) torch: RefCell<Torch>,
    flushed: DeviceBuffer<u32>,
    flush_sum: RefCell<DeviceBuffer<u32>>,
}

impl Machine {
    pub(crate) fn open() -> Result<Self> {
        let device = Device::open(0)?;
        let stream = device.stream()?;
        Ok(Self {
            kernels: redwave_sweep::load(&device)?,
            torch: RefCell::default(),
            flushed: stream.zeros(FLUSH_BYTES / 4)?,
            flush_sum: stream.zeros(1)?.into(),
            stream,
        })
    }

    /// The median time of `run`, after `reset` and a flush of the cache. The flush also keeps the
    /// device busy while the host queues the work.
    pub(crate) fn time<S>(
        &self,
        state: &mut S,
        reset: impl Fn(&mut S) -> Result<()>,
        mut run: impl FnMut(&mut S) -> Result<()>,
    ) -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..=RUNS {
            reset(state)?;
            self.kernels.sum_u32(
                &self.stream,
                &self.flushed,
                &mut *self.flush_sum.borrow_mut(),
            )?;
            let start = self.stream.record()?;
            run(state)?;
            let end = self.stream.record()?;
            self.stream.synchronize()?;
            times.push(end.duration_since(&start)?.as_secs_f64());
        }
        Ok(median(times.split_off(1)))
    }

    /// Fails unless the elements agree, where a float may be off by a share of its size and by an amount.
    pub(crate) fn compare<T: Element>(
        &self,
        ours: Slice<'_, T>,
        theirs: Slice<'_, T>,
        tolerance: [f64; 2],
    ) -> Result<()>
    where
        Kernels: Has<T>,
    {
        let mut first = self.stream.upload(&[u64::MAX])?;
        self.kernels.compare(
            &self.stream,
            Grid::covering(ours.len()),
            ours,
            theirs,
            tolerance,
            &mut first,
        )?;
        let first = self.stream.download(&first)?[0];
        ensure!(first == u64::MAX, "element {first} differs from the peer's");
        Ok(())
    }
}
