//! Where in the user's source an instruction comes from.

use hsaco_loader::signature::{Site, SiteKind};
use redwave_llvm::{Frame, Instruction};

/// A line of these crates would tell a user nothing, so the call that led there is named instead.
const LIBRARIES: [&str; 2] = ["core", "redwave_device"];

pub(crate) fn users_frame(instruction: Instruction<'_>) -> Option<Frame> {
    let mut frames = instruction.frames().into_iter();
    let frame = frames.find(|frame| !LIBRARIES.contains(&frame.crate_name.as_str()))?;
    (frame.line != 0).then_some(frame)
}

/// ` at file:line:column`, or nothing if that is not known.
pub(crate) fn place(instruction: Instruction<'_>) -> String {
    let spell = |frame: Frame| format!(" at {}:{}:{}", frame.file, frame.line, frame.column);
    users_frame(instruction).map(spell).unwrap_or_default()
}

/// The site of a panic that the builder adds at `instruction`.
pub(crate) fn panic_site(kernel: &str, instruction: Instruction<'_>, message: &str) -> Site {
    let (file, line, column) = match users_frame(instruction) {
        Some(frame) => (frame.file, frame.line, frame.column),
        None => ("<unknown>".to_owned(), 0, 0),
    };
    Site::new(
        SiteKind::Panic,
        kernel,
        file,
        line,
        column,
        escaped(message),
        Vec::new(),
    )
}

/// The format string that gives `text`.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
