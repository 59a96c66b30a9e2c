//! Unrolling the stages of a tree, so that their checks can be proved.
//!
//! In a reduction, a scan, a sorting network or an FFT, the distance between two indices halves or
//! doubles with each barrier. No polynomial describes that, but in each round by itself it is a constant.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{BasicBlock, Function, IntPredicate, Opcode::*, Value};

use crate::compiler::{
    analysis::{
        conditions::Branch,
        control_flow::{Predecessors, live_blocks, natural_loops, reachable},
    },
    symbols::BARRIER_MARK,
};

/// A block has at most 2^10 threads, and a thread seldom more than a few elements of a shared array.
const MOST_ROUNDS: usize = 13;
/// What unrolling may make a kernel grow to.
const MOST_INSTRUCTIONS: usize = 4_000;

/// Asks LLVM to unroll each outermost loop of a few constant rounds that holds a barrier and a
/// check. Tells whether there is one.
pub(super) fn request(function: Function<'_>) -> bool {
    let blocks = reachable([function.blocks()[0]], BasicBlock::successors);
    let Some(loops) = natural_loops(function, &blocks.iter().copied().collect()) else {
        return false;
    };
    let (live, predecessors) = (
        live_blocks(function, |_| false),
        Predecessors::new(function),
    );
    let size = |blocks: &mut dyn Iterator<Item = &BasicBlock<'_>>| {
        blocks.map(|it| it.instructions().len()).sum::<usize>()
    };
    let (mut total, mut chosen) = (size(&mut blocks.iter()), HashSet::<BasicBlock<'_>>::new());
    for (header, body) in blocks
        .iter()
        .filter_map(|header| loops.get_key_value(header))
    {
        let has_barrier = body
            .iter()
            .flat_map(|it| it.calls())
            .any(|it| it.is_to(BARRIER_MARK));
        let has_check = body
            .iter()
            .flat_map(|it| it.successors())
            .any(|it| !live.contains(&it));
        let latches = Vec::from_iter(
            predecessors
                .of(*header)
                .iter()
                .filter(|it| body.contains(it)),
        );
        if let (true, true, false, &[&latch]) = (
            has_barrier,
            has_check,
            chosen.contains(header),
            &latches[..],
        ) && let Some(branch) = Branch::of(latch)
            && let Some(rounds) = rounds(*header, branch)
            && let grown = total + (rounds - 1) * size(&mut body.iter())
            && grown <= MOST_INSTRUCTIONS
        {
            branch.instruction.request_full_unrolling();
            chosen.extend(body);
            total = grown;
        }
    }
    !chosen.is_empty()
}

/// Runs the loop's counters, if they start from constants and depend on nothing else.
fn rounds<'m>(header: BasicBlock<'m>, latch: Branch<'m>) -> Option<usize> {
    let (condition, repeats_on) = latch.towards(header);
    let phis = header.instructions();
    let entering = |known: &HashMap<Value<'m>, u64>, is_repeat: bool| {
        let value = |phi: &redwave_llvm::Instruction<'m>| {
            let mut incoming = phi.incoming().into_iter();
            let (value, _) =
                incoming.find(|it| (it.1 == latch.instruction.block()) == is_repeat)?;
            Some((phi.value(), evaluate(value, known, 8)?))
        };
        HashMap::from_iter(phis.iter().filter_map(value))
    };
    let mut counters = entering(&HashMap::new(), false);
    for round in 1..=MOST_ROUNDS {
        if evaluate(condition, &counters, 8)? != u64::from(repeats_on) {
            return Some(round);
        }
        counters = entering(&counters, true);
    }
    None
}

/// A guess is enough, since LLVM counts the rounds itself. So this takes all numbers for unsigned.
fn evaluate<'m>(value: Value<'m>, known: &HashMap<Value<'m>, u64>, depth: u32) -> Option<u64> {
    if let Some(number) = value.as_integer().or(known.get(&value).copied()) {
        return Some(number);
    }
    let (instruction, depth) = (value.as_instruction()?, depth.checked_sub(1)?);
    let operand = |index: usize| evaluate(*instruction.operands().get(index)?, known, depth);
    let result = match instruction.opcode() {
        ZExt | SExt | Trunc | Freeze => operand(0)?,
        Add => operand(0)?.wrapping_add(operand(1)?),
        Sub => operand(0)?.wrapping_sub(operand(1)?),
        Mul => operand(0)?.wrapping_mul(operand(1)?),
        UDiv => operand(0)?.checked_div(operand(1)?)?,
        Shl => operand(0)?.checked_shl(operand(1)?.try_into().ok()?)?,
        LShr | AShr => operand(0)?.checked_shr(operand(1)?.try_into().ok()?)?,
        ICmp => {
            use IntPredicate::*;
            let order = operand(0)?.cmp(&operand(1)?);
            u64::from(match instruction.int_predicate()? {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
                Ugt | Sgt => order.is_gt(),
                Uge | Sge => order.is_ge(),
            })
        }
        _ => return None,
    };
    Some(result & u64::MAX >> 64_u32.checked_sub(value.integer_bits()?)?)
}
