//! The variables that are set, in the environment or in Cargo's configuration.

use std::{collections::BTreeMap, env, path::Path};

use anyhow::{Result, ensure};
use redwave::Platform;
use redwave_build::Target;

use super::Report;
use crate::project;

/// Returns whether those that a build reads are valid.
pub(super) fn check(report: &mut Report, usable: &[Platform]) -> bool {
    let configured = project::config().variables();
    let mut can_build = true;
    for (name, value) in BTreeMap::from_iter(env::vars_os()) {
        let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
        if !project::is_setting(&name) || text.is_empty() {
            continue;
        }
        let entry = configured.get(&*name).filter(|it| it.value == value);
        let (setting, remedy) = match entry.map(|it| it.file.display()) {
            Some(file) => (
                format!("{name}={text}, from {file}"),
                format!("remove {name} from [env] in that file"),
            ),
            None => (format!("{name}={text}"), format!("unset {name}")),
        };
        match validate(&name, &text, usable) {
            Ok(()) => report.note("set", "variable", setting),
            Err(error) => {
                report.failed("variable", format_args!("{setting}: {error}"), &remedy);
                can_build &= name == "REDWAVE_PLATFORM";
            }
        }
    }
    can_build
}

fn validate(name: &str, value: &str, usable: &[Platform]) -> Result<()> {
    match name {
        "REDWAVE_ARCH" => drop(Target::parse_list(value)?),
        "REDWAVE_PLATFORM" => ensure!(
            usable.contains(&value.parse()?),
            "that platform cannot run kernels"
        ),
        "REDWAVE_PROJECT" => ensure!(
            Path::new(value).is_absolute() && Path::new(value).join("Cargo.toml").is_file(),
            "it must be the absolute path of a directory with a Cargo.toml"
        ),
        _ => {}
    }
    Ok(())
}
