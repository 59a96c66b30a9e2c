//! The simulator's own speed and memory, on a grid-stride add of one `i32` per access.

use std::{env, fs, hint::black_box, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use redwave::{Device, Grid};
use serde::{Deserialize, Serialize};

use crate::{
    data::{check_each, random},
    report::{Row, Section, Target},
    timing::median,
};

const LEN: usize = 1 << 24;
/// Inputs repeat at this length, so that the host holds next to nothing beside the three buffers.
const PERIOD: usize = 100_003;

/// What a process of its own measured.
#[derive(Serialize, Deserialize)]
struct Run {
    len: usize,
    milliseconds: f64,
    peak_megabytes: f64,
}

pub(crate) fn measure() -> Section {
    let mut section = Section::new(
        "simulator",
        "The simulator's speed and memory on this CPU: an i32 add, one element per access".into(),
    );
    section.add("simulator", rows());
    section
}

fn rows() -> Result<[Row; 8]> {
    let plain = plain_loop()?;
    let (default, all) = (run(LEN, "memory")?, run(LEN, "all")?);
    // With every check on, ten times the size could take 12 GB, so that pair starts from a tenth.
    let (tenfold, all_tenth) = (run(10 * LEN, "memory")?, run(LEN / 10, "all")?);

    let time = |case, run: &Run| {
        Row::new("time", case, "ms", run.milliseconds).detail(
            "Melements/s",
            run.len as f64 / run.milliseconds / 1e3,
            None,
        )
    };
    let memory = |case, run: &Run| Row::new("peak memory", case, "MB", run.peak_megabytes);
    let buffers = (3 * LEN * size_of::<i32>()) as f64 / 1e6;
    let at_most = |bound| Some(Target::AtMost(bound));
    Ok([
        time("2^24", &default)
            .beside("plain loop", Some(plain))
            .aiming(at_most(20.0)),
        time("2^24, all", &all)
            .beside("default", Some(default.milliseconds))
            .aiming(at_most(10.0)),
        memory("2^24", &default)
            .beside("buffers", Some(buffers))
            .aiming(at_most(1.1 + 200.0 / buffers)),
        memory("2^24, all", &all)
            .beside("buffers", Some(buffers))
            .aiming(at_most(6.0)),
        time("10 x 2^24", &tenfold).beside("a tenth", Some(default.milliseconds)),
        time("2^24, all", &all).beside("a tenth", Some(all_tenth.milliseconds)),
        memory("10 x 2^24", &tenfold).beside("a tenth", Some(default.peak_megabytes)),
        memory("2^24, all", &all).beside("a tenth", Some(all_tenth.peak_megabytes)),
    ])
}

fn median_milliseconds(times: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let once = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    (0..times).map(once).collect::<Result<_>>().map(median)
}

fn plain_loop() -> Result<f64> {
    let [a, b, mut c] = [1, 2, 3].map(|seed| random(LEN, seed, |rng| rng.i32(..)));
    median_milliseconds(9, || {
        for ((c, a), b) in c.iter_mut().zip(black_box(&a)).zip(black_box(&b)) {
            *c = a.wrapping_add(*b);
        }
        black_box(&mut c);
        Ok(())
    })
}

fn run(len: usize, check: &str) -> Result<Run> {
    let output = Command::new(env::current_exe()?)
        .args(["simulate", &len.to_string()])
        .envs([
            ("REDWAVE_PLATFORM", "sim"),
            ("REDWAVE_SIM_CHECK", check),
            ("REDWAVE_SIM_MEMORY", "4GiB"),
        ])
        .output()?;
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The body of that process.
pub(crate) fn simulate(len: usize) -> Result<()> {
    let device = Device::open(0)?;
    let (kernels, stream) = (redwave_bench::load(&device)?, device.stream()?);
    let periods = || {
        (0..len)
            .step_by(PERIOD)
            .map(|start| start..len.min(start + PERIOD))
    };
    let inputs = [1, 2].map(|seed| random(PERIOD, seed, |rng| rng.i32(..)));
    let (mut a, mut b, mut c) = (stream.zeros(len)?, stream.zeros(len)?, stream.zeros(len)?);
    for range in periods() {
        stream.copy(&inputs[0][..range.len()], a.slice_mut(range.clone())?)?;
        stream.copy(&inputs[1][..range.len()], b.slice_mut(range)?)?;
    }

    let milliseconds = median_milliseconds(3, || {
        kernels.plain_add(&stream, Grid::blocks(1024), &a, &b, &mut c)?;
        Ok(stream.synchronize()?)
    })?;
    for range in periods() {
        check_each(&stream.download(c.slice(range)?)?, |i, sum| {
            sum == inputs[0][i].wrapping_add(inputs[1][i])
        })?;
    }
    let run = Run {
        len,
        milliseconds,
        peak_megabytes: peak_bytes()? / 1e6,
    };
    println!("{}", serde_json::to_string(&run)?);
    Ok(())
}

/// The most memory that this process has had resident.
fn peak_bytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("the kernel reports no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
