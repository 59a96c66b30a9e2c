//! The radix sort of random keys.

use anyhow::Result;
use rayon::prelude::*;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two, random},
    peers::VendorLibrary,
    workload::{Case, Gpu, Size, Vendor, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "sort",
    twin: concat!(include_str!("relay.h"), include_str!("sort.hip")),
    vendor: Some(Vendor {
        name: "CUB",
        source: include_str!("sort.cu"),
        flags: &[],
    }),
    target: 0.70,
    prepare,
};

const TWIN_TILE: usize = 256 * 22;

struct Sort {
    expected: Vec<u32>,
    unsorted: DeviceBuffer<u32>,
    keys: DeviceBuffer<u32>,
    /// For the peers. The library allocates its own, within the time measured.
    spare: DeviceBuffer<u32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let mut keys = random(size.pick(1 << 26, 1 << 18), 1, |rng| rng.u32(..));
    let unsorted = gpu.stream.upload(&keys)?;
    keys.par_sort_unstable();
    Ok(Box::new(Sort {
        unsorted,
        keys: gpu.stream.zeros(keys.len())?,
        spare: gpu.stream.zeros(keys.len())?,
        expected: keys,
    }))
}

impl Case for Sort {
    fn label(&self) -> String {
        power_of_two(self.keys.len(), "u32")
    }

    fn work(&self) -> Work {
        Work::Keys(self.keys.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.copy(&self.unsorted, &mut self.keys)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.kernels.sort(&gpu.stream, &mut self.keys)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let (stream, len) = (&gpu.stream, self.keys.len());
        let tiles = len.div_ceil(TWIN_TILE);
        let mut counts = stream.scratch::<u32>(4 * 256)?;
        let launch = twin.launch(
            "count_digits",
            stream,
            Grid::new(tiles.min(8 * gpu.multiprocessors()), 256),
        );
        // SAFETY: these are the twin's parameters, and each digit has a count in each place.
        unsafe {
            launch
                .read(&self.keys)
                .value(len)
                .write(&mut counts)
                .submit()
        }?;

        let (mut from, mut to) = (&mut self.keys, &mut self.spare);
        for place in 0..4 {
            let (counts, mut cells) = (
                counts.slice(place * 256..)?,
                stream.scratch::<u64>(tiles * 256)?,
            );
            let launch = twin.launch("sort_by_digit", stream, Grid::new(tiles, 256));
            let launch = launch
                .read(&*from)
                .write(&mut *to)
                .value(len as u32)
                .value(8 * place as u32);
            // SAFETY: these are the twin's parameters, and each tile has a block and a row of cells.
            unsafe { launch.read(&counts).write(&mut cells).submit() }?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    fn run_vendor(&mut self, gpu: &Gpu, vendor: &VendorLibrary) -> Result<()> {
        let buffers = [self.keys.as_ptr().cast(), self.spare.as_ptr().cast()];
        // SAFETY: the peer uses that many keys of each buffer.
        unsafe { vendor.run(&gpu.stream, &buffers, &[self.keys.len()]) }
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        check_each(&gpu.stream.download(&self.keys)?, |i, key| {
            key == self.expected[i]
        })
    }
}
