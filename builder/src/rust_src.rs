//! The source of `core`, which no GPU target has prebuilt.

use std::{
    env,
    fmt::Write,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Error, RUST_VERSION, Result, Toolchain, files, toolchain::run};

/// Where the `library` directory is, under a toolchain or a conda environment.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// The standard library's source: the toolchain's `rust-src`, or else the copy in Redwave's cache.
pub fn find(toolchain: &Toolchain) -> Result<PathBuf> {
    library_in(toolchain.sysroot())
        .or_else(|| library_in(&cached()?))
        .ok_or(Error::MissingRustSrc {
            attempts: String::new(),
        })
}

/// As [`find`], but fetches what is missing: through rustup, or else from conda-forge, with
/// `micromamba`, `mamba` or `conda`, into Redwave's cache.
pub fn provide(toolchain: &Toolchain) -> Result<PathBuf> {
    if let Ok(library) = find(toolchain) {
        return Ok(library);
    }
    let mut attempts = String::new();
    let mut note = |outcome: Result<()>| {
        if let Err(error) = outcome {
            let _ = write!(
                attempts,
                "\n  {}",
                error.to_string().replace('\n', "\n    ")
            );
        }
        find(toolchain).ok()
    };

    let mut rustup = Command::new("rustup");
    rustup
        .current_dir(toolchain.sysroot())
        .args(["component", "add", "rust-src", "--toolchain"]);
    let name = toolchain.sysroot().file_name().unwrap_or_default();
    note(run(rustup.arg(name)).map(drop))
        .or_else(|| {
            let prefix = cached()?;
            ["micromamba", "mamba", "conda"]
                .into_iter()
                .find_map(|program| note(install(program, &prefix)))
        })
        .ok_or(Error::MissingRustSrc { attempts })
}

/// Unpacks beside `prefix` and renames, so that an interrupted download is never taken for whole.
fn install(program: &str, prefix: &Path) -> Result<()> {
    let cache = prefix.parent().unwrap_or(prefix);
    let _lock = files::lock(cache)?;
    if library_in(prefix).is_some() {
        return Ok(());
    }
    let staging = tempfile::tempdir_in(cache).map_err(Error::io(cache))?;
    let environment = staging.path().join("environment");
    run(Command::new(program)
        .args([
            "create",
            "--yes",
            "--no-deps",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ])
        .arg(&environment)
        .arg(format!("rust-src={RUST_VERSION}")))?;
    std::fs::rename(environment, prefix).map_err(Error::io(prefix))
}

fn library_in(prefix: &Path) -> Option<PathBuf> {
    Some(prefix.join(LIBRARY)).filter(|library| library.join("core/src/lib.rs").is_file())
}

fn cached() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let caches = configured.or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(caches.join(format!("redwave/rust-src-{RUST_VERSION}")))
}
