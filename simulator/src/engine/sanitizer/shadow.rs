//! Follows tainted values through a wave's registers.
//!
//! Compilers load padding, widen loads and move them out of conditions, so a load of unwritten or
//! contested bytes is wrong only if they matter. While a wave holds such bytes, a shadow copy
//! runs beside it with their bits inverted. They matter when the two disagree on an address, a
//! branch or a store.

use std::rc::Rc;

use super::report::Cause;
use crate::engine::dataflow::{FIRST_ROW, Register, Step};
use crate::engine::exec;
use crate::engine::isa::{
    Action, Control, Destination, Op, Pair, Place, ScalarAlu, Select, Sgpr, VectorAlu, Vgpr,
};
use crate::engine::row::{LANES, lanes_of};
use crate::engine::wave::Wave;

/// How many instructions pass between looks at whether the shadow still differs.
const REVIEW: u32 = 64;

/// Bits of a register that an instruction filled with something tainted.
#[derive(Clone, Copy)]
pub(super) struct Taint {
    pub(super) register: Register,
    pub(super) lane: usize,
    pub(super) bits: u32,
    pub(super) cause: Cause,
}

/// Where a difference began.
pub(super) struct Origin {
    pub(super) pc: usize,
    taints: Vec<Taint>,
}

impl Origin {
    /// The taint that most likely reached `lane`.
    pub(super) fn taint(&self, lane: usize) -> Taint {
        let own = self.taints.iter().find(|taint| taint.lane == lane);
        *own.unwrap_or(&self.taints[0])
    }
}

pub(super) struct Shadow {
    wave: Wave,
    /// For each register that has differed.
    origins: Vec<Option<Rc<Origin>>>,
    latest: Rc<Origin>,
    /// Bits that must differ after the current instruction, by register and lane.
    forced: Vec<(Register, usize, u32)>,
    age: u32,
}

pub(super) fn word(wave: &Wave, register: Register, lane: usize) -> u32 {
    match register.checked_sub(FIRST_ROW) {
        Some(row) => wave.banks[lane / LANES][row][lane % LANES],
        None => wave.scalars.0[register],
    }
}

/// Whether no byte of two values agrees, apart from high ones that are 0 in both.
fn unrelated(real: u32, shadow: u32) -> bool {
    let mut bytes = real.to_le_bytes().into_iter().zip(shadow.to_le_bytes());
    real as u8 != shadow as u8 && bytes.all(|(real, shadow)| real != shadow || real == 0)
}

impl Shadow {
    /// Adds the taints, of which there is at least one, that instruction `pc` left in `real`.
    pub(super) fn taint(shadow: &mut Option<Self>, real: &Wave, pc: usize, taints: Vec<Taint>) {
        let origin = Rc::new(Origin { pc, taints });
        let shadow = shadow.get_or_insert_with(|| Self {
            wave: Wave {
                scalars: real.scalars.clone(),
                banks: real.banks.clone(),
                private: Vec::new(),
                ..*real
            },
            origins: vec![None; FIRST_ROW + real.banks[0].len()],
            latest: origin.clone(),
            forced: Vec::new(),
            age: 0,
        });
        for taint in &origin.taints {
            shadow.invert(real, taint.register, taint.lane, taint.bits);
            shadow.origins[taint.register] = Some(origin.clone());
        }
        shadow.latest = origin;
    }

    fn word_mut(&mut self, register: Register, lane: usize) -> &mut u32 {
        match register.checked_sub(FIRST_ROW) {
            Some(row) => &mut self.wave.banks[lane / LANES][row][lane % LANES],
            None => &mut self.wave.scalars.0[register],
        }
    }

    fn invert(&mut self, real: &Wave, register: Register, lane: usize, bits: u32) {
        let own = self.word_mut(register, lane);
        *own = *own & !bits | !word(real, register, lane) & bits;
    }

    pub(super) fn word(&self, register: Register, lane: usize) -> u32 {
        word(&self.wave, register, lane)
    }

    pub(super) fn origin(&self, register: Register) -> &Rc<Origin> {
        self.origins[register].as_ref().unwrap_or(&self.latest)
    }

    /// The first of `lanes` in which a register differs.
    fn difference(&self, real: &Wave, register: Register, lanes: u64) -> Option<usize> {
        let same = match register.checked_sub(FIRST_ROW) {
            Some(row) => (real.banks.iter().zip(&self.wave.banks)).all(|(a, b)| a[row] == b[row]),
            None => real.scalars.0[register] == self.wave.scalars.0[register],
        };
        let mut lanes = lanes_of(if same { 0 } else { lanes });
        lanes.find(|&lane| word(real, register, lane) != self.word(register, lane))
    }

    /// Catches up after `op`. False if the shadow is no longer needed, or cannot follow.
    pub(super) fn catch_up(&mut self, real: &Wave, op: &Op, step: &Step) -> bool {
        let bits = match op {
            Op::Control(Control::MoveRelative { .. }) => return false,
            Op::Memory(op) => match op.action {
                Action::Load {
                    half: Some(high), ..
                } => 0xffff << (16 * u32::from(high)),
                _ => u32::MAX,
            },
            Op::ScalarLoad(_) | Op::Control(_) => u32::MAX,
            _ => 0,
        };
        for &register in step.writes.iter().filter(|_| bits != 0) {
            for lane in lanes_of(if register < FIRST_ROW { 1 } else { real.exec() }) {
                let own = self.word_mut(register, lane);
                *own = *own & !bits | word(real, register, lane) & bits;
            }
        }
        (self.wave.mode, self.wave.indexing) = (real.mode, real.indexing);
        while let Some((register, lane, bits)) = self.forced.pop() {
            self.invert(real, register, lane, bits);
        }
        self.age += 1;
        let rows = FIRST_ROW + Vgpr::V0.row()..self.origins.len();
        let mut registers = (0..Sgpr::SINK.0.into()).chain(rows);
        !self.age.is_multiple_of(REVIEW)
            || registers.any(|register| self.difference(real, register, u64::MAX).is_some())
    }

    /// A register and a lane that would make `op` act differently, apart from the data of a store.
    pub(super) fn decides(&self, real: &Wave, op: &Op, step: &Step) -> Option<(Register, usize)> {
        let (exec, scalars) = (real.exec(), &self.wave.scalars);
        if exec != self.wave.exec() {
            let lane = (exec ^ self.wave.exec()).trailing_zeros() as usize;
            return Some((usize::from(Sgpr::EXEC.0) + lane / LANES, lane));
        }
        let (lanes, reads) = match op {
            Op::Branch { test, .. } => {
                let differs = (real.scalars.pair(*test) == 0) != (scalars.pair(*test) == 0);
                (u64::from(differs), &step.reads[..])
            }
            Op::Memory(op) if matches!(op.action, Action::Store { .. }) => {
                // Each of its accesses lists the address and then the data.
                let each = step.reads.len() / (1 + usize::from(op.second.is_some()));
                (
                    exec,
                    &step.reads[..each - usize::from(op.bytes.div_ceil(4))],
                )
            }
            Op::Memory(_) => (exec, &step.reads[..]),
            Op::ScalarLoad(_) | Op::Control(_) => (1, &step.reads[..]),
            _ => return None,
        };
        let differs = |&register| Some((register, self.difference(real, register, lanes)?));
        reads.iter().find_map(differs)
    }

    /// Runs `op`, which `real` is about to run. False if the shadow cannot.
    pub(super) fn step(&mut self, real: &Wave, op: &Op, step: &Step) -> bool {
        let differs = |register: &&Register| self.difference(real, **register, u64::MAX).is_some();
        if let Some(&source) = step.reads.iter().find(differs) {
            let origin = self.origin(source).clone();
            for &register in &step.writes {
                self.origins[register] = Some(origin.clone());
            }
            match op {
                Op::Scalar(alu) => self.force_scalar(real, alu),
                _ => (op.vector_parts().iter()).for_each(|alu| self.force_vector(real, alu)),
            }
        }
        exec::compute(&mut self.wave, op).is_ok()
    }

    /// Two samples say little about a comparison, so one with a wholly tainted value is tainted.
    fn force_scalar(&mut self, real: &Wave, alu: &ScalarAlu) {
        let tainted = alu.sources.iter().any(|source| {
            let low = source.registers.0;
            unrelated(real.scalars[low], self.wave.scalars[low])
        });
        if tainted && alu.result == Pair::SINK {
            self.forced.push((alu.flag.0.into(), 0, 1));
        }
    }

    /// The same goes for a minimum or a maximum.
    fn force_vector(&mut self, real: &Wave, alu: &VectorAlu) {
        let name = alu.operation.names[0];
        let picks = ["v_min", "v_max", "v_med"].map(|start| name.starts_with(start));
        if alu.dpp.is_some() || alu.operation.result.is_some() && !picks.contains(&true) {
            return;
        }
        for source in alu.sources().iter().filter(|it| it.select == Select::Whole) {
            let register = match source.place {
                Place::Vector(first) => FIRST_ROW + first.row(),
                Place::Scalar(scalar) => scalar.registers.0.0.into(),
                Place::Mask(_) | Place::LowerLanes(_) => continue,
            };
            for lane in lanes_of(if alu.uniform { 1 } else { real.exec() }) {
                if !unrelated(word(real, register, lane), self.word(register, lane)) {
                    continue;
                }
                if let Destination::Word(result) | Destination::Wide(result) = alu.result {
                    self.forced.push((FIRST_ROW + result.row(), lane, u32::MAX));
                }
                for Pair(low, high) in alu.flags.into_iter().flatten() {
                    let flags = if lane < LANES { low } else { high };
                    self.forced.push((flags.0.into(), 0, 1 << (lane % LANES)));
                }
            }
        }
    }
}
