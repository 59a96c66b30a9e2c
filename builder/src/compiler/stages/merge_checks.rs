//! Merging neighbouring checks into one branch.
//!
//! In `a[i] + b[j]` the first load stands between the two checks, and the second load after both, so
//! they cannot be issued together. With both tests first they can. Where the merged test fails, the
//! checks are made again one by one, so the panic is the same.

use std::collections::HashSet;

use redwave_llvm::{BasicBlock, Function, Instruction, Module, Opcode, Value};

use crate::{
    Result,
    compiler::{
        analysis::{
            conditions::{Branch, Condition, all_of},
            control_flow::{Predecessors, live_blocks, reachable},
            dominators::Dominators,
            effects::{is_hint, is_speculatable},
            uniformity::invariant,
        },
        blocks::replace_predecessor,
        symbols::BARRIER_MARK,
        unit::{Backend, Unit},
    },
};

/// Each check of a group keeps its index in a register until the last has been tested.
const MOST_CHECKS: usize = 8;

#[derive(Clone, Copy)]
struct Check<'m> {
    branch: Branch<'m>,
    passed: BasicBlock<'m>,
}

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    for function in unit.kernel_functions()? {
        for group in groups(function) {
            merge(&unit.module, function, &group);
        }
    }
    // What was discarded must be gone before the next stage counts edges.
    Ok(unit.module.run_passes("function(dce)", None)?)
}

/// A group's checks, each with the instructions that must move up to before the first.
type Group<'m> = Vec<(Check<'m>, Vec<Instruction<'m>>)>;

fn groups(function: Function<'_>) -> Vec<Group<'_>> {
    let predecessors = Predecessors::new(function);
    let live = live_blocks(function, |block| {
        block.calls().any(|call| call.is_to(BARRIER_MARK))
    });
    // A check that the block agrees on is a scalar branch, and needs no flag at a barrier.
    let variant = invariant::divergence(function);
    let check = |block| {
        let branch = Branch::of(block)?;
        let passed = branch.only(|it| live.contains(it))?;
        variant
            .contains(branch.towards(passed).0)
            .then_some(Check { branch, passed })
    };
    let (mut groups, mut taken) = (Vec::new(), HashSet::new());
    for &block in Dominators::new(function, &predecessors).blocks() {
        let Some(first) = check(block).filter(|_| !taken.contains(&block)) else {
            continue;
        };
        // The values that are made after the first check, and must stay there.
        let (mut group, mut late) = (vec![(first, Vec::new())], HashSet::new());
        while let Some(next) = group.last().map(|(last, _)| last.passed)
            && (group.len() < MOST_CHECKS && predecessors.of(next).len() == 1)
            && let Some(check) = check(next)
            && let Some(early) = movable(check, &mut late)
        {
            taken.insert(next);
            group.push((check, early));
        }
        groups.extend((group.len() > 1).then_some(group));
    }
    groups
}

/// What the check and its panic need from its block, unless that has an effect or rests on a load.
fn movable<'m>(check: Check<'m>, late: &mut HashSet<Value<'m>>) -> Option<Vec<Instruction<'m>>> {
    let branch = check.branch.instruction;
    let mut early = Vec::new();
    for instruction in branch
        .block()
        .instructions()
        .into_iter()
        .filter(|&it| it != branch)
    {
        let is_speculatable = is_speculatable(instruction);
        if is_speculatable && !instruction.operands().iter().any(|it| late.contains(it)) {
            early.push(instruction);
        } else if is_speculatable || instruction.is_plain_load() || is_hint(instruction) {
            late.insert(instruction.value());
        } else {
            return None;
        }
    }
    let panic = reachable(
        [check.branch.other_than(check.passed)],
        BasicBlock::successors,
    );
    let mut needed = panic
        .into_iter()
        .flat_map(BasicBlock::instructions)
        .chain([branch])
        .flat_map(Instruction::operands);
    (!needed.any(|it| late.contains(&it))).then_some(early)
}

fn merge<'m>(module: &'m Module, function: Function<'m>, group: &Group<'m>) {
    let first = group[0].0;
    for &instruction in group.iter().flat_map(|(_, early)| early) {
        let copy = first.branch.instruction.before().copy(instruction);
        if copy.opcode() == Opcode::Call {
            copy.forget_promises();
        }
        instruction.replace_with(copy.value());
    }
    let conditions: Vec<Condition<'m>> = group
        .iter()
        .map(|(check, _)| check.branch.towards(check.passed))
        .collect();
    let all_pass = all_of(first.branch.instruction, &conditions).unwrap_or(module.boolean(true));

    // From the last check back, each is tested again on the way to the later ones.
    let mut later: Option<BasicBlock<'m>> = None;
    for ((check, _), &(condition, wanted)) in group.iter().zip(&conditions).rev() {
        let (block, failed) = (
            check.branch.instruction.block(),
            check.branch.other_than(check.passed),
        );
        let retest = function.append_block();
        match later.replace(retest) {
            None => retest.append_branch(failed),
            Some(later) if wanted => retest.append_conditional_branch(condition, later, failed),
            Some(later) => retest.append_conditional_branch(condition, failed, later),
        }
        replace_predecessor(failed, block, retest);
        check.branch.instruction.discard();
        if check.passed == first.passed {
            block.append_conditional_branch(all_pass, check.passed, retest);
        } else {
            block.append_branch(check.passed);
        }
    }
}
