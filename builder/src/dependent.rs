//! The package through which a kernel crate is built when it is not a member of the project.
//!
//! Cargo takes patches only from the root of a build. So this generated package repeats the
//! project's, and has the kernel crate as its one dependency.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use toml::{Table, Value};

use crate::{
    Error, Result, files,
    lockfile::Lockfile,
    project::{Project, Role},
    script::Script,
};

/// Writes the package under `work`, which the caller has locked, and returns its manifest's path.
pub(crate) fn write(
    script: &Script,
    project: &Project,
    lockfile: &Lockfile,
    work: &Path,
) -> Result<PathBuf> {
    // Named by path, a crate from git would take the crates of its repository by path too, and the
    // project's patches and vendored sources would not apply to those.
    let mut dependency = (lockfile.git_dependency(&script.package, &script.version))
        .unwrap_or_else(|| path_dependency(&script.source));
    dependency.extend(toml::toml! {
        package = (script.package.as_str())
        default-features = false
        features = (script.features.clone())
    });

    let mut hasher = DefaultHasher::new();
    (dependency.to_string(), &project.root).hash(&mut hasher);
    let directory = work.join(format!("dependent-{:016x}", hasher.finish()));
    fs::create_dir_all(&directory).map_err(Error::io(&directory))?;

    let mut manifest = toml::toml! {
        package = { name = "redwave-dependent", edition = "2024" }
        lib = { path = "lib.rs" }
        dependencies = { kernels = dependency }
        workspace = {}
    };
    manifest.extend(patches(project)?);
    files::write(&directory.join("lib.rs"), b"#![no_std]\n")?;
    let path = directory.join("Cargo.toml");
    files::write(&path, manifest.to_string().as_bytes())?;
    Ok(path)
}

/// The `[patch]` table, with absolute paths.
fn patches(project: &Project) -> Result<Table> {
    let mut tables = files::read_toml(&project.root.join("Cargo.toml"))?;
    tables.retain(|name, _| name == "patch");
    let sources = tables.get_mut("patch").into_iter().flat_map(values);
    for patch in sources.flat_map(values) {
        if let Some(Value::String(path)) = patch.get_mut("path") {
            *path = project.root.join(&path).display().to_string();
        }
    }
    // A packaged manifest has lost its patches, and names the other members by version alone.
    if let Role::PackagedMember(members) = &project.role {
        let members: Table = (members.iter())
            .map(|(name, directory)| (name.clone(), path_dependency(directory).into()))
            .collect();
        tables.extend(toml::toml! { patch = { crates-io = members } });
    }
    Ok(tables)
}

fn path_dependency(directory: &Path) -> Table {
    toml::toml! { path = (directory.display().to_string()) }
}

fn values(table: &mut Value) -> impl Iterator<Item = &mut Value> {
    let entries = table.as_table_mut().into_iter().flatten();
    entries.map(|(_, value)| value)
}
