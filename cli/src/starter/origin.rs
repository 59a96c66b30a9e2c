//! Where a new project gets Redwave from.

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;
use toml::{Table, Value};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The crates that a project names, and their directories in a checkout.
const CRATES: [(&str, &str); 3] = [
    ("redwave", "host"),
    ("redwave-build", "builder"),
    ("redwave-device", "device"),
];

pub(crate) enum Origin {
    Git {
        url: String,
        /// `rev`, `branch` or `tag`, and its value.
        pin: Option<(String, String)>,
    },
    Checkout(PathBuf),
    Registry,
}

impl Origin {
    pub(crate) fn of_this_tool() -> Result<Self> {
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

    /// Where a project gets one of Redwave's crates from already, if it does. They must all come from one place.
    pub(crate) fn of_project(metadata: &Metadata) -> Option<Result<Self>> {
        let mut dependencies = metadata.packages.iter().flat_map(|it| &it.dependencies);
        let dependency = dependencies.find(|it| CRATES.iter().any(|(name, _)| *name == it.name))?;
        let source = dependency.source.as_ref().map_or("", |it| &it.repr);
        Some(match (&dependency.path, source.strip_prefix("git+")) {
            (Some(path), _) => Self::checkout(path.parent()?.as_ref()),
            (None, Some(location)) => {
                let (url, query) = location.split_once('?').unwrap_or((location, ""));
                let pin = form_urlencoded::parse(query.as_bytes()).into_owned().next();
                Ok(Self::Git {
                    url: url.to_owned(),
                    pin,
                })
            }
            (None, None) => Ok(Self::Registry),
        })
    }

    pub(crate) fn checkout(root: &Path) -> Result<Self> {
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
                    pin: Some(("rev".to_owned(), revision.to_owned())),
                })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// Replaces each `{redwave…}` in a manifest with the dependency on that crate.
    pub(crate) fn fill_dependencies(&self, template: &str) -> String {
        CRATES
            .iter()
            .fold(template.to_owned(), |text, (name, directory)| {
                let dependency = match self {
                    Self::Git { url, pin } => {
                        let keys = [("git".to_owned(), url.clone())]
                            .into_iter()
                            .chain(pin.clone());
                        Table::from_iter(keys.map(|(key, value)| (key, value.into()))).into()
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
            Self::Git { url, pin: None } => url.fmt(formatter),
            Self::Git {
                url,
                pin: Some((kind, name)),
            } if kind == "rev" => write!(formatter, "{url} at {name:.8}"),
            Self::Git {
                url,
                pin: Some((_, name)),
            } => write!(formatter, "{url} at {name}"),
            Self::Checkout(root) => root.display().fmt(formatter),
            Self::Registry => write!(formatter, "the registry, version {VERSION}"),
        }
    }
}
