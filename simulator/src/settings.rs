//! The `REDWAVE_SIM_*` environment variables.

use std::env;
use std::path::PathBuf;

use hsaco_loader::TargetId;

use crate::engine::Processor;
use crate::played::Played;

/// Peer access is kept as one bit for each device.
const MAX_DEVICES: usize = 64;

/// A variable with a value that the simulator cannot use.
#[derive(Debug, thiserror::Error)]
#[error("{name} is `{value}`, but it must be {expected}")]
pub(crate) struct SettingError {
    name: &'static str,
    value: String,
    expected: String,
}

/// Deliberately wrong behaviour, with which a test suite can show that it is able to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sabotage {
    /// A copy or fill overtakes the kernel queued just before it.
    ReorderStream,
    /// A copy between two devices moves nothing.
    DropPeerCopy,
}

/// What one device pretends to be.
#[derive(Clone)]
pub(crate) struct Model {
    /// As `gcnArchName` gives it.
    pub(crate) target: TargetId,
    pub(crate) processor: Processor,
}

pub(crate) struct Settings {
    pub(crate) devices: Vec<Model>,
    /// Bytes of memory on each device.
    pub(crate) memory: u64,
    pub(crate) check_all: bool,
    pub(crate) seed: Option<u64>,
    pub(crate) last_first: bool,
    pub(crate) work_limit: Option<u64>,
    pub(crate) print_counters: bool,
    /// The file to which each launch adds its counts by source line.
    pub(crate) profile: Option<PathBuf>,
    pub(crate) sabotage: Option<Sabotage>,
}

impl Settings {
    pub(crate) fn from_env() -> Result<Self, SettingError> {
        Played::from_env()?;
        let processors = Processor::NAMES.join(", ");
        let models = read(
            "REDWAVE_SIM_ARCH",
            &format!("one or more of {processors}, separated by commas"),
            |list| hsaco_loader::names_in(list).map(model).collect(),
        )?;
        let mut models: Vec<Model> = models.unwrap_or_default();
        if models.is_empty() {
            models.extend(model("gfx1100"));
        }
        let count = read(
            "REDWAVE_SIM_DEVICES",
            &format!("a number from 0 to {MAX_DEVICES}"),
            |count| count.parse().ok().filter(|count| *count <= MAX_DEVICES),
        )?;
        let count = count.unwrap_or(models.len().clamp(2, MAX_DEVICES));
        Ok(Self {
            devices: models.into_iter().cycle().take(count).collect(),
            memory: read(
                "REDWAVE_SIM_MEMORY",
                "a size such as `512M` or `2GiB`",
                size,
            )?
            .unwrap_or(1 << 30),
            check_all: choose("REDWAVE_SIM_CHECK", &[("memory", false), ("all", true)])?
                .unwrap_or(false),
            seed: read("REDWAVE_SIM_SEED", "a whole number below 2^64", number)?,
            last_first: choose(
                "REDWAVE_SIM_BLOCKS",
                &[("together", false), ("last-first", true)],
            )?
            .unwrap_or(false),
            work_limit: read(
                "REDWAVE_SIM_WORK_LIMIT",
                "a positive whole number",
                |limit| number(limit).filter(|limit| *limit > 0),
            )?,
            print_counters: choose(
                "REDWAVE_SIM_COUNTERS",
                &[
                    ("1", true),
                    ("true", true),
                    ("on", true),
                    ("0", false),
                    ("false", false),
                    ("off", false),
                ],
            )?
            .unwrap_or(false),
            profile: (env::var_os("REDWAVE_SIM_PROFILE").filter(|path| !path.is_empty()))
                .map(PathBuf::from),
            sabotage: choose(
                "REDWAVE_SIM_FAULT",
                &[
                    ("reorder-stream", Sabotage::ReorderStream),
                    ("drop-peer-copy", Sabotage::DropPeerCopy),
                ],
            )?,
        })
    }
}

/// Parses a variable in lower case. An empty one counts as unset.
pub(crate) fn read<T>(
    name: &'static str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, SettingError> {
    let value = env::var_os(name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    match value.trim().to_lowercase().as_str() {
        "" => Ok(None),
        text => parse(text).map(Some).ok_or(SettingError {
            name,
            value,
            expected: expected.into(),
        }),
    }
}

fn choose<T: Copy>(name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>, SettingError> {
    let words: Vec<_> = choices
        .iter()
        .map(|(word, _)| format!("`{word}`"))
        .collect();
    read(name, &format!("one of {}", words.join(", ")), |text| {
        choices
            .iter()
            .find(|(word, _)| *word == text)
            .map(|(_, choice)| *choice)
    })
}

fn model(name: &str) -> Option<Model> {
    let mut target: TargetId = name.parse().ok()?;
    // A card has a setting for each feature of its processor. These are the usual ones.
    for feature in ["sramecc+", "xnack-"] {
        target = format!("{target}:{feature}").parse().unwrap_or(target);
    }
    Some(Model {
        processor: Processor::named(target.processor())?,
        target,
    })
}

fn number(text: &str) -> Option<u64> {
    let text = text.replace('_', "");
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn size(text: &str) -> Option<u64> {
    let binary = parse_size::Config::new().with_binary();
    binary.parse_size(text).ok().filter(|bytes| *bytes > 0)
}
