//! `cargo redwave init`.

mod manifest;

use std::{
    env, fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, Package};
use redwave_build::setup;

use self::manifest::Manifest;
use crate::{
    project,
    starter::{KERNEL_CRATE, MANIFEST, Starter, WORKSPACE, name, origin::Origin},
    terminal,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The package that is to launch the kernels [default: the one that you are in, if any]
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The Cargo.toml of the package or its workspace
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The kernel crate's new directory, beside that package's or workspace's Cargo.toml
    #[arg(long, value_name = "DIR", default_value = "kernels")]
    directory: PathBuf,
    /// Depend on this checkout of Redwave [default: as the project does, else wherever this tool was installed from]
    #[arg(long, value_name = "DIR")]
    redwave_path: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let metadata = project::metadata(options.manifest_path.as_deref(), &["--no-deps"])?;
    let (root, package) = (
        metadata.workspace_root.as_std_path(),
        chosen(&metadata, options)?,
    );
    let home = package
        .and_then(|it| it.manifest_path.parent())
        .map_or(root, |it| it.as_std_path());
    let below: PathBuf = options
        .directory
        .components()
        .filter(|it| *it != Component::CurDir)
        .collect();
    ensure!(
        below
            .components()
            .all(|it| matches!(it, Component::Normal(_))),
        "--directory must lie inside `{}`",
        home.display()
    );
    let directory = home.join(&below);
    ensure!(
        directory.symlink_metadata().is_err(),
        "`{}` exists already. Name another with --directory",
        directory.display()
    );
    let origin = match &options.redwave_path {
        Some(checkout) => Origin::checkout(checkout)?,
        None => Origin::of_project(&metadata).unwrap_or_else(Origin::of_this_tool)?,
    };
    let name = match package {
        Some(package) => package.name.to_string(),
        None => name::choose(None, root).unwrap_or_else(|_| "gpu".to_owned()),
    };
    let starter = Starter {
        name: &name,
        origin: &origin,
    };

    let mut manifests = vec![Manifest::read(root)?];
    manifests.extend((home != root).then(|| Manifest::read(home)).transpose()?);
    manifests[0].add_member(
        directory.strip_prefix(root).unwrap_or(&directory),
        WORKSPACE,
    )?;
    if let (Some(_), Some(own)) = (package, manifests.last_mut()) {
        own.depend_on_kernels(&below, &starter.fill(MANIFEST))?;
    }
    let change = || {
        starter.write(&directory, &KERNEL_CRATE)?;
        manifests.iter().try_for_each(Manifest::save)?;
        project::metadata(Some(root), &["--no-deps"])
            .context("Cargo refuses the project with a kernel crate")
    };
    if let Err(error) = change() {
        manifests.iter().try_for_each(Manifest::restore)?;
        fs::remove_dir_all(&directory).ok();
        return Err(error.context("nothing was changed"));
    }

    let kernels = name::of_kernel_crate(&name);
    terminal::status(
        "Added",
        format_args!("`{kernels}`, with Redwave from {origin}"),
    );
    if let Err(error) = setup::provide(root, terminal::installing) {
        terminal::warning(error);
    }
    let next = match package {
        Some(_) => {
            format!("`{name}` can launch it after `kernels::load(&redwave::Device::open(0)?)?`")
        }
        None => {
            format!("A package that launches it needs `{kernels}` and `redwave` as dependencies")
        }
    };
    anstream::eprintln!(
        "\nThe kernel is in {}.\n{next}.",
        directory.join("src/lib.rs").display()
    );
    Ok(())
}

/// `None` at the root of a workspace that is no package.
fn chosen<'a>(metadata: &'a Metadata, options: &Options) -> Result<Option<&'a Package>> {
    let packages = metadata.packages.iter();
    if let Some(name) = &options.package {
        let names = Vec::from_iter(packages.clone().map(|package| package.name.as_str()));
        let found = packages
            .into_iter()
            .find(|package| package.name.as_str() == name);
        return (found.map(Some)).with_context(|| {
            format!(
                "`{name}` is not one of the packages here: {}",
                names.join(", ")
            )
        });
    }
    let here = fs::canonicalize(
        options
            .manifest_path
            .clone()
            .map_or_else(env::current_dir, Ok)?,
    )?;
    let owns = |directory: &Path| {
        let manifest = directory.join("Cargo.toml");
        packages
            .clone()
            .find(|it| fs::canonicalize(&it.manifest_path).is_ok_and(|it| it == manifest))
    };
    Ok(here.ancestors().find_map(owns))
}
