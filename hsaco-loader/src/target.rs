//! Target ids: a processor, and the modes that code needs or that a device is in.

use std::fmt;
use std::str::FromStr;

use crate::processor::{Feature, PROCESSORS, Processor};
use crate::{Error, Result};

const TRIPLE: &str = "amdgcn-amd-amdhsa-";

/// A processor with optional `sramecc` and `xnack` settings, as in HIP's `gcnArchName`.
///
/// Parsing ignores case, surrounding space and the order of the features.
///
/// ```
/// use hsaco_loader::TargetId;
///
/// let device: TargetId = "GFX942:xnack-:sramecc+".parse()?;
/// assert_eq!(device.to_string(), "gfx942:sramecc+:xnack-");
/// assert!("gfx942".parse::<TargetId>()?.runs_on(&device));
/// assert!(!"gfx942:xnack+".parse::<TargetId>()?.runs_on(&device));
/// # Ok::<(), hsaco_loader::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    row: usize,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

impl TargetId {
    /// Every known processor, generic ones included, with no feature set.
    pub fn all() -> impl Iterator<Item = TargetId> {
        (0..PROCESSORS.len()).map(|row| Self {
            row,
            sramecc: None,
            xnack: None,
        })
    }

    /// The processor's name, such as `gfx942`.
    pub fn processor(&self) -> &'static str {
        self.facts().name
    }

    /// Whether error correction of on-chip memory is on, off, or left open.
    pub fn sramecc(&self) -> Option<bool> {
        self.sramecc
    }

    /// Whether replay after a page fault is on, off, or left open.
    pub fn xnack(&self) -> Option<bool> {
        self.xnack
    }

    /// Whether this names a family, such as `gfx11-generic`. Those need code object v6 and ROCm 6.4.
    pub fn is_generic(&self) -> bool {
        self.processor().ends_with("-generic")
    }

    /// Whether code built for this target runs on `device`.
    ///
    /// The processor must be the device's own or its generic family. A feature that this target sets must have the
    /// same setting on the device.
    pub fn runs_on(&self, device: &TargetId) -> bool {
        (self.row == device.row || device.facts().generic == Some(self.processor()))
            && (self.sramecc.is_none() || self.sramecc == device.sramecc)
            && (self.xnack.is_none() || self.xnack == device.xnack)
    }

    /// The id of this target's entry in a bundle.
    pub fn bundle_id(&self) -> String {
        format!("hipv4-{TRIPLE}-{self}")
    }

    pub(crate) fn from_bundle_id(id: &str) -> Option<Self> {
        let (_offload_kind, rest) = id.split_once('-')?;
        Self::from_triple(rest)
    }

    /// Reads the form `amdgcn-amd-amdhsa--gfx942:xnack-`, whatever its environment field. Newer LLVM spells the
    /// architecture `amdgpu`, and may add the processor's version, as in `amdgpu9.42`.
    pub(crate) fn from_triple(text: &str) -> Option<Self> {
        let (architecture, rest) = text.split_once("-amd-amdhsa-")?;
        if architecture != "amdgcn" && !architecture.starts_with("amdgpu") {
            return None;
        }
        rest[rest.find("gfx")?..].parse().ok()
    }

    pub(crate) fn from_elf_flags(flags: u32) -> Result<Self> {
        let machine = flags as u8;
        // Two bits a feature: unsupported, any, off, on.
        let setting = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
        let row = PROCESSORS
            .iter()
            .position(|processor| processor.machine == machine)
            .ok_or(Error::UnknownMachine(machine))?;
        Ok(Self {
            row,
            sramecc: setting(10),
            xnack: setting(8),
        })
    }

    /// What the processor has.
    pub fn facts(&self) -> &'static Processor {
        &PROCESSORS[self.row]
    }

    fn set(&mut self, text: &str) -> Result<(), String> {
        let processor = self.facts();
        let (feature, slot, name) = match text.strip_suffix(['+', '-']) {
            Some(name @ "sramecc") => (Feature::Sramecc, &mut self.sramecc, name),
            Some(name @ "xnack") => (Feature::Xnack, &mut self.xnack, name),
            _ => {
                return Err(format!(
                    "`{text}` is none of `sramecc+`, `sramecc-`, `xnack+` and `xnack-`"
                ));
            }
        };
        if !processor.features.contains(&feature) {
            return Err(format!("{} has no {name} setting", processor.name));
        }
        match slot.replace(text.ends_with('+')) {
            Some(_) => Err(format!("{name} is given twice")),
            None => Ok(()),
        }
    }
}

/// The names in a list as a user types it, with commas, semicolons or white space between them.
///
/// ```
/// let names = hsaco_loader::names_in("gfx1100, gfx942:xnack-;gfx90a\r\n\tgfx906,");
/// assert!(names.eq(["gfx1100", "gfx942:xnack-", "gfx90a", "gfx906"]));
/// ```
pub fn names_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(|character: char| character.is_whitespace() || ",;".contains(character))
        .filter(|name| !name.is_empty())
}

impl FromStr for TargetId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |reason| Error::InvalidTarget {
            text: text.to_owned(),
            reason,
        };
        let lowercase = text.to_ascii_lowercase();
        let mut parts = lowercase.split(':').map(str::trim);
        let name = parts.next();
        let mut target = Self::all()
            .find(|target| Some(target.processor()) == name)
            .ok_or_else(|| {
                let known: Vec<_> = PROCESSORS.iter().map(|processor| processor.name).collect();
                invalid(format!(
                    "unknown processor; the known ones are {}",
                    known.join(", ")
                ))
            })?;
        parts
            .try_for_each(|feature| target.set(feature))
            .map_err(invalid)?;
        Ok(target)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor().to_owned();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if let Some(on) = setting {
                text.extend([name, if on { "+" } else { "-" }]);
            }
        }
        f.pad(&text)
    }
}

impl fmt::Debug for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TargetId({self})")
    }
}
