//! The lines that `doctor` prints, one for each check.

use std::fmt::{self, Display, Write};

use clap::builder::styling::Style;

use crate::terminal::{BAD, GOOD, WARNING};

#[derive(Default)]
pub(super) struct Report(String);

impl Report {
    pub(super) fn ok(&mut self, subject: &str, detail: impl Display) {
        self.line(GOOD, "ok", subject, detail);
    }

    /// A fact that is neither good nor bad.
    pub(super) fn note(&mut self, verdict: &str, subject: &str, detail: impl Display) {
        self.line(Style::new(), verdict, subject, detail);
    }

    /// Something that this machine does not need.
    pub(super) fn absent(&mut self, subject: &str, detail: impl Display) {
        self.line(WARNING, "absent", subject, detail);
    }

    pub(super) fn warning(&mut self, subject: &str, detail: impl Display, remedy: &str) {
        self.line(
            WARNING,
            "warning",
            subject,
            format_args!("{detail}\nfix: {remedy}"),
        );
    }

    pub(super) fn failed(&mut self, subject: &str, detail: impl Display, remedy: &str) {
        self.line(
            BAD,
            "failed",
            subject,
            format_args!("{detail}\nfix: {remedy}"),
        );
    }

    fn line(&mut self, style: Style, verdict: &str, subject: &str, detail: impl Display) {
        let detail = detail.to_string().replace('\n', &format!("\n{:21}", ""));
        let _ = writeln!(self.0, "{style}{verdict:8}{style:#} {subject:11} {detail}");
    }
}

impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
