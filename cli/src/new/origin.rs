//! Where a new project gets Redwave from.

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The crates that a project names, and their directories in a checkout.
const CRATES: [(&str, &str); 3] = [
    ("redwave", "host"),
    ("redwave-build", "builder"),
    ("redwave-device", "device"),
];

pub(super) enum Origin {
    Git { url: String, revision: String },
    Checkout(PathBuf),
    Registry,
}

impl Origin {
    pub(super) fn of_this_tool() -> Result<Self> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR"));
        match Self::recorded() {
            Some(origin) => Ok(origin),
            // Only a packaged crate has this file.
            None if source.join("Cargo.toml.orig").is_file() => Ok(Self::Registry),
            None => Self::checkout(source.parent().unwrap_or(source)).context(
                "the source that this tool was built from is gone; say where Redwave is with --redwave-path",
            ),
        }
    }

    pub(super) fn checkout(root: &Path) -> Result<Self> {
        ensure!(
            CRATES
                .iter()
                .all(|(_, directory)| root.join(directory).join("Cargo.toml").is_file()),
            "`{}` is not a checkout of Redwave",
            root.display()
        );
        let root = fs::canonicalize(root)?;
        ensure!(
            root.to_str().is_some(),
            "a manifest cannot name `{}`, which is not UTF-8",
            root.display()
        );
        Ok(Self::Checkout(root))
    }

    /// `cargo install` lists what it installed beside `bin`, as `name version (kind+url#revision)`.
    fn recorded() -> Option<Self> {
        let list = env::current_exe()
            .ok()?
            .parent()?
            .with_file_name(".crates.toml");
        let list: Table = fs::read_to_string(list).ok()?.parse().ok()?;
        let prefix = format!("cargo-redwave {VERSION} (");
        let source = (list.get("v1")?.as_table()?.keys())
            .find_map(|entry| entry.strip_prefix(&prefix)?.strip_suffix(')'))?;
        match source.split_once('+')? {
            ("git", location) => {
                let (url, revision) = location.rsplit_once('#')?;
                Some(Self::Git {
                    // The query names a branch or a tag.
                    url: url.split('?').next()?.to_owned(),
                    revision: revision.to_owned(),
                })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// Replaces each `{redwave…}` in a manifest with the dependency on that crate.
    pub(super) fn fill_dependencies(&self, template: &str) -> String {
        CRATES
            .iter()
            .fold(template.to_owned(), |text, (name, directory)| {
                let dependency = match self {
                    Self::Git { url, revision } => {
                        toml::toml! { git = (url.as_str()) rev = (revision.as_str()) }.into()
                    }
                    Self::Checkout(root) => {
                        toml::toml! { path = (root.join(directory).display().to_string()) }.into()
                    }
                    Self::Registry => Value::from(VERSION),
                };
                text.replace(&format!("{{{name}}}"), &dependency.to_string())
            })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git { url, revision } => write!(formatter, "{url} at {revision:.8}"),
            Self::Checkout(root) => root.display().fmt(formatter),
            Self::Registry => write!(formatter, "the registry, version {VERSION}"),
        }
    }
}
