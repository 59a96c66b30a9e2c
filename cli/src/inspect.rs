//! `cargo redwave inspect`.

mod bundles;
mod description;
mod text;

use std::{
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use hsaco_loader::{Bundle, limits, signature::PTX_PREFIX};
use redwave_build::Target;
use serde_json::json;

use self::description::Image;

/// The version of the JSON format. Adding a field does not change it.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A code object (.hsaco), an offload bundle (.hipfb), or a program or library that embeds bundles
    file: PathBuf,
    /// Show only the code that runs on this processor
    #[arg(long = "arch", value_name = "ARCH", value_delimiter = ',')]
    targets: Vec<Target>,
    /// Show only the kernels whose names contain this
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// Threads in a block, for the occupancy [default: the declared size, else up to 256]
    #[arg(long, value_name = "THREADS", value_parser = clap::value_parser!(u32).range(1..=1024))]
    block: Option<u32>,
    /// Add each kernel's instructions
    #[arg(short, long)]
    disassemble: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let images = read(&options.file)
        .and_then(|bytes| describe(&bytes, options))
        .with_context(|| format!("cannot inspect `{}`", options.file.display()))?;
    let mut out = anstream::stdout().lock();
    if options.json {
        writeln!(out, "{:#}", json!({ "version": VERSION, "images": images }))?;
    } else {
        text::write(&mut out, &images)?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // The limit stops an endless input such as /dev/zero. No valid image exceeds it.
    let limit = file.metadata()?.len().max(limits::IMAGE_BYTES as u64);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn describe_bundle(bytes: &[u8], options: &Options) -> Result<Vec<Image>> {
    let mut images = Vec::new();
    for entry in Bundle::parse(bytes)?.entries() {
        let image = match entry.id {
            id if id.starts_with("host-") => continue,
            id if id.contains("-nvptx64-") => Image::of_ptx(entry.bytes),
            _ if entry.target().is_some() => Image::of_code_object(entry.bytes, options),
            id => Ok(Image::unread(id, entry.bytes)),
        };
        images.push(image.with_context(|| format!("in the entry {:?}", entry.id))?);
    }
    Ok(images)
}

fn describe(bytes: &[u8], options: &Options) -> Result<Vec<Image>> {
    let (bundles, mut images) = (bundles::find(bytes)?, Vec::new());
    for (offset, bundle) in &bundles {
        let found = describe_bundle(bundle, options)
            .with_context(|| format!("in the bundle at byte {offset}"))?;
        images.extend(found.into_iter().map(|image| Image {
            bundle_offset: Some(*offset),
            ..image
        }));
    }
    if bundles.is_empty() {
        images.push(match str::from_utf8(bytes) {
            Ok(text) if text.contains(PTX_PREFIX) => Image::of_ptx(bytes)?,
            _ => Image::of_code_object(bytes, options)
                .context("it embeds no bundle, and is no code object")?,
        });
    }

    if !options.targets.is_empty() {
        let offered: Vec<_> = images.iter().map(|image| image.target.clone()).collect();
        images.retain(|image| options.targets.iter().any(|target| image.is_for(target)));
        ensure!(
            !images.is_empty(),
            "it has no code for that processor, only for {offered:?}"
        );
    }
    if let Some(wanted) = &options.kernel {
        for image in &mut images {
            image.kernels.retain(|kernel| kernel.name.contains(wanted));
        }
        images.retain(|image| !image.kernels.is_empty());
        ensure!(!images.is_empty(), "no kernel's name contains `{wanted}`");
    }
    Ok(images)
}
