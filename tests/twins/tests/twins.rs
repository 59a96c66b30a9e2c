//! A safe kernel uses no private memory, and executes hardly more instructions than its raw-pointer twin.

use std::process::ExitCode;

use redwave::{Device, DeviceBuffer, Grid, Stream};
use redwave_harness::{COUNTERS, Context, Result, Test, counters, ensure, tests};

const MOST_INSTRUCTIONS: f64 = 1.03;

struct Pair {
    safe: redwave_examples::Kernels,
    raw: redwave_twins::Kernels,
    stream: Stream,
}

/// A launch that writes the given output.
type Launch<'a> = &'a dyn Fn(&mut DeviceBuffer<f32>) -> redwave::Result<()>;

impl Pair {
    fn random(&self, len: usize) -> Result<DeviceBuffer<f32>> {
        let mut random = fastrand::Rng::with_seed(len as u64);
        Ok(self
            .stream
            .upload(&(0..len).map(|_| random.f32()).collect::<Vec<_>>())?)
    }

    /// The simulator's report on the last launch. Asking for one turns counting on.
    fn counters(&self) -> Result<serde_json::Value> {
        let symbol = self.stream.device().runtime().library().symbol(COUNTERS);
        // SAFETY: it is that symbol.
        unsafe { counters(symbol.context("not the simulator")?) }
    }

    fn compare(&self, kernel: &str, len: usize, safe: Launch<'_>, raw: Launch<'_>) -> Result {
        self.counters()?;
        let run = |launch: Launch<'_>| -> Result<(Vec<f32>, f64)> {
            let mut output = self.random(len)?;
            launch(&mut output)?;
            let (result, counters) = (self.stream.download(&output)?, self.counters()?);
            let instructions = counters["counts"]["instructions"].as_f64();
            Ok((result, instructions.context("a count is missing")?))
        };
        let ((safe_result, safe), (raw_result, raw)) = (run(safe)?, run(raw)?);
        ensure!(
            safe_result == raw_result,
            "the twins give different results"
        );

        let target = self.stream.device().properties().arch.parse()?;
        let code = hsaco_loader::select(redwave_examples::Kernels::bundle(), &target)?;
        ensure!(
            code.kernel(kernel)
                .context("no such kernel")?
                .private_segment_size
                == 0,
            "it uses private memory"
        );
        eprintln!(
            "{kernel} on {target}: {safe} instructions safe, {raw} raw, ratio {:.3}",
            safe / raw
        );
        ensure!(
            safe <= raw * MOST_INSTRUCTIONS,
            "{safe} instructions against {raw}"
        );
        Ok(())
    }
}

fn saxpy(pair: &Pair) -> Result {
    let (len, stream) = (100_003_usize, &pair.stream);
    let (x, grid) = (pair.random(len + 1)?, Grid::covering(len.div_ceil(4)));
    // SAFETY: `x` is at least as long as `y`.
    let raw = |y: &mut _| unsafe { pair.raw.saxpy(stream, grid, 2.5, &x, y) };
    pair.compare(
        "saxpy",
        len,
        &|y| pair.safe.saxpy(stream, grid, 2.5, &x, y),
        &raw,
    )
}

fn stencil(pair: &Pair) -> Result {
    let (width, height, stream) = (250, 190, &pair.stream);
    let (now, grid) = (
        pair.random(width * height)?,
        Grid::covering_2d(width, height),
    );
    // SAFETY: both buffers have these sizes.
    let raw = |next: &mut _| unsafe {
        pair.raw.diffuse(
            stream,
            grid,
            &now,
            next,
            width as u32,
            height as u32,
            width as u32,
        )
    };
    pair.compare(
        "diffuse",
        now.len(),
        &|next| {
            pair.safe
                .diffuse(stream, grid, now.view_2d(width)?, next.view_2d_mut(width)?)
        },
        &raw,
    )
}

fn matmul(pair: &Pair) -> Result {
    let (rows, inner, columns, stream) = (150, 201, 99, &pair.stream);
    let (a, b, grid) = (
        pair.random(rows * inner)?,
        pair.random(inner * columns)?,
        Grid::covering_2d(columns, rows),
    );
    let safe = |c: &mut DeviceBuffer<f32>| {
        pair.safe.matmul(
            stream,
            grid,
            a.view_2d(inner)?,
            b.view_2d(columns)?,
            c.view_2d_mut(columns)?,
        )
    };
    // SAFETY: the buffers have these sizes.
    let raw = |c: &mut _| unsafe {
        pair.raw.matmul(
            stream,
            grid,
            &a,
            &b,
            c,
            rows as u32,
            inner as u32,
            columns as u32,
        )
    };
    pair.compare("matmul", rows * columns, &safe, &raw)
}

fn the_examples_and_the_library_need_no_convergence_check() -> Result {
    let target = "gfx1100".parse()?;
    for bundle in [
        redwave_examples::Kernels::bundle(),
        redwave_kernels::Kernels::bundle(),
    ] {
        // Convergence is decided before the processor is known, so one image stands for all.
        let signatures = hsaco_loader::select(bundle, &target)?.signatures()?;
        let mut checks = signatures.context("no signature data")?.sites;
        checks.retain(|site| site.convergence);
        ensure!(checks.is_empty(), "{checks:#?}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let mut tests = tests![the_examples_and_the_library_need_no_convergence_check];
    for arch in ["gfx1100", "gfx1201", "gfx942"] {
        for (name, body) in [
            ("saxpy", saxpy as fn(&Pair) -> Result),
            ("stencil", stencil),
            ("matmul", matmul),
        ] {
            let test = Test::new(format!("{name}_on_simulated_{arch}"), move || {
                let gpu = Device::open(0)?;
                body(&Pair {
                    safe: redwave_examples::load(&gpu)?,
                    raw: redwave_twins::load(&gpu)?,
                    stream: gpu.stream()?,
                })
            });
            tests.push(test.alone(&[("REDWAVE_PLATFORM", "sim"), ("REDWAVE_SIM_ARCH", arch)]));
        }
    }
    redwave_harness::run(tests)
}
