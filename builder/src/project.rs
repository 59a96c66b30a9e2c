//! Where the nested build runs, so that it gets the same dependencies as the outer one.
//!
//! A member of the user's workspace is built in place. Any other kernel crate, such as one from a
//! registry or from git, is built as the dependency of a generated package that has the user's lock
//! file and patches. Nothing is then written beside its source.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    os::unix::process::parent_id,
    path::{Path, PathBuf},
};

use cargo_metadata::MetadataCommand;
use toml::{Table, Value};

use crate::{Builder, Error, Result, Toolchain, files, toolchain::run};

/// The Cargo that runs a build script.
#[derive(Debug, Clone, Default)]
pub(crate) struct Caller {
    package: String,
    /// Where it was started, which decides the configuration files that it reads.
    directory: Option<PathBuf>,
    /// Its arguments that bear on finding dependencies.
    arguments: Vec<String>,
    workspace: Option<PathBuf>,
    /// The name of the profile in use.
    profile: Option<String>,
}

impl Caller {
    /// Cargo tells a build script none of this, so it is read from the parent process.
    pub(crate) fn of_build_script(out: &Path) -> Self {
        let mut caller = Self {
            package: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            ..Self::default()
        };
        let process = PathBuf::from(format!("/proc/{}", parent_id()));
        let cargo = env::var_os("CARGO").and_then(|cargo| fs::canonicalize(cargo).ok());
        let mut start = None;
        if fs::canonicalize(process.join("exe")).ok() == cargo
            && let Ok(directory) = fs::read_link(process.join("cwd"))
            && let Ok(line) = fs::read(process.join("cmdline"))
        {
            start = caller
                .read_arguments(&String::from_utf8_lossy(&line))
                .and_then(|project| fs::canonicalize(directory.join(project)).ok());
            caller.directory = Some(directory);
        }
        caller.profile = profile_in_use(out, caller.profile.as_deref());
        caller.workspace = start
            .iter()
            .flat_map(|start| start.ancestors())
            .chain(out.ancestors())
            .find(|directory| caller.is_locked_in(directory))
            .map(Path::to_owned);
        caller
    }

    /// Keeps the arguments that the nested build needs, and returns a path within the project
    /// that is being built. `cargo install` has none, unless it is given one.
    fn read_arguments(&mut self, line: &str) -> Option<PathBuf> {
        let is_install = line.split('\0').nth(1) == Some("install");
        let mut project = (!is_install).then(PathBuf::new);
        let mut words = line.split('\0').skip(1).take_while(|word| *word != "--");
        let mut command = None;
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once('=').unzip();
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match name.unwrap_or(word) {
                "--manifest-path" | "--path" => project = Some(value().into()),
                "--config" => self.arguments.push(format!("--config={}", value())),
                "--offline" | "--frozen" => self.arguments.push("--config=net.offline=true".into()),
                "--profile" => self.profile = Some(value().to_owned()),
                "--color" | "-Z" => _ = value(),
                _ if !word.starts_with('-') => command = command.or(Some(word)),
                _ => {}
            }
        }
        match command {
            Some("test" | "t") => _ = self.profile.get_or_insert("test".to_owned()),
            Some("bench") => _ = self.profile.get_or_insert("bench".to_owned()),
            _ => {}
        }
        project
    }

    fn is_locked_in(&self, directory: &Path) -> bool {
        let entry = format!("name = \"{}\"", self.package);
        fs::read_to_string(directory.join("Cargo.lock"))
            .is_ok_and(|lock| lock.lines().any(|line| line == entry))
    }
}

/// `out` is under a directory that is named after the profile. But `test` shares `dev`'s and `bench`
/// `release`'s, so there it takes the profile that Cargo's arguments have `named`.
fn profile_in_use(out: &Path, named: Option<&str>) -> Option<String> {
    let mut upwards = out
        .ancestors()
        .skip_while(|directory| !directory.ends_with("build"));
    let name = match (upwards.nth(1)?.file_name()?.to_str()?, named) {
        ("debug", Some("test")) => "test",
        ("debug", _) => "dev",
        ("release", Some("bench")) => "bench",
        (directory, _) => directory,
    };
    Some(name.to_owned())
}

/// What to give the nested Cargo.
pub(crate) struct Project {
    pub(crate) manifest: PathBuf,
    pub(crate) arguments: Vec<String>,
    /// Where to start it.
    pub(crate) directory: PathBuf,
    /// The workspace whose lock file, patches and profiles apply.
    pub(crate) workspace: PathBuf,
    /// The outer build's profile.
    pub(crate) profile: String,
}

impl Project {
    /// For the kernel crate whose canonical manifest is `manifest`. The caller has locked `work`.
    pub(crate) fn of(
        builder: &Builder,
        toolchain: &Toolchain,
        manifest: &Path,
        work: &Path,
    ) -> Result<Self> {
        let source = manifest.parent().unwrap_or(manifest);
        let own = workspace_of(manifest, toolchain).unwrap_or_else(|| source.to_owned());
        let caller = builder.caller.clone().unwrap_or_default();
        let is_member = builder.caller.is_none() || caller.workspace.as_ref() == Some(&own);
        let mut project = Self {
            manifest: manifest.to_owned(),
            arguments: caller.arguments,
            directory: caller.directory.unwrap_or_else(|| source.to_owned()),
            workspace: caller.workspace.unwrap_or(own),
            profile: caller.profile.unwrap_or_else(|| "release".to_owned()),
        };
        if !is_member {
            let mut dependency = git_source(&caller.package, &project.workspace)
                .unwrap_or_else(|| toml::toml! { path = (source.display().to_string()) });
            dependency.extend(toml::toml! {
                package = (caller.package)
                default-features = false
                features = (builder.features.clone().unwrap_or_default())
            });
            let mut shared = shared_tables(&project.workspace)?;
            // Here `cargo package` tries out a crate, against siblings that no registry has yet.
            if source
                .parent()
                .is_some_and(|parent| parent.ends_with("package"))
            {
                let siblings = members_of(&project.workspace, toolchain);
                let patches = Table::from_iter([("crates-io".to_owned(), siblings.into())]);
                shared.insert("patch".to_owned(), patches.into());
            }
            project.manifest = write_dependent(dependency, shared, &project.workspace, work)?;
        } else if let Some(features) = &builder.features {
            project.arguments.extend([
                "--no-default-features".to_owned(),
                format!("--features={}", features.join(",")),
            ]);
        }
        Ok(project)
    }
}

/// Cargo finds none for a crate that lies inside a workspace without being its member.
fn workspace_of(manifest: &Path, toolchain: &Toolchain) -> Option<PathBuf> {
    let root = run(toolchain
        .unstable("cargo")
        .args(["locate-project", "--workspace", "--message-format=plain"])
        .arg("--manifest-path")
        .arg(manifest));
    Some(Path::new(root.ok()?.trim_end()).parent()?.to_owned())
}

/// How a workspace depends on `package`, if that is through git. Named in the same way, it and the
/// crates of its repository are patched and vendored as they are for the workspace.
fn git_source(package: &str, workspace: &Path) -> Option<Table> {
    let lock: Table = files::read_text(&workspace.join("Cargo.lock"))
        .ok()?
        .parse()
        .ok()?;
    let named: Vec<_> = (lock.get("package")?.as_array()?.iter())
        .filter(|entry| entry.get("name").and_then(Value::as_str) == Some(package))
        .collect();
    let [entry] = named[..] else { return None };
    let source = entry.get("source")?.as_str()?.strip_prefix("git+")?;
    let (location, _revision) = source.rsplit_once('#')?;
    let (url, query) = location.split_once('?').unwrap_or((location, ""));
    let mut dependency = toml::toml! { git = url };
    // An escaped branch or tag would name another source.
    if query.contains('%') {
        return None;
    }
    dependency.extend(
        query
            .split_once('=')
            .map(|(kind, name)| (kind.to_owned(), name.into())),
    );
    Some(dependency)
}

/// A workspace's packages, as path dependencies.
fn members_of(workspace: &Path, toolchain: &Toolchain) -> Table {
    let metadata = MetadataCommand::new()
        .cargo_path(toolchain.program("cargo"))
        .current_dir(workspace)
        .no_deps()
        .exec();
    let packages = metadata.into_iter().flat_map(|metadata| metadata.packages);
    packages
        .map(|package| {
            let path = package.manifest_path.with_file_name("").into_string();
            (package.name.to_string(), toml::toml! { path = path }.into())
        })
        .collect()
}

/// Writes a package that has only `dependency` and resolves it as `workspace` does.
fn write_dependent(
    dependency: Table,
    shared: Table,
    workspace: &Path,
    work: &Path,
) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (dependency.to_string(), workspace).hash(&mut hasher);
    let directory = work.join(format!("dependent-{:016x}", hasher.finish()));
    fs::create_dir_all(&directory).map_err(Error::io(&directory))?;

    let mut manifest = toml::toml! {
        package = { name = "redwave-dependent", edition = "2024" }
        lib = { path = "lib.rs" }
        dependencies = { kernels = dependency }
        workspace = {}
    };
    manifest.extend(shared);
    if let Ok(lock) = fs::read(workspace.join("Cargo.lock")) {
        files::write(&directory.join("Cargo.lock"), &lock)?;
    }
    files::write(&directory.join("lib.rs"), b"#![no_std]\n")?;
    let path = directory.join("Cargo.toml");
    files::write(&path, manifest.to_string().as_bytes())?;
    Ok(path)
}

pub(crate) fn manifest_of(workspace: &Path) -> Result<Table> {
    let path = workspace.join("Cargo.toml");
    files::read_text(&path)?
        .parse()
        .map_err(|error| Error::io(&path)(io::Error::other(error)))
}

/// The parts of a workspace's manifest that apply to its dependencies, with absolute paths.
fn shared_tables(workspace: &Path) -> Result<Table> {
    let mut tables = manifest_of(workspace)?;
    tables.retain(|name, _| ["patch", "profile"].contains(&name));
    for patch in tables
        .get_mut("patch")
        .into_iter()
        .flat_map(values)
        .flat_map(values)
    {
        if let Some(Value::String(path)) = patch.get_mut("path") {
            *path = workspace.join(&path).display().to_string();
        }
    }
    Ok(tables)
}

fn values(table: &mut Value) -> impl Iterator<Item = &mut Value> {
    let entries = table.as_table_mut().into_iter().flatten();
    entries.map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_cargos_arguments_but_not_the_programs() {
        let line = "cargo run --config a.b=1 --frozen --manifest-path=x/Cargo.toml --config=c.toml -- --config mine";
        let mut caller = Caller::default();
        let manifest = caller.read_arguments(&line.replace(' ', "\0"));
        assert_eq!(manifest, Some("x/Cargo.toml".into()));
        assert_eq!(
            Caller::default().read_arguments("cargo\0install\0app"),
            None
        );
        assert_eq!(
            caller.arguments,
            [
                "--config=a.b=1",
                "--config=net.offline=true",
                "--config=c.toml"
            ]
        );
    }

    #[test]
    fn finds_the_profile_in_use() {
        for (line, directory, profile) in [
            ("cargo run -p test", "debug", "dev"),
            ("cargo --color always test", "debug", "test"),
            ("cargo test --profile dev", "debug", "dev"),
            ("cargo test --release", "release", "release"),
            ("cargo bench", "release", "bench"),
            ("cargo an-alias", "checked", "checked"),
        ] {
            let mut caller = Caller::default();
            caller.read_arguments(&line.replace(' ', "\0"));
            let out = PathBuf::from(format!("/build/target/{directory}/build/kernels-0a/out"));
            let found = profile_in_use(&out, caller.profile.as_deref());
            assert_eq!(found.as_deref(), Some(profile), "{line}");
        }
    }

    #[test]
    fn a_git_dependency_is_named_as_the_lock_file_has_it() {
        let root = tempfile::tempdir().unwrap();
        let lock = "package = [{ name = 'a', source = 'git+file:///r?tag=v1#0a' }, { name = 'b' }]";
        fs::write(root.path().join("Cargo.lock"), lock).unwrap();
        let expected = toml::toml! { git = "file:///r" tag = "v1" };
        assert_eq!(git_source("a", root.path()), Some(expected));
        assert_eq!(git_source("b", root.path()), None);
    }

    #[test]
    fn a_dependent_keeps_the_workspaces_patches_and_lock() {
        let root = tempfile::tempdir().unwrap();
        let manifest = "[dependencies]\nhost = '1'\n[patch.crates-io]\nhelper.path = 'a b'\n";
        fs::write(root.path().join("Cargo.toml"), manifest).unwrap();
        fs::write(root.path().join("Cargo.lock"), "version = 4\n").unwrap();

        let dependency = toml::toml! { path = "/kernels" };
        let shared = shared_tables(root.path()).unwrap();
        let path =
            write_dependent(dependency, shared, root.path(), &root.path().join("work")).unwrap();
        let written: Table = files::read_text(&path).unwrap().parse().unwrap();
        assert_eq!(
            written["patch"]["crates-io"]["helper"]["path"].as_str(),
            root.path().join("a b").to_str()
        );
        assert!(written["dependencies"].get("host").is_none());
        assert_eq!(
            files::read_text(&path.with_extension("lock")).unwrap(),
            "version = 4\n"
        );
    }
}
