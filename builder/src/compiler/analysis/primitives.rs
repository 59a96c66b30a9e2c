//! What each primitive of `redwave-device` means for convergence and uniformity.
//!
//! A *collective* is a primitive that all threads of a [`Scope`] must call together.

use redwave_abi::symbol;
use redwave_llvm::{BasicBlock, Call, Function};

use super::divergence::Uniform;
use crate::{Error, Result};

/// The threads that a collective needs together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Wave,
    Block,
}

const BARRIERS: [&str; 3] = ["barrier", "shared_barrier", "claim_workspace"];

/// The threads that must make this call together, if any.
pub(crate) fn collective(call: Call<'_>) -> Option<Scope> {
    scope_of(call.callee()?)
}

pub(crate) fn is_collective(function: Function<'_>) -> bool {
    scope_of(function).is_some()
}

fn scope_of(function: Function<'_>) -> Option<Scope> {
    match name(function)?.as_str() {
        name if BARRIERS.contains(&name) => Some(Scope::Block),
        "whole_block"
        | "block_vote"
        | "matrix_begin_products"
        | "matrix_end_products"
        | "matrix_wait_for_products" => Some(Scope::Block),
        "whole_wave"
        | "wave_vote"
        | "ballot"
        | "shuffle"
        | "read_lane"
        | "previous_lane"
        | "scan_step"
        | "matrix_add_product"
        | "matrix_read"
        | "matrix_of_other_half"
        | "wave_barrier" => Some(Scope::Wave),
        _ => None,
    }
}

pub(crate) fn holds_collective(function: Function<'_>) -> bool {
    function.calls().any(|call| collective(call).is_some())
}

pub(crate) fn holds_barrier(block: BasicBlock<'_>) -> bool {
    let mut names = block.calls().filter_map(|call| name(call.callee()?));
    names.any(|it| BARRIERS.contains(&it.as_str()))
}

/// When the scope's threads get the same result from a call.
///
/// A primitive that is not listed is an error, so that a new collective cannot go unchecked.
pub(crate) fn uniformity(call: Call<'_>, scope: Scope) -> Result<Uniform> {
    let Some(name) = call.callee().and_then(name) else {
        let symbol = call.callee().map(Function::name).unwrap_or_default();
        let is_arithmetic = symbol.starts_with("llvm.")
            && !symbol.starts_with("llvm.amdgcn.")
            && !symbol.starts_with("llvm.nvvm.");
        return Ok(if is_arithmetic {
            Uniform::WithOperands
        } else {
            Uniform::Never
        });
    };
    let is_numeric = ["_f16", "_bf16", "_f32", "_f64"]
        .iter()
        .any(|ending| name.ends_with(ending));
    Ok(match (name.as_str(), scope) {
        ("same_in_block" | "claim_workspace", _) | ("ballot" | "uniform", Scope::Wave) => {
            Uniform::Always
        }
        ("read_lane", Scope::Wave) => Uniform::WithOperand(1),
        ("read_lane" | "uniform", Scope::Block) => Uniform::WithOperands,
        ("thread_position" | "lanes_before", _) => Uniform::Never,
        _ if collective(call).is_some() || name.starts_with("atomic_") => Uniform::Never,
        // Waves that race with a write may each read something else.
        _ if name.starts_with("cell_") => Uniform::Never,
        _ if is_numeric => Uniform::WithOperands,
        (
            "block_position"
            | "block_size"
            | "grid_size"
            | "wave_size"
            | "block_scratch"
            | "global_pointer"
            | "opaque"
            | "opaque_word"
            | "kept"
            | "proved"
            | "on_second_axis"
            | "rounded_first"
            | "matrix_is_replicated"
            | "matrix_is_global"
            | "matrix_active_lanes"
            | "matrix_has_cores"
            | "matrix_has_groups"
            | "matrix_shared_address"
            | "matrix_pack"
            | "matrix_pair_halves",
            _,
        ) => Uniform::WithOperands,
        // These have no result.
        (
            "panic"
            | "escape"
            | "acquire_fence"
            | "release_fence"
            | "keep_order"
            | "unroll_loop"
            | "release_workspace"
            | "matrix_start_short_copy"
            | "matrix_hold"
            | "matrix_group_product"
            | "matrix_group_product_of_words"
            | "matrix_start_copy"
            | "matrix_group_copies"
            | "matrix_wait_for_groups",
            _,
        ) => Uniform::Never,
        _ => return Err(Error::mismatch(&format!("`{name}` is no known primitive"))),
    })
}

/// A primitive's name, without its prefix.
fn name(function: Function<'_>) -> Option<String> {
    let symbol = function.name();
    let name = symbol.strip_prefix(symbol!(prefix))?;
    // A stand-in, a kernel's body or its entry point has more to its name.
    (!name.contains('.')).then(|| name.to_owned())
}
