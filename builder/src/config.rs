//! Cargo's configuration, of which it tells a build script nothing.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use toml::{Table, Value};

/// How deep files may include each other.
const MAX_DEPTH: usize = 16;

/// What does not parse is left out, since Cargo reports that itself.
#[derive(Default)]
pub(crate) struct Config {
    /// The configuration files, each overriding those before it.
    pub(crate) files: Vec<Table>,
    /// The `--config` arguments, likewise. They override the files and the environment.
    pub(crate) arguments: Vec<Table>,
    /// Each file that Cargo looks for, whether it exists or not.
    pub(crate) paths: BTreeSet<PathBuf>,
}

impl Config {
    /// For a Cargo that is started in `directory` with `arguments`.
    pub(crate) fn read(directory: &Path, arguments: &[String]) -> Self {
        let mut config = Self::default();
        let mut folders: Vec<_> = directory.ancestors().map(|it| it.join(".cargo")).collect();
        let home = home().filter(|home| !folders.contains(home));
        folders.extend(home);
        for folder in folders.iter().rev() {
            // Where both exist, Cargo reads the older name.
            let [old, new] = ["config", "config.toml"].map(|name| folder.join(name));
            let tables = config.file(if old.exists() { &old } else { &new }, 0);
            config.files.extend(tables);
            config.paths.insert(old);
        }
        for value in arguments
            .iter()
            .filter_map(|it| it.strip_prefix("--config="))
        {
            let tables = match value.parse() {
                Ok(table) => config.with_included(table, directory, 0),
                Err(_) => config.file(&directory.join(value), 0),
            };
            config.arguments.extend(tables);
        }
        config
    }

    /// A file's table, after those that it includes. A circle of includes, which Cargo refuses, is
    /// cut off at a depth.
    fn file(&mut self, path: &Path, depth: usize) -> Vec<Table> {
        self.paths.insert(path.to_owned());
        let text = fs::read_to_string(path).ok().filter(|_| depth < MAX_DEPTH);
        match (text.and_then(|text| text.parse().ok()), path.parent()) {
            (Some(table), Some(directory)) => self.with_included(table, directory, depth),
            _ => Vec::new(),
        }
    }

    fn with_included(&mut self, table: Table, directory: &Path, depth: usize) -> Vec<Table> {
        let included = table.get("include").and_then(Value::as_array);
        let mut tables: Vec<_> = (included.into_iter().flatten())
            .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str())
            .flat_map(|path| self.file(&directory.join(path), depth + 1))
            .collect();
        tables.push(table);
        tables
    }
}

/// Cargo's own directory.
pub(crate) fn home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
}
