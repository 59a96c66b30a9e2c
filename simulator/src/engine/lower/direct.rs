//! Gives vector arithmetic its [`Direct`] form.

use crate::engine::isa::{
    Destination, Direct, Op, Pair, Place, RowCall, Select, Staged, VectorAlu, Vgpr, Word,
};
use crate::engine::ops::Operands;

/// Gives `op` its direct form if it has one.
pub(super) fn plan(op: Op) -> Op {
    let parts: Vec<&VectorAlu> = match &op {
        Op::Vector(alu) => vec![alu],
        Op::Dual(both) if !feeds(&both[0], &both[1]) => vec![&both[0], &both[1]],
        Op::Dual(both) if !feeds(&both[1], &both[0]) => vec![&both[1], &both[0]],
        _ => return op,
    };
    let float = parts.iter().any(|alu| alu.float);
    match parts.into_iter().map(row_call).collect() {
        Some(calls) => Op::Direct(Box::new(Direct {
            calls,
            float,
            general: op.vector_parts().into(),
        })),
        None => op,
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

fn row_call(alu: &VectorAlu) -> Option<RowCall> {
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
    Some(RowCall {
        function,
        staged: staged.into(),
        operands,
        mask,
        result_words,
        flags: alu.flags.unwrap_or([Pair::SINK; 2]),
    })
}
