//! Files that several builds may use at once.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use crate::{Error, Result};

/// Creates `directory`, and keeps other builds out of it until the result is dropped.
pub(crate) fn lock(directory: &Path) -> Result<File> {
    let path = directory.join(".lock");
    fs::create_dir_all(directory).map_err(Error::io(directory))?;
    let file = File::create(&path).map_err(Error::io(&path))?;
    file.lock().map_err(Error::io(path))?;
    Ok(file)
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::io(path))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(Error::io(path))
}

pub(crate) fn read_toml(path: &Path) -> Result<toml::Table> {
    (read_text(path)?.parse()).map_err(|error| Error::io(path)(io::Error::other(error)))
}

/// Replaces a file in one step, unless it already has these contents. The caller holds a lock.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let partial = path.with_added_extension("partial");
    fs::write(&partial, contents)
        .and_then(|()| fs::rename(&partial, path))
        .map_err(Error::io(path))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_file(path).map_err(Error::io(path))
    } else {
        Ok(())
    }
}
