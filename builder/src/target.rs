//! What a build can be for.

use std::{fmt, fs, path::Path, str::FromStr};

use hsaco_loader::{HOPPER_BUNDLE_ID, InstructionSet, PTX_BUNDLE_ID, TargetId};

use crate::{Error, Result};

const DEFAULT_PROCESSORS: &str =
    "gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201";
const PTX_PROCESSOR: &str = "sm_80";
const HOPPER_PROCESSOR: &str = "sm_90a";

/// One image of a bundle. It parses from `gfx1100`, `GFX942:sramecc+:xnack-` or `ptx`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    /// A code object for an AMD processor.
    Amd(TargetId),
    /// PTX, which NVIDIA's driver compiles for any GPU of compute capability 8.0 or later.
    Ptx,
    /// PTX with `wgmma`, for compute capability 9.0 alone. It comes with [`Ptx`](Self::Ptx), if the crate has a block's 16-bit product.
    Hopper,
}

/// The targets that one run of rustc serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Architecture {
    Amdgcn,
    Nvptx,
}

impl Target {
    /// Twelve AMD processors from Vega 20 to RDNA4, and those in this machine.
    pub fn defaults() -> Vec<Self> {
        let usual = DEFAULT_PROCESSORS
            .split(' ')
            .filter_map(|name| name.parse().ok());
        usual.chain(Self::in_machine()).collect()
    }

    /// The AMD processors in this machine, as the kernel's driver lists them.
    pub fn in_machine() -> Vec<Self> {
        processors_in(Path::new("/sys/class/kfd/kfd/topology/nodes"))
    }

    /// Reads names that are separated by commas or spaces.
    pub fn parse_list(names: &str) -> Result<Vec<Self>> {
        hsaco_loader::names_in(names).map(str::parse).collect()
    }

    pub(crate) fn architecture(&self) -> Architecture {
        match self {
            Self::Amd(_) => Architecture::Amdgcn,
            Self::Ptx | Self::Hopper => Architecture::Nvptx,
        }
    }

    pub(crate) fn processor(&self) -> &'static str {
        match self {
            Self::Amd(id) => id.processor(),
            Self::Ptx => PTX_PROCESSOR,
            Self::Hopper => HOPPER_PROCESSOR,
        }
    }

    /// What an AMD processor has.
    pub(crate) fn isa(&self) -> Option<&'static InstructionSet> {
        match self {
            Self::Amd(id) => Some(id.facts().isa),
            Self::Ptx | Self::Hopper => None,
        }
    }

    /// LLVM's feature string.
    pub(crate) fn features(&self) -> String {
        let id = match self {
            Self::Amd(id) => id,
            // These need the drivers of CUDA 11.8 and 12.0.
            Self::Ptx => return "+ptx78".to_owned(),
            Self::Hopper => return "+ptx80".to_owned(),
        };
        let settings = [("sramecc", id.sramecc()), ("xnack", id.xnack())];
        let features = settings
            .into_iter()
            .filter_map(|(name, on)| Some(format!("{}{name}", if on? { '+' } else { '-' })));
        features.collect::<Vec<_>>().join(",")
    }

    pub(crate) fn bundle_id(&self) -> String {
        match self {
            Self::Amd(id) => id.bundle_id(),
            Self::Ptx => PTX_BUNDLE_ID.to_owned(),
            Self::Hopper => HOPPER_BUNDLE_ID.to_owned(),
        }
    }

    pub(crate) fn file_name(&self) -> String {
        let stem = if *self == Self::Ptx {
            PTX_PROCESSOR.to_owned()
        } else {
            self.to_string()
        };
        format!("{stem}.{}", self.architecture().extension())
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if ["ptx", PTX_PROCESSOR]
            .iter()
            .any(|ptx| name.trim().eq_ignore_ascii_case(ptx))
        {
            return Ok(Self::Ptx);
        }
        if name.trim().eq_ignore_ascii_case(HOPPER_PROCESSOR) {
            return Ok(Self::Hopper);
        }
        name.parse().map(Self::Amd).map_err(Error::UnknownTarget)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd(id) => id.fmt(formatter),
            Self::Ptx => formatter.pad("ptx"),
            Self::Hopper => formatter.pad(HOPPER_PROCESSOR),
        }
    }
}

impl Architecture {
    pub(crate) fn triple(self) -> &'static str {
        match self {
            Self::Amdgcn => "amdgcn-amd-amdhsa",
            Self::Nvptx => "nvptx64-nvidia-cuda",
        }
    }

    /// rustc must be given a processor. Nothing is optimised for it, and its name is then dropped.
    pub(crate) fn nominal_processor(self) -> &'static str {
        match self {
            Self::Amdgcn => "gfx900",
            Self::Nvptx => PTX_PROCESSOR,
        }
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Amdgcn => "hsaco",
            Self::Nvptx => "ptx",
        }
    }
}

/// A node's `gfx_target_version` is decimal: 90010 is gfx90a, and a CPU has 0.
fn processors_in(nodes: &Path) -> Vec<Target> {
    let processor = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let version: u32 = properties
            .lines()
            .find_map(|line| line.strip_prefix("gfx_target_version "))?
            .trim()
            .parse()
            .ok()?;
        format!(
            "gfx{}{:x}{:x}",
            version / 10_000,
            version / 100 % 100,
            version % 100
        )
        .parse()
        .ok()
    };
    fs::read_dir(nodes)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(processor)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_gpus_among_the_nodes() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90_010, 110_003].into_iter().enumerate() {
            let node = nodes.path().join(node.to_string());
            fs::create_dir(&node).unwrap();
            fs::write(
                node.join("properties"),
                format!("simd_count 4\ngfx_target_version {version}\n"),
            )
            .unwrap();
        }
        let mut found: Vec<_> = processors_in(nodes.path())
            .iter()
            .map(Target::to_string)
            .collect();
        found.sort();
        assert_eq!(found, ["gfx1103", "gfx90a"]);
    }

    #[test]
    fn reads_names_as_typed() {
        let targets = Target::parse_list("GFX1100, gfx942:sramecc+:xnack-;PTX").unwrap();
        let described: Vec<_> = targets
            .iter()
            .map(|target| (target.processor(), target.features()))
            .collect();
        assert_eq!(
            described,
            [
                ("gfx1100", String::new()),
                ("gfx942", "+sramecc,-xnack".into()),
                ("sm_80", "+ptx78".into())
            ]
        );
        assert!(
            Target::parse_list("gfx9999")
                .unwrap_err()
                .to_string()
                .contains("gfx9999")
        );
    }
}
