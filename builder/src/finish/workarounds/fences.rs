//! The fault with fences in loops.
//!
//! A fence becomes a wait for earlier accesses, and LLVM drops that wait where none is pending. It
//! decides this when it first comes to the fence, before it has seen the rest of the loop. So a
//! barrier at the top of a loop may not wait for the last round's stores.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Block, Function, Instruction, Opcode};

use crate::Target;

/// What a fence orders. Each waits for all that the ones before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    SharedMemory,
    Block,
    Device,
}

/// Writes out the wait of each fence that may have to wait for an access of an earlier round.
pub(super) fn keep_waits(function: Function<'_>, target: &Target) {
    let edges = Edges::of(function);
    for fence in Vec::from_iter(function.instructions()) {
        if let Some(reach) = reach(fence)
            && follows_an_earlier_round(fence, reach, &edges)
        {
            fence.insert_assembly_before(wait(reach, target));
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

fn wait(reach: Reach, target: &Target) -> &'static str {
    let is = |family| target.processor().starts_with(family);
    match reach {
        Reach::SharedMemory if is("gfx12") => "s_wait_dscnt 0",
        Reach::SharedMemory => "s_waitcnt lgkmcnt(0)",
        _ if is("gfx12") => "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0",
        _ if is("gfx10") || is("gfx11") => "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_waitcnt_vscnt null, 0",
        _ => "s_waitcnt vmcnt(0) lgkmcnt(0)",
    }
}

/// Whether some way leads from an access round a loop to `fence`, and nothing on it waits as well.
fn follows_an_earlier_round<'m>(fence: Instruction<'m>, reach: Reach, edges: &Edges<'m>) -> bool {
    let mut before = fence.block().instructions();
    before.truncate(before.iter().take_while(|&&it| it != fence).count());
    let (mut pending, mut seen) = (vec![(fence.block(), before, false)], HashSet::new());
    'ways: while let Some((block, instructions, has_looped)) = pending.pop() {
        for &instruction in instructions.iter().rev() {
            if self::reach(instruction) >= Some(reach) {
                continue 'ways;
            }
            if is_access(instruction, reach) {
                if has_looped {
                    return true;
                }
                // LLVM waits for this one, and accesses to shared memory finish in order.
                if reach == Reach::SharedMemory {
                    continue 'ways;
                }
            }
        }
        for &(from, closes_loop) in edges.into.get(&block).into_iter().flatten() {
            let has_looped = has_looped || closes_loop;
            if seen.insert((from, has_looped)) {
                pending.push((from, from.instructions(), has_looped));
            }
        }
    }
    false
}

fn is_access(instruction: Instruction<'_>, reach: Reach) -> bool {
    const GENERIC: u32 = 0;
    const GLOBAL: u32 = 1;
    const SHARED: u32 = 3;
    const MEMORY_INTRINSICS: &[&str] = &["memcpy", "memmove", "memset"];

    let operands = match (instruction.opcode(), instruction.as_call()) {
        (Opcode::Load | Opcode::Other, _) => instruction.operands(),
        (_, Some(call)) if super::is_intrinsic(instruction.value(), MEMORY_INTRINSICS) => {
            call.arguments()
        }
        _ => return false,
    };
    operands.iter().any(|it| match it.address_space() {
        Some(GENERIC | SHARED) => true,
        Some(GLOBAL) => reach > Reach::SharedMemory,
        _ => false,
    })
}

/// Where each block can be entered from, and whether that edge closes a loop.
struct Edges<'m> {
    into: HashMap<Block<'m>, Vec<(Block<'m>, bool)>>,
}

impl<'m> Edges<'m> {
    /// A depth-first search, in which an edge closes a loop if it leads to a block on the path.
    fn of(function: Function<'m>) -> Self {
        let entry = function.blocks()[0];
        let mut into = HashMap::<_, Vec<_>>::from([(entry, Vec::new())]);
        let mut path = vec![(entry, entry.successors())];
        let mut on_path = HashSet::from([entry]);
        while let Some((from, rest)) = path.last_mut() {
            let from = *from;
            let Some(next) = rest.pop() else {
                on_path.remove(&from);
                path.pop();
                continue;
            };
            let ways = into.entry(next).or_default();
            ways.push((from, on_path.contains(&next)));
            if ways.len() == 1 {
                on_path.insert(next);
                path.push((next, next.successors()));
            }
        }
        Self { into }
    }
}
