//! Adding to a user's manifest. Nothing in it is moved or replaced.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

pub(super) struct Manifest {
    path: PathBuf,
    original: String,
    document: DocumentMut,
}

impl Manifest {
    pub(super) fn read(directory: &Path) -> Result<Self> {
        let path = directory.join("Cargo.toml");
        let original = fs::read_to_string(&path)?;
        let document = original.parse()?;
        Ok(Self {
            path,
            original,
            document,
        })
    }

    /// Lists the kernel crate in the workspace, and adds the settings of the starter's profile that are missing.
    pub(super) fn add_member(&mut self, directory: &Path, starter: &str) -> Result<()> {
        let workspace = table(self.document.as_table_mut(), "workspace")?;
        append(workspace, "members", text(directory)?)?;

        let (starter, mut ours): (DocumentMut, &mut dyn TableLike) =
            (starter.parse()?, self.document.as_table_mut());
        let mut settings = starter.as_item();
        for key in ["profile", "dev", "package", "redwave-sim-core"] {
            (ours, settings) = (table(ours, key)?, &settings[key]);
        }
        for (key, value) in settings.as_table().into_iter().flatten() {
            ours.entry(key).or_insert(value.clone());
        }
        Ok(())
    }

    /// Adds the dependencies and the feature that the starter's program has.
    pub(super) fn depend_on_kernels(&mut self, directory: &Path, starter: &str) -> Result<()> {
        let mut starter: DocumentMut = starter.parse()?;
        starter["dependencies"]["kernels"]["path"] = toml_edit::value(text(directory)?);
        let dependencies = table(self.document.as_table_mut(), "dependencies")?;
        ensure!(
            !dependencies.contains_key("kernels"),
            "{} has a dependency called `kernels` already",
            self.path.display()
        );
        for (name, source) in starter["dependencies"].as_table().into_iter().flatten() {
            dependencies.entry(name).or_insert(source.clone());
        }
        append(
            table(self.document.as_table_mut(), "features")?,
            "nvidia",
            "kernels/nvidia",
        )
    }

    pub(super) fn save(&self) -> Result<()> {
        let mut text = self.document.to_string();
        // The editor writes Unix line ends.
        if self.original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        self.write(&text)
    }

    pub(super) fn restore(&self) -> Result<()> {
        let is_unchanged = fs::read_to_string(&self.path).is_ok_and(|it| it == self.original);
        if is_unchanged {
            Ok(())
        } else {
            self.write(&self.original)
        }
    }

    fn write(&self, text: &str) -> Result<()> {
        fs::write(&self.path, text).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn text(path: &Path) -> Result<&str> {
    (path.to_str()).with_context(|| {
        format!(
            "a manifest cannot name `{}`, which is not UTF-8",
            path.display()
        )
    })
}

/// The table under `key`, which is made if it is missing.
fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, new.into());
    }
    let found = parent.get_mut(key).and_then(Item::as_table_like_mut);
    found.with_context(|| format!("`{key}` is not a table"))
}

/// Adds `entry` to the list under `key`, on a line of its own if the last one has that.
fn append(parent: &mut dyn TableLike, key: &str, entry: &str) -> Result<()> {
    let list = parent
        .entry(key)
        .or_insert(toml_edit::value(Array::new()))
        .as_array_mut();
    let list = list.with_context(|| format!("`{key}` is not a list"))?;
    let before_last = list
        .iter()
        .last()
        .and_then(|it| it.decor().prefix()?.as_str());
    match before_last.and_then(|it| it.rsplit_once('\n')) {
        _ if list.iter().any(|it| it.as_str() == Some(entry)) => {}
        Some((_, indent)) if list.trailing_comma() => {
            // A comment after the last entry stays with that.
            let trailing = list.trailing().as_str().unwrap_or_default().to_owned();
            let (comment, end) = trailing.rsplit_once('\n').unwrap_or((&trailing, ""));
            let entry = Value::from(entry).decorated(format!("{comment}\n{indent}"), "");
            list.set_trailing(format!("\n{end}"));
            list.push_formatted(entry);
        }
        _ => list.push(entry),
    }
    Ok(())
}
