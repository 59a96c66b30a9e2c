//! The project's kernel crates, its version of Redwave, and its profile for the simulator.

use std::{collections::BTreeSet, env, fs};

use cargo_metadata::{Metadata, Package, semver::Version};
use redwave_build::RUST_VERSION;
use toml::Table;

use super::Report;
use crate::project;

/// The crates that a project names itself, and so can mismatch. They pin the others.
const CRATES: [&str; 3] = ["redwave", "redwave-build", "redwave-device"];

/// What the project asks of the machine. Outside a project, what a new one would.
pub(super) struct Needs {
    /// Whether the project itself has no fault that stops its build.
    pub(super) is_sound: bool,
    /// The highest `rust-version` among its crates, with the name of one that states it.
    pub(super) oldest_rust: Option<(Version, String)>,
    /// The release of Rust with which its version of Redwave builds kernels.
    pub(super) kernel_rust: String,
    /// Whether that version needs the whole program to be built by the same release.
    pub(super) pins_host: bool,
    pub(super) has_simulator: bool,
}

pub(super) fn check(report: &mut Report) -> Needs {
    let oldest_rust = RUST_VERSION.parse().ok();
    let mut needs = Needs {
        is_sound: true,
        oldest_rust: oldest_rust.map(|version| (version, "Redwave".to_owned())),
        kernel_rust: RUST_VERSION.to_owned(),
        pins_host: false,
        has_simulator: true,
    };
    let here = env::current_dir().unwrap_or_default();
    if !here.ancestors().any(|it| it.join("Cargo.toml").is_file()) {
        report.absent("project", "none here, so the checks are for a new one");
        return needs;
    }
    let metadata = match project::metadata(None, &["--quiet", "--filter-platform=host-tuple"]) {
        Ok(metadata) => metadata,
        Err(error) => {
            report.failed(
                "project",
                error,
                "correct it, until `cargo metadata` succeeds",
            );
            needs.is_sound = false;
            return needs;
        }
    };

    let root = &metadata.workspace_root;
    let packages = || metadata.packages.iter();
    let kernel_crates: Vec<_> = (packages().filter(|it| project::is_kernel_crate(it)))
        .map(|package| package.name.as_str())
        .collect();
    match kernel_crates.join(", ") {
        none if none.is_empty() => {
            report.ok("project", format_args!("{root}, with no kernel crate"))
        }
        names => report.ok("project", format_args!("{root}, with kernels in {names}")),
    }
    needs.is_sound = one_redwave(report, &metadata);

    let stated = packages().filter_map(|it| Some((it.rust_version.clone()?, it.name.to_string())));
    needs.oldest_rust = stated.chain(needs.oldest_rust).max_by(|a, b| a.0.cmp(&b.0));
    if let Some(builder) = packages().find(|it| it.name == "redwave-build") {
        match builder.metadata["redwave"]["kernel-rust"].as_str() {
            Some(release) => release.clone_into(&mut needs.kernel_rust),
            // A builder that names no toolchain uses the one that compiled it.
            None => needs.pins_host = true,
        }
    }
    if packages().any(|it| it.name == "redwave") {
        needs.has_simulator = packages().any(|it| it.name == "redwave-sim-core");
        if needs.has_simulator {
            simulator_profile(report, &metadata);
        }
    }
    needs
}

/// The code that one of Redwave's crates generates calls hidden items of another.
fn one_redwave(report: &mut Report, metadata: &Metadata) -> bool {
    let used: Vec<_> = (metadata.packages.iter())
        .filter(|package| CRATES.contains(&package.name.as_str()))
        .collect();
    let versions: BTreeSet<_> = used.iter().map(|it| it.version.to_string()).collect();
    let releases: BTreeSet<_> = used.iter().map(|it| release_of(it)).collect();
    let each = used
        .iter()
        .map(|it| format!("{} {}", it.name, release_of(it)));
    let (each, unify) = (
        Vec::from_iter(each).join("\n"),
        "depend on one version, from one source",
    );
    match Vec::from_iter(releases).as_slice() {
        [] => report.absent("Redwave", "the project does not depend on it"),
        [release] if versions.contains(env!("CARGO_PKG_VERSION")) => report.ok("Redwave", release),
        [release] => report.warning(
            "Redwave",
            format_args!("{release}, whose kernels this tool's `build` refuses"),
            "install that version of cargo-redwave",
        ),
        _ if versions.len() == 1 => report.warning("Redwave", each, unify),
        _ => report.failed("Redwave", each, unify),
    }
    versions.len() <= 1
}

fn release_of(package: &Package) -> String {
    let origin = match &package.source {
        Some(source) if source.is_crates_io() => "crates.io",
        Some(source) => &source.repr,
        // The directory that holds this crate's, which is the root of a checkout.
        None => (package.manifest_path.ancestors().nth(2)).map_or("/", |root| root.as_str()),
    };
    format!("{} from {origin}", package.version)
}

/// Unoptimised, the simulator is slow enough to pass for a hang.
fn simulator_profile(report: &mut Report, metadata: &Metadata) {
    let manifest = fs::read_to_string(metadata.workspace_root.join("Cargo.toml"));
    let manifest: Table = manifest.unwrap_or_default().parse().unwrap_or_default();
    let config = project::config();
    // The narrowest key counts, and for one key the last file.
    let keys: [&[&str]; 3] = [&["package", "redwave-sim-core"], &["package", "*"], &[]];
    let level = keys.iter().find_map(|key| {
        let mut tables = config
            .files()
            .rev()
            .map(|(_, table)| table)
            .chain([&manifest]);
        tables.find_map(|table| {
            let dev = table.get("profile")?.get("dev")?;
            key.iter()
                .try_fold(dev, |at, part| at.get(part))?
                .get("opt-level")
        })
    });
    if level.is_none_or(|level| level.as_integer() == Some(0)) {
        report.warning(
            "profile",
            "`dev` does not optimise the simulator, which is then very slow",
            "put `opt-level = 3` under [profile.dev.package.redwave-sim-core] in the workspace's Cargo.toml",
        );
    }
}
