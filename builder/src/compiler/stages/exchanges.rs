//! Placing the shared memory through which a block's waves exchange their totals.
//!
//! Each exchange claims the memory, writes it, passes a barrier and reads it. Another may write the
//! same memory only after one more barrier. So consecutive exchanges alternate between two buffers,
//! and a barrier is added only where that is not enough, as in a loop with a single exchange.

use std::collections::{BTreeSet, HashSet};

use redwave_abi::{MAX_BLOCK_THREADS, SHARED_ALIGN, symbol};
use redwave_llvm::{Call, Function, Module};

use crate::{
    Error, Result,
    compiler::{
        definitions::{self, Unused},
        symbols::{self, BARRIER_MARK},
        unit::{Backend, Unit},
    },
};

/// Takes the number of waves, and the bytes for each.
const CLAIM: &str = symbol!(primitive claim_exchange);
/// The most waves in a block.
const MOST_WAVES: u64 = MAX_BLOCK_THREADS as u64 / 32;

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    let sizes = unit.kernel_functions()?.into_iter().map(buffer_size);
    let sizes = sizes.collect::<Result<Vec<_>>>()?;
    // A kernel pays only for the buffers that it uses.
    let buffers = BTreeSet::from_iter(&sizes).into_iter().flat_map(|&size| {
        [0, 1].map(|side| {
            let name = buffer_name(size, side);
            format!("@{name} = addrspace(3) global [{size} x i8] undef, align {SHARED_ALIGN}\n")
        })
    });
    definitions::link(unit, &String::from_iter(buffers), Unused::Keep)?;
    let mut kernels = unit.kernel_functions()?.into_iter().zip(sizes);
    kernels.try_for_each(|(kernel, size)| place(&unit.module, kernel, size))
}

/// The bytes that the kernel's largest exchange takes.
fn buffer_size(kernel: Function<'_>) -> Result<u64> {
    let mut size = u64::from(SHARED_ALIGN);
    for claim in kernel.calls().filter(|call| call.is_to(CLAIM)) {
        let [waves, slot] = [0, 1].map(|index| claim.arguments()[index].as_integer());
        let slot = slot.ok_or_else(|| Error::mismatch("an exchange has no constant size"))?;
        size = size.max(waves.unwrap_or(MOST_WAVES) * slot);
    }
    Ok(size.next_multiple_of(SHARED_ALIGN.into()))
}

fn buffer_name(size: u64, side: usize) -> String {
    format!("{}exchange_{size}_{side}", symbol!(prefix))
}

fn place<'m>(module: &'m Module, kernel: Function<'m>, size: u64) -> Result<()> {
    let claims: Vec<Call<'m>> = kernel.calls().filter(|call| call.is_to(CLAIM)).collect();
    let followers: Vec<Vec<Call<'m>>> = claims.iter().map(|&claim| followers(claim)).collect();
    let leaders = |claim: Call<'m>| {
        let followers = &followers;
        (0..claims.len()).filter(move |&leader| followers[leader].contains(&claim))
    };
    let mut sides: Vec<usize> = Vec::new();
    for &claim in &claims {
        let first_is_busy = leaders(claim).any(|leader| sides.get(leader) == Some(&0));
        sides.push(first_is_busy.into());
    }

    for (&claim, &side) in claims.iter().zip(&sides) {
        if leaders(claim).any(|leader| sides[leader] == side) {
            let wait = symbols::function(module, symbol!(primitive wait_for_block))?;
            claim.instruction().insert_call_before(wait, &[]);
        }
        let name = buffer_name(size, side);
        let buffer = module.global(&name).map(|buffer| buffer.value());
        let buffer = buffer.ok_or_else(|| Error::mismatch(&format!("`{name}` is missing")))?;
        claim.instruction().replace_with(buffer);
    }
    Ok(())
}

/// The claims that a wave can reach while another still reads the memory of `claim`: those with
/// fewer than two barriers on some path to them.
fn followers(claim: Call<'_>) -> Vec<Call<'_>> {
    let home = claim.instruction().block();
    let after = home.calls().skip_while(|&call| call != claim).skip(1);
    let mut pending = vec![(home, after.collect::<Vec<_>>(), 0)];
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    'paths: while let Some((block, calls, mut barriers)) = pending.pop() {
        for call in calls {
            barriers += u8::from(call.is_to(BARRIER_MARK));
            if barriers == 2 {
                continue 'paths;
            }
            found.extend(call.is_to(CLAIM).then_some(call));
        }
        for next in block.successors() {
            if seen.insert((next, barriers)) {
                pending.push((next, next.calls().collect(), barriers));
            }
        }
    }
    found
}
