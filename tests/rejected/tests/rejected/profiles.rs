//! The checks that profiles ask for reach the kernels, in a project that Cargo builds.

use std::{fs, process::Command};

use redwave::{Grid, Module, Platform, Runtime};
use redwave_harness::{Result, Test, ensure};

use crate::{
    fixture::Fixture,
    project::{self, cargo},
};

const KERNELS: &str = "#![no_std]
#![cfg(gpu)]
use redwave_device::prelude::*;

#[kernel]
pub fn overflowing(x: u8, out: Output<u8, Packed>) {
    out.fill(x - 1);
}

#[kernel]
pub fn asserting(x: u8, out: Output<u8, Packed>) {
    debug_assert!(x > 0, \"asserted\");
    out.fill(255);
}
";

const NONE: &[&str] = &[];
const OVERFLOW: &[&str] = &["attempt to subtract with overflow"];
const ASSERTION: &[&str] = &["asserted"];
const BOTH: &[&str] = &[OVERFLOW[0], ASSERTION[0]];

pub(crate) fn all() -> Vec<Test> {
    let test = Test::new("checks_follow_the_profiles", checks_follow_the_profiles);
    vec![test.alone(&[("REDWAVE_SIM_ARCH", "gfx1100")])]
}

fn checks_follow_the_profiles() -> Result {
    let project = Project::new()?;
    project.expect(NONE, |cargo| cargo)?;
    ensure!(
        !project.build(|cargo| cargo)?.was_compiled,
        "it runs the script with no change"
    );

    // From here to the next edit of the manifest, nothing but the setting changes.
    let config = project.fixture.directory.join(".cargo/config.toml");
    fs::create_dir(project.fixture.directory.join(".cargo"))?;
    fs::write(&config, "profile.release.overflow-checks = true")?;
    project.expect(OVERFLOW, |cargo| cargo)?;
    fs::remove_file(&config)?;
    project.expect(NONE, |cargo| cargo)?;
    project.expect(OVERFLOW, |cargo| {
        cargo.env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true")
    })?;
    project.expect(NONE, |cargo| cargo)?;
    project.expect(ASSERTION, |cargo| {
        cargo.env("CARGO_PROFILE_DEV_DEBUG_ASSERTIONS", "true")
    })?;

    let both = "overflow-checks = true\ndebug-assertions = true\n";
    project.set_profiles(&format!("[profile.release]\n{both}"))?;
    project.expect(BOTH, |cargo| cargo)?;
    project.set_profiles(&format!(
        "[profile.release.package.checks]\nopt-level = 0\n{both}"
    ))?;
    project.expect(BOTH, |cargo| cargo)?;
    project.set_profiles(&format!("[profile.checked]\ninherits = 'release'\n{both}"))?;
    project.expect(BOTH, |cargo| cargo.arg("--profile=checked"))?;
    project.expect(NONE, |cargo| cargo)
}

struct Project {
    fixture: Fixture,
    manifest: String,
}

impl Project {
    fn new() -> Result<Self> {
        let fixture = project::kernel_crate("checks", KERNELS)?;
        let manifest = fs::read_to_string(fixture.directory.join("Cargo.toml"))?;
        Ok(Self { fixture, manifest })
    }

    fn set_profiles(&self, profiles: &str) -> Result {
        let path = self.fixture.directory.join("Cargo.toml");
        Ok(fs::write(path, format!("{}{profiles}", self.manifest))?)
    }

    fn build(&self, adjust: impl Fn(&mut Command) -> &mut Command) -> Result<project::Built> {
        project::check(adjust(&mut cargo(&self.fixture.directory, "check")))
    }

    /// Builds and launches both kernels. They must panic with these messages, or else give 255.
    #[track_caller]
    fn expect(&self, panics: &[&str], adjust: impl Fn(&mut Command) -> &mut Command) -> Result {
        let image = fs::read(self.build(adjust)?.out.join("kernels.hipfb"))?;
        let device = Runtime::open(Platform::Sim)?.device(0)?;
        // SAFETY: the builder made this bundle.
        let module = unsafe { Module::load(&device, &image) }?;
        let mut found = Vec::new();
        for kernel in ["overflowing", "asserting"] {
            let stream = device.stream()?;
            let mut out = stream.zeros::<u8>(1)?;
            let launch = module.launch(kernel, &stream, Grid::new(1, 1));
            // SAFETY: these are the kernel's parameters.
            unsafe { launch.value(0_u8).write(&mut out).value(1_usize).submit() }?;
            match stream.download(&out) {
                Err(redwave::Error::Panic(panic)) => found.push(panic.message),
                other => assert_eq!(other?, [255]),
            }
        }
        assert_eq!(found, panics);
        Ok(())
    }
}
