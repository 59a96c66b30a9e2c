//! The processors that can be simulated.

use hsaco_loader::Generation::{self, *};
use hsaco_loader::TargetId;

/// Processors that share an instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// With Vega, whose instructions CDNA extends.
    Cdna,
    Rdna2,
    Rdna3,
    Rdna4,
}

/// A processor that can be simulated. Its facts come from `hsaco-loader`'s table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Processor {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) generation: Generation,
    /// What HIP reports. A kernel for RDNA may still ask for 64.
    pub(crate) wave_size: u32,
    /// The most shared memory that one workgroup can have.
    pub(crate) lds_bytes: u32,
}

impl Processor {
    pub(crate) const NAMES: [&str; 14] = [
        "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1101",
        "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201",
    ];

    /// Looks a processor up in any case, with or without features: `GFX942:xnack-`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let facts = name.parse::<TargetId>().ok()?.facts();
        let family = match facts.isa.generation {
            _ if !Self::NAMES.contains(&facts.name) => return None,
            Gcn | Cdna1 | Cdna2 | Cdna3 | Cdna4 => Family::Cdna,
            Rdna2 => Family::Rdna2,
            Rdna3 => Family::Rdna3,
            Rdna4 => Family::Rdna4,
            _ => return None,
        };
        Some(Self {
            name: facts.name,
            family,
            generation: facts.isa.generation,
            wave_size: facts.isa.wave_size,
            lds_bytes: facts.lds_bytes(),
        })
    }

    /// Whether a thread's ids share `v0`. Otherwise each axis has a register.
    pub(crate) fn packs_thread_ids(self) -> bool {
        !matches!(self.generation, Gcn | Cdna1 | Rdna2)
    }

    /// Whether a kernel is given its wave's offset into private memory, and sets up the rest itself.
    pub(crate) fn has_scratch_offset(self) -> bool {
        matches!(self.generation, Gcn | Cdna1 | Cdna2 | Rdna2)
    }

    /// Whether accesses name their scope by `sc0` and `sc1`, and stores need a write-back to reach other blocks.
    pub(crate) fn has_scope_bits(self) -> bool {
        matches!(self.generation, Cdna3 | Cdna4)
    }

    /// The processor that code was built for, or the first that its generic target stands for.
    pub(crate) fn running(code: &TargetId) -> Option<Self> {
        let runs_it = |name: &&str| {
            let generic = hsaco_loader::Processor::named(name).and_then(|facts| facts.generic);
            [Some(*name), generic].contains(&Some(code.processor()))
        };
        Self::named(Self::NAMES.into_iter().find(runs_it)?)
    }
}
