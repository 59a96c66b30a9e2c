//! rustc's errors in the nested build, and whether the host build must have them too.

use std::{fs, iter, path::Path};

use cargo_metadata::{
    CompilerMessage, Message,
    diagnostic::{DiagnosticLevel, DiagnosticSpan},
};

use crate::Error;

/// What errors say of something that the host may have: an item, a crate, a later Rust's feature, or
/// a constant that only a kernel's own code evaluates.
const ABSENT_ON_THE_GPU: [&str; 6] = [
    "configured out",
    "can't find crate",
    "unlinked crate",
    "you might be missing a crate",
    "E0658",
    "E0080",
];

/// What a `cfg` tests to tell the two builds apart.
const CONDITIONS: [&str; 3] = ["gpu", "nvptx", "target_"];

/// The errors among `messages`, if there are any. The kernel crate is in the directory `kernels`.
pub(super) fn failure(messages: &[Message], kernels: &Path) -> Option<Error> {
    let errors = Vec::from_iter(messages.iter().filter_map(|message| match message {
        Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => Some(it),
        _ => None,
    }));
    let first = errors.first()?;
    let mut diagnostics =
        String::from_iter(errors.iter().flat_map(|it| it.message.rendered.as_deref()));
    if ["crate for `std`", "crate for `alloc`"]
        .iter()
        .any(|missing| diagnostics.contains(missing))
    {
        // The other errors follow from the missing prelude, and can number hundreds.
        diagnostics.truncate(diagnostics.find("\n\n").unwrap_or(diagnostics.len()));
        diagnostics.push_str("\n\nnote: a GPU has neither `std` nor `alloc`. A kernel crate and its dependencies must be `#![no_std]`\n");
    }
    let place = match span(first) {
        Some(span) => format!("{}:{}", span.file_name, span.line_start),
        None => first.target.src_path.to_string(),
    };
    Some(Error::Compile {
        cause: format!("{place}: {}", first.message.message),
        is_on_the_host_too: is_on_the_host_too(first, kernels),
        diagnostics,
    })
}

/// Where the user wrote it, outside any macro.
fn span(error: &CompilerMessage) -> Option<&DiagnosticSpan> {
    let primary = error.message.spans.iter().find(|span| span.is_primary);
    iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span)).last()
}

fn is_on_the_host_too(error: &CompilerMessage, kernels: &Path) -> bool {
    let root = error.target.src_path.as_std_path();
    // rustc names a file from the root of its workspace.
    let file = span(error).and_then(|span| {
        let mut candidates = root.ancestors().map(|it| it.join(&span.file_name));
        candidates.find(|it| it.is_file())
    });
    let is_conditional = |path: &Path| {
        let is_condition =
            |line: &str| line.contains("cfg") && CONDITIONS.iter().any(|it| line.contains(it));
        fs::read_to_string(path).is_ok_and(|source| source.lines().any(is_condition))
    };
    let text = error.message.rendered.as_deref().unwrap_or_default();
    let owner = (root.ancestors()).find(|directory| directory.join("Cargo.toml").is_file());
    owner.and_then(|it| it.canonicalize().ok()).as_deref() == Some(kernels)
        && !ABSENT_ON_THE_GPU.iter().any(|sign| text.contains(sign))
        && !is_conditional(root)
        && !file.is_some_and(|file| is_conditional(&file))
}
