//! Finding the project: the workspace that the user is building. The nested build takes its lock
//! file, patches, profiles and configuration, and so gets the same dependencies as the outer one.
//!
//! Cargo does not tell a build script which workspace that is. So the script looks around the
//! directories that it does know, for a workspace that uses the kernel crate.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use cargo_metadata::{Metadata, MetadataCommand};

use crate::{Error, Result, Toolchain, lockfile::Lockfile, script::Script};

pub(crate) struct Project {
    /// The workspace's root directory.
    pub(crate) root: PathBuf,
    pub(crate) role: Role,
}

/// What the kernel crate is to the project.
#[derive(Debug, PartialEq)]
pub(crate) enum Role {
    Member,
    /// It comes from a registry, from git, or from a path outside the workspace.
    Dependency,
    /// It is the copy of a member that `cargo package` compiles as a check. That depends on the
    /// other members, here by name and directory, as if the registry had them already.
    PackagedMember(Vec<(String, PathBuf)>),
    /// No project was found, as under `cargo install`. The crate's directory stands in for one.
    Alone,
}

impl Project {
    /// For the kernel crate whose canonical manifest is `manifest`. Outside a build script, the
    /// project is the crate's own workspace.
    pub(crate) fn find(
        manifest: &Path,
        script: Option<&Script>,
        toolchain: &Toolchain,
    ) -> Result<Self> {
        let source = manifest.parent().unwrap_or(manifest);
        let mut tried = BTreeSet::new();
        let mut around = |start: &Path| {
            (start.ancestors())
                .filter(|it| it.join("Cargo.toml").is_file() && tried.insert(it.to_path_buf()))
                .find_map(|it| Self::using(&workspace_at(it, toolchain)?, manifest, script))
        };
        let found = match script.map(|script| (script, &script.named_project)) {
            Some((_, Some(named))) => {
                let found = around(named).filter(|_| named.is_absolute());
                Some(found.ok_or_else(|| Error::WrongProject(named.clone()))?)
            }
            Some((script, None)) => around(&script.out)
                .or_else(|| around(script.shell_directory.as_ref()?))
                // A vendored crate lies inside its project, as a member does.
                .or_else(|| around(source.parent()?))
                .or_else(|| around(source).filter(|_| !is_packaged(source))),
            None => around(source),
        };
        Ok(found.unwrap_or_else(|| Self {
            root: source.to_owned(),
            // Outside a script, the nested Cargo then says what is wrong with the manifest.
            role: script.map_or(Role::Member, |_| Role::Alone),
        }))
    }

    /// `workspace`, if it builds the kernel crate.
    fn using(workspace: &Metadata, manifest: &Path, script: Option<&Script>) -> Option<Self> {
        let root = PathBuf::from(&workspace.workspace_root);
        let members = workspace.packages.iter();
        let is_ours = |path| fs::canonicalize(path).is_ok_and(|path| path == manifest);
        if members.clone().any(|it| is_ours(&it.manifest_path)) {
            let role = Role::Member;
            return Some(Self { root, role });
        }
        let script = script?;
        let has_namesake = (members.clone())
            .any(|it| it.name == script.package && it.version.to_string() == script.version);
        let role = if has_namesake {
            // Cargo unpacks its copy where it builds. Any other namesake is some other project's.
            let is_copy =
                is_packaged(&script.source) && script.source.starts_with(script.build_directory());
            let members = members.map(|it| {
                (
                    it.name.to_string(),
                    it.manifest_path.with_file_name("").into(),
                )
            });
            is_copy.then(|| Role::PackagedMember(members.collect()))?
        } else {
            let is_locked = Lockfile::of(&root).has(&script.package, &script.version);
            is_locked.then_some(Role::Dependency)?
        };
        Some(Self { root, role })
    }

    /// Where to start the nested Cargo, which decides the configuration files that it reads. That is
    /// where the user is, if that is within the project.
    pub(crate) fn working_directory(&self, script: Option<&Script>) -> PathBuf {
        let root = fs::canonicalize(&self.root).unwrap_or_else(|_| self.root.clone());
        let shell = script.and_then(|script| script.shell_directory.clone());
        shell.filter(|it| it.starts_with(&root)).unwrap_or(root)
    }
}

/// The members of the workspace that the manifest in `directory` belongs to.
fn workspace_at(directory: &Path, toolchain: &Toolchain) -> Option<Metadata> {
    // The project's own Cargo can read its manifests, however new they are.
    let cargo = env::var_os("CARGO").map_or_else(|| toolchain.program("cargo"), PathBuf::from);
    let mut command = MetadataCommand::new();
    command.cargo_path(cargo).current_dir(directory).no_deps();
    command.exec().ok()
}

/// Whether a crate came out of a `.crate` file, in which Cargo keeps the manifest as it was written.
fn is_packaged(source: &Path) -> bool {
    source.join("Cargo.toml.orig").is_file()
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    struct Disk(TempDir);

    impl Disk {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn path(&self, path: &str) -> PathBuf {
            self.0.path().canonicalize().unwrap().join(path)
        }

        fn write(&self, path: &str, text: &str) {
            fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
            fs::write(self.path(path), text).unwrap();
        }

        /// A workspace whose lock file lists `kernels`, and that may have a member of that name.
        fn workspace(&self, root: &str, with_member: bool) {
            let members = if with_member { "['kernels']" } else { "[]" };
            self.package(root, "app", &format!("workspace.members = {members}"));
            let lock = "package = [{ name = 'kernels', version = '1.0.0' }]";
            self.write(&format!("{root}/Cargo.lock"), lock);
            if with_member {
                self.package(&format!("{root}/kernels"), "kernels", "");
            }
        }

        fn package(&self, directory: &str, name: &str, more: &str) {
            let package = format!("package = {{ name = '{name}', version = '1.0.0' }}");
            let manifest = format!("{package}\nlib.path = 'lib.rs'\n{more}");
            self.write(&format!("{directory}/Cargo.toml"), &manifest);
        }

        fn unpack(&self, directory: &str) {
            self.package(directory, "kernels", "");
            self.write(&format!("{directory}/Cargo.toml.orig"), "");
        }

        fn script(&self, source: &str, target: &str, shell: &str) -> Script {
            Script {
                package: "kernels".to_owned(),
                version: "1.0.0".to_owned(),
                source: self.path(source),
                out: self.path(target).join("debug/build/kernels-0a/out"),
                shell_directory: Some(self.path(shell)),
                ..Script::default()
            }
        }

        #[track_caller]
        fn expect(&self, script: &Script, root: &str, role: Role) {
            let project = find(script).unwrap();
            assert_eq!((project.root, project.role), (self.path(root), role));
        }
    }

    fn find(script: &Script) -> Result<Project> {
        let toolchain = Toolchain::find(Path::new("."))?;
        Project::find(&script.source.join("Cargo.toml"), Some(script), &toolchain)
    }

    #[test]
    fn a_member_finds_its_workspace_wherever_cargo_builds() {
        let disk = Disk::new();
        disk.workspace("mine", true);
        disk.workspace("other", true);
        for (target, shell) in [
            ("mine/target", "mine"),
            ("away", "away"),
            ("other/target", "other"),
        ] {
            disk.expect(
                &disk.script("mine/kernels", target, shell),
                "mine",
                Role::Member,
            );
        }
    }

    #[test]
    fn a_dependency_finds_the_project_that_uses_it() {
        let disk = Disk::new();
        disk.workspace("app", false);
        disk.workspace("library", true);
        disk.unpack("registry/kernels");
        disk.unpack("app/vendor/kernels");
        for (source, target, shell) in [
            ("registry/kernels", "app/target", "away"),
            ("registry/kernels", "away", "app/src"),
            ("registry/kernels", "library/target", "app"),
            ("app/vendor/kernels", "away", "away"),
            ("library/kernels", "app/target", "library"),
        ] {
            disk.expect(&disk.script(source, target, shell), "app", Role::Dependency);
        }

        let mut lost = disk.script("registry/kernels", "away", "away");
        disk.expect(&lost, "registry/kernels", Role::Alone);
        lost.named_project = Some(disk.path("app"));
        disk.expect(&lost, "app", Role::Dependency);
        lost.named_project = Some(disk.path("library"));
        assert!(matches!(find(&lost), Err(Error::WrongProject(_))));
    }

    #[test]
    fn a_packaged_copy_is_known_by_its_contents() {
        let disk = Disk::new();
        disk.workspace("mine", true);
        disk.unpack("away/any-name/kernels");
        let project = find(&disk.script("away/any-name/kernels", "away", "mine")).unwrap();
        let Role::PackagedMember(members) = project.role else {
            panic!("{:?}", project.role);
        };
        assert!(members.contains(&("app".to_owned(), disk.path("mine"))));

        disk.workspace("app", false);
        disk.unpack("app/target/package/kernels");
        let script = disk.script("app/target/package/kernels", "app/target", "app");
        disk.expect(&script, "app", Role::Dependency);
    }
}
