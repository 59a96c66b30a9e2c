//! Vector arithmetic, lane permutes and matrix products.

use super::registers::{Pair, Scalar, Vgpr};
use crate::engine::ops::{Kind, Operation, RowFn};

/// Where a vector operand comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Vector(Vgpr),
    /// The same value in every lane.
    Scalar(Scalar),
    /// A bit for each lane.
    Mask(Pair),
    /// A bit for each lower lane of the first 32 (`0`) or of the second (`1`).
    LowerLanes(u8),
}

/// Some bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) shift: u8,
    pub(crate) bits: u8,
}

impl Field {
    pub(crate) const fn half(high: bool) -> Self {
        Self {
            shift: if high { 16 } else { 0 },
            bits: 16,
        }
    }
}

/// The part of a source that an operation sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Select {
    Whole,
    Unsigned(Field),
    Signed(Field),
    /// An `f16`, converted to `f32`.
    Widened(Field),
    /// A new low half and a new high half.
    Halves(Field, Field),
}

/// An operand of a vector operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub(crate) place: Place,
    pub(crate) wide: bool,
    pub(crate) select: Select,
    /// Bits of the top word to clear, for `abs`, and then to flip, for `neg`.
    pub(crate) clear: u32,
    pub(crate) flip: u32,
}

impl Source {
    pub(crate) const fn plain(place: Place, wide: bool) -> Self {
        Self {
            place,
            wide,
            select: Select::Whole,
            clear: 0,
            flip: 0,
        }
    }
}

/// What becomes of the rest of a register when a field of it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Zero,
    SignExtend,
    Preserve,
}

/// Where a vector operation's value goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Destination {
    None,
    Word(Vgpr),
    Wide(Vgpr),
    Field(Vgpr, Field, Rest),
    /// Scalar float arithmetic, which runs as one lane whatever EXEC holds.
    Scalar(Pair),
}

/// An operation on each active lane.
#[derive(Clone, Debug)]
pub(crate) struct VectorAlu {
    pub(crate) operation: &'static Operation,
    /// The operation on the CPU's vector units, if it has them and no modifier is in the way.
    pub(crate) rows: Option<RowFn>,
    /// As many are used as the operation has.
    pub(crate) sources: [Source; 4],
    pub(crate) result: Destination,
    /// Where each lane's carry or truth goes. `v_cmpx` on CDNA has two such places.
    pub(crate) flags: Option<[Pair; 2]>,
    /// Whether the float modes matter.
    pub(crate) float: bool,
    /// Whether only one lane is run, as for [`Destination::Scalar`].
    pub(crate) uniform: bool,
    pub(crate) clamp: bool,
    /// The result is multiplied by two to this power.
    pub(crate) scale: i8,
    pub(crate) dpp: Option<Box<Dpp>>,
    /// RDNA's `v_movrel`: the bits of M0 to add to the first source's number and to the result's.
    pub(crate) relative: Option<[Option<Field>; 2]>,
}

impl VectorAlu {
    pub(crate) fn sources(&self) -> &[Source] {
        &self.sources[..self.operation.sources.len()]
    }
}

/// Takes a source from other lanes.
#[derive(Clone, Debug)]
pub(crate) struct Dpp {
    /// Which source.
    pub(crate) slot: usize,
    /// For each lane, the lane it reads, unless that is out of range.
    pub(crate) from: [Option<u8>; 64],
    /// The lanes that the row and bank masks let write.
    pub(crate) enabled: u64,
    /// A lane without a valid source reads 0. Otherwise it does not write.
    pub(crate) zero_invalid: bool,
    pub(crate) fetch_inactive: bool,
}

/// Moves data between lanes, or between a lane and a scalar register.
#[derive(Clone, Debug)]
pub(crate) enum LaneOp {
    /// Reads the given lane, or else the first active one.
    Read {
        result: Pair,
        source: Vgpr,
        lane: Option<Scalar>,
    },
    Write {
        result: Vgpr,
        value: Scalar,
        lane: Scalar,
    },
    /// Each active lane reads the lane that `route` names.
    Gather {
        result: Vgpr,
        source: Vgpr,
        route: Route,
        inactive: Inactive,
    },
    /// Each active lane writes the lane that its byte address names, within groups of `span`.
    Scatter {
        result: Vgpr,
        source: Vgpr,
        address: Vgpr,
        offset: u32,
        span: u8,
    },
    /// Swaps the odd groups of `span` lanes of `first` with the even groups of `second`.
    SwapGroups { first: Vgpr, second: Vgpr, span: u8 },
}

/// Which lane each lane reads.
#[derive(Clone, Debug)]
pub(crate) enum Route {
    Fixed([u8; 64]),
    /// Four times the lane's number, within groups of `span`.
    Address {
        address: Vgpr,
        offset: u32,
        span: u8,
    },
    /// Sixteen 4-bit numbers of lanes in the same row, or with `cross` in its neighbour.
    Nibbles {
        selectors: [Scalar; 2],
        cross: bool,
    },
    /// As `Nibbles`, with a number in each lane.
    Row {
        selector: Vgpr,
        cross: bool,
    },
}

/// What reading an inactive lane gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inactive {
    Fetch,
    Zero,
    /// The reading lane keeps its old result.
    Skip,
}

/// Where one element of a matrix lives: a lane, and a bit offset from the operand's first register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) lane: u8,
    pub(crate) bit: u16,
}

/// An operand of a matrix product.
#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    pub(crate) place: Place,
    pub(crate) words: u8,
    pub(crate) element: Kind,
    /// Shared by all instructions with the same layout.
    pub(crate) slots: std::sync::Arc<[Slot]>,
}

/// `D = A B + C` for a number of independent blocks.
///
/// The slots of `a` run over block, row and `k`; those of `b` over copy, block, column and `k`;
/// and those of `c`, which are also `D`'s, over block, row and column.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    /// Rows, which is also the number of columns.
    pub(crate) size: usize,
    pub(crate) depth: usize,
    /// RDNA3 holds `B` once for each 16 lanes, and row `i` uses copy `i % copies`.
    pub(crate) copies: usize,
    pub(crate) a: Fragment,
    pub(crate) b: Fragment,
    pub(crate) c: Fragment,
    pub(crate) result: Vgpr,
    pub(crate) saturate: bool,
}
