//! The table of AMD processors. Supporting a new one means adding a row.

use Feature::{Sramecc, Xnack};

/// A mode that a device is in and that code may be compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    Sramecc,
    Xnack,
}

pub(crate) struct Processor {
    pub(crate) name: &'static str,
    /// The low byte of the ELF flags.
    pub(crate) machine: u8,
    pub(crate) resources: &'static Resources,
    pub(crate) features: &'static [Feature],
    /// The generic target whose code it also runs.
    pub(crate) generic: Option<&'static str>,
}

/// What the waves of a compute unit share.
pub(crate) struct Resources {
    pub(crate) waves_per_simd: u32,
    /// Vector registers per SIMD, counted 64 lanes wide, and the unit in which a wave gets them.
    pub(crate) vgprs: u32,
    pub(crate) vgpr_granule: u32,
    /// The most scalar registers that leave room for 10 waves, 9 waves and so on. Empty if they never limit.
    pub(crate) sgpr_steps: &'static [u32],
    pub(crate) lds_bytes: u32,
    /// Whether compute units have two SIMDs and pair up as workgroup processors. Otherwise they have four.
    pub(crate) paired: bool,
}

const GCN: Resources = Resources {
    waves_per_simd: 10,
    vgprs: 256,
    vgpr_granule: 4,
    sgpr_steps: &[80, 88, 100],
    lds_bytes: 64 << 10,
    paired: false,
};
const GFX7: Resources = Resources {
    sgpr_steps: &[48, 56, 64, 72, 80],
    ..GCN
};
const GFX6: Resources = Resources {
    lds_bytes: 32 << 10,
    ..GFX7
};
const CDNA2: Resources = Resources {
    waves_per_simd: 8,
    vgprs: 512,
    vgpr_granule: 8,
    ..GCN
};
const CDNA4: Resources = Resources {
    lds_bytes: 160 << 10,
    ..CDNA2
};
const RDNA: Resources = Resources {
    waves_per_simd: 16,
    vgprs: 512,
    vgpr_granule: 8,
    sgpr_steps: &[],
    lds_bytes: 64 << 10,
    paired: true,
};
const RDNA1: Resources = Resources {
    waves_per_simd: 20,
    vgpr_granule: 4,
    ..RDNA
};
const RDNA_LARGE: Resources = Resources {
    vgprs: 768,
    vgpr_granule: 12,
    ..RDNA
};
const GFX125: Resources = Resources {
    lds_bytes: 320 << 10,
    paired: false,
    ..RDNA
};

const fn row(
    name: &'static str,
    machine: u8,
    resources: &'static Resources,
    features: &'static [Feature],
    generic: Option<&'static str>,
) -> Processor {
    Processor {
        name,
        machine,
        resources,
        features,
        generic,
    }
}

/// LLVM 22's processors, and gfx940 and gfx941, which it has retired.
#[rustfmt::skip]
pub(crate) static PROCESSORS: &[Processor] = &[
    row("gfx600", 0x20, &GFX6, &[], None),
    row("gfx601", 0x21, &GFX6, &[], None),
    row("gfx602", 0x3a, &GFX6, &[], None),
    row("gfx700", 0x22, &GFX7, &[], None),
    row("gfx701", 0x23, &GFX7, &[], None),
    row("gfx702", 0x24, &GFX7, &[], None),
    row("gfx703", 0x25, &GFX7, &[], None),
    row("gfx704", 0x26, &GFX7, &[], None),
    row("gfx705", 0x3b, &GFX7, &[], None),
    row("gfx801", 0x28, &GCN, &[Xnack], None),
    row("gfx802", 0x29, &GCN, &[], None),
    row("gfx803", 0x2a, &GCN, &[], None),
    row("gfx805", 0x3c, &GCN, &[], None),
    row("gfx810", 0x2b, &GCN, &[Xnack], None),
    row("gfx900", 0x2c, &GCN, &[Xnack], Some("gfx9-generic")),
    row("gfx902", 0x2d, &GCN, &[Xnack], Some("gfx9-generic")),
    row("gfx904", 0x2e, &GCN, &[Xnack], Some("gfx9-generic")),
    row("gfx906", 0x2f, &GCN, &[Sramecc, Xnack], Some("gfx9-generic")),
    row("gfx908", 0x30, &GCN, &[Sramecc, Xnack], None),
    row("gfx909", 0x31, &GCN, &[Xnack], Some("gfx9-generic")),
    row("gfx90a", 0x3f, &CDNA2, &[Sramecc, Xnack], None),
    row("gfx90c", 0x32, &GCN, &[Xnack], Some("gfx9-generic")),
    row("gfx940", 0x40, &CDNA2, &[Sramecc, Xnack], None),
    row("gfx941", 0x4b, &CDNA2, &[Sramecc, Xnack], None),
    row("gfx942", 0x4c, &CDNA2, &[Sramecc, Xnack], Some("gfx9-4-generic")),
    row("gfx950", 0x4f, &CDNA4, &[Sramecc, Xnack], Some("gfx9-4-generic")),
    row("gfx1010", 0x33, &RDNA1, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1011", 0x34, &RDNA1, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1012", 0x35, &RDNA1, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1013", 0x42, &RDNA1, &[Xnack], Some("gfx10-1-generic")),
    row("gfx1030", 0x36, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1031", 0x37, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1032", 0x38, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1033", 0x39, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1034", 0x3e, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1035", 0x3d, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1036", 0x45, &RDNA, &[], Some("gfx10-3-generic")),
    row("gfx1100", 0x41, &RDNA_LARGE, &[], Some("gfx11-generic")),
    row("gfx1101", 0x46, &RDNA_LARGE, &[], Some("gfx11-generic")),
    row("gfx1102", 0x47, &RDNA, &[], Some("gfx11-generic")),
    row("gfx1103", 0x44, &RDNA, &[], Some("gfx11-generic")),
    row("gfx1150", 0x43, &RDNA, &[], Some("gfx11-generic")),
    row("gfx1151", 0x4a, &RDNA_LARGE, &[], Some("gfx11-generic")),
    row("gfx1152", 0x55, &RDNA, &[], Some("gfx11-generic")),
    row("gfx1153", 0x58, &RDNA, &[], Some("gfx11-generic")),
    row("gfx1200", 0x48, &RDNA_LARGE, &[], Some("gfx12-generic")),
    row("gfx1201", 0x4e, &RDNA_LARGE, &[], Some("gfx12-generic")),
    row("gfx1250", 0x49, &GFX125, &[Sramecc, Xnack], None),
    row("gfx1251", 0x5a, &GFX125, &[Sramecc, Xnack], None),
    row("gfx9-generic", 0x51, &GCN, &[Xnack], None),
    row("gfx9-4-generic", 0x5f, &CDNA2, &[Sramecc, Xnack], None),
    row("gfx10-1-generic", 0x52, &RDNA1, &[Xnack], None),
    row("gfx10-3-generic", 0x53, &RDNA, &[], None),
    row("gfx11-generic", 0x54, &RDNA, &[], None),
    row("gfx12-generic", 0x59, &RDNA_LARGE, &[], None),
];
