//! A project's `Cargo.lock`.

use std::{fs, path::Path};

use toml::{Table, Value};

use crate::{Error, Result, files};

/// The newest format that the kernel toolchain's Cargo reads.
const FORMAT: i64 = 4;

/// One that is missing or does not parse is empty. The outer Cargo reports the second itself.
#[derive(Default)]
pub(crate) struct Lockfile(Table);

impl Lockfile {
    pub(crate) fn of(workspace: &Path) -> Self {
        let text = fs::read_to_string(workspace.join("Cargo.lock")).unwrap_or_default();
        Self(text.parse().unwrap_or_default())
    }

    pub(crate) fn has(&self, name: &str, version: &str) -> bool {
        self.entry(name, version).is_some()
    }

    /// Whether it has the package, but only in other versions.
    pub(crate) fn contradicts(&self, name: &str, version: &str) -> bool {
        self.entries(name).next().is_some() && !self.has(name, version)
    }

    /// The keys of a dependency on the package, if it comes from git.
    pub(crate) fn git_dependency(&self, name: &str, version: &str) -> Option<Table> {
        let source = self.entry(name, version)?.get("source")?.as_str()?;
        let (location, _revision) = source.strip_prefix("git+")?.rsplit_once('#')?;
        let (url, query) = location.split_once('?').unwrap_or((location, ""));
        let mut dependency = toml::toml! { git = url };
        // The query is `branch=…`, `tag=…` or `rev=…`.
        let reference = form_urlencoded::parse(query.as_bytes()).into_owned();
        dependency.extend(reference.map(|(key, value)| (key, value.into())));
        Some(dependency)
    }

    /// Writes a copy for the nested Cargo, which then never changes the user's own file.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<()> {
        if self.0.is_empty() {
            return files::remove(path);
        }
        // Cargo refuses a later format by its number alone, even if it could read every entry.
        let mut copy = self.0.clone();
        if let Some(Value::Integer(format)) = copy.get_mut("version") {
            *format = FORMAT.min(*format);
        }
        fs::write(path, copy.to_string()).map_err(Error::io(path))
    }

    fn entry(&self, name: &str, version: &str) -> Option<&Value> {
        (self.entries(name)).find(|entry| text(entry, "version") == Some(version))
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = &Value> {
        let packages = self.0.get("package").and_then(Value::as_array);
        let name = name.to_owned();
        (packages.into_iter().flatten()).filter(move |entry| text(entry, "name") == Some(&name))
    }
}

fn text<'a>(entry: &'a Value, key: &str) -> Option<&'a str> {
    entry.get(key)?.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lockfile() -> Lockfile {
        Lockfile(toml::toml! {
            version = 9
            package = [
                { name = "a", version = "1.0.0", source = "git+file:///r?tag=v1#0a" },
                { name = "a", version = "2.0.0", source = "git+file:///r?branch=me%2Fc%2B%2B#0b" },
                { name = "b", version = "1.0.0" },
            ]
        })
    }

    #[test]
    fn a_git_dependency_is_named_as_the_lock_file_has_it() {
        let of = |name, version| lockfile().git_dependency(name, version);
        let tag = toml::toml! { git = "file:///r" tag = "v1" };
        let branch = toml::toml! { git = "file:///r" branch = "me/c++" };
        assert_eq!(of("a", "1.0.0"), Some(tag));
        assert_eq!(of("a", "2.0.0"), Some(branch));
        assert_eq!(of("b", "1.0.0"), None);
    }

    #[test]
    fn only_another_version_contradicts() {
        assert!(lockfile().contradicts("b", "1.0.1"));
        assert!(!lockfile().contradicts("a", "2.0.0"));
        assert!(!lockfile().contradicts("c", "1.0.0"));
    }

    #[test]
    fn a_copy_has_a_format_that_the_nested_cargo_reads() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("Cargo.lock");
        lockfile().copy_to(&path).unwrap();
        let copy = Lockfile::of(directory.path());
        assert_eq!(copy.0["version"], FORMAT.into());
        assert_eq!(copy.0["package"], lockfile().0["package"]);

        Lockfile::default().copy_to(&path).unwrap();
        assert!(!path.exists());
    }
}
