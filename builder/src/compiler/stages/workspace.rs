//! Placing the shared memory that a block's matrix products borrow.
//!
//! How much they need depends on the processor, and is a constant only now. Each claim starts with a
//! barrier, so all of a kernel's share one buffer, provided that none is made during another.

use std::collections::HashSet;

use redwave_abi::symbol;
use redwave_llvm::{Call, Function};

use crate::{
    Error, Result,
    compiler::{
        definitions::{self, Unused},
        unit::{Backend, Unit},
    },
};

/// Takes the number of bytes.
const CLAIM: &str = symbol!(primitive workspace_of);
const RELEASE: &str = symbol!(primitive release_workspace);

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    let name = |kernel: usize| format!("{}workspace_{kernel}", symbol!(prefix));
    let mut buffers = String::new();
    for (index, (kernel, function)) in unit
        .kernels
        .iter()
        .zip(unit.kernel_functions()?)
        .enumerate()
    {
        if claims(function).any(leads_to_a_claim) {
            let reason = "starts a pipeline, a product or a store of sums in a round of a pipeline, or while it stores sums".to_owned();
            return Err(Error::Unsupported {
                kernel: kernel.name.clone(),
                reason,
            });
        }
        let sizes: Option<Vec<u64>> = claims(function)
            .map(|claim| claim.arguments()[0].as_integer())
            .collect();
        let sizes = sizes.ok_or_else(|| Error::Unsupported {
            kernel: kernel.name.clone(),
            reason: "has a block's matrix product, so it must declare its block, as in `#[kernel(block = 128)]`".to_owned(),
        })?;
        if let Some(size) = sizes.into_iter().max() {
            buffers += &format!(
                "@{} = addrspace(3) global [{size} x i8] undef, align 1024\n",
                name(index)
            );
        }
    }
    if buffers.is_empty() {
        return Ok(());
    }
    definitions::link(unit, &buffers, Unused::Keep)?;
    for (index, function) in unit.kernel_functions()?.into_iter().enumerate() {
        if let Some(buffer) = unit.module.global(&name(index)) {
            claims(function).for_each(|claim| claim.instruction().replace_with(buffer.value()));
            function
                .calls()
                .filter(|call| call.is_to(RELEASE))
                .for_each(|call| call.instruction().discard());
        }
    }
    Ok(())
}

fn claims(kernel: Function<'_>) -> impl Iterator<Item = Call<'_>> {
    kernel.calls().filter(|call| call.is_to(CLAIM))
}

/// Whether some path from a claim comes to another before a release.
fn leads_to_a_claim(claim: Call<'_>) -> bool {
    let home = claim.instruction().block();
    let mut pending = vec![(
        home,
        Vec::from_iter(home.calls().skip_while(|&call| call != claim).skip(1)),
    )];
    let mut seen = HashSet::new();
    while let Some((block, calls)) = pending.pop() {
        match calls
            .iter()
            .find(|call| call.is_to(CLAIM) || call.is_to(RELEASE))
        {
            Some(call) if call.is_to(CLAIM) => return true,
            Some(_) => {}
            None => {
                let unseen = block
                    .successors()
                    .into_iter()
                    .filter(|&next| seen.insert(next));
                pending.extend(unseen.map(|next| (next, next.calls().collect())));
            }
        }
    }
    false
}
