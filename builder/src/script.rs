//! What Cargo tells a kernel crate's build script.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use crate::{Error, Result};

/// One run of a build script.
#[derive(Debug, Clone, Default)]
pub(crate) struct Script {
    pub(crate) package: String,
    pub(crate) version: String,
    /// The package's directory.
    pub(crate) source: PathBuf,
    /// `OUT_DIR`.
    pub(crate) out: PathBuf,
    pub(crate) features: Vec<String>,
    /// The triple that the outer build compiles for.
    pub(crate) triple: String,
    /// `REDWAVE_PROJECT`.
    pub(crate) named_project: Option<PathBuf>,
    /// `PWD`, which Cargo passes on from the shell. It is stale if another program started Cargo.
    pub(crate) shell_directory: Option<PathBuf>,
}

impl Script {
    pub(crate) fn current() -> Result<Self> {
        let directory = |name: &str| {
            let unset = || io::Error::other("not set: call `embed` from a build script");
            (env::var_os(name).map(PathBuf::from)).ok_or_else(|| Error::io(name)(unset()))
        };
        let text = |name| env::var(name).unwrap_or_default();
        Ok(Self {
            package: text("CARGO_PKG_NAME"),
            version: text("CARGO_PKG_VERSION"),
            source: directory("CARGO_MANIFEST_DIR")?,
            out: directory("OUT_DIR")?,
            features: (text("CARGO_CFG_FEATURE").split_terminator(','))
                .map(str::to_owned)
                .collect(),
            triple: text("TARGET"),
            named_project: (directory("REDWAVE_PROJECT").ok()).filter(|it| it != Path::new("")),
            shell_directory: directory("PWD").ok().and_then(|it| it.canonicalize().ok()),
        })
    }

    /// Cargo's build directory, usually `target`. All profiles and triples share it.
    pub(crate) fn build_directory(&self) -> &Path {
        let mut above =
            (self.profile_directory().into_iter()).flat_map(|it| it.ancestors().skip(1));
        above
            .find(|directory| directory.file_name() != Some(self.triple.as_ref()))
            .unwrap_or(&self.out)
    }

    /// The profile in use, as far as a script can tell: `test` passes for `dev`, and `bench` for
    /// `release`, since each pair shares a directory.
    pub(crate) fn profile(&self) -> Option<&str> {
        let name = self.profile_directory()?.file_name()?.to_str()?;
        Some(if name == "debug" { "dev" } else { name })
    }

    /// `OUT_DIR` is somewhere under `<build directory>[/<triple>]/<profile>/build`.
    fn profile_directory(&self) -> Option<&Path> {
        let scripts = self.out.ancestors().find(|it| it.ends_with("build"))?;
        scripts.parent()
    }
}

/// A variable of the environment, for whose changes Cargo runs the script again.
pub(crate) fn setting(name: &str) -> String {
    println!("cargo::rerun-if-env-changed={name}");
    let value = env::var_os(name).unwrap_or_default();
    value.to_string_lossy().trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_layout_of_the_build_directory() {
        for (below, profile) in [
            ("debug/build/kernels-0a/out", "dev"),
            ("release/build/kernels/0a/out", "release"),
            ("a-b-c/checked/build/kernels-0a/out", "checked"),
        ] {
            let script = Script {
                out: Path::new("/build/target").join(below),
                triple: "a-b-c".to_owned(),
                ..Script::default()
            };
            assert_eq!(script.build_directory(), Path::new("/build/target"));
            assert_eq!(script.profile(), Some(profile));
        }
    }
}
