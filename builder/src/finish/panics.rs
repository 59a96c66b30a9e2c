//! Giving the optimised kernel's panics their code.
//!
//! Until now a panic has been a call that does not return, which tells the optimiser most. Two
//! things are wrong with leaving it so.
//!
//! **AMD's back end would put it off.** It runs the lanes that carry on first, through barriers and
//! all, and pays for every exit with mask bookkeeping in the hot loop. So each edge into a panic
//! becomes a detour that rejoins the main path in form only: if any lane fails, the failing lanes
//! report and the whole wave ends there. A check then costs a comparison and a scalar branch.
//!
//! **The block's other waves would go on**, past a barrier, to shared memory that the ended wave
//! never wrote. So a panic that a barrier can follow sets a flag in shared memory, and that barrier
//! ends the waves that find it set. Kernels without such a panic pay nothing.

use std::collections::HashSet;

use redwave_abi::symbol;
use redwave_llvm::{Block, Call, Function, Instruction, Module, Opcode, Value};

use super::{helper, lost_lanes};
use crate::{
    Result,
    flow::{copy_region, is_block_uniform, leading_to, reachable},
    target::Architecture,
};

const PANIC: &str = symbol!(panic);
/// Follows every barrier.
pub(super) const BARRIER_MARK: &str = "__redwave_passed_barrier";

/// A way from the kernel's working code into code that can only end in a panic.
struct Edge<'m> {
    from: Block<'m>,
    to: Block<'m>,
    check: Option<Check<'m>>,
}

/// The branch at an edge, where its other side carries on.
#[derive(Clone, Copy)]
struct Check<'m> {
    condition: Value<'m>,
    fails_on: bool,
    passed: Block<'m>,
}

struct Lowering<'m> {
    module: &'m Module,
    kernel: Function<'m>,
    architecture: Architecture,
}

pub(super) fn lower<'m>(
    module: &'m Module,
    kernel: Function<'m>,
    architecture: Architecture,
) -> Result<()> {
    let lowering = Lowering {
        module,
        kernel,
        architecture,
    };
    let blocks = kernel.blocks();
    let marks: Vec<Call<'m>> = kernel
        .calls()
        .filter(|call| call.is_to(BARRIER_MARK))
        .collect();
    let barriers: HashSet<Block<'m>> = marks
        .iter()
        .map(|mark| mark.instruction().block())
        .collect();
    let returns = blocks.iter().copied().filter(|block| {
        block
            .terminator()
            .is_some_and(|end| end.opcode() == Opcode::Return)
    });
    let working = leading_to(kernel, returns.chain(barriers.iter().copied()));

    // Everything is asked of the control flow before any of it changes.
    let edges: Vec<_> = edges(&blocks, &working)
        .into_iter()
        .map(|edge| (at_risk(&edge, blocks[0], &barriers), edge))
        .collect();
    if architecture == Architecture::Nvptx {
        let operations = lost_lanes::wave_blocks(kernel);
        let (mut after_panics, mut all_at_risk) = (Vec::new(), HashSet::new());
        for (_, edge) in edges.iter().filter(|_| !operations.is_empty()) {
            let at_risk = at_risk(edge, blocks[0], &operations);
            if !at_risk.is_empty() {
                after_panics.extend(edge.from.successors());
                all_at_risk.extend(at_risk);
            }
        }
        let first = lost_lanes::first_operations(after_panics, &all_at_risk);
        lost_lanes::guard(module, kernel, &first)?;
    }
    for (at_risk, edge) in &edges {
        lowering.reroute(edge, !at_risk.is_empty())?;
    }
    // These panics are certain: they share a block with a barrier, or the kernel never returns.
    let unrouted: Vec<_> = blocks
        .iter()
        .copied()
        .filter(|block| working.is_empty() || working.contains(block))
        .collect();
    lowering.replace_panics(&unrouted, false)?;
    if !working.is_empty() {
        // The originals are now unreachable, and their phis name edges that have gone.
        let originals = blocks
            .iter()
            .filter(|block| !working.contains(block))
            .flat_map(|block| block.instructions());
        originals
            .filter(|instruction| instruction.opcode() == Opcode::Phi)
            .for_each(|phi| phi.discard());
    }

    let at_risk: HashSet<Block<'m>> = edges.into_iter().flat_map(|(at_risk, _)| at_risk).collect();
    if let Some(start) = start(kernel).filter(|_| !at_risk.is_empty()) {
        start.insert_call_before(helper(module, "__redwave_clear_panic_flag")?, &[]);
    }
    for mark in marks {
        if at_risk.contains(&mark.instruction().block()) {
            mark.instruction()
                .insert_call_before(helper(module, "__redwave_exit_if_flagged")?, &[]);
        }
        mark.instruction().discard();
    }
    Ok(())
}

/// Where code goes that every thread is to run first.
pub(super) fn start(kernel: Function<'_>) -> Option<Instruction<'_>> {
    (kernel.instructions()).find(|instruction| instruction.opcode() != Opcode::Allocate)
}

fn edges<'m>(blocks: &[Block<'m>], working: &HashSet<Block<'m>>) -> Vec<Edge<'m>> {
    let mut edges = Vec::new();
    for &from in blocks.iter().filter(|block| working.contains(block)) {
        let successors = from.successors();
        for (side, &to) in successors
            .iter()
            .enumerate()
            .filter(|(_, to)| !working.contains(to))
        {
            let check = from
                .terminator()
                .filter(|_| successors.len() == 2 && working.contains(&successors[1 - side]))
                .map(|branch| Check {
                    condition: branch.operands()[0],
                    fails_on: side == 0,
                    passed: successors[1 - side],
                });
            edges.push(Edge { from, to, check });
        }
    }
    edges
}

/// Those of `goals`, such as the barriers, that other threads can reach after one has left by `edge`.
fn at_risk<'m>(edge: &Edge<'m>, entry: Block<'m>, goals: &HashSet<Block<'m>>) -> Vec<Block<'m>> {
    // No goal follows the edge's block unless its other side does.
    let mut after = reachable(edge.from.successors(), Block::successors);
    after.retain(|block| goals.contains(block));
    // If all threads agree on the check, one that has passed it shows that none can fail it.
    if edge
        .check
        .is_some_and(|check| is_block_uniform(check.condition))
    {
        let unchecked = reachable([entry], |block| {
            if block == edge.from {
                Vec::new()
            } else {
                block.successors()
            }
        });
        after.retain(|block| unchecked.contains(block));
    }
    after
}

impl<'m> Lowering<'m> {
    /// Gives the edge a copy of the panic's code for its own.
    fn reroute(&self, &Edge { from, to, check }: &Edge<'m>, sets_flag: bool) -> Result<()> {
        let Some(branch) = from.terminator() else {
            return Ok(());
        };
        let detour = self.kernel.append_block();
        let region = copy_region(self.kernel, from, to, detour);
        // NVIDIA's threads exit one by one, in any order.
        let Some(Check {
            condition,
            fails_on,
            passed,
        }) = check.filter(|_| self.architecture == Architecture::Amdgcn)
        else {
            detour.append_branch(region[0]);
            branch.map_operands(|operand| (operand == to.value()).then_some(detour.value()));
            return self.replace_panics(&region, sets_flag);
        };

        let exit = self.kernel.append_block();
        let ask = |name: &str, arguments: &[Value<'m>]| -> Result<Value<'m>> {
            let call = branch.insert_call_before(helper(self.module, name)?, arguments);
            Ok(call.instruction().value())
        };
        let check = [condition, self.module.boolean(fails_on)];
        let wave_fails = if is_block_uniform(condition) {
            detour.append_branch(region[0]);
            ask("__redwave_wave_fails", &check)?
        } else {
            // Branching on the condition itself would make the hot path compare twice.
            let lanes = ask("__redwave_failing_lanes", &check)?;
            let lane_fails = ask("__redwave_has_this_lane", &[lanes])?;
            detour.append_conditional_branch(lane_fails, region[0], exit);
            ask("__redwave_has_any_lane", &[lanes])?
        };
        branch.discard();
        from.append_conditional_branch(wave_fails, detour, passed);

        self.record_panics(&region, sets_flag)?;
        for &block in &region {
            if let Some(end) = block
                .terminator()
                .filter(|end| end.opcode() == Opcode::Unreachable)
            {
                end.discard();
                block.append_branch(exit);
            }
        }
        exit.append_branch(passed);
        if let Some(rejoin) = exit.terminator() {
            rejoin.insert_call_before(helper(self.module, "__redwave_exit")?, &[]);
        }
        for phi in passed.instructions() {
            if let Some((value, _)) = phi
                .incoming()
                .into_iter()
                .find(|&(_, predecessor)| predecessor == from)
            {
                phi.add_incoming(value, exit);
            }
        }
        Ok(())
    }

    /// Makes each panic in `blocks` record itself and exit on the spot.
    fn replace_panics(&self, blocks: &[Block<'m>], sets_flag: bool) -> Result<()> {
        for panic in self.record_panics(blocks, sets_flag)? {
            panic
                .instruction()
                .insert_call_before(helper(self.module, "__redwave_exit")?, &[]);
        }
        Ok(())
    }

    /// Makes each panic in `blocks` record itself, and returns the discarded calls.
    fn record_panics(&self, blocks: &[Block<'m>], sets_flag: bool) -> Result<Vec<Call<'m>>> {
        let calls = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .filter_map(|instruction| instruction.as_call());
        let panics: Vec<_> = calls.filter(|call| call.is_to(PANIC)).collect();
        for panic in &panics {
            panic.instruction().insert_call_before(
                helper(self.module, symbol!(record_panic))?,
                &panic.arguments(),
            );
            if sets_flag {
                panic
                    .instruction()
                    .insert_call_before(helper(self.module, "__redwave_set_panic_flag")?, &[]);
            }
            panic.instruction().discard();
        }
        Ok(panics)
    }
}
