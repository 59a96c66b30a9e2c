//! Small kernel crates, built with the workspace's own intermediate files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use redwave_build::{Artifacts, Builder, Error, Target};
use redwave_harness::Result;

pub(crate) struct Fixture {
    pub(crate) directory: PathBuf,
}

/// It is inside the target directory, where the builder finds the `core` that it built before.
pub(crate) fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("rejected")
        .join(name)
}

impl Fixture {
    /// Writes a crate afresh. The last part of `path` is its name.
    pub(crate) fn new(path: &str, source: &str) -> Result<Self> {
        let (directory, root) = (
            scratch(path),
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("../..")
                .canonicalize()?,
        );
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        fs::create_dir_all(directory.join("src"))?;
        let (name, device) = (path.rsplit('/').next().unwrap_or(path), root.join("device"));
        let manifest = format!(
            "[workspace]\n[package]\nname = {name:?}\nedition = \"2024\"\n[dependencies]\nredwave-device.path = {device:?}\n"
        );
        fs::write(directory.join("Cargo.toml"), manifest)?;
        fs::copy(root.join("Cargo.lock"), directory.join("Cargo.lock"))?;
        let fixture = Self { directory };
        fixture.edit(source)?;
        Ok(fixture)
    }

    pub(crate) fn edit(&self, source: &str) -> Result {
        Ok(fs::write(self.directory.join("src/lib.rs"), source)?)
    }

    pub(crate) fn replace_in_manifest(&self, old: &str, new: &str) -> Result {
        let path = self.directory.join("Cargo.toml");
        Ok(fs::write(
            &path,
            fs::read_to_string(&path)?.replacen(old, new, 1),
        )?)
    }

    /// For one processor.
    pub(crate) fn builder(&self) -> Result<Builder> {
        Ok(Builder::new(&self.directory).targets(["gfx1100".parse::<Target>()?]))
    }

    pub(crate) fn bundle(&self) -> PathBuf {
        self.directory.join("out/kernels.hipfb")
    }

    pub(crate) fn build(&self) -> Result<std::result::Result<Artifacts, Error>> {
        Ok(self.builder()?.build(self.bundle()))
    }
}
