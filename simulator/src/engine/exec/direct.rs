//! The short way through common vector arithmetic: all that can be decided at load has been.

use crate::engine::isa::{Destination, Op, Pair, Place, Select, Sgpr, VectorAlu, Vgpr};
use crate::engine::ops::{Operands, RowFn};
use crate::engine::wave::{LANES, Wave, merge};

/// An instruction as one or two calls of a [`RowFn`].
#[derive(Clone, Debug)]
pub(crate) struct Direct {
    steps: Box<[Step]>,
    float: bool,
    /// The same instruction, for the modes that this form does not cover.
    pub(in crate::engine) general: Op,
}

#[derive(Clone, Debug)]
struct Step {
    function: RowFn,
    staged: Box<[Staged]>,
    operands: Operands,
    mask: Pair,
    result_words: u8,
    flags: [Pair; 2],
}

/// A word of a source that has to be built in a temporary row: `(word & keep) ^ flip`.
#[derive(Clone, Copy, Debug)]
struct Staged {
    row: u16,
    word: Word,
    keep: u32,
    flip: u32,
}

#[derive(Clone, Copy, Debug)]
enum Word {
    Vector(Vgpr),
    Scalar(Sgpr),
}

impl Direct {
    /// Gives `op` its direct form if it has one.
    pub(in crate::engine) fn plan(op: Op) -> Op {
        let parts: Vec<&VectorAlu> = match &op {
            Op::Vector(alu) => vec![alu],
            Op::Dual(both) if !feeds(&both[0], &both[1]) => vec![&both[0], &both[1]],
            Op::Dual(both) if !feeds(&both[1], &both[0]) => vec![&both[1], &both[0]],
            _ => return op,
        };
        let float = parts.iter().any(|alu| alu.float);
        match parts.into_iter().map(Step::plan).collect() {
            Some(steps) => Op::Direct(Box::new(Self {
                steps,
                float,
                general: op,
            })),
            None => op,
        }
    }

    #[inline(always)]
    pub(super) fn suits(&self, wave: &Wave) -> bool {
        !wave.indexing && (!self.float || wave.mode.is_plain())
    }

    #[inline(always)]
    pub(super) fn run(&self, wave: &mut Wave) {
        for step in &self.steps {
            let mut flags = u64::from(step.run::<0>(wave));
            if wave.banks.len() == 2 {
                flags |= u64::from(step.run::<1>(wave)) << LANES;
            }
            wave.scalars.set(step.flags[0], flags);
            wave.scalars.set(step.flags[1], flags);
        }
    }
}

/// Whether `second` reads a register that `first` writes.
fn feeds(first: &VectorAlu, second: &VectorAlu) -> bool {
    let Destination::Word(written) = first.result else {
        return true;
    };
    second
        .sources()
        .iter()
        .any(|source| source.wide || matches!(source.place, Place::Vector(read) if read == written))
}

impl Step {
    fn plan(alu: &VectorAlu) -> Option<Self> {
        let function = alu
            .rows
            .filter(|_| alu.dpp.is_none() && alu.relative.is_none())?;
        let (result, result_words) = match alu.result {
            Destination::None => (Vgpr::RESULTS, 0),
            Destination::Word(register) => (register, 1),
            Destination::Wide(register) => (register, 2),
            Destination::Field(..) | Destination::Scalar(_) => return None,
        };
        let (mut operands, mut staged, mut mask) = (
            Operands {
                result: result.0,
                ..Operands::default()
            },
            Vec::new(),
            Pair::ZERO,
        );
        for (slot, source) in alu.sources().iter().enumerate() {
            let last = usize::from(source.wide);
            for index in 0..=last {
                let (clear, flip) = if index == last {
                    (source.clear, source.flip)
                } else {
                    (0, 0)
                };
                let (word, constant) = match source.place {
                    _ if source.select != Select::Whole => return None,
                    Place::LowerLanes(_) => return None,
                    Place::Mask(registers) => {
                        mask = registers;
                        continue;
                    }
                    Place::Vector(first) if clear | flip == 0 => {
                        operands.sources[slot][index] = first.0 + index as u16;
                        continue;
                    }
                    Place::Vector(first) => (Word::Vector(first.plus(index as u16)), 0),
                    // An operand is a register or a constant, never a sum of both.
                    Place::Scalar(scalar) => {
                        let register = [scalar.registers.0, scalar.registers.1][index];
                        (
                            Word::Scalar(register),
                            (scalar.constant >> (32 * index)) as u32,
                        )
                    }
                };
                let row = (2 * slot + index) as u16;
                operands.sources[slot][index] = row;
                staged.push(Staged {
                    row,
                    word,
                    keep: !clear,
                    flip: constant & !clear ^ flip,
                });
            }
        }
        Some(Self {
            function,
            staged: staged.into(),
            operands,
            mask,
            result_words,
            flags: alu.flags.unwrap_or([Pair::SINK; 2]),
        })
    }

    /// Returns the active lanes' flags.
    #[inline(always)]
    fn run<const BANK: u8>(&self, wave: &mut Wave) -> u32 {
        let (scalars, rows) = (&wave.scalars, &mut *wave.banks[usize::from(BANK)]);
        let active = scalars[Sgpr::EXEC.plus(BANK)];
        if active == 0 {
            return 0;
        }
        for &Staged {
            row,
            word,
            keep,
            flip,
        } in &self.staged
        {
            match word {
                Word::Scalar(register) => {
                    rows[usize::from(row)].fill(scalars[register] & keep ^ flip)
                }
                Word::Vector(register) => {
                    let source = rows[register.row()];
                    for (word, source) in rows[usize::from(row)].iter_mut().zip(source.iter()) {
                        *word = source & keep ^ flip;
                    }
                }
            }
        }
        let mask = scalars[if BANK == 0 { self.mask.0 } else { self.mask.1 }];
        if active == u32::MAX {
            // SAFETY: the lowering keeps a `RowFn` only if this CPU can run it.
            return unsafe { (self.function)(rows, &self.operands, mask) };
        }
        // SAFETY: as above.
        let flags = unsafe {
            (self.function)(
                rows,
                &Operands {
                    result: Vgpr::RESULTS.0,
                    ..self.operands
                },
                mask,
            )
        };
        for word in 0..usize::from(self.result_words) {
            let new = rows[Vgpr::RESULTS.row() + word];
            merge(
                &mut rows[usize::from(self.operands.result) + word],
                &new,
                active,
            );
        }
        flags & active
    }
}
