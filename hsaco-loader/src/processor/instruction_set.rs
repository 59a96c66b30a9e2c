//! The instructions of each generation, as far as Redwave chooses between them.

/// What the processors of one generation have. `tests/clang.rs` holds each column against LLVM.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionSet {
    /// The generation.
    pub generation: Generation,
    /// The lanes of a wave, as HIP reports them. A kernel for RDNA may still ask for 64.
    pub wave_size: u32,
    /// How a lane reads another's register.
    pub dpp: Dpp,
    /// The instruction that multiplies 16 by 16 matrices of `f16`.
    pub matrix_unit: MatrixUnit,
    /// The instruction that sums the products of two words' bytes.
    pub byte_dot: ByteDot,
    /// Whether the whole generation can add the products of two pairs of `f16` to an `f32`.
    pub half_dot: bool,
    /// How a wave waits for its memory accesses.
    pub wait_counters: WaitCounters,
    /// Whether `min` and `max` of floats ignore a signalling NaN, as they do a quiet one.
    pub minimum_number: bool,
    /// Whether an operand can be half of a register, such as `v0.h`.
    pub half_registers: bool,
}

/// A generation of AMD's instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generation {
    /// gfx6 to gfx9, up to Vega 20.
    Gcn,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx942.
    Cdna3,
    /// gfx950.
    Cdna4,
    /// gfx101x.
    Rdna1,
    /// gfx103x.
    Rdna2,
    /// gfx11.
    Rdna3,
    /// gfx120x.
    Rdna4,
    /// gfx125x.
    Gfx125,
}

/// The kind of DPP (data-parallel primitives), which move values within rows of 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dpp {
    /// There is none.
    None,
    /// DPP also crosses rows, by `row_bcast` and `wave_shr`.
    AcrossRows,
    /// DPP stays within a row, and `v_permlanex16` crosses rows.
    WithinRows,
}

/// A kind of matrix unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// There is none for that shape.
    None,
    /// `v_mfma`.
    Mfma,
    /// `v_wmma`, for which both halves of the wave hold the same operands.
    ReplicatedWmma,
    /// `v_wmma`, with each operand held once.
    Wmma,
}

/// A kind of dot product of four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteDot {
    /// Not every processor of the generation has one.
    None,
    /// `v_dot4_i32_i8` and `v_dot4_u32_u8`, for words that are both signed or both unsigned.
    Signed,
    /// `v_dot4_i32_iu8`, for which either word may be signed or unsigned.
    Mixed,
}

/// The counters of a wave's unfinished memory accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCounters {
    /// `s_waitcnt` alone, whose `vmcnt` counts loads and stores.
    Combined,
    /// `s_waitcnt`, and `s_waitcnt_vscnt` for stores.
    SeparateStores,
    /// An instruction for each kind of access, such as `s_wait_dscnt`.
    PerKind,
}

/// gfx6 and gfx7.
pub(super) const GCN1: InstructionSet = InstructionSet {
    generation: Generation::Gcn,
    wave_size: 64,
    dpp: Dpp::None,
    matrix_unit: MatrixUnit::None,
    byte_dot: ByteDot::None,
    half_dot: false,
    wait_counters: WaitCounters::Combined,
    minimum_number: false,
    half_registers: false,
};
/// gfx8 and gfx9.
pub(super) const GCN3: InstructionSet = InstructionSet {
    dpp: Dpp::AcrossRows,
    ..GCN1
};
pub(super) const CDNA1: InstructionSet = InstructionSet {
    generation: Generation::Cdna1,
    matrix_unit: MatrixUnit::Mfma,
    byte_dot: ByteDot::Signed,
    half_dot: true,
    ..GCN3
};
pub(super) const CDNA2: InstructionSet = InstructionSet {
    generation: Generation::Cdna2,
    ..CDNA1
};
pub(super) const CDNA3: InstructionSet = InstructionSet {
    generation: Generation::Cdna3,
    ..CDNA2
};
pub(super) const CDNA4: InstructionSet = InstructionSet {
    generation: Generation::Cdna4,
    ..CDNA3
};
pub(super) const RDNA1: InstructionSet = InstructionSet {
    generation: Generation::Rdna1,
    wave_size: 32,
    dpp: Dpp::WithinRows,
    wait_counters: WaitCounters::SeparateStores,
    ..GCN3
};
pub(super) const RDNA2: InstructionSet = InstructionSet {
    generation: Generation::Rdna2,
    byte_dot: ByteDot::Signed,
    half_dot: true,
    ..RDNA1
};
pub(super) const RDNA3: InstructionSet = InstructionSet {
    generation: Generation::Rdna3,
    matrix_unit: MatrixUnit::ReplicatedWmma,
    byte_dot: ByteDot::Mixed,
    half_registers: true,
    ..RDNA2
};
pub(super) const RDNA4: InstructionSet = InstructionSet {
    generation: Generation::Rdna4,
    matrix_unit: MatrixUnit::Wmma,
    wait_counters: WaitCounters::PerKind,
    minimum_number: true,
    ..RDNA3
};
pub(super) const GFX125: InstructionSet = InstructionSet {
    generation: Generation::Gfx125,
    matrix_unit: MatrixUnit::None,
    half_dot: false,
    ..RDNA4
};
