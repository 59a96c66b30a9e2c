//! Installing what kernels are built with: the kernel toolchain, and its source of `core`, which no
//! GPU target has prebuilt. A build script installs nothing; only commands do.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use redwave_llvm::RUSTUP_INSTALL;

use crate::{Error, MissingToolchain, RUST_VERSION, Result, Toolchain, files, toolchain::run};

/// Where the `library` directory is, under a toolchain or a conda environment.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// The one command that installs all of it.
pub fn command() -> String {
    format!("rustup {}", RUSTUP_INSTALL.join(" "))
}

/// The standard library's source: the toolchain's `rust-src`, or else the copy in Redwave's cache.
pub fn rust_src(toolchain: &Toolchain) -> Result<PathBuf> {
    library_in(toolchain.sysroot())
        .or_else(|| library_in(&cached_environment()?))
        .ok_or(Error::MissingRustSrc)
}

/// Installs what a project in `directory` lacks, and returns [`rust_src`]. It calls `report` with
/// the name of each thing that it is about to install.
///
/// rustup installs the toolchain and its `rust-src`. For a toolchain that rustup cannot add to,
/// `micromamba` fetches conda-forge's `rust-src` into Redwave's cache.
pub fn provide(directory: &Path, report: fn(&str)) -> Result<PathBuf> {
    let find = || rust_src(&Toolchain::find(directory)?);
    match find() {
        Err(Error::Toolchain(MissingToolchain::NotInstalled) | Error::MissingRustSrc) => {}
        outcome => return outcome,
    }
    report(&format!(
        "Rust {RUST_VERSION} and its rust-src, for kernels"
    ));
    let mut rustup = Command::new("rustup");
    let mut attempts = vec![run(rustup.args(RUSTUP_INSTALL).arg("--no-self-update")).map(drop)];
    if let (Err(Error::MissingRustSrc), Some(prefix)) = (find(), cached_environment()) {
        report("rust-src from conda-forge");
        attempts.push(fetch_from_conda(&prefix));
    }
    find().map_err(|missing| Error::Install {
        missing: Box::new(missing),
        failures: attempts.into_iter().filter_map(Result::err).collect(),
    })
}

/// Unpacks beside `prefix` and renames, so that an interrupted download is never taken for whole.
fn fetch_from_conda(prefix: &Path) -> Result<()> {
    let cache = prefix.parent().unwrap_or(prefix);
    let _lock = files::lock(cache)?;
    if library_in(prefix).is_some() {
        return Ok(());
    }
    let staging = tempfile::tempdir_in(cache).map_err(Error::io(cache))?;
    let environment = staging.path().join("environment");
    run(Command::new("micromamba")
        .args(["create", "--yes", "--no-deps", "--override-channels"])
        .args(["--channel", "conda-forge", "--prefix"])
        .arg(&environment)
        .arg(format!("rust-src={RUST_VERSION}")))?;
    fs::rename(environment, prefix).map_err(Error::io(prefix))
}

fn library_in(prefix: &Path) -> Option<PathBuf> {
    Some(prefix.join(LIBRARY)).filter(|library| library.join("core/src/lib.rs").is_file())
}

fn cached_environment() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let caches = configured.or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(caches.join(format!("redwave/rust-src-{RUST_VERSION}")))
}
