//! The table of AMD processors, from which the loader, the builder and the simulator all learn what
//! each one has. Supporting a new one starts with adding a row.

mod instruction_set;
mod resources;

use Feature::{Sramecc, Xnack};
use instruction_set::*;
pub use instruction_set::{ByteDot, Dpp, Generation, InstructionSet, MatrixUnit, WaitCounters};
use resources::*;

/// One AMD processor, or a generic target that stands for several.
///
/// ```
/// use hsaco_loader::{MatrixUnit, Processor};
///
/// let mi300 = Processor::named("gfx942").unwrap();
/// assert_eq!((mi300.isa.wave_size, mi300.lds_bytes()), (64, 65536));
/// assert_eq!(mi300.isa.matrix_unit, MatrixUnit::Mfma);
/// ```
#[derive(Debug)]
pub struct Processor {
    /// Its name, such as `gfx942`.
    pub name: &'static str,
    /// The instructions that it has.
    pub isa: &'static InstructionSet,
    /// The generic target whose code it also runs.
    pub generic: Option<&'static str>,
    /// The low byte of the ELF flags.
    pub(crate) machine: u8,
    pub(crate) resources: &'static Resources,
    pub(crate) features: &'static [Feature],
}

/// A mode that a device is in and that code may be compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Sramecc,
    Xnack,
}

impl Processor {
    /// The processor with exactly this name. [`TargetId`](crate::TargetId) parses what a user types.
    pub fn named(name: &str) -> Option<&'static Self> {
        PROCESSORS.iter().find(|processor| processor.name == name)
    }

    /// The most shared memory (LDS) that one workgroup can have.
    pub fn lds_bytes(&self) -> u32 {
        self.resources.lds_bytes
    }
}

const fn row(
    name: &'static str,
    machine: u8,
    isa: &'static InstructionSet,
    resources: &'static Resources,
    features: &'static [Feature],
    generic: Option<&'static str>,
) -> Processor {
    Processor {
        name,
        isa,
        generic,
        machine,
        resources,
        features,
    }
}

/// LLVM 22's processors, and gfx940 and gfx941, which it has retired.
#[rustfmt::skip]
pub(crate) static PROCESSORS: &[Processor] = &[
    row("gfx600", 0x20, &GCN1, &GFX6_CU, &[], None),
    row("gfx601", 0x21, &GCN1, &GFX6_CU, &[], None),
    row("gfx602", 0x3a, &GCN1, &GFX6_CU, &[], None),
    row("gfx700", 0x22, &GCN1, &GFX7_CU, &[], None),
    row("gfx701", 0x23, &GCN1, &GFX7_CU, &[], None),
    row("gfx702", 0x24, &GCN1, &GFX7_CU, &[], None),
    row("gfx703", 0x25, &GCN1, &GFX7_CU, &[], None),
    row("gfx704", 0x26, &GCN1, &GFX7_CU, &[], None),
    row("gfx705", 0x3b, &GCN1, &GFX7_CU, &[], None),
    row("gfx801", 0x28, &GCN3, &GCN_CU, &[Xnack], None),
    row("gfx802", 0x29, &GCN3, &GCN_CU, &[], None),
    row("gfx803", 0x2a, &GCN3, &GCN_CU, &[], None),
    row("gfx805", 0x3c, &GCN3, &GCN_CU, &[], None),
    row("gfx810", 0x2b, &GCN3, &GCN_CU, &[Xnack], None),
    row("gfx900", 0x2c, &GCN3, &GCN_CU, &[Xnack], Some("gfx9-generic")),
    row("gfx902", 0x2d, &GCN3, &GCN_CU, &[Xnack], Some("gfx9-generic")),
    row("gfx904", 0x2e, &GCN3, &GCN_CU, &[Xnack], Some("gfx9-generic")),
    row("gfx906", 0x2f, &GCN3, &GCN_CU, &[Sramecc, Xnack], Some("gfx9-generic")),
    row("gfx908", 0x30, &CDNA1, &GCN_CU, &[Sramecc, Xnack], None),
    row("gfx909", 0x31, &GCN3, &GCN_CU, &[Xnack], Some("gfx9-generic")),
    row("gfx90a", 0x3f, &CDNA2, &CDNA2_CU, &[Sramecc, Xnack], None),
    row("gfx90c", 0x32, &GCN3, &GCN_CU, &[Xnack], Some("gfx9-generic")),
    row("gfx940", 0x40, &CDNA3, &CDNA2_CU, &[Sramecc, Xnack], None),
    row("gfx941", 0x4b, &CDNA3, &CDNA2_CU, &[Sramecc, Xnack], None),
    row("gfx942", 0x4c, &CDNA3, &CDNA2_CU, &[Sramecc, Xnack], Some("gfx9-4-generic")),
    row("gfx950", 0x4f, &CDNA4, &CDNA4_CU, &[Sramecc, Xnack], Some("gfx9-4-generic")),
    row("gfx1010", 0x33, &RDNA1, &RDNA1_CU, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1011", 0x34, &RDNA1, &RDNA1_CU, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1012", 0x35, &RDNA1, &RDNA1_CU, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1013", 0x42, &RDNA1, &RDNA1_CU, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1030", 0x36, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1031", 0x37, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1032", 0x38, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1033", 0x39, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1034", 0x3e, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1035", 0x3d, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1036", 0x45, &RDNA2, &RDNA_CU, &[], Some("gfx10-3-generic")),
    row("gfx1100", 0x41, &RDNA3, &RDNA_LARGE_CU, &[], Some("gfx11-generic")),
    row("gfx1101", 0x46, &RDNA3, &RDNA_LARGE_CU, &[], Some("gfx11-generic")),
    row("gfx1102", 0x47, &RDNA3, &RDNA_CU, &[], Some("gfx11-generic")),
    row("gfx1103", 0x44, &RDNA3, &RDNA_CU, &[], Some("gfx11-generic")),
    row("gfx1150", 0x43, &RDNA3, &RDNA_CU, &[], Some("gfx11-generic")),
    row("gfx1151", 0x4a, &RDNA3, &RDNA_LARGE_CU, &[], Some("gfx11-generic")),
    row("gfx1152", 0x55, &RDNA3, &RDNA_CU, &[], Some("gfx11-generic")),
    row("gfx1153", 0x58, &RDNA3, &RDNA_CU, &[], Some("gfx11-generic")),
    row("gfx1200", 0x48, &RDNA4, &RDNA_LARGE_CU, &[], Some("gfx12-generic")),
    row("gfx1201", 0x4e, &RDNA4, &RDNA_LARGE_CU, &[], Some("gfx12-generic")),
    row("gfx1250", 0x49, &GFX125, &GFX125_CU, &[Sramecc, Xnack], None),
    row("gfx1251", 0x5a, &GFX125, &GFX125_CU, &[Sramecc, Xnack], None),
    row("gfx9-generic", 0x51, &GCN3, &GCN_CU, &[Xnack], None),
    row("gfx9-4-generic", 0x5f, &CDNA3, &CDNA2_CU, &[Sramecc, Xnack], None),
    row("gfx10-1-generic", 0x52, &RDNA1, &RDNA1_CU, &[Xnack], None),
    row("gfx10-3-generic", 0x53, &RDNA2, &RDNA_CU, &[], None),
    row("gfx11-generic", 0x54, &RDNA3, &RDNA_CU, &[], None),
    row("gfx12-generic", 0x59, &RDNA4, &RDNA_LARGE_CU, &[], None),
];
