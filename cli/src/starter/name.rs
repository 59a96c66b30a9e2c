//! The names of a new project's packages.

use std::path::Path;

use anyhow::{Result, ensure};

/// Cargo keeps directories of these names beside a program.
const DIRECTORIES: [&str; 4] = ["build", "deps", "examples", "incremental"];

/// The name that was asked for, or else the directory's, as in `my-demo` for `My Demo`.
pub(crate) fn choose(asked: Option<&str>, root: &Path) -> Result<String> {
    let directory = root.file_name().unwrap_or_default().to_string_lossy();
    let name = asked.map_or_else(
        || {
            join_words(&directory, |character| {
                character.is_alphanumeric() || character == '_'
            })
        },
        str::to_owned,
    );
    let refusal = |reason: &str| {
        format!("`{name}` cannot be the package's name: {reason}. Choose another with --name")
    };
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)),
        refusal("a name starts with a letter, and has only ASCII letters, digits, `-` and `_`")
    );
    ensure!(
        !DIRECTORIES.contains(&name.as_str()),
        refusal("Cargo has a directory of that name")
    );
    ensure!(
        !is_redwaves(&name),
        refusal("it depends on a crate of that name")
    );
    Ok(name)
}

/// It must be snake case once Cargo has replaced its hyphens.
pub(crate) fn of_kernel_crate(name: &str) -> String {
    join_words(name, char::is_alphanumeric) + "-kernels"
}

fn join_words(text: &str, is_in_word: fn(char) -> bool) -> String {
    let words = text.split(|character| !is_in_word(character));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

fn is_redwaves(name: &str) -> bool {
    let suffixes = [
        "",
        "-abi",
        "-build",
        "-device",
        "-device-macros",
        "-llvm",
        "-sim-core",
    ];
    name == "hsaco-loader"
        || name
            .strip_prefix("redwave")
            .is_some_and(|rest| suffixes.contains(&rest))
}
