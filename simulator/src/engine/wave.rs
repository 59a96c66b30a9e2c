//! A wave's registers and private memory.

use std::ops::{Index, IndexMut};

use super::isa::{Pair, Scalar, Sgpr, Vgpr};
use super::ops::rounding::Mode;
use super::row::{LANES, POISON, Row, merge};

/// The scalar file. It has a slot for every [`Sgpr`], so indexing needs no check.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Scalars(pub(super) [u32; 256]);

impl Scalars {
    #[inline(always)]
    pub(super) fn pair(&self, Pair(low, high): Pair) -> u64 {
        u64::from(self[low]) | u64::from(self[high]) << 32
    }

    #[inline(always)]
    pub(super) fn value(&self, operand: Scalar) -> u64 {
        self.pair(operand.registers).wrapping_add(operand.constant)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, Pair(low, high): Pair, value: u64) {
        self[low] = value as u32;
        self[high] = (value >> 32) as u32;
    }
}

impl Index<Sgpr> for Scalars {
    type Output = u32;
    #[inline(always)]
    fn index(&self, register: Sgpr) -> &u32 {
        &self.0[usize::from(register.0)]
    }
}

impl IndexMut<Sgpr> for Scalars {
    #[inline(always)]
    fn index_mut(&mut self, register: Sgpr) -> &mut u32 {
        &mut self.0[usize::from(register.0)]
    }
}

/// Where a wave stands with its workgroup.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Status {
    pub(super) ended: bool,
    /// It has arrived at the barrier, which is not complete yet.
    pub(super) signalled: bool,
    /// It cannot go on until `released`.
    pub(super) waiting: bool,
    /// A barrier has completed that it has not waited for yet.
    pub(super) released: bool,
}

/// The state of one wave.
pub(super) struct Wave {
    pub(super) scalars: Scalars,
    /// The vector file of each bank.
    pub(super) banks: Vec<Box<[Row]>>,
    /// Each lane's private memory, one after the other.
    pub(super) private: Vec<u32>,
    /// The index of the next instruction.
    pub(super) pc: usize,
    pub(super) mode: Mode,
    /// Whether CDNA's VGPR indexing is on.
    pub(super) indexing: bool,
    pub(super) status: Status,
}

impl Wave {
    pub(super) fn new(lanes: usize, rows: usize, private_bytes: u32) -> Self {
        Self {
            scalars: Scalars([0; 256]),
            banks: vec![vec![Row::splat(POISON); rows].into(); lanes / LANES],
            private: vec![0; lanes * private_bytes as usize / 4],
            pc: 0,
            mode: Mode(0),
            indexing: false,
            status: Status::default(),
        }
    }

    pub(super) fn lanes(&self) -> usize {
        self.banks.len() * LANES
    }

    /// The active lanes.
    #[inline(always)]
    pub(super) fn exec(&self) -> u64 {
        self.scalars
            .pair(Pair::source(Sgpr::EXEC, self.banks.len() == 2))
    }

    /// A register of every lane. The lanes that a wave of 32 lacks read 0.
    pub(super) fn read(&self, register: Vgpr) -> [u32; 64] {
        let mut words = [0; 64];
        for (words, bank) in words.as_chunks_mut().0.iter_mut().zip(&self.banks) {
            *words = bank[register.row()].0;
        }
        words
    }

    /// Writes a register in the lanes of `mask`.
    pub(super) fn write(&mut self, register: Vgpr, words: &[u32; 64], mask: u64) {
        for (index, (words, bank)) in words.as_chunks().0.iter().zip(&mut self.banks).enumerate() {
            merge(
                &mut bank[register.row()],
                &Row(*words),
                (mask >> (LANES * index)) as u32,
            );
        }
    }

    pub(super) fn lane(&mut self, register: Vgpr, lane: usize) -> &mut u32 {
        let lane = lane % self.lanes();
        &mut self.banks[lane / LANES][register.row()][lane % LANES]
    }
}
