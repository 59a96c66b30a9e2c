//! Cargo's configuration files, of which it tells a build script or a subcommand nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use toml::{Table, Value};

/// How deep files may include each other. Cargo refuses a cycle, so this only has to end one.
const MAX_DEPTH: usize = 16;

/// The files that apply in one directory. One that does not parse is left out, since Cargo reports
/// that itself.
#[derive(Debug, Default)]
pub struct Config {
    /// Each overrides those before it.
    files: Vec<(PathBuf, Table)>,
    /// Each file that Cargo looks for, whether it exists or not.
    pub(crate) paths: BTreeSet<PathBuf>,
}

/// An entry of the `[env]` table.
#[derive(Debug)]
pub struct Variable {
    /// The value, in which a relative path has been made absolute.
    pub value: OsString,
    /// Whether it overrides the environment.
    pub force: bool,
    /// The file that sets it.
    pub file: PathBuf,
}

impl Config {
    /// For a Cargo that is started in `directory`.
    pub fn read(directory: &Path) -> Self {
        let mut config = Self::default();
        let mut folders: Vec<_> = directory.ancestors().map(|it| it.join(".cargo")).collect();
        let home = home().filter(|home| !folders.contains(home));
        folders.extend(home);
        for folder in folders.iter().rev() {
            // Where both exist, Cargo reads the older name.
            let [old, new] = ["config", "config.toml"].map(|name| folder.join(name));
            config.add(if old.exists() { &old } else { &new }, 0);
            config.paths.insert(old);
        }
        config
    }

    /// Adds a file, after those that it includes.
    fn add(&mut self, path: &Path, depth: usize) {
        self.paths.insert(path.to_owned());
        let text = fs::read_to_string(path).ok().filter(|_| depth < MAX_DEPTH);
        let Some(table) = text.and_then(|text| text.parse::<Table>().ok()) else {
            return;
        };
        let includes = table.get("include").and_then(Value::as_array);
        for include in includes.into_iter().flatten() {
            if let Some(included) = include.get("path").unwrap_or(include).as_str() {
                self.add(&path.with_file_name("").join(included), depth + 1);
            }
        }
        self.files.push((path.to_owned(), table));
    }

    /// Each file's path and contents. A later one overrides those before it.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = (&Path, &Table)> {
        (self.files.iter()).map(|(path, table)| (path.as_path(), table))
    }

    /// What Cargo sets for the build scripts and programs that it runs.
    pub fn variables(&self) -> BTreeMap<String, Variable> {
        let mut variables = BTreeMap::new();
        for (file, table) in self.files() {
            let entries = table.get("env").and_then(Value::as_table);
            variables.extend((entries.into_iter().flatten()).filter_map(|(name, entry)| {
                Some((name.clone(), Variable::from_entry(entry, file)?))
            }));
        }
        variables
    }
}

impl Variable {
    fn from_entry(entry: &Value, file: &Path) -> Option<Self> {
        let is_set = |key| entry.get(key).and_then(Value::as_bool) == Some(true);
        let text = entry.get("value").unwrap_or(entry).as_str()?;
        let value = if is_set("relative") {
            // To the directory that holds `.cargo`.
            file.ancestors().nth(2)?.join(text).into()
        } else {
            text.into()
        };
        Some(Self {
            value,
            force: is_set("force"),
            file: file.to_owned(),
        })
    }
}

/// Cargo's own directory.
pub(crate) fn home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
}
