//! Which HIP runtime, on which kind of machine, the simulator plays: `REDWAVE_SIM_RUNTIME`.

use std::sync::LazyLock;

use hsaco_loader::Generation::{self, Cdna3, Cdna4, Rdna3, Rdna4};

use crate::runtime::Code;
use crate::settings::{self, SettingError};

/// A ROCm release, and what its build or its machine lacks.
#[derive(Clone, Copy)]
pub(crate) struct Played {
    /// Major and minor.
    release: (u32, u32),
    patch: u32,
    /// Whether the runtime was built with image support.
    images: bool,
    pub(crate) pcie_atomics: bool,
}

/// The release whose answers were recorded.
const DEFAULT: Played = Played {
    release: (6, 3),
    patch: 42_134,
    images: true,
    pcie_atomics: true,
};

/// Apart from the other settings, since versions and last errors need neither a device nor the runtime's lock.
pub(crate) static PLAYED: LazyLock<Played> =
    LazyLock::new(|| Played::from_env().unwrap_or(DEFAULT));

impl Played {
    pub(crate) fn from_env() -> Result<Self, SettingError> {
        let expected = "a release such as `7.2`, `no-images` or `no-pcie-atomics`, or several separated by commas";
        let parse = |list: &str| list.split(',').try_fold(DEFAULT, Self::with);
        Ok(settings::read("REDWAVE_SIM_RUNTIME", expected, parse)?.unwrap_or(DEFAULT))
    }

    fn with(mut self, word: &str) -> Option<Self> {
        match word.trim() {
            "no-images" => self.images = false,
            "no-pcie-atomics" => self.pcie_atomics = false,
            release => {
                let number = |text: &str| text.parse().ok().filter(|number| *number < 100);
                let (major, minor) = release.split_once('.')?;
                (self.release, self.patch) = ((number(major)?, number(minor)?), 0);
            }
        }
        Some(self)
    }

    /// What `hipRuntimeGetVersion` gives.
    pub(crate) fn version(self) -> i32 {
        let (major, minor) = self.release;
        (major * 10_000_000 + minor * 100_000 + self.patch) as i32
    }

    pub(crate) fn knows_of_host_atomics(self) -> bool {
        self.release >= (6, 0)
    }

    /// Whether it takes `hidden_dynamic_lds_size` for an argument that the caller passes.
    pub(crate) fn reads_past_arguments(self) -> bool {
        self.release <= (6, 0)
    }

    pub(crate) fn can_capture_2d_fills(self) -> bool {
        self.release > (6, 1)
    }

    /// Whether a call that succeeds leaves the thread's last error alone.
    pub(crate) fn keeps_last_error(self) -> bool {
        self.release >= (7, 0)
    }

    pub(crate) fn has_images(self, generation: Generation) -> bool {
        self.images && !matches!(generation, Cdna3 | Cdna4)
    }

    /// The code with which `hipMallocPitch` fails, if it does.
    pub(crate) fn pitch_failure(self, generation: Generation) -> Option<Code> {
        if self.release <= (6, 1) {
            (!self.has_images(generation)).then_some(Code::InvalidValue)
        } else {
            (!self.images).then_some(Code::OutOfMemory)
        }
    }

    /// Whether memory from `hipMallocAsync` loses what is stored in it, as it often does on Radeon cards.
    pub(crate) fn pools_lose_data(self, generation: Generation) -> bool {
        self.release == (7, 2) && matches!(generation, Rdna3 | Rdna4)
    }
}
