//! The files that `new` and `init` write.

pub(crate) mod name;
pub(crate) mod origin;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use self::origin::Origin;

pub(crate) const MANIFEST: &str = include_str!("../starter/Cargo.toml.in");
/// The part of the manifest that only the root of a workspace may have.
pub(crate) const WORKSPACE: &str = include_str!("../starter/workspace.toml.in");

pub(crate) const PROGRAM: [(&str, &str); 3] = [
    (".gitignore", "/target/\n"),
    ("src/main.rs", include_str!("../starter/src/main.rs")),
    (
        "tests/vector_add.rs",
        include_str!("../starter/tests/vector_add.rs"),
    ),
];

pub(crate) const KERNEL_CRATE: [(&str, &str); 3] = [
    (
        "Cargo.toml",
        include_str!("../starter/kernels/Cargo.toml.in"),
    ),
    ("build.rs", include_str!("../starter/kernels/build.rs")),
    ("src/lib.rs", include_str!("../starter/kernels/src/lib.rs")),
];

/// What fills in the templates.
pub(crate) struct Starter<'a> {
    /// Of the program's package.
    pub(crate) name: &'a str,
    pub(crate) origin: &'a Origin,
}

impl Starter<'_> {
    pub(crate) fn fill(&self, template: &str) -> String {
        let text = template
            .replace("{name}", self.name)
            .replace("{kernels}", &name::of_kernel_crate(self.name));
        self.origin.fill_dependencies(&text)
    }

    /// Fails rather than replace a file.
    pub(crate) fn write(&self, directory: &Path, files: &[(&str, &str)]) -> io::Result<()> {
        for (file, template) in files {
            let path = directory.join(file);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            File::create_new(path)?.write_all(self.fill(template).as_bytes())?;
        }
        Ok(())
    }
}
