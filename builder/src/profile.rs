//! The overflow checks and debug assertions that a project's profiles ask for.
//!
//! The nested build always uses the `release` profile, so that all builds share its dependencies and
//! `dev`'s defaults do not slow kernels down. Only a check that the profile in use names itself
//! overrides `release`.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use toml::{Table, Value};

use crate::config::Config;

const CHECKS: [&str; 2] = ["overflow-checks", "debug-assertions"];

/// The profiles that share a directory with another, after that other.
const TWINS: [(&str, &str); 2] = [("dev", "test"), ("release", "bench")];

/// Values by their dotted key within a profile.
type Settings = BTreeMap<String, Value>;

/// Every place where profiles are defined.
pub(crate) struct Profiles<'a> {
    manifest: &'a Table,
    config: &'a Config,
    /// The environment variables that have been looked at.
    pub(crate) variables: BTreeSet<String>,
}

impl<'a> Profiles<'a> {
    /// `manifest` is the workspace's.
    pub(crate) fn new(manifest: &'a Table, config: &'a Config) -> Self {
        Self {
            manifest,
            config,
            variables: BTreeSet::new(),
        }
    }

    /// The `--config` values for a nested build, when the outer one uses the profile `in_use`.
    pub(crate) fn overrides(&mut self, in_use: &str) -> Vec<String> {
        // At `opt-level = 0` Cargo passes no flag for a check that is on, since that is rustc's
        // default there. But kernels are compiled with `-Copt-level=3`, whose default is off.
        let mut settings = Settings::from([("opt-level".to_owned(), 3.into())]);
        for profile in self.definitions("release") {
            let unoptimised =
                scopes(&profile).filter(|(_, scope)| scope.get("opt-level") == Some(&0.into()));
            settings.extend(unoptimised.map(|(prefix, _)| (prefix + "opt-level", 3.into())));
        }

        settings.extend(self.checks("release"));
        for name in self.lineage(in_use).iter().rev() {
            settings.extend(self.checks(name));
        }
        // A script cannot tell `test` from `dev`, or `bench` from `release`. A check that either of a
        // pair asks for is on in both, so that none is ever dropped in silence.
        if let Some((_, twin)) = TWINS.iter().find(|(base, _)| *base == in_use) {
            let checks = self.checks(twin).into_iter();
            settings.extend(checks.filter(|(_, value)| value.as_bool() == Some(true)));
        }

        // Macros and build scripts need not be compiled again for the kernels' sake. The device crate
        // is the runtime, as `core` is, and its code that reports a panic must not itself panic.
        for scope in ["build-override", "package.\"redwave-device\""] {
            settings.extend(CHECKS.map(|check| (format!("{scope}.{check}"), false.into())));
        }
        let spell = |(key, value)| format!("profile.release.{key}={value}");
        settings.into_iter().map(spell).collect()
    }

    /// A profile's name, and those of the profiles that it inherits from.
    fn lineage(&mut self, name: &str) -> Vec<String> {
        let (mut names, mut next) = (Vec::new(), Some(name.to_owned()));
        while let Some(name) = next.filter(|name| !names.contains(name)) {
            next = match name.as_str() {
                "test" => Some("dev".to_owned()),
                _ => (self.definitions(&name).iter().rev())
                    .find_map(|profile| Some(profile.get("inherits")?.as_str()?.to_owned())),
            };
            names.push(name);
        }
        names
    }

    /// The checks that one profile turns on or off itself.
    fn checks(&mut self, name: &str) -> Settings {
        let mut settings = Settings::new();
        for profile in self.definitions(name) {
            for (prefix, scope) in scopes(&profile) {
                let named = |check| Some((format!("{prefix}{check}"), scope.get(check)?.clone()));
                settings.extend(CHECKS.into_iter().filter_map(named));
            }
        }
        settings
    }

    /// A profile's table in each place that has one, each overriding those before it.
    fn definitions(&mut self, name: &str) -> Vec<Value> {
        let mut environment = Table::new();
        for key in CHECKS.into_iter().chain(["inherits"]) {
            let variable = format!("CARGO_PROFILE_{name}_{key}")
                .to_uppercase()
                .replace('-', "_");
            if let Ok(text) = env::var(&variable) {
                let value = text.parse().map_or(Value::String(text), Value::Boolean);
                environment.insert(key.to_owned(), value);
            }
            self.variables.insert(variable);
        }
        let within = |table: &Table| table.get("profile")?.get(name).cloned();
        let files = self.config.files().map(|(_, table)| table);
        ([self.manifest].into_iter().chain(files).filter_map(within))
            .chain([environment.into()])
            .collect()
    }
}

/// A profile's own table and those of its packages, each with the start of its keys.
fn scopes(profile: &Value) -> impl Iterator<Item = (String, &Value)> {
    let packages = profile.get("package").and_then(Value::as_table);
    let packages =
        (packages.into_iter().flatten()).map(|(spec, scope)| (format!("package.{spec:?}."), scope));
    [(String::new(), profile)].into_iter().chain(packages)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The checks that are named, each as its key and value.
    fn checks(manifest: &str, config: &Config, in_use: &str) -> Vec<String> {
        let manifest = manifest.parse().unwrap();
        let all = Profiles::new(&manifest, config).overrides(in_use);
        all.iter()
            .filter(|it| {
                !["opt-level", "build-override", "redwave-device"]
                    .iter()
                    .any(|fixed| it.contains(fixed))
            })
            .map(|it| it.trim_start_matches("profile.release.").to_owned())
            .collect()
    }

    #[test]
    fn the_profile_in_use_overrides_release() {
        let manifest = "[profile]
            release = { overflow-checks = true, package.a.debug-assertions = true }
            fast = { inherits = 'release', overflow-checks = false }
            faster = { inherits = 'fast', package.a.debug-assertions = false }";
        let of = |in_use| checks(manifest, &Config::default(), in_use);
        let spelt = |all, a| {
            [
                format!("overflow-checks={all}"),
                format!("package.\"a\".debug-assertions={a}"),
            ]
        };
        assert_eq!(of("dev"), spelt(true, true));
        assert_eq!(of("fast"), spelt(false, true));
        assert_eq!(of("faster"), spelt(false, false));
    }

    #[test]
    fn profiles_that_share_a_directory_get_each_others_checks() {
        for (base, twin) in TWINS {
            let manifest = format!(
                "profile.{base} = {{ overflow-checks = false, debug-assertions = true }}
                profile.{twin} = {{ overflow-checks = true, debug-assertions = false }}"
            );
            assert_eq!(
                checks(&manifest, &Config::default(), base),
                ["debug-assertions=true", "overflow-checks=true"]
            );
        }
        let manifest = "profile.test.overflow-checks = true";
        assert!(checks(manifest, &Config::default(), "release").is_empty());
    }

    #[test]
    fn nearer_configuration_wins() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        let setting = |value| format!("profile.mine.overflow-checks={value}");
        let holds = |value: bool| {
            let config = Config::read(&root.path().join("project"));
            assert_eq!(
                checks(&setting(false), &config, "mine"),
                [format!("overflow-checks={value}")]
            );
        };
        holds(false);
        write(".cargo/config.toml", &setting(true));
        holds(true);
        write("project/.cargo/config.toml", "include = ['more.toml']");
        write("project/.cargo/more.toml", &setting(false));
        holds(false);
    }
}
