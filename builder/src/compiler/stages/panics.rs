//! Giving the optimised kernel's panics their code.
//!
//! Until now a panic has been a call that does not return, which tells the optimiser most. Two
//! things are wrong with leaving it so.
//!
//! **AMD's back end would delay it.** It runs the lanes that carry on first, through barriers and
//! all, and keeps a mask of the failed lanes up to date in the hot loop. So each edge into a panic
//! becomes a detour: if any lane fails, the failing lanes report and the whole wave ends there. To
//! LLVM the detour seems to rejoin the main path, so a check costs a comparison and a scalar branch.
//!
//! **The block's other waves would go on**, past a barrier, to shared memory that the ended wave
//! never wrote. So a panic that a barrier can follow sets a flag in shared memory, and the next barrier
//! ends the waves that find it set. Kernels without such a panic pay nothing.

mod lost_lanes;

use std::collections::HashSet;

use redwave_abi::symbol;
use redwave_llvm::{BasicBlock, Call, Function, Instruction, Module, Opcode, Value};

use crate::{
    Result,
    compiler::{
        analysis::{
            control_flow::{live_blocks, reachable},
            divergence::Divergence,
            uniformity::invariant,
        },
        blocks::Copies,
        symbols::{self, BARRIER_MARK, WHOLE_BLOCK_MARK},
        unit::{Backend, Unit},
    },
    target::Architecture,
};

/// An edge from the kernel's live code into code that can only end in a panic.
struct Edge<'m> {
    from: BasicBlock<'m>,
    to: BasicBlock<'m>,
    check: Option<Check<'m>>,
}

/// The branch at an edge, where its other side carries on.
#[derive(Clone, Copy)]
struct Check<'m> {
    condition: Value<'m>,
    fails_on: bool,
    /// Whether a block's threads all get the same condition, whenever each tests it.
    is_invariant: bool,
    passed: BasicBlock<'m>,
}

struct Lowering<'m> {
    module: &'m Module,
    kernel: Function<'m>,
    architecture: Architecture,
}

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    unit.kernel_functions()?.into_iter().try_for_each(|kernel| {
        let lowering = Lowering {
            module: &unit.module,
            kernel,
            architecture: unit.architecture,
        };
        lowering.lower()
    })
}

fn edges<'m>(
    blocks: &[BasicBlock<'m>],
    live: &HashSet<BasicBlock<'m>>,
    variant: &Divergence<'m>,
) -> Vec<Edge<'m>> {
    let mut edges = Vec::new();
    for &from in blocks.iter().filter(|block| live.contains(block)) {
        let successors = from.successors();
        for (side, &to) in successors
            .iter()
            .enumerate()
            .filter(|(_, to)| !live.contains(to))
        {
            let check = from
                .terminator()
                .filter(|_| successors.len() == 2 && live.contains(&successors[1 - side]))
                .map(|branch| branch.operands()[0])
                .map(|condition| Check {
                    condition,
                    fails_on: side == 0,
                    is_invariant: !variant.contains(condition),
                    passed: successors[1 - side],
                });
            edges.push(Edge { from, to, check });
        }
    }
    edges
}

/// Those of `goals`, such as the barriers, that other threads can reach after one has left by `edge`.
/// They get no further than the first of the `barriers`, which ends the whole block.
fn at_risk<'m>(
    edge: &Edge<'m>,
    entry: BasicBlock<'m>,
    goals: &HashSet<BasicBlock<'m>>,
    barriers: &HashSet<BasicBlock<'m>>,
) -> Vec<BasicBlock<'m>> {
    if goals.is_empty() {
        return Vec::new();
    }
    // The panic's own side leads to no goal, so starting from both sides does no harm.
    let mut after = reachable(edge.from.successors(), |block| {
        match barriers.contains(&block) {
            true => Vec::new(),
            false => block.successors(),
        }
    });
    after.retain(|block| goals.contains(block));
    // If all threads agree on the check, one that has passed it shows that none can fail it.
    if edge.check.is_some_and(|check| check.is_invariant) {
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
    fn lower(&self) -> Result<()> {
        // Everything is asked of the control flow before any of it changes.
        let blocks = self.kernel.blocks();
        let marks = Vec::from_iter(self.kernel.calls().filter(|call| call.is_to(BARRIER_MARK)));
        let barriers: HashSet<_> = marks.iter().map(|it| it.instruction().block()).collect();
        let live = live_blocks(self.kernel, |block| barriers.contains(&block));
        let edges = edges(&blocks, &live, &invariant::divergence(self.kernel));
        let at_risk = |edge| at_risk(edge, blocks[0], &barriers, &barriers);
        let at_risk = Vec::from_iter(edges.iter().map(at_risk));

        if self.architecture == Architecture::Nvptx {
            self.guard_wave_operations(&edges, blocks[0], &barriers)?;
            self.guard_products(&edges, blocks[0])?;
        }
        for (edge, barriers) in edges.iter().zip(&at_risk) {
            self.reroute(edge, !barriers.is_empty())?;
        }
        // The panics that are left are certain: they are in a barrier's basic block, or the kernel
        // never returns. All others have been copied, and the originals are now unreachable.
        let (kept, copied): (Vec<_>, Vec<_>) =
            (blocks.into_iter()).partition(|block| live.is_empty() || live.contains(block));
        self.replace_panics(&kept, false)?;
        // The originals' phis name edges that have gone.
        for instruction in copied.into_iter().flat_map(BasicBlock::instructions) {
            if instruction.opcode() == Opcode::Phi {
                instruction.discard();
            }
        }
        self.guard_barriers(&marks, at_risk.into_iter().flatten().collect())
    }

    /// Makes the first barrier in each of `at_risk` end the waves that find the flag set, and drops
    /// all the marks.
    fn guard_barriers(
        &self,
        marks: &[Call<'m>],
        mut at_risk: HashSet<BasicBlock<'m>>,
    ) -> Result<()> {
        if let Some(start) = self.start().filter(|_| !at_risk.is_empty()) {
            self.call_before(start, symbol!(primitive clear_panic_flag), &[])?;
        }
        for mark in marks.iter().map(|mark| mark.instruction()) {
            if at_risk.remove(&mark.block()) {
                self.call_before(mark, symbol!(primitive exit_if_flagged), &[])?;
            }
            mark.discard();
        }
        Ok(())
    }

    /// Makes the first wave operations after a panic end the wave if a lane is missing.
    fn guard_wave_operations(
        &self,
        edges: &[Edge<'m>],
        entry: BasicBlock<'m>,
        barriers: &HashSet<BasicBlock<'m>>,
    ) -> Result<()> {
        let operations = lost_lanes::wave_blocks(self.kernel);
        let (mut after_panics, mut all_at_risk) = (Vec::new(), HashSet::new());
        for edge in edges.iter().filter(|_| !operations.is_empty()) {
            let at_risk = at_risk(edge, entry, &operations, barriers);
            if !at_risk.is_empty() {
                after_panics.extend(edge.from.successors());
                all_at_risk.extend(at_risk);
            }
        }
        let first = lost_lanes::first_operations(after_panics, &all_at_risk);
        if let Some(start) = self.start().filter(|_| !first.is_empty()) {
            let lanes = self.call_before(start, symbol!(primitive live_lanes), &[])?;
            for operation in first.iter().map(|call| call.instruction()) {
                self.call_before(operation, symbol!(primitive exit_unless_live), &[lanes])?;
            }
        }
        Ok(())
    }

    /// Makes the first of the block's products after a panic end the block if a thread is missing, since
    /// `wgmma` needs all of a group's waves.
    fn guard_products(&self, edges: &[Edge<'m>], entry: BasicBlock<'m>) -> Result<()> {
        let marks = Vec::from_iter(
            self.kernel
                .calls()
                .filter(|call| call.is_to(WHOLE_BLOCK_MARK)),
        );
        let marked = HashSet::from_iter(marks.iter().map(|mark| mark.instruction().block()));
        let mut at_risk: HashSet<_> = edges
            .iter()
            .flat_map(|edge| at_risk(edge, entry, &marked, &marked))
            .collect();
        for mark in marks.iter().map(|mark| mark.instruction()) {
            if at_risk.remove(&mark.block()) {
                self.call_before(mark, symbol!(primitive exit_unless_block_lives), &[])?;
            }
            mark.discard();
        }
        Ok(())
    }

    /// Where code goes that every thread is to run first.
    fn start(&self) -> Option<Instruction<'m>> {
        (self.kernel.instructions()).find(|instruction| instruction.opcode() != Opcode::Alloca)
    }

    fn call_before(
        &self,
        place: Instruction<'m>,
        symbol: &str,
        arguments: &[Value<'m>],
    ) -> Result<Value<'m>> {
        let call = place.insert_call_before(symbols::function(self.module, symbol)?, arguments);
        Ok(call.instruction().value())
    }

    /// Makes the panics in `blocks` go to one new block with a single call, if there are several.
    /// Recording a panic takes some fifty instructions.
    fn join_panics(&self, blocks: &[BasicBlock<'m>]) -> Option<BasicBlock<'m>> {
        let calls = blocks.iter().flat_map(|block| block.calls());
        let is_last = |call: &Call<'m>| call.instruction().block().successors().is_empty();
        let panics =
            Vec::from_iter(calls.filter(|call| call.is_to(symbol!(panic)) && is_last(call)));
        let [first, _, ..] = panics[..] else {
            return None;
        };
        let stub = self.kernel.append_block();
        stub.append_unreachable();
        let end = stub.terminator()?;
        let phis = Vec::from_iter(first.arguments().into_iter().map(|it| end.before().phi(it)));
        stub.terminator()?.insert_call_before(
            first.callee()?,
            &Vec::from_iter(phis.iter().map(|it| it.value())),
        );
        for panic in panics {
            let block = panic.instruction().block();
            (phis.iter().zip(panic.arguments()))
                .for_each(|(phi, value)| phi.add_incoming(value, block));
            panic.instruction().discard();
            block.terminator()?.discard();
            block.append_branch(stub);
        }
        Some(stub)
    }

    /// Gives the edge its own copy of the way to its panic.
    ///
    /// Edges must not share one on NVIDIA either. Its driver may keep a waiting thread's site in a
    /// register of the whole warp, which the threads that go on then overwrite.
    fn reroute(&self, &Edge { from, to, check }: &Edge<'m>, sets_flag: bool) -> Result<()> {
        let Some(branch) = from.terminator() else {
            return Ok(());
        };
        let detour = self.kernel.append_block();
        let originals = reachable([to], BasicBlock::successors);
        let copies = Copies::new(self.kernel, &originals, from, detour);
        let mut region = Vec::from_iter(originals.into_iter().map(|it| copies.block(it)));
        region.extend(self.join_panics(&region));
        // NVIDIA's threads exit one by one, in any order.
        let Some(Check {
            condition,
            fails_on,
            is_invariant,
            passed,
        }) = check.filter(|_| self.architecture == Architecture::Amdgcn)
        else {
            detour.append_branch(region[0]);
            branch.map_operands(|operand| (operand == to.value()).then_some(detour.value()));
            return self.replace_panics(&region, sets_flag);
        };

        let exit = self.kernel.append_block();
        let ask = |symbol, arguments: &[Value<'m>]| self.call_before(branch, symbol, arguments);
        let check = [condition, self.module.boolean(fails_on)];
        let wave_fails = if is_invariant {
            detour.append_branch(region[0]);
            ask(symbol!(primitive wave_fails), &check)?
        } else {
            // Branching on the condition itself would make the hot path compare twice.
            let lanes = ask(symbol!(primitive failing_lanes), &check)?;
            let lane_fails = ask(symbol!(primitive has_this_lane), &[lanes])?;
            detour.append_conditional_branch(lane_fails, region[0], exit);
            ask(symbol!(primitive has_any_lane), &[lanes])?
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
            self.call_before(rejoin, symbol!(primitive exit), &[])?;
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
    fn replace_panics(&self, blocks: &[BasicBlock<'m>], sets_flag: bool) -> Result<()> {
        for panic in self.record_panics(blocks, sets_flag)? {
            self.call_before(panic.instruction(), symbol!(primitive exit), &[])?;
        }
        Ok(())
    }

    /// Makes each panic in `blocks` record itself, and returns the discarded calls.
    fn record_panics(&self, blocks: &[BasicBlock<'m>], sets_flag: bool) -> Result<Vec<Call<'m>>> {
        let calls = blocks.iter().flat_map(|block| block.calls());
        let panics: Vec<_> = calls.filter(|call| call.is_to(symbol!(panic))).collect();
        for panic in &panics {
            self.call_before(
                panic.instruction(),
                symbol!(record_panic),
                &panic.arguments(),
            )?;
            if sets_flag {
                self.call_before(panic.instruction(), symbol!(primitive set_panic_flag), &[])?;
            }
            panic.instruction().discard();
        }
        Ok(panics)
    }
}
