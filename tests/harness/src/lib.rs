//! A test harness whose skips are reported, with their reasons.
//!
//! ```no_run
//! use redwave_harness::{Result, tests, tool};
//!
//! fn clang_runs() -> Result {
//!     assert!(tool("clang-22")?.arg("--version").status()?.success());
//!     Ok(())
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     redwave_harness::run(tests![clang_runs])
//! }
//! ```

use std::{
    env,
    ffi::{CStr, c_char, c_void},
    fmt,
    process::{Command, ExitCode, Stdio},
};

pub use anyhow::{Context, anyhow, bail, ensure};
use libtest_mimic::{Arguments, Completion, Trial};

/// What a test returns. An error that is a [`Skip`] skips it.
pub type Result<T = ()> = anyhow::Result<T>;

/// Set, to a test's name, in the process that [`Test::alone`] starts for it.
const ALONE: &str = "REDWAVE_TEST_ALONE";
/// Starts the line by which such a process reports a skip.
const SKIPPED: &str = "redwave-harness skip: ";

/// Why a test could not run.
#[derive(Debug)]
pub enum Skip {
    /// An outside program or library is missing. In CI this is a failure.
    Tool(String),
    /// The machine lacks the hardware, or the test does not apply to it.
    Hardware(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(name) => write!(formatter, "{name} is not installed"),
            Self::Hardware(reason) => formatter.write_str(reason),
        }
    }
}

impl std::error::Error for Skip {}

/// The simulator's function for [`counters`].
pub const COUNTERS: &str = "redwaveSimCounters";

/// The simulator's report on the last launch, or null. Asking for one turns counting on.
///
/// # Safety
/// `symbol` must be the address of [`COUNTERS`].
pub unsafe fn counters(symbol: *const c_void) -> Result<serde_json::Value> {
    // SAFETY: that is the function's signature, and it gives null or a C string.
    let json = unsafe {
        let text = std::mem::transmute::<*const c_void, extern "C" fn() -> *const c_char>(symbol)();
        if text.is_null() {
            c"null"
        } else {
            CStr::from_ptr(text)
        }
    };
    Ok(serde_json::from_slice(json.to_bytes())?)
}

/// A command for a program on `PATH`, or a skip if there is none.
pub fn tool(name: &str) -> Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path)
        .map(|directory| directory.join(name))
        .find(|file| file.is_file());
    Ok(Command::new(
        found.ok_or_else(|| Skip::Tool(name.to_owned()))?,
    ))
}

/// Runs `command` and returns its standard output. A failure carries all that it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{stderr}",
        output.status
    );
    Ok(stdout.into_owned())
}

/// One named test.
pub struct Test {
    name: String,
    body: Box<dyn FnOnce() -> Result + Send>,
}

/// A `Vec` of [`Test`]s, named after the listed functions.
#[macro_export]
macro_rules! tests {
    ($($function:path),* $(,)?) => { vec![$($crate::Test::new(stringify!($function), $function)),*] };
}

impl Test {
    /// A test that runs `body`.
    pub fn new(name: impl Into<String>, body: impl FnOnce() -> Result + Send + 'static) -> Self {
        Self {
            name: name.into(),
            body: Box::new(body),
        }
    }

    /// Runs the test in a process of its own, with these environment variables.
    pub fn alone(self, variables: &[(&str, &str)]) -> Self {
        if env::var(ALONE).is_ok_and(|name| name == self.name) {
            return self;
        }
        let variables: Vec<(String, String)> = variables
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect();
        Self::new(self.name.clone(), move || {
            let printed = output_of(
                Command::new(env::current_exe()?)
                    .env(ALONE, self.name)
                    .envs(variables)
                    .stderr(if env::args().any(|flag| flag == "--nocapture") {
                        Stdio::inherit()
                    } else {
                        Stdio::piped()
                    }),
            )?;
            match printed.lines().find_map(|line| line.strip_prefix(SKIPPED)) {
                Some(reason) => Err(Skip::Hardware(reason.to_owned()).into()),
                None => Ok(()),
            }
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs it here, and returns the reason if it skipped.
    pub fn run(self) -> Result<Option<String>> {
        let Err(error) = (self.body)() else {
            return Ok(None);
        };
        match error.downcast_ref::<Skip>() {
            Some(Skip::Tool(_)) if env::var_os("CI").is_some() => Err(error),
            Some(skip) => Ok(Some(skip.to_string())),
            None => Err(error),
        }
    }
}

/// In a process started by [`Test::alone`], runs that test and returns how to exit.
pub fn run_if_alone(tests: &mut Vec<Test>) -> Option<ExitCode> {
    let name = env::var(ALONE).ok()?;
    let test = tests.extract_if(.., |test| test.name == name).next();
    Some(match test.context("no such test").and_then(Test::run) {
        Ok(skip) => {
            skip.inspect(|reason| println!("{SKIPPED}{reason}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    })
}

/// Runs the tests that the command line selects, as `cargo test` would.
pub fn run(mut tests: Vec<Test>) -> ExitCode {
    if let Some(exit) = run_if_alone(&mut tests) {
        return exit;
    }
    let trial = |test: Test| {
        Trial::ignorable_test(test.name.clone(), move || match test.run() {
            Ok(None) => Ok(Completion::Completed),
            Ok(reason) => Ok(Completion::Ignored { reason }),
            Err(error) => Err(format!("{error:#}").into()),
        })
    };
    libtest_mimic::run(
        &Arguments::from_args(),
        tests.into_iter().map(trial).collect(),
    )
    .exit_code()
}
