//! Kernels as a newcomer writes them, each beside plain C++ with `int` indices and the same arithmetic.
//!
//! The two sides must write the same results. The kernels and their twins are in `src/kernels`.

mod cases;
mod launch;

use anyhow::{Context, Result};
use rayon::prelude::*;
use redwave::{Device, Module, Platform, Stream};
use redwave_bench::Kernels;

use self::{
    cases::{CASES, Case, MATH_CHAIN},
    launch::Side,
};
use crate::{
    counts::{self, PROCESSORS},
    peers::{self, CLANG},
    report::{Row, Section, Target},
    timing,
    workload::Size,
};

const TWINS: &str = concat!(
    include_str!("plain/prelude.h"),
    include_str!("kernels/images.cpp"),
    include_str!("kernels/algebra.cpp"),
    include_str!("kernels/graphs.cpp"),
    include_str!("kernels/simulation.cpp"),
    include_str!("kernels/learning.cpp"),
    include_str!("kernels/in_place.cpp"),
);

const MEAN: Target = Target::AtMost(1.05);

/// The instructions of the kernels whose names `is_wanted`, on each simulated family.
pub(crate) fn count(is_wanted: impl Fn(&str) -> bool) -> Option<Section> {
    let names = CASES.iter().map(|(name, _)| *name);
    let names: Vec<_> = names.filter(|name| is_wanted(name)).collect();
    let title = format!("Plain kernels beside {CLANG} -O3: simulated counts, not times");
    let mut section = Section::new("plain/counts", title);
    let row = |name: &str, arch: &str| {
        let counted = counts::of_launches(&["check", name], arch)?;
        let row = Row::new(name, arch, "instructions", counted[0].instructions())
            .beside("HIP C++", counted.get(1).map(|twin| twin.instructions()));
        Ok([row.aiming(Some(Target::AtMost(1.25)))])
    };
    for arch in PROCESSORS.into_iter().filter(|_| !names.is_empty()) {
        // Compiled here, the twins are compiled once.
        section.add(arch, peers::compile_plain(TWINS, arch).map(|_| []));
        let rows: Vec<_> = names.par_iter().map(|name| row(name, arch)).collect();
        let first = section.rows.len();
        for (name, row) in names.iter().zip(rows) {
            section.add(&format!("{name} on {arch}"), row);
        }
        section.add_mean(first, arch, MEAN);
    }
    (!names.is_empty()).then_some(section)
}

/// The body of the process that counts: one run of each side.
pub(crate) fn check(name: &str) -> Result<()> {
    let (_, launch) = (CASES.iter().find(|case| case.0 == name)).context("no such kernel")?;
    let sides = Sides::load()?;
    let launch = launch(Size::Simulated, sides.wave_size());
    (launch.upload(name, &sides.stream)?).check(&sides.ours, sides.twins.as_ref())
}

/// The times of the kernels whose names `is_wanted`, on a GPU.
pub(crate) fn time(is_wanted: impl Fn(&str) -> bool) -> Result<Option<Section>> {
    let chosen: Vec<_> = CASES.iter().filter(|case| is_wanted(case.0)).collect();
    if chosen.is_empty() && !is_wanted(MATH_CHAIN.0) {
        return Ok(None);
    }
    let sides = Sides::load()?;
    let device = sides.stream.device();
    let title = format!("Plain kernels on {device}: medians of event times");
    let mut section = Section::new("plain/times", title);
    for case in &chosen {
        section.add(case.0, sides.time(case, 1.3).map(Some));
    }
    section.add_mean(0, "", MEAN);
    if is_wanted(MATH_CHAIN.0) && device.platform() == Platform::Nvidia {
        section.add(MATH_CHAIN.0, sides.time(&MATH_CHAIN, 1.4).map(Some));
    }
    if is_wanted("vector_add") {
        section.add("vector_add", sides.beside_a_copy().map(Some));
    }
    Ok(Some(section))
}

struct Sides {
    stream: Stream,
    ours: Module,
    /// `None` if their compiler is not installed.
    twins: Option<Module>,
}

impl Sides {
    fn load() -> Result<Self> {
        let device = Device::open(0)?;
        let processor = device.properties().arch.split(':').next();
        let twins = peers::compile_plain(TWINS, processor.unwrap_or_default())?;
        // SAFETY: the twins have no initialisers.
        let twins = twins.map(|image| unsafe { Module::load(&device, &image) });
        Ok(Self {
            stream: device.stream()?,
            ours: Kernels::module(&redwave_bench::load(&device)?).clone(),
            twins: twins.transpose()?,
        })
    }

    fn wave_size(&self) -> usize {
        self.stream.device().properties().wave_size as usize
    }

    fn time(&self, &(name, launch): &Case, most: f64) -> Result<Row> {
        let launch = launch(Size::Full, self.wave_size());
        let mut launch = launch.upload(name, &self.stream)?;
        launch.check(&self.ours, self.twins.as_ref())?;
        let twin = self.twins.as_ref().map(|twins| (Side::Twin, twins));
        let sides = Vec::from_iter([(Side::Ours, &self.ours)].into_iter().chain(twin));
        let seconds = timing::medians(
            Size::Full,
            &sides,
            &mut launch,
            |launch| launch.stream,
            |launch| launch.reset(),
            |launch, &(side, module)| launch.run(side, module),
        )?;
        let row = Row::new(name, "", "ms", seconds[0] * 1e3);
        let row = row.beside("C++", seconds.get(1).map(|seconds| seconds * 1e3));
        Ok(row.aiming(Some(Target::AtMost(most))))
    }

    /// The README's kernel, beside a copy that moves as many bytes.
    fn beside_a_copy(&self) -> Result<Row> {
        const LEN: usize = 1 << 28;
        let (stream, launch) = (&self.stream, cases::vector_add(LEN));
        let mut launch = launch.upload("vector_add", stream)?;
        launch.check(&self.ours, self.twins.as_ref())?;
        let from = stream.upload(&crate::data::random(LEN * 3 / 2, 0, |rng| rng.u32(..)))?;
        let mut to = stream.zeros(from.len())?;
        let seconds = timing::medians(
            Size::Full,
            &[Side::Ours, Side::Twin],
            &mut launch,
            |launch| launch.stream,
            |launch| launch.reset(),
            |launch, side| match side {
                Side::Ours => launch.run(Side::Ours, &self.ours),
                Side::Twin => Ok(stream.copy(&from, &mut to)?),
            },
        )?;
        let speed = |side: usize| (12 * LEN) as f64 / 1e9 / seconds[side];
        let row = Row::new("vector_add", "2^28 f32", "GB/s", speed(0));
        Ok((row.beside("copy", Some(speed(1)))).aiming(Some(Target::AtLeast(0.95))))
    }
}
