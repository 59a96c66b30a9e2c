//! `cargo redwave build`.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    time::Instant,
};

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{Metadata, Package};
use redwave_build::{Builder, Target, setup};

use crate::{project, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "`cargo build` already embeds the kernels. This command is for when you want the files. It prints their paths."
)]
pub(crate) struct Options {
    /// A processor to build for, such as gfx1100, or ptx [default: $REDWAVE_ARCH, else twelve and those in this machine]
    #[arg(long = "arch", value_name = "ARCH")]
    processors: Vec<String>,
    /// The kernel crate to build [default: the current one, else all in the workspace]
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The Cargo.toml of the crate or its workspace
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Features of the kernel crate to turn on
    #[arg(short = 'F', long, value_delimiter = ',')]
    features: Vec<String>,
    /// Leave out its default features
    #[arg(long)]
    no_default_features: bool,
    /// Add line tables, so that the simulator's findings name source lines
    #[arg(long)]
    line_tables: bool,
    /// Where to write [default: target/redwave]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let start = Instant::now();
    let targets = Target::parse_list(&match options.processors.as_slice() {
        [] => env::var("REDWAVE_ARCH").unwrap_or_default(),
        named => named.join(","),
    })?;
    let metadata = project::metadata(options.manifest_path.as_deref(), &["--no-deps"])?;
    let packages = kernel_crates(&metadata, options.package.as_deref())?;
    setup::provide(metadata.workspace_root.as_ref(), terminal::installing)?;

    let usual = metadata.target_directory.join("redwave").into();
    let out = options.out_dir.as_ref().unwrap_or(&usual);
    let mut files = Vec::new();
    for package in packages {
        let defaults = !options.no_default_features && package.features.contains_key("default");
        let features = options.features.iter().map(String::as_str);
        let built = Builder::new(package.manifest_path.with_file_name(""))
            .targets(targets.clone())
            .features(features.chain(defaults.then_some("default")))
            .line_tables(options.line_tables)
            .target_directory(&metadata.target_directory)
            .progress(|step| terminal::status("Compiling", step))
            .build(out.join(format!("{}.hipfb", package.name)))
            .with_context(|| format!("cannot build `{}`", package.name))?;
        files.extend(built.images.into_iter().map(|(_, path)| path));
        files.push(built.bundle);
    }
    terminal::status("Finished", format_args!("in {:.2?}", start.elapsed()));
    for file in files {
        writeln!(io::stdout(), "{}", file.display())?;
    }
    Ok(())
}

fn kernel_crates<'a>(metadata: &'a Metadata, name: Option<&str>) -> Result<Vec<&'a Package>> {
    let all: Vec<_> = metadata
        .packages
        .iter()
        .filter(|package| project::is_kernel_crate(package))
        .collect();
    ensure!(
        !all.is_empty(),
        "{} has no kernel crate, which is a library that depends on redwave-device and builds with redwave-build. `cargo redwave init` adds one",
        metadata.workspace_root
    );
    let is_chosen = |package: &&Package| match name {
        Some(name) => package.name.as_str() == name,
        None => metadata.workspace_default_members.contains(&package.id),
    };
    let chosen: Vec<_> = all.iter().copied().filter(is_chosen).collect();
    match name {
        _ if !chosen.is_empty() => Ok(chosen),
        None => Ok(all),
        Some(name) => {
            let names: Vec<_> = all.iter().map(|package| package.name.as_str()).collect();
            Err(anyhow!(
                "`{name}` is not one of the kernel crates here: {}",
                names.join(", ")
            ))
        }
    }
}
