//! What a recursive function must keep on the stack while it calls another.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use redwave_llvm::{BasicBlock, Instruction, Opcode, Value};

use crate::compiler::analysis::{
    calls::is_intrinsic,
    control_flow::{Predecessors, reachable},
};

/// For each of the `resumptions`, the values that are made before it and used from there on.
pub(super) fn live_values<'m>(
    blocks: &[BasicBlock<'m>],
    resumptions: &[BasicBlock<'m>],
) -> HashMap<BasicBlock<'m>, Vec<Instruction<'m>>> {
    let predecessors = Predecessors::among(blocks);
    let mut live = HashMap::from_iter(resumptions.iter().map(|&it| (it, Vec::new())));
    for made in blocks.iter().flat_map(|block| block.instructions()) {
        let is_elsewhere = |block: &BasicBlock<'m>| *block != made.block();
        let places = uses(made.value()).into_iter().map(|it| it.place.block());
        let earlier = |block| {
            predecessors
                .of(block)
                .iter()
                .copied()
                .filter(is_elsewhere)
                .collect()
        };
        for block in reachable(places.filter(is_elsewhere), earlier) {
            live.entry(block).and_modify(|values| values.push(made));
        }
    }
    live
}

/// The `alloca`s that are in use during one of the `calls`, so that each call of their function needs
/// its own. Each has an offset, and those that are never in use together may overlap.
pub(super) fn frame<'m>(
    variables: Vec<Instruction<'m>>,
    calls: &[Instruction<'m>],
) -> Vec<(Instruction<'m>, Range<u64>)> {
    let mut placed: Vec<(_, Range<u64>, Option<HashSet<_>>)> = Vec::new();
    for variable in variables {
        let lifetime = lifetime(variable);
        if lifetime
            .as_ref()
            .is_some_and(|it| !calls.iter().any(|call| it.contains(call)))
        {
            continue;
        }
        let meets = |other: &Option<HashSet<_>>| {
            lifetime
                .as_ref()
                .zip(other.as_ref())
                .is_none_or(|(a, b)| !a.is_disjoint(b))
        };
        let ends = placed
            .iter()
            .filter(|other| meets(&other.2))
            .map(|other| other.1.end);
        let start = ends
            .max()
            .unwrap_or(0)
            .next_multiple_of(variable.alignment().into());
        placed.push((
            variable,
            start..start + variable.allocated_bytes().unwrap_or_default(),
            lifetime,
        ));
    }
    placed
        .into_iter()
        .map(|(variable, bytes, _)| (variable, bytes))
        .collect()
}

/// The calls, markers among them, at which an `alloca` may be in use. `None` if it has no markers, and always is.
fn lifetime<'m>(variable: Instruction<'m>) -> Option<HashSet<Instruction<'m>>> {
    let markers = |kind| {
        Vec::from_iter(
            variable
                .value()
                .users()
                .into_iter()
                .filter(|it| is_intrinsic(it.value(), &[kind])),
        )
    };
    let (starts, ends) = (markers("lifetime.start"), markers("lifetime.end"));
    // Each is what is left of a block, from a point at which the variable is in use.
    let rest_of = |start: &Instruction<'m>| {
        let instructions = start.block().instructions().into_iter();
        (
            start.block(),
            Vec::from_iter(instructions.skip_while(|it| it != start)),
        )
    };
    let (mut pending, mut seen, mut calls) = (
        Vec::from_iter(starts.iter().map(rest_of)),
        HashSet::new(),
        HashSet::new(),
    );
    while let Some((block, rest)) = pending.pop() {
        let end = rest.iter().position(|it| ends.contains(it));
        calls.extend(
            rest[..end.unwrap_or(rest.len())]
                .iter()
                .filter(|it| it.opcode() == Opcode::Call),
        );
        let unseen = block
            .successors()
            .into_iter()
            .filter(|&it| end.is_none() && seen.insert(it));
        pending.extend(unseen.map(|it| (it, it.instructions())));
    }
    (!starts.is_empty()).then_some(calls)
}

/// One operand of an instruction.
pub(super) struct Use<'m> {
    pub(super) user: Instruction<'m>,
    pub(super) operand: usize,
    /// Where the value must be at hand. For a phi, that is the end of a predecessor.
    pub(super) place: Instruction<'m>,
}

pub(super) fn uses(value: Value<'_>) -> Vec<Use<'_>> {
    let (mut uses, mut seen) = (Vec::new(), HashSet::new());
    for user in value.users().into_iter().filter(|&it| seen.insert(it)) {
        for (operand, _) in user
            .operands()
            .into_iter()
            .enumerate()
            .filter(|it| it.1 == value)
        {
            let place = match user.opcode() {
                Opcode::Phi => user.incoming()[operand].1.terminator().unwrap_or(user),
                _ => user,
            };
            uses.push(Use {
                user,
                operand,
                place,
            });
        }
    }
    uses
}

/// Gives each of the `uses` what `make` inserts before its place. A phi that names one predecessor
/// twice must take the same value both times.
pub(super) fn replace<'m>(uses: Vec<Use<'m>>, mut make: impl FnMut(Instruction<'m>) -> Value<'m>) {
    let mut made = HashMap::new();
    for Use {
        user,
        operand,
        place,
    } in uses
    {
        user.set_operand(operand, *made.entry(place).or_insert_with(|| make(place)));
    }
}
