//! `cargo redwave new`.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;
use redwave_build::setup;

use crate::{
    starter::{KERNEL_CRATE, MANIFEST, PROGRAM, Starter, WORKSPACE, name, origin::Origin},
    terminal,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A directory that is empty or does not exist yet
    path: PathBuf,
    /// The package's name [default: the directory's]
    #[arg(long)]
    name: Option<String>,
    /// Depend on this checkout of Redwave [default: wherever this tool was installed from]
    #[arg(long, value_name = "DIR")]
    redwave_path: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let cannot_create = || format!("cannot create a project in `{}`", options.path.display());
    let root = resolve(&options.path)?;
    require_vacant(&root).with_context(cannot_create)?;
    let name = name::choose(options.name.as_deref(), &root)?;
    let origin = match &options.redwave_path {
        Some(checkout) => Origin::checkout(checkout)?,
        None => Origin::of_this_tool()?,
    };

    write(&root, &name, &origin).with_context(cannot_create)?;
    terminal::status(
        "Created",
        format_args!("`{name}`, with Redwave from {origin}"),
    );
    start_repository(&root);
    if let Err(error) = setup::provide(&root, terminal::installing) {
        terminal::warning(error);
    }
    anstream::eprintln!(
        "\nThe kernel is in {}. Try `cargo run` in {}.",
        options.path.join("kernels/src/lib.rs").display(),
        options.path.display()
    );
    Ok(())
}

/// As `fs::canonicalize`, for a path that need not exist.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            other => resolved.push(other),
        }
        resolved = fs::canonicalize(&resolved).unwrap_or(resolved);
    }
    Ok(resolved)
}

fn require_vacant(root: &Path) -> Result<()> {
    let entries = match fs::read_dir(root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    for entry in entries {
        ensure!(
            entry?.file_name() == ".git",
            "the directory is not empty. `cargo redwave init` adds kernels to a project that exists"
        );
    }
    Ok(())
}

fn write(root: &Path, name: &str, origin: &Origin) -> Result<()> {
    let starter = Starter { name, origin };
    starter.write(root, &PROGRAM)?;
    starter.write(&root.join("kernels"), &KERNEL_CRATE)?;
    starter.write(root, &[("Cargo.toml", &format!("{MANIFEST}\n{WORKSPACE}"))])?;

    if let Some(outer) = claiming_workspace(root) {
        fs::write(root.join("Cargo.toml"), starter.fill(MANIFEST))?;
        let profile = WORKSPACE.split_once("\n\n").unwrap_or_default().1;
        terminal::warning(format_args!(
            "the project is a member of the workspace in {}, so Cargo takes profiles from there. Add this to its Cargo.toml:\n\n{profile}",
            outer.display()
        ));
    }
    Ok(())
}

/// A workspace around `root` whose `members` pattern matches it. The new project must then not be a
/// workspace of its own, or Cargo would refuse both.
fn claiming_workspace(root: &Path) -> Option<&Path> {
    root.ancestors().skip(1).find(|directory| {
        let manifest = directory.join("Cargo.toml");
        manifest.is_file()
            && MetadataCommand::new()
                .manifest_path(manifest)
                .no_deps()
                .exec()
                .is_err_and(|error| error.to_string().contains("multiple workspace roots"))
    })
}

/// As `cargo new` does, unless the project is already in a repository. It works without git too.
fn start_repository(root: &Path) {
    if !root
        .ancestors()
        .any(|directory| directory.join(".git").exists())
    {
        let _ = Command::new("git").arg("init").current_dir(root).output();
    }
}
