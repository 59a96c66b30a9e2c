//! What a safe launch costs the host, beside the driver call that it makes.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use hsaco_loader::{Bundle, PTX_BUNDLE_ID};
use redwave::{
    Device, Grid, Platform, Stream,
    driver::{FunctionHandle, LaunchShape, StreamHandle},
};
use redwave_bench::Kernels;

use crate::{
    report::{Row, Section, Target},
    timing::median,
};

const THREADS: usize = 32;
/// Few enough that no driver's queue fills, which would time the device instead.
const BATCH: usize = 100;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: each call is passed on to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: by the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: by the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: by the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub(crate) fn measure() -> Result<Section> {
    let device = Device::open(0)?;
    let mut section = Section::new(
        "launch",
        format!("Host time of a launch on {device}: medians of batches of {BATCH}"),
    );
    section.add("launch", row(&device).map(Some));
    Ok(section)
}

fn row(device: &Device) -> Result<Row> {
    let (kernels, stream) = (redwave_bench::load(device)?, device.stream()?);
    let (a, b) = (stream.upload(&[1; THREADS])?, stream.upload(&[2; THREADS])?);
    let (mut safe_sum, mut raw_sum) = (stream.zeros(THREADS)?, stream.zeros::<i32>(THREADS)?);

    device.make_current()?;
    let (driver, function) = (device.runtime().driver(), load_raw(device)?);
    let shape = LaunchShape {
        blocks: [1; 3],
        threads: [THREADS as u32, 1, 1],
        shared_bytes: 0,
    };
    // The layout of docs/abi.md. Only a panic would use the control block that comes first.
    let arguments = [
        0,
        a.as_ptr().addr(),
        THREADS,
        b.as_ptr().addr(),
        THREADS,
        raw_sum.as_mut_ptr().addr(),
        THREADS,
    ];
    let (arguments, raw_stream) = (
        bytemuck::bytes_of(&arguments),
        StreamHandle(stream.as_raw()),
    );

    let on_gpu = device.platform() != Platform::Sim;
    let (mut safe, mut raw) = (Batches::default(), Batches::default());
    for _ in 0..if on_gpu { 301 } else { 11 } {
        safe.add(&stream, || {
            kernels.plain_add(&stream, Grid::new(1, THREADS), &a, &b, &mut safe_sum)
        })?;
        raw.add(&stream, || {
            // SAFETY: the arguments are the kernel's, their lengths agree, and the buffers outlive the batch.
            Ok(unsafe { driver.launch(function, &shape, arguments, raw_stream) }?)
        })?;
    }
    for sum in [safe_sum, raw_sum] {
        ensure!(stream.download(&sum)? == [3; THREADS], "the sum is wrong");
    }

    // The simulator's allocations are counted on both sides, and a real driver's on neither.
    let allocations = [safe.allocations, raw.allocations].map(median);
    Ok(
        Row::new("launch", "3 buffers", "ns", median(safe.nanoseconds))
            .beside("driver call", Some(median(raw.nanoseconds)))
            .aiming(on_gpu.then_some(Target::AtMost(1.15)))
            .requiring(allocations[0] <= allocations[1])
            .detail("allocations", allocations[0], Some(allocations[1])),
    )
}

/// The kernel, loaded by the driver alone. It stays loaded.
fn load_raw(device: &Device) -> Result<FunctionHandle> {
    let code = match device.platform() {
        Platform::Nvidia => Bundle::parse(Kernels::bundle())?
            .entry(PTX_BUNDLE_ID)
            .context("no PTX")?,
        _ => hsaco_loader::select(Kernels::bundle(), &device.properties().arch.parse()?)?.bytes(),
    };
    // Aligned for HIP, and ended by a zero for CUDA.
    let image = bytemuck::cast_slice_mut(vec![0_u128; code.len() / 16 + 1].leak());
    image[..code.len()].copy_from_slice(code);
    let driver = device.runtime().driver();
    // SAFETY: the builder made the image, which is never freed, and the device is current.
    Ok(unsafe { driver.function(driver.load_module(image)?, c"plain_add") }?)
}

/// Figures per launch, one for each batch.
#[derive(Default)]
struct Batches {
    nanoseconds: Vec<f64>,
    allocations: Vec<f64>,
}

impl Batches {
    fn add(
        &mut self,
        stream: &Stream,
        mut launch: impl FnMut() -> redwave::Result<()>,
    ) -> Result<()> {
        let (before, start) = (ALLOCATIONS.get(), Instant::now());
        (0..BATCH).try_for_each(|_| launch())?;
        let (elapsed, allocations) = (start.elapsed(), ALLOCATIONS.get() - before);
        self.nanoseconds
            .push(elapsed.as_nanos() as f64 / BATCH as f64);
        self.allocations.push(allocations as f64 / BATCH as f64);
        Ok(stream.synchronize()?)
    }
}
