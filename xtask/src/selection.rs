//! Where kernels run: the options that `run`, `test` and `bench` share.

use std::{env, path::Path};

use clap::ValueEnum;
use duct::Expression;
use redwave_build::Target;

/// The simulated processors that every kernel crate of this repository is built for.
pub(crate) const FAMILIES: [&str; 3] = ["gfx1100", "gfx1201", "gfx942"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Platform {
    /// An AMD GPU, through HIP
    Amd,
    /// An NVIDIA GPU, through the CUDA driver
    Nvidia,
    /// The simulator
    Sim,
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Where to run [default: the first GPU, else the simulator]
    #[arg(long, ignore_case = true)]
    pub(crate) platform: Option<Platform>,
    /// The processor to build for and, on the simulator, to simulate [default: gfx1100]
    #[arg(long, value_name = "ARCH")]
    pub(crate) arch: Option<Target>,
}

impl Selection {
    /// The value for `--features`. PTX costs a second build of `core`, so it is made only if needed.
    pub(crate) fn features(&self) -> &'static str {
        let wanted = match self.platform {
            Some(platform) => platform == Platform::Nvidia,
            None => {
                Path::new("/dev/nvidiactl").exists()
                    || env::var("REDWAVE_PLATFORM")
                        .is_ok_and(|name| name.eq_ignore_ascii_case("nvidia"))
            }
        };
        if wanted { "nvidia" } else { "" }
    }

    pub(crate) fn apply(&self, mut command: Expression) -> Expression {
        if let Some(platform) = self
            .platform
            .and_then(|platform| platform.to_possible_value())
        {
            command = command.env("REDWAVE_PLATFORM", platform.get_name());
        }
        if let Some(arch @ Target::Amd(id)) = &self.arch {
            command = command.env("REDWAVE_SIM_ARCH", arch.to_string());
            // Changing the list rebuilds every kernel crate, so it is left alone where it can be.
            if !FAMILIES.contains(&id.processor()) {
                let all: Vec<String> = Target::defaults()
                    .iter()
                    .map(Target::to_string)
                    .chain([id.processor().to_owned()])
                    .collect();
                command = command.env("REDWAVE_ARCH", all.join(","));
            }
        }
        command
    }
}
