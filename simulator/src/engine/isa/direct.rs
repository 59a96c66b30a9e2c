//! The fast form of common vector arithmetic, in which all that can be decided at load has been.

use super::registers::{Pair, Sgpr, Vgpr};
use super::vector::VectorAlu;
use crate::engine::ops::{Operands, RowFn};

/// An instruction as one or two calls of a [`RowFn`].
#[derive(Clone, Debug)]
pub(crate) struct Direct {
    pub(crate) calls: Box<[RowCall]>,
    pub(crate) float: bool,
    /// The same operations, for the modes that this form does not cover.
    pub(crate) general: Box<[VectorAlu]>,
}

/// One operation, with its operands as row numbers.
#[derive(Clone, Debug)]
pub(crate) struct RowCall {
    pub(crate) function: RowFn,
    pub(crate) staged: Box<[Staged]>,
    pub(crate) operands: Operands,
    pub(crate) mask: Pair,
    pub(crate) result_words: u8,
    pub(crate) flags: [Pair; 2],
}

/// A word of a source that has to be built in a temporary row: `(word & keep) ^ flip`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Staged {
    pub(crate) row: u16,
    pub(crate) word: Word,
    pub(crate) keep: u32,
    pub(crate) flip: u32,
}

/// The register that a [`Staged`] word comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Vector(Vgpr),
    Scalar(Sgpr),
}
