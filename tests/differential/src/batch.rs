//! A set of functions that share one build.

use std::fs;
use std::path::{Path, PathBuf};

use redwave_harness::Result;

use crate::case::Case;

pub(crate) struct Batch {
    pub(crate) name: String,
    pub(crate) cases: Vec<Case>,
}

impl Batch {
    /// Holds the sources and all that is built from them.
    pub(crate) fn directory(&self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("differential")
            .join(&self.name)
    }

    /// The functions, and what they share.
    pub(crate) fn source(&self) -> String {
        let modules = self.for_each(|case| case.source.clone());
        // Each imports the root, which would take quadratic time if they were all in it.
        format!(
            "{}\nmod functions {{\n{modules}}}\n",
            include_str!("../template/support.rs")
        )
    }

    pub(crate) fn for_each(&self, text: impl Fn(&Case) -> String) -> String {
        self.cases.iter().map(text).collect()
    }

    /// Leaves an unchanged file alone, so that Cargo does not build it again.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        fs::create_dir_all(self.directory())?;
        let path = self.directory().join(name);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(&path, text)?;
        }
        Ok(path)
    }
}
