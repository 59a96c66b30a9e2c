//! What a nested build read. The outer build runs it again when any of that changes.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cargo_metadata::{Artifact, BuildScript, Message};

use crate::{Error, Result, cargo::artifacts, files};

#[derive(Debug, Clone, Default)]
pub(crate) struct Inputs {
    /// Files and directories. One that does not exist would be read if it did.
    pub(crate) sources: BTreeSet<PathBuf>,
    pub(crate) variables: BTreeSet<String>,
}

impl Inputs {
    /// `root` is the rlib that Cargo was asked for.
    pub(crate) fn of(
        messages: &[Message],
        root: &Path,
        workspace: &Path,
        work: &Path,
    ) -> Result<Self> {
        let mut inputs = Self::default();
        for artifact in artifacts(messages) {
            inputs.add_crate(artifact);
        }
        for message in messages {
            if let Message::BuildScriptExecuted(script) = message
                && let Some(owner) =
                    artifacts(messages).find(|artifact| artifact.package_id == script.package_id)
            {
                inputs.add_script(script, owner);
            }
        }

        // Cargo's dependency file lists the sources of the crate and of its path dependencies.
        let rule = files::read_text(&root.with_extension("d"))?.replace("\\ ", "\0");
        let listed = rule.trim_end().split(' ').skip(1);
        inputs
            .sources
            .extend(listed.map(|source| work.join(source.replace('\0', " "))));
        let shared = ["Cargo.toml", "Cargo.lock"].map(|name| workspace.join(name));
        inputs
            .sources
            .extend(shared.into_iter().filter(|file| file.is_file()));

        // Watching what the build itself writes would make every build stale.
        inputs
            .sources
            .retain(|source| !source.starts_with(work) && !work.starts_with(source));
        inputs
            .variables
            .retain(|name| !name.starts_with("CARGO") && name != "OUT_DIR");
        Ok(inputs)
    }

    pub(crate) fn append(&mut self, other: &mut Self) {
        self.sources.append(&mut other.sources);
        self.variables.append(&mut other.variables);
    }

    /// Tells Cargo to run this build script again when any of them changes. `out` is its `OUT_DIR`.
    pub(crate) fn watch(&self, out: &Path) -> Result<()> {
        let (present, absent): (Vec<_>, Vec<_>) =
            self.sources.iter().partition(|path| path.exists());
        let links = out.join("absent-inputs");
        link_to(&absent, &links).map_err(Error::io(&links))?;
        for path in present.into_iter().chain([&links]) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        for name in &self.variables {
            println!("cargo::rerun-if-env-changed={name}");
        }
        Ok(())
    }

    /// Adds the manifest, and the variables that `env!` read. rustc lists those in a `.d` file beside
    /// its output.
    fn add_crate(&mut self, artifact: &Artifact) {
        self.sources.insert(artifact.manifest_path.clone().into());
        for file in &artifact.filenames {
            let name = match file.file_stem().and_then(|stem| stem.strip_prefix("lib")) {
                Some(stem) => stem.to_owned(),
                // A build script's executable lacks the hash that its directory has.
                None => {
                    let hash = file
                        .parent()
                        .and_then(|directory| directory.as_str().rsplit('-').next());
                    format!(
                        "{}-{}",
                        artifact.target.name.replace('-', "_"),
                        hash.unwrap_or_default()
                    )
                }
            };
            let rules = fs::read_to_string(file.with_file_name(name + ".d")).unwrap_or_default();
            let names = rules
                .lines()
                .filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
            self.variables.extend(names.map(str::to_owned));
        }
    }

    /// Adds what a build script asked Cargo to watch. Cargo keeps its output beside its `OUT_DIR`.
    fn add_script(&mut self, script: &BuildScript, owner: &Artifact) {
        let output = fs::read(script.out_dir.with_file_name("output")).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let conditions: Vec<&str> = output
            .lines()
            .filter_map(|line| line.strip_prefix("cargo:"))
            .filter_map(|line| line.trim_start_matches(':').strip_prefix("rerun-if-"))
            .collect();
        let names = conditions
            .iter()
            .filter_map(|condition| condition.strip_prefix("env-changed="));
        self.variables.extend(names.map(str::to_owned));
        // A script that states no condition depends on its whole package.
        if conditions.is_empty() {
            self.sources
                .extend(owner.manifest_path.parent().map(PathBuf::from));
        }
    }
}

/// Fills `directory` with links to the `absent` files, so that it changes when one of them appears.
///
/// Told to watch a missing file, Cargo would run the script on every build. Told to watch a
/// directory, it follows the links in it and skips the broken ones.
fn link_to(absent: &[&PathBuf], directory: &Path) -> io::Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    fs::create_dir(directory)?;
    for (index, path) in absent.iter().enumerate() {
        symlink(path, directory.join(index.to_string()))?;
    }
    // A time after the script's start would count as a change.
    File::open(directory)?.set_modified(SystemTime::UNIX_EPOCH)
}
