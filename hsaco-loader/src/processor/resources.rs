//! The registers and shared memory of each kind of compute unit (CU).

/// What the waves of a compute unit share.
#[derive(Debug)]
pub(crate) struct Resources {
    pub(crate) waves_per_simd: u32,
    /// Vector registers per SIMD, counted 64 lanes wide, and the unit in which a wave gets them.
    pub(crate) vgprs: u32,
    pub(crate) vgpr_granule: u32,
    /// The most scalar registers that allow 10 waves, 9 waves and so on. Empty if they never limit.
    pub(crate) sgpr_steps: &'static [u32],
    pub(crate) lds_bytes: u32,
    /// Whether compute units have two SIMDs and pair up as workgroup processors. Otherwise they have four.
    pub(crate) paired: bool,
}

pub(super) const GCN_CU: Resources = Resources {
    waves_per_simd: 10,
    vgprs: 256,
    vgpr_granule: 4,
    sgpr_steps: &[80, 88, 100],
    lds_bytes: 64 << 10,
    paired: false,
};
pub(super) const GFX7_CU: Resources = Resources {
    sgpr_steps: &[48, 56, 64, 72, 80],
    ..GCN_CU
};
pub(super) const GFX6_CU: Resources = Resources {
    lds_bytes: 32 << 10,
    ..GFX7_CU
};
pub(super) const CDNA2_CU: Resources = Resources {
    waves_per_simd: 8,
    vgprs: 512,
    vgpr_granule: 8,
    ..GCN_CU
};
pub(super) const CDNA4_CU: Resources = Resources {
    lds_bytes: 160 << 10,
    ..CDNA2_CU
};
pub(super) const RDNA_CU: Resources = Resources {
    waves_per_simd: 16,
    vgprs: 512,
    vgpr_granule: 8,
    sgpr_steps: &[],
    lds_bytes: 64 << 10,
    paired: true,
};
pub(super) const RDNA1_CU: Resources = Resources {
    waves_per_simd: 20,
    vgpr_granule: 4,
    ..RDNA_CU
};
pub(super) const RDNA_LARGE_CU: Resources = Resources {
    vgprs: 768,
    vgpr_granule: 12,
    ..RDNA_CU
};
pub(super) const GFX125_CU: Resources = Resources {
    lds_bytes: 320 << 10,
    paired: false,
    ..RDNA_CU
};
