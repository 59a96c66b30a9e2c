//! Placing the shared memory through which a block's waves exchange their totals.
//!
//! Each exchange claims the memory, writes it, passes a barrier and reads it. Another may write the
//! same memory only after one more barrier. So neighbouring exchanges take turns with two buffers,
//! and a barrier is added only where that is not enough, as in a loop with a single exchange.

use std::collections::HashSet;

use redwave_llvm::{Block, Call, Function, Module};

use super::{helper, panics::BARRIER_MARK};
use crate::{Error, Result};

/// Takes the number of bytes.
const CLAIM: &str = "__redwave_claim_scratch";
/// The last has 16 bytes for each of 32 waves.
const SIZES: [u64; 5] = [32, 64, 128, 256, 512];

fn buffer_name(size: u64, turn: usize) -> String {
    format!("__redwave_scratch_{size}_{turn}")
}

/// The buffers. A kernel pays only for those that it uses.
pub(super) fn definitions() -> String {
    let buffer = |size: u64, turn: usize| {
        let name = buffer_name(size, turn);
        format!("@{name} = addrspace(3) global [{size} x i8] undef, align 16\n")
    };
    SIZES
        .map(|size| buffer(size, 0) + &buffer(size, 1))
        .concat()
}

pub(super) fn place<'m>(module: &'m Module, kernel: Function<'m>) -> Result<()> {
    let claims: Vec<Call<'m>> = kernel.calls().filter(|call| call.is_to(CLAIM)).collect();
    let largest = SIZES[SIZES.len() - 1];
    let bytes = |claim: &Call<'m>| claim.arguments()[0].as_integer().unwrap_or(largest);
    let fits = |size: &u64| claims.iter().all(|claim| bytes(claim) <= *size);
    let size = SIZES.into_iter().find(fits).unwrap_or(largest);

    let followers: Vec<Vec<Call<'m>>> = claims.iter().map(|&claim| followers(claim)).collect();
    let leaders = |claim: Call<'m>| {
        let followers = &followers;
        (0..claims.len()).filter(move |&leader| followers[leader].contains(&claim))
    };
    let mut turns: Vec<usize> = Vec::new();
    for &claim in &claims {
        let first_is_busy = leaders(claim).any(|leader| turns.get(leader) == Some(&0));
        turns.push(first_is_busy.into());
    }

    for (&claim, &turn) in claims.iter().zip(&turns) {
        if leaders(claim).any(|leader| turns[leader] == turn) {
            let wait = helper(module, "__redwave_wait_for_block")?;
            claim.instruction().insert_call_before(wait, &[]);
        }
        let name = buffer_name(size, turn);
        let buffer = module.global(&name).map(|buffer| buffer.value());
        let buffer = buffer.ok_or_else(|| Error::mismatch(&format!("`{name}` is missing")))?;
        claim.instruction().replace_with(buffer);
    }
    Ok(())
}

/// The claims that a wave can reach while another still reads the memory of `claim`: those with
/// fewer than two barriers on some way to them.
fn followers(claim: Call<'_>) -> Vec<Call<'_>> {
    let home = claim.instruction().block();
    let after = calls_in(home).skip_while(|&call| call != claim).skip(1);
    let mut pending = vec![(home, after.collect::<Vec<_>>(), 0)];
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    'ways: while let Some((block, calls, mut barriers)) = pending.pop() {
        for call in calls {
            barriers += u8::from(call.is_to(BARRIER_MARK));
            if barriers == 2 {
                continue 'ways;
            }
            found.extend(call.is_to(CLAIM).then_some(call));
        }
        for next in block.successors() {
            if seen.insert((next, barriers)) {
                pending.push((next, calls_in(next).collect(), barriers));
            }
        }
    }
    found
}

fn calls_in(block: Block<'_>) -> impl Iterator<Item = Call<'_>> {
    let instructions = block.instructions().into_iter();
    instructions.filter_map(|instruction| instruction.as_call())
}
