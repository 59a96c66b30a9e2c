//! The builder's errors and promises.

use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
};

use hsaco_loader::{Bundle, CodeObject};
use redwave::{Grid, Module, Platform, Runtime};
use redwave_build::{Builder, Error, Target};
use redwave_harness::{Context, Result, Test, tests};

use crate::{
    case::{self, Case},
    fixture::{Fixture, scratch},
};

const KERNELS: &str = "#![no_std]
use redwave_device::prelude::*;

#[kernel]
pub fn empty() {}

#[kernel]
pub fn panicking(x: &[u32], n: usize) {
    assert!(x[n] > 7);
    if n == 3 {
        block::barrier();
        panic!(\"beside a barrier\");
    }
}
";

pub(crate) fn all() -> Vec<Test> {
    let mut all = case::tests(
        "unbuildable",
        include_str!("../../cases/unbuildable.rs"),
        is_refused,
    );
    all.extend(tests![
        an_unknown_processor_is_named,
        two_directories_give_the_same_bytes,
        only_a_change_causes_work,
        line_tables_are_there_on_request,
        the_device_crate_may_be_renamed_and_be_the_only_dependency,
    ]);
    let sanitized = [
        ("REDWAVE_SIM_ARCH", "gfx1100"),
        ("REDWAVE_SIM_CHECK", "all"),
    ];
    let findings = tests![
        a_finding_names_the_rust_lines,
        a_sort_without_its_barrier_is_a_race
    ];
    all.extend(findings.into_iter().map(|test| test.alone(&sanitized)));
    for (profile, level, debug) in [("debug", "0", "true"), ("release", "3", "false")] {
        let (name, directory) = (
            format!("core_builds_for_every_processor_in_{profile}"),
            scratch(profile),
        );
        // What Cargo tells a build script under that profile.
        let variables = [
            ("CARGO_MANIFEST_DIR", &*directory.display().to_string()),
            ("OUT_DIR", &directory.join("out").display().to_string()),
            ("PROFILE", profile),
            ("OPT_LEVEL", level),
            ("DEBUG", debug),
            ("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=native"),
            ("REDWAVE_ARCH", ""),
        ];
        all.push(
            Test::new(name, move || embeds_every_processor(profile, level, debug))
                .alone(&variables),
        );
    }
    all
}

fn is_refused(case: &Case) -> Result {
    let fixture = Fixture::new(case.name, &case.source())?;
    let error = fixture.build()?.err().context("it builds")?;
    assert!(!fixture.bundle().exists());
    case.check_message(&error.to_string())
}

fn an_unknown_processor_is_named() -> Result {
    let error = Target::parse_list("GFX1100, gfx9999")
        .err()
        .context("it parses")?;
    assert!(
        matches!(error, Error::UnknownTarget(_)) && error.to_string().contains("gfx9999"),
        "{error}"
    );
    Ok(())
}

/// The crate's manifest asks for the profile's settings too.
fn embeds_every_processor(profile: &str, level: &str, debug: &str) -> Result {
    let fixture = Fixture::new(profile, KERNELS)?;
    let manifest = fixture.directory.join("Cargo.toml");
    let settings = format!(
        "[profile.release.package.{profile}]\nopt-level = {level}\ndebug = {debug}\ndebug-assertions = {debug}\n"
    );
    fs::write(&manifest, fs::read_to_string(&manifest)? + &settings)?;
    redwave_build::embed();
    let bytes = fs::read(fixture.bundle()).context("no bundle was built")?;
    let bundle = Bundle::parse(&bytes)?;
    assert!(Target::defaults().len() >= 12);
    for target in Target::defaults() {
        let entry = bundle.entry(&format!("hipv4-amdgcn-amd-amdhsa--{target}"));
        let object = CodeObject::parse(entry.with_context(|| format!("nothing for {target}"))?)?;
        assert!(
            object
                .kernel("empty")
                .and(object.kernel("panicking"))
                .is_some(),
            "{target}"
        );
    }
    Ok(())
}

fn two_directories_give_the_same_bytes() -> Result {
    // The second is written after the first is built, so Cargo compiles it again.
    let bytes =
        |path| -> Result<Vec<u8>> { Ok(fs::read(Fixture::new(path, KERNELS)?.build()??.bundle)?) };
    assert!(bytes("plain/twin")? == bytes("a path, with spaces/twin")?);
    Ok(())
}

fn only_a_change_causes_work() -> Result {
    static STEPS: AtomicUsize = AtomicUsize::new(0);
    let fixture = Fixture::new("unchanged", KERNELS)?;
    let builder = fixture
        .builder()?
        .progress(|_| _ = STEPS.fetch_add(1, Ordering::Relaxed));
    let build = || -> Result<_> {
        let built = builder.build(fixture.bundle())?;
        Ok((
            STEPS.swap(0, Ordering::Relaxed),
            built.bundle.metadata()?.modified()?,
            built.kernels,
        ))
    };
    let (steps, written, kernels) = build()?;
    assert!(steps > 0);
    assert_eq!(build()?, (0, written, kernels));

    fixture.edit(&KERNELS.replace("empty", "renamed"))?;
    assert!(build()?.2.contains(&"renamed".to_owned()));
    fixture.edit("not Rust")?;
    assert!(build().is_err() && !fixture.bundle().exists());
    Ok(())
}

fn a_finding_names_the_rust_lines() -> Result {
    const RACING: &str = "#![no_std]
use redwave_device::prelude::*;

#[kernel]
pub unsafe fn racing(address: usize) {
    let (words, own) = (address as *mut u32, block::index());
    let next = unsafe { words.add(1 - own).read() };
    unsafe { words.add(own).write(next + 1) };
}
";
    let fixture = Fixture::new("racing", RACING)?;
    let built = (fixture.builder()?.line_tables(true)).build(fixture.bundle())?;
    let device = Runtime::open(Platform::Sim)?.device(0)?;
    let stream = device.stream()?;
    let mut words = stream.zeros::<u32>(2)?;
    // SAFETY: the builder made this bundle. The kernel keeps to two words, and the simulator stops
    // at its race.
    unsafe {
        let module = Module::load(&device, &fs::read(built.bundle)?)?;
        let launch = module.launch("racing", &stream, Grid::new(2, 1));
        launch.value(words.as_mut_ptr().addr()).submit()?;
    }
    let finding = stream.download(&words).err().context("no race was found")?;
    assert!(matches!(finding, redwave::Error::Finding(_)), "{finding:?}");
    assert_eq!(stream.download(stream.upload(&[7])?)?, [7]);
    // Both accesses are inlined from `core`, and named by their callers.
    for part in ["a race in global memory", "src/lib.rs:7:", "src/lib.rs:8:"] {
        assert!(finding.to_string().contains(part), "{part}: {finding}");
    }
    Ok(())
}

fn a_sort_without_its_barrier_is_a_race() -> Result {
    const CELLS: &str = include_str!("../../../conformance/src/cells.rs");
    let fixture = Fixture::new("sort", "#![no_std]\nmod cells;\n")?;
    fs::write(fixture.directory.join("src/cells.rs"), CELLS)?;
    let built = (fixture.builder()?.line_tables(true)).build(fixture.bundle())?;
    let device = Runtime::open(Platform::Sim)?.device(0)?;
    let stream = device.stream()?;
    // SAFETY: the builder made this bundle.
    let module = unsafe { Module::load(&device, &fs::read(built.bundle)?) }?;
    let sort = |name| -> Result<_> {
        let mut keys = stream.upload(&Vec::from_iter((0..256_u32).map(|i| i * 37 % 256)))?;
        let launch = module.launch(name, &stream, Grid::new(1, 128));
        // SAFETY: those are the output's address and length, and a race between cells is not undefined.
        unsafe { launch.write(&mut keys).value(256_u64).submit() }?;
        Ok(stream.download(&keys))
    };
    assert_eq!(sort("bitonic_true")??, Vec::from_iter(0..256));

    let finding = sort("bitonic_false")?
        .err()
        .context("no race was found")?
        .to_string();
    assert!(finding.contains("a race in shared memory"), "{finding}");
    for remark in ["// the read", "// the write"] {
        let line = 1 + CELLS
            .lines()
            .position(|line| line.ends_with(remark))
            .context(remark)?;
        assert!(
            finding.contains(&format!("src/cells.rs:{line}:")),
            "{remark}: {finding}"
        );
    }
    Ok(())
}

fn the_device_crate_may_be_renamed_and_be_the_only_dependency() -> Result {
    const RENAMED: &str = "#![no_std]
use gpu::prelude::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pair(f32, f32);

#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u8)]
pub enum Side { Left, Right }

#[derive(Parameter)]
pub struct Halves<'a> { pairs: &'a [Pair], side: Side }

#[kernel]
pub fn choose(halves: Halves, y: Output<f32>) {
    for (i, y) in y {
        *y = match halves.side { Side::Left => halves.pairs[i].0, Side::Right => halves.pairs[i].1 };
        println!(\"{y}\", y = *y);
    }
}
";
    let fixture = Fixture::new("renamed", RENAMED)?;
    fixture.replace_in_manifest(
        "redwave-device.path",
        "gpu.package = \"redwave-device\"\ngpu.path",
    )?;
    assert_eq!(fixture.build()??.kernels, ["choose"]);
    Ok(())
}

fn line_tables_are_there_on_request() -> Result {
    let fixture = Fixture::new("lines", KERNELS)?;
    let names_the_source = |builder: Builder| -> Result<bool> {
        let bytes = fs::read(&builder.build(fixture.bundle())?.images[0].1)?;
        let object = CodeObject::parse(&bytes)?;
        let sections = [".debug_line", ".debug_line_str"]
            .into_iter()
            .filter_map(|name| object.section(name));
        Ok(sections
            .map(String::from_utf8_lossy)
            .any(|section| section.contains("lib.rs")))
    };
    assert!(names_the_source(fixture.builder()?.line_tables(true))?);
    assert!(!names_the_source(fixture.builder()?)?);
    Ok(())
}
