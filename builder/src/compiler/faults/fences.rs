//! The faults with fences. A fence becomes a wait for earlier accesses, and LLVM drops that wait where
//! it takes none to be pending.

use std::collections::HashSet;

use hsaco_loader::{
    Generation::{Cdna2, Cdna3, Cdna4},
    WaitCounters::{self, Combined, PerKind, SeparateStores},
};
use redwave_llvm::{AddressSpace, BasicBlock, Function, Instruction, Opcode::*};

use crate::{
    Target,
    compiler::analysis::{
        calls::is_intrinsic,
        control_flow::{Predecessors, back_edges},
    },
};

/// The constraint of assembly that no access may pass.
const ORDERS_MEMORY: &str = "~{memory}";

/// What a fence orders. Each waits for all that the ones before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    SharedMemory,
    Block,
    Device,
}

/// Writes out the wait of each fence that may have to wait for an access of an earlier iteration.
///
/// LLVM decides when it first comes to the fence, before it has seen the rest of the loop.
pub(super) fn keep_waits(function: Function<'_>, target: &Target) {
    let Some(isa) = target.isa() else { return };
    let (predecessors, back_edges) = (Predecessors::new(function), back_edges(function));
    for fence in Vec::from_iter(function.instructions()) {
        if let Some(reach) = reach(fence)
            && follows_an_earlier_iteration(fence, reach, &predecessors, &back_edges)
        {
            (fence.before()).assembly(wait(reach, isa.wait_counters), ORDERS_MEMORY, &[]);
        }
    }
}

/// On these processors a release first writes the L2 cache back, which LLVM does not count as an access.
pub(super) fn wait_for_write_backs(function: Function<'_>, target: &Target) {
    if target
        .isa()
        .is_some_and(|it| matches!(it.generation, Cdna2 | Cdna3 | Cdna4))
    {
        let publishes =
            |it: &Instruction<'_>| it.is_release_fence() && reach(*it) == Some(Reach::Device);
        for fence in Vec::from_iter(function.instructions().filter(publishes)) {
            (fence.after()).assembly("s_waitcnt vmcnt(0)", ORDERS_MEMORY, &[]);
        }
    }
}

fn reach(instruction: Instruction<'_>) -> Option<Reach> {
    if instruction.is_fence_of("workgroup") {
        Some(match instruction.has_metadata("mmra") {
            true => Reach::SharedMemory,
            false => Reach::Block,
        })
    } else {
        (instruction.is_fence_of("agent") || instruction.is_fence_of("")).then_some(Reach::Device)
    }
}

fn wait(reach: Reach, counters: WaitCounters) -> &'static str {
    match (reach, counters) {
        (Reach::SharedMemory, Combined | SeparateStores) => "s_waitcnt lgkmcnt(0)",
        (Reach::SharedMemory, PerKind) => "s_wait_dscnt 0",
        (_, Combined) => "s_waitcnt vmcnt(0) lgkmcnt(0)",
        (_, SeparateStores) => "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_waitcnt_vscnt null, 0",
        (_, PerKind) => "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0",
    }
}

/// Whether some path leads from an access over a back edge to `fence`, and nothing on it waits as well.
fn follows_an_earlier_iteration<'m>(
    fence: Instruction<'m>,
    reach: Reach,
    predecessors: &Predecessors<'m>,
    back_edges: &HashSet<(BasicBlock<'m>, BasicBlock<'m>)>,
) -> bool {
    let mut before = fence.block().instructions();
    before.truncate(before.iter().take_while(|&&it| it != fence).count());
    let (mut pending, mut seen) = (vec![(fence.block(), before, false)], HashSet::new());
    'paths: while let Some((block, instructions, has_looped)) = pending.pop() {
        for &instruction in instructions.iter().rev() {
            if self::reach(instruction) >= Some(reach) {
                continue 'paths;
            }
            if is_access(instruction, reach) {
                if has_looped {
                    return true;
                }
                // LLVM waits for this one, and accesses to shared memory finish in order.
                if reach == Reach::SharedMemory {
                    continue 'paths;
                }
            }
        }
        for &from in predecessors.of(block) {
            let has_looped = has_looped || back_edges.contains(&(from, block));
            if seen.insert((from, has_looped)) {
                pending.push((from, from.instructions(), has_looped));
            }
        }
    }
    false
}

fn is_access(instruction: Instruction<'_>, reach: Reach) -> bool {
    const MEMORY_INTRINSICS: &[&str] = &["memcpy", "memmove", "memset"];

    let operands = match (instruction.opcode(), instruction.as_call()) {
        (Load | Store | AtomicRMW | AtomicCmpXchg, _) => instruction.operands(),
        (_, Some(call)) if is_intrinsic(instruction.value(), MEMORY_INTRINSICS) => call.arguments(),
        _ => return false,
    };
    operands.iter().any(|it| match it.address_space() {
        Some(AddressSpace::GENERIC | AddressSpace::SHARED) => true,
        Some(AddressSpace::GLOBAL) => reach > Reach::SharedMemory,
        _ => false,
    })
}
