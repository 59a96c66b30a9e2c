//! The quality of AMD machine code, ours beside clang's. These are counts, and need no card.

use anyhow::{Context, Result};
use hsaco_loader::TargetId;
use rayon::prelude::*;
use redwave::Module;
use redwave_kernels::Kernels;

use crate::{
    counts::{self, PROCESSORS},
    peers::{CLANG, compile_twin},
    report::{Row, Section, Target},
    workload::{Gpu, Size, Workload},
    workloads,
};

/// The instructions of all a run's launches, and the worst of their kernels' resources.
#[derive(Clone, Copy)]
struct Cost {
    instructions: f64,
    vgprs: u32,
    scratch: u32,
    lds: u32,
    occupancy: u32,
}

pub(crate) fn measure(workloads: &[&Workload]) -> Section {
    let title = format!(
        "AMD code quality beside {CLANG} -O3: simulated counts, not times. A target also needs no scratch, and occupancy no lower"
    );
    let mut section = Section::new("quality", title);
    let cases: Vec<_> = workloads
        .iter()
        .flat_map(|&workload| PROCESSORS.map(|arch| (workload, arch)))
        .collect();
    let rows: Vec<_> = cases
        .par_iter()
        .map(|(workload, arch)| row(workload, arch))
        .collect();
    for ((workload, arch), row) in cases.iter().zip(rows) {
        section.add(&format!("{} on {arch}", workload.name), row.map(Some));
    }
    section.add_mean(0, "", Target::AtMost(1.0));
    section
}

fn row(workload: &Workload, arch: &str) -> Result<Row> {
    let ours = cost(workload, arch, false, Kernels::bundle())?;
    let twin = compile_twin(workload, arch)?
        .map(|image| cost(workload, arch, true, &image))
        .transpose()?;
    let row = Row::new(workload.name, arch, "instructions", ours.instructions)
        .beside("HIP C++", twin.map(|twin| twin.instructions))
        .aiming(Some(Target::AtMost(1.1)))
        .requiring(ours.scratch == 0 && twin.is_some_and(|twin| ours.occupancy >= twin.occupancy));
    let detail = |row: Row, name, of: fn(Cost) -> u32| {
        row.detail(name, of(ours).into(), twin.map(|twin| of(twin).into()))
    };
    let row = detail(row, "vgprs", |cost| cost.vgprs);
    let row = detail(row, "scratch", |cost| cost.scratch);
    let row = detail(row, "lds", |cost| cost.lds);
    Ok(detail(row, "occupancy", |cost| cost.occupancy))
}

fn cost(workload: &Workload, arch: &str, twin: bool, image: &[u8]) -> Result<Cost> {
    let arguments = ["count", workload.name, "--twin"];
    let launches = counts::of_launches(&arguments[..2 + usize::from(twin)], arch)
        .context(if twin { "the twin" } else { "ours" })?;

    let target: TargetId = arch.parse()?;
    let object = hsaco_loader::select(image, &target)?;
    let mut total = Cost {
        instructions: 0.0,
        vgprs: 0,
        scratch: 0,
        lds: 0,
        occupancy: u32::MAX,
    };
    for launch in launches {
        let kernel = object
            .kernel(&launch.kernel)
            .with_context(|| format!("no kernel `{}`", launch.kernel))?;
        let occupancy = kernel.occupancy(&target, launch.block.iter().product(), 0);
        total = Cost {
            instructions: total.instructions + launch.instructions(),
            vgprs: total.vgprs.max(kernel.vgpr_count),
            scratch: total.scratch.max(kernel.private_segment_size),
            lds: total.lds.max(kernel.group_segment_size),
            occupancy: total.occupancy.min(occupancy.waves_per_simd),
        };
    }
    Ok(total)
}

/// The body of the process that counts: one checked run.
pub(crate) fn count(name: &str, twin: bool) -> Result<()> {
    let workload = workloads::ALL
        .iter()
        .find(|workload| workload.name == name)
        .context("no such workload")?;
    let gpu = Gpu::open()?;
    let mut case = (workload.prepare)(&gpu, Size::Simulated)?;
    case.reset(&gpu)?;
    if twin {
        let processor = gpu
            .device()
            .properties()
            .arch
            .split(':')
            .next()
            .unwrap_or_default();
        let image = compile_twin(workload, processor)?
            .with_context(|| format!("{CLANG} is not installed"))?;
        // SAFETY: the twins have no initialisers.
        case.run_twin(&gpu, &unsafe { Module::load(gpu.device(), &image) }?)?;
    } else {
        case.run_ours(&gpu)?;
    }
    case.check(&gpu)
}
