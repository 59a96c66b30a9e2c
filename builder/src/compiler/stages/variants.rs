//! Giving each kernel a copy, its *variant*, for the `specialise` stage to work on.
//!
//! The kernel itself stays right for every launch. The variant runs only in those that meet its
//! preconditions, of which the first is its block: the declared one, or else the launcher's default.

use std::collections::HashSet;

use hsaco_loader::signature::{ArgumentRole, Signature, Variant};
use redwave_abi::{DEFAULT_BLOCK, DEFAULT_BLOCK_2D, MAX_ARGUMENT_BYTES, symbol};
use redwave_llvm::{Call, Function, IntPredicate, Module, Opcode};

use crate::{
    Result,
    compiler::{
        entry::{self, Callee},
        symbols::{self, PROVED_LATER},
        unit::Unit,
    },
};

/// A kernel with more instructions gets no variant, which would double a long time to build.
const MOST_INSTRUCTIONS: usize = 6_000;

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    let (mut variants, mut entries) = (Vec::new(), Vec::new());
    if unit
        .settings
        .trial
        .as_ref()
        .is_none_or(|it| it.has_variants)
    {
        for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
            variants.extend(signature(kernel, function).map(|variant| (variant, kernel.clone())));
        }
    }
    entries.extend(
        variants
            .iter()
            .map(|(variant, kernel)| (variant, Callee::Kernel(kernel))),
    );
    (unit.module).link(entry::define_all(&entries, unit.architecture).as_bytes())?;
    unit.module.run_passes("always-inline", None)?;

    let module = &unit.module;
    for (variant, kernel) in &variants {
        let function = symbols::function(module, &symbols::of(variant))?;
        // It has the kernel's instruction that loads the arguments, after its own.
        let loads = function.calls().filter(|call| call.is_assembly());
        (loads.skip(usize::from(entry::loads_eagerly(
            variant,
            unit.architecture,
        ))))
        .for_each(|it| it.instruction().discard());
        for call in function.calls() {
            if call.is_to(symbol!(primitive proved)) {
                call.redirect(PROVED_LATER);
            } else if kernel.block.is_empty() {
                assume_block(module, call, &variant.block);
            }
        }
    }
    unit.kernels
        .extend(variants.into_iter().map(|(variant, _)| variant));
    Ok(())
}

/// The signature of the kernel's variant, unless it is to have none.
fn signature(kernel: &Signature, function: Function<'_>) -> Option<Signature> {
    let is_two_dimensional = |call: Call<'_>| {
        call.is_to(symbol!(primitive on_second_axis))
            && !call.instruction().value().users().is_empty()
    };
    let block = match (&kernel.block[..], function.calls().any(is_two_dimensional)) {
        ([], false) => &DEFAULT_BLOCK[..1],
        ([], true) => &DEFAULT_BLOCK_2D[..2],
        (declared, _) => declared,
    };
    // Each divisor that turns out to follow from the launch takes a multiplier and a shift.
    let is_division = |opcode| {
        matches!(
            opcode,
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem
        )
    };
    let divisors = (function
        .instructions()
        .filter(|it| is_division(it.opcode())))
    .map(|it| it.operands()[1]);
    let divisors: HashSet<_> = divisors.filter(|it| it.as_integer().is_none()).collect();
    let variant = kernel.with_further_arguments(
        block.to_vec(),
        (2 * divisors.len()).min(Variant::MAX_ARGUMENTS),
    );

    let has_buffer = (kernel.arguments().iter()).any(|slot| slot.role == ArgumentRole::Address);
    let is_small = function.instructions().count() <= MOST_INSTRUCTIONS
        && variant.argument_bytes() <= MAX_ARGUMENT_BYTES;
    // A block's products spend their time in loops that have no checks.
    let has_product = (function.calls()).any(|call| call.is_to(symbol!(primitive claim_workspace)));
    (has_buffer && is_small && !has_product).then_some(variant)
}

/// If the call asks about the launch's shape, tells LLVM what follows from this block.
fn assume_block<'m>(module: &'m Module, call: Call<'m>, block: &[u32]) {
    let (instruction, arguments) = (call.instruction(), call.arguments());
    let Some((callee, axis)) = call
        .callee()
        .zip(arguments.first().and_then(|it| it.as_integer()))
    else {
        return;
    };
    let constant = match (callee.name().as_str(), block.get(axis as usize)) {
        (symbol!(primitive block_size), size) => *size.unwrap_or(&1),
        (symbol!(primitive grid_size), None) => 1,
        (symbol!(primitive block_position) | symbol!(primitive thread_position), None) => 0,
        (symbol!(primitive thread_position), Some(&size)) => {
            let at = instruction.after();
            let is_below = at.compare(IntPredicate::Ult, instruction.value(), module.int32(size));
            at.intrinsic("llvm.assume", &[], &[is_below]);
            return;
        }
        _ => return,
    };
    instruction.replace_with(module.int32(constant));
}
