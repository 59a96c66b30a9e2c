//! Messages in Cargo's style. `anstream` leaves the colours out unless they go to a terminal.

use std::fmt::Display;

use anstream::eprintln;
use clap::builder::styling::{AnsiColor, Style};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(crate) fn status(verb: &str, subject: impl Display) {
    eprintln!("{GOOD}{verb:>12}{GOOD:#} {subject}");
}

pub(crate) fn installing(what: &str) {
    status("Installing", what);
}

pub(crate) fn warning(message: impl Display) {
    eprintln!("{WARNING}warning{WARNING:#}: {message}");
}

pub(crate) fn error(message: impl Display) {
    eprintln!("{BAD}error{BAD:#}: {}", message.to_string().trim_end());
}
