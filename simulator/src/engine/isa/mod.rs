//! The one instruction set that every family is lowered to.

mod direct;
mod memory;
mod registers;
mod usage;
mod vector;

pub(super) use direct::*;
pub(super) use memory::*;
pub(super) use registers::*;
pub(super) use usage::Usage;
pub(super) use vector::*;

use super::ops::LaneFn;

/// An instruction in its place in a program.
pub(super) struct Instruction {
    pub(super) op: Op,
    /// How far on the next one is that has an effect. The rest run only for an observer.
    pub(super) stride: u8,
}

/// What an instruction does.
#[derive(Clone, Debug)]
pub(super) enum Op {
    /// A hint, or an instruction whose only effect is on timing.
    Nop,
    Wait(Wait),
    Scalar(ScalarAlu),
    /// Writes EXEC, and copies its old value (or, without `save_old`, its new one) to `copy`.
    SaveExec {
        alu: ScalarAlu,
        copy: Pair,
        save_old: bool,
    },
    /// Jumps by `offset` bytes from the next instruction if `test` is zero, or with `if_zero`
    /// false, if it is not. `target` is that instruction's index once the program is linked.
    Branch {
        test: Pair,
        if_zero: bool,
        offset: i32,
        target: u32,
    },
    Vector(Box<VectorAlu>),
    /// Two operations that both read before either writes: VOPD, packed math and swaps.
    Dual(Box<[VectorAlu; 2]>),
    /// A `Vector` or a `Dual`, planned for speed.
    Direct(Box<Direct>),
    Lanes(Box<LaneOp>),
    Matrix(Box<Matrix>),
    ScalarLoad(ScalarLoad),
    Memory(Box<MemoryOp>),
    Control(Control),
    End,
}

impl Op {
    /// The operations of a vector arithmetic instruction.
    pub(super) fn vector_parts(&self) -> &[VectorAlu] {
        match self {
            Self::Vector(alu) => std::slice::from_ref(alu),
            Self::Dual(both) => &both[..],
            Self::Direct(direct) => &direct.general,
            _ => &[],
        }
    }

    /// An x86 CPU keeps the order that a wait asks for without being told.
    pub(super) fn has_effect(&self) -> bool {
        match self {
            Self::Nop => false,
            Self::Wait(wait) => wait.orders_memory() && !cfg!(target_arch = "x86_64"),
            _ => true,
        }
    }
}

/// A scalar operation on up to three operands. It writes to the sink what it does not produce.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScalarAlu {
    pub(super) function: LaneFn,
    pub(super) sources: [Scalar; 3],
    pub(super) result: Pair,
    pub(super) flag: Sgpr,
}

/// How many operations of each kind may still be outstanding afterwards; `None` is any number.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wait {
    /// `vmcnt` or `loadcnt`. On CDNA it counts stores too.
    pub(super) loads: Option<u8>,
    pub(super) stores: Option<u8>,
    /// Before RDNA4, `lgkmcnt` gives both this and `scalar`, and counts the two together.
    pub(super) shared: Option<u8>,
    pub(super) scalar: Option<u8>,
}

impl Wait {
    /// A wait for loads or stores is what puts them before later accesses.
    pub(super) fn orders_memory(self) -> bool {
        self.loads.is_some() || self.stores.is_some()
    }
}

/// The instructions that are too rare for a variant of [`Op`].
#[derive(Clone, Debug)]
pub(super) enum Control {
    /// Before RDNA4 one instruction both signals and waits. `first` sets SCC in the first to signal.
    Barrier {
        signal: bool,
        wait: bool,
        first: bool,
    },
    Cache(CacheOp),
    Sleep,
    /// Saves the next instruction's address in `link`, then jumps.
    Call {
        link: Pair,
        target: Target,
    },
    Trap(u32),
    /// Reads `bits` bits of the MODE register from bit `offset`.
    GetMode {
        result: Sgpr,
        offset: u8,
        bits: u8,
    },
    SetMode {
        value: Scalar,
        offset: u8,
        bits: u8,
    },
    /// Reads a clock that counts the instructions this core has run.
    Clock {
        result: Pair,
        mask: u64,
    },
    /// CDNA's VGPR indexing: sets the index and the operands it applies to in M0, and turns it on or off.
    Indexing {
        index: Option<Scalar>,
        operands: Option<u8>,
        enable: Option<bool>,
    },
    /// Copies `words` registers, with M0 added to the number of the source or else of the result.
    MoveRelative {
        result: Sgpr,
        source: Scalar,
        words: u8,
        index_source: bool,
    },
    /// Running this is a finding. The text names what is missing.
    Unsupported(Box<str>),
}

/// Where a [`Control::Call`] goes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    /// Bytes from the next instruction.
    Relative(i32),
    Absolute(Pair),
}

/// The classes that instructions are counted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    ScalarAlu,
    VectorAlu,
    Matrix,
    Branch,
    ScalarMemory,
    VectorMemory,
    Shared,
    Other,
}

/// What running an instruction seldom needs.
#[derive(Clone, Debug)]
pub(super) struct Detail {
    /// Within the code object.
    pub(super) address: u64,
    pub(super) len: u8,
    pub(super) class: Class,
    pub(super) text: Box<str>,
}
