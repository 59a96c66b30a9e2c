//! The files in `cases/`.
//!
//! `//= name` starts a case, and what precedes the first is part of them all. `//~ text` is text
//! that the error must have, and marks the line that the compiler must blame.

use redwave_harness::{Result, Test, ensure};

pub(crate) struct Case {
    pub(crate) name: &'static str,
    marked: String,
}

impl Case {
    /// The program without its marks. An error quotes its line, so it would always have a mark's text.
    pub(crate) fn source(&self) -> String {
        let code = |line| str::split_once(line, "//~ ").map_or(line, |(code, _)| code);
        Vec::from_iter(self.marked.lines().map(code)).join("\n")
    }

    /// Each expected text, and its line.
    pub(crate) fn expectations(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..)
            .zip(self.marked.lines())
            .filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1)))
    }

    pub(crate) fn check_message(&self, message: &str) -> Result {
        ensure!(self.expectations().count() > 0, "the case expects nothing");
        for (_, text) in self.expectations() {
            ensure!(message.contains(text), "expected \"{text}\" in:\n{message}");
        }
        Ok(())
    }
}

/// A test for each case in `text`.
pub(crate) fn tests(group: &str, text: &'static str, check: fn(&Case) -> Result) -> Vec<Test> {
    let mut parts = text.split("//= ");
    let common = parts.next().unwrap_or_default();
    let test = |part: &'static str| {
        let (name, own) = part.split_once('\n').unwrap_or((part, ""));
        let case = Case {
            name,
            marked: format!("{common}{own}"),
        };
        Test::new(format!("{group}::{name}"), move || check(&case))
    };
    parts.map(test).collect()
}
