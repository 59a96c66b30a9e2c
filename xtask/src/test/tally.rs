//! Running test programs, and adding up what they report.

use std::io::{BufRead, BufReader};

use anyhow::Result;
use duct::Expression;

#[derive(Default)]
pub(super) struct Tally {
    /// Passed, failed and skipped.
    counts: [usize; 3],
    /// All that the programs printed.
    log: Vec<String>,
    /// The failures and skips, to repeat at the end.
    notable: Vec<String>,
}

impl Tally {
    /// Runs a program that prints its own counts, once or more.
    pub(super) fn suite(&mut self, name: &str, program: &Expression) -> Result<()> {
        let before = self.counts;
        self.print(format!("\n== {name}"));
        let succeeded = self.follow(program)?;
        // A crash prints no counts, and a suite that ran nothing has shown nothing.
        if self.counts == before || !succeeded && self.counts[1] == before[1] {
            self.counts[1] += 1;
        }
        if self.counts[1] > before[1] {
            self.notable.push(format!("FAILED: {name}"));
        }
        Ok(())
    }

    /// Runs a program that is one test.
    pub(super) fn program(&mut self, name: &str, program: &Expression) -> Result<()> {
        let succeeded = self.follow(program)?;
        self.counts[usize::from(!succeeded)] += 1;
        self.print(format!(
            "test {name} ... {}",
            if succeeded { "ok" } else { "FAILED" }
        ));
        Ok(())
    }

    pub(super) fn succeeded(&self) -> bool {
        self.counts[1] == 0
    }

    pub(super) fn summary(&self) -> String {
        let [passed, failed, skipped] = self.counts;
        let notable: String = self
            .notable
            .iter()
            .map(|line| format!("{line}\n"))
            .collect();
        format!("\n{notable}{passed} passed, {failed} failed, {skipped} skipped\n")
    }

    pub(super) fn report(&self) -> String {
        self.log.join("\n") + "\n" + &self.summary()
    }

    fn follow(&mut self, program: &Expression) -> Result<bool> {
        let output = program.stderr_to_stdout().unchecked().reader()?;
        for line in BufReader::new(&output).split(b'\n') {
            self.print(String::from_utf8_lossy(&line?).into_owned());
        }
        Ok(output.try_wait()?.is_some_and(|exit| exit.status.success()))
    }

    fn print(&mut self, line: String) {
        println!("{line}");
        if let Some(counts) = counts_in(&line) {
            self.counts = std::array::from_fn(|index| self.counts[index] + counts[index]);
        } else if line.starts_with("test ")
            && [" ... FAILED", " ... ignored"]
                .iter()
                .any(|result| line.contains(result))
        {
            self.notable
                .push(line.split_whitespace().collect::<Vec<_>>().join(" "));
        }
        self.log.push(line);
    }
}

/// Reads the closing line of libtest or of the scenarios.
fn counts_in(line: &str) -> Option<[usize; 3]> {
    let counts = match line.strip_prefix("test result: ") {
        Some(result) => result.split_once(". ")?.1,
        None => line,
    };
    match *counts.split_whitespace().collect::<Vec<_>>() {
        [
            passed,
            "passed;" | "passed,",
            failed,
            "failed;" | "failed,",
            skipped,
            "ignored;" | "skipped",
            ..,
        ] => Some([
            passed.parse().ok()?,
            failed.parse().ok()?,
            skipped.parse().ok()?,
        ]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use duct::cmd;

    use super::*;

    fn tally_of(script: &str) -> [usize; 3] {
        let mut tally = Tally::default();
        tally.suite("script", &cmd!("sh", "-c", script)).unwrap();
        tally.counts
    }

    #[test]
    fn adds_up_both_kinds_of_closing_line() {
        assert_eq!(
            tally_of(
                "echo 'test result: FAILED. 3 passed; 1 failed; 2 ignored; 0 measured'; echo '20 passed, 0 failed, 3 skipped'; exit 1"
            ),
            [23, 1, 5]
        );
    }

    #[test]
    fn a_crash_or_an_empty_run_is_a_failure() {
        assert_eq!(
            tally_of("echo '4 passed, 0 failed, 0 skipped'; kill -9 $$"),
            [4, 1, 0]
        );
        assert_eq!(tally_of("true"), [0, 1, 0]);
    }
}
