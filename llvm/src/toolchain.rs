//! Finding the kernel toolchain: the one release of Rust that compiles kernels, and whose LLVM
//! this crate opens. The program itself may be compiled by any other.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// The release of Rust that builds kernels. The builder relies on details of its `core` and LLVM.
pub const RUST_VERSION: &str = "1.95.0";

/// The arguments with which `rustup` installs the kernel toolchain, or the part that it lacks.
pub const RUSTUP_INSTALL: [&str; 7] = [
    "toolchain",
    "install",
    RUST_VERSION,
    "--profile",
    "minimal",
    "--component",
    "rust-src",
];

/// The kernel toolchain was not found.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MissingToolchain {
    /// It is in none of the places that are searched.
    #[error(
        "Redwave builds and simulates kernels with Rust {RUST_VERSION}, which is not installed. Your program keeps its own toolchain. Run:\n    rustup {}\nWithout rustup, set REDWAVE_TOOLCHAIN to the directory that holds that release.",
        RUSTUP_INSTALL.join(" ")
    )]
    NotInstalled,
    /// `REDWAVE_TOOLCHAIN` names some other directory.
    #[error(
        "REDWAVE_TOOLCHAIN is {}, which does not hold the official build of Rust {RUST_VERSION}: it has no lib/libLLVM.so.*-rust-{RUST_VERSION}-stable",
        .0.display()
    )]
    Misnamed(PathBuf),
}

/// The kernel toolchain's directory, which rustc calls its sysroot.
///
/// `host_sysroot` gives that of the toolchain that compiles the program, which serves if it is of
/// the right release. No program is started, since the simulator calls this inside its user's.
pub fn find_toolchain(
    host_sysroot: impl FnOnce() -> Option<PathBuf>,
) -> Result<PathBuf, MissingToolchain> {
    let rustup_home = setting("RUSTUP_HOME").or_else(|| Some(env::home_dir()?.join(".rustup")));
    search(setting("REDWAVE_TOOLCHAIN"), rustup_home, host_sysroot)
}

fn search(
    named: Option<PathBuf>,
    rustup_home: Option<PathBuf>,
    host_sysroot: impl FnOnce() -> Option<PathBuf>,
) -> Result<PathBuf, MissingToolchain> {
    let accept = |sysroot: &Path| library_in(sysroot).and(fs::canonicalize(sysroot).ok());
    if let Some(named) = named {
        return accept(&named).ok_or(MissingToolchain::Misnamed(named));
    }
    // The one that `RUSTUP_INSTALL` makes comes first, so that the command always takes effect.
    // Any other, such as `stable`, may be of the same release.
    let (by_release, others): (Vec<_>, Vec<_>) = (rustup_home.iter())
        .flat_map(|home| entries(&home.join("toolchains")))
        .filter(|path| name_of(path).contains(env::consts::ARCH))
        .partition(|path| name_of(path).starts_with(RUST_VERSION));
    (by_release.into_iter())
        .chain(std::iter::once_with(host_sysroot).flatten())
        .chain(others)
        .find_map(|sysroot| accept(&sysroot))
        .ok_or(MissingToolchain::NotInstalled)
}

/// The LLVM under `sysroot`, if that holds the kernel toolchain. The file's name has the release.
///
/// The `libLLVM-*.so` beside it is a linker script, which cannot be opened.
pub(crate) fn library_in(sysroot: &Path) -> Option<PathBuf> {
    let ending = format!("-rust-{RUST_VERSION}-stable");
    entries(&sysroot.join("lib"))
        .into_iter()
        .find(|path| name_of(path).starts_with("libLLVM.so.") && name_of(path).ends_with(&ending))
}

/// A path from the environment. An empty variable counts as unset.
pub(crate) fn setting(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> &str {
    (path.file_name().and_then(|name| name.to_str())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(sysroot: PathBuf, release: &str) -> PathBuf {
        fs::create_dir_all(sysroot.join("lib")).unwrap();
        fs::write(
            sysroot.join(format!("lib/libLLVM.so.22.1-rust-{release}")),
            "",
        )
        .unwrap();
        fs::canonicalize(sysroot).unwrap()
    }

    #[test]
    fn takes_only_the_pinned_release_and_in_order() {
        let home = tempfile::tempdir().unwrap();
        let pinned = format!("{RUST_VERSION}-stable");
        let of_rustup = |name: &str| {
            let name = format!("toolchains/{name}-{}-unknown-linux-gnu", env::consts::ARCH);
            home.path().join(name)
        };
        let find = |host: &Path| search(None, Some(home.path().into()), || Some(host.into()));

        let nightly = install(of_rustup("nightly"), &format!("{RUST_VERSION}-nightly"));
        install(of_rustup("1.99.0"), "1.99.0-stable");
        assert_eq!(find(&nightly), Err(MissingToolchain::NotInstalled));

        let stable = install(of_rustup("stable"), &pinned);
        assert_eq!(find(&nightly), Ok(stable));
        let standalone = install(home.path().join("standalone"), &pinned);
        assert_eq!(find(&standalone).as_ref(), Ok(&standalone));
        let by_release = install(of_rustup(RUST_VERSION), &pinned);
        assert_eq!(find(&standalone), Ok(by_release));

        let named = |path: &Path| search(Some(path.into()), Some(home.path().into()), || None);
        assert_eq!(named(&standalone), Ok(standalone));
        assert_eq!(named(&nightly), Err(MissingToolchain::Misnamed(nightly)));
    }
}
