//! Inlining everything into the kernels.
//!
//! A call that is left costs a stack and many registers, and hides the kernel's arguments from the
//! code of a panic. The later stages also rely on seeing a whole kernel in one function.

use redwave_abi::symbol;
use redwave_llvm::{Attribute, Function};

use crate::{
    Result,
    compiler::{
        analysis::{calls::may_be_unsupported, primitives},
        placeholders,
        symbols::{CALLED_BY_VOTES, CALLED_LATE, ORIGIN, UNCHECKED_MARK, demangled},
        unit::Unit,
    },
};

/// Enough to make each site's arguments constants, and to see through `Option`s.
///
/// Jump threading removes the branch of a `match` on a value that was just made. It must run here,
/// since LLVM skips it once it has a GPU's target machine. Unlike rustc's, it never copies a
/// convergent call. Its cache is dropped at once, or every later deletion of a value would search it.
const SIMPLIFY: &str = "function(lower-expect,sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,\
    jump-threading,invalidate<lazy-value-info>,simplifycfg)";

/// Unrolls the short loops over arrays that Rust is full of, while pointers are still known not to
/// be null. Nested loops also need this extra run. `-O3` would have unrolled each callee's loops
/// before inlining it, but by then no callee is left.
const UNROLL: &str = "function(loop(loop-rotate,indvars,loop-unroll-full))";

/// Turns more calls through pointers, and more recursion, into plain calls. It runs only where such
/// a call may hide a barrier or a wave operation.
const EXPOSE_CALLS: &str = "ipsccp,globalopt,function(gvn,tailcallelim)";
/// Inlining a call that was exposed can bring in another to expose.
const EXPOSING_ATTEMPTS: usize = 4;

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    unit.internalise(&[CALLED_LATE, CALLED_BY_VOTES].concat());
    unit.module.run_passes("globaldce", None)?;
    unit.module.functions().into_iter().for_each(make_inlinable);

    flatten(unit)?;
    for _ in 0..EXPOSING_ATTEMPTS {
        if !stray_collectives(unit).is_empty() {
            unit.module.run_passes(EXPOSE_CALLS, None)?;
            flatten(unit)?;
        }
    }
    for function in stray_collectives(unit) {
        if let Some(end) = function.blocks()[0].terminator() {
            end.insert_call_before(unit.module.procedure(UNCHECKED_MARK), &[]);
        }
    }
    unit.module
        .functions()
        .into_iter()
        .for_each(forget_null_checks);
    Ok(())
}

/// Inlines all that can be, and simplifies the result.
fn flatten(unit: &mut Unit) -> Result<()> {
    let inline = format!("cgscc(devirt<4>(inline,{SIMPLIFY})),globaldce");
    unit.module.run_passes(&inline, None)?;
    placeholders::resolve(unit)?;
    let simplify = format!("{SIMPLIFY},{UNROLL},{SIMPLIFY},globaldce");
    Ok(unit.module.run_passes(&simplify, None)?)
}

/// The functions whose barriers or wave operations are outside any kernel, where the convergence
/// stage would not see them.
fn stray_collectives(unit: &Unit) -> Vec<Function<'_>> {
    let is_stray = |function: &Function<'_>| {
        let symbol = function.name();
        !unit.is_kernel(&symbol)
            && !CALLED_BY_VOTES.contains(&symbol.as_str())
            && primitives::holds_collective(*function)
    };
    unit.module
        .functions()
        .into_iter()
        .filter(is_stray)
        .collect()
}

/// What rustc says about null has done its work by now. On AMD, an assumption that the address of a
/// local array is not null counts as a use of it, and keeps the array out of registers.
fn forget_null_checks(function: Function<'_>) {
    for instruction in function.instructions() {
        instruction.remove_metadata("nonnull");
        let assumed = instruction
            .as_call()
            .filter(|call| call.is_to("llvm.assume"))
            .and_then(|call| call.arguments()[0].as_instruction());
        if assumed.is_some_and(|test| {
            test.operands()
                .first()
                .is_some_and(|tested| tested.address_space().is_some())
        }) {
            instruction.discard();
        }
    }
}

/// Any function may hold a barrier, so all are also convergent until LLVM proves otherwise.
fn make_inlinable(function: Function<'_>) {
    let name = function.name();
    if name.starts_with("llvm.") {
        return;
    }
    function.add(Attribute::Convergent);
    if function.is_declaration() {
        // Two sites must not become one call with arguments that are no longer constant, nor two
        // barriers one that threads would seem to reach together.
        if name == symbol!(site) || primitives::is_collective(function) {
            function.add(Attribute::NoMerge);
        }
        return;
    }
    for unwanted in [
        Attribute::NoInline,
        Attribute::OptNone,
        Attribute::OptSize,
        Attribute::MinSize,
        Attribute::Text("target-cpu", ""),
        Attribute::Text("target-features", ""),
    ] {
        function.remove(unwanted);
    }
    function.add(Attribute::AlwaysInline);

    let origin = demangled(function);
    for call in function.calls() {
        call.remove(Attribute::NoInline);
        match call.callee() {
            Some(callee) if !may_be_unsupported(callee) => continue,
            // A call through a pointer has no callee to take this from.
            None => call.add(Attribute::Convergent),
            Some(_) => {}
        }
        if !origin.contains(symbol!(prefix)) {
            call.add(Attribute::Text(ORIGIN, &origin));
        }
    }
}
