//! The work that all processors share: from rustc's bitcode to one self-contained function per
//! kernel. Nothing here knows a processor, so none of its facts can leak into another's code.

mod description;
mod entry;
mod placeholders;
mod sites;

use std::collections::HashMap;

use hsaco_loader::signature::{Signature, Signatures, Site};
use redwave_abi::symbol;
use redwave_llvm::{Attribute, Function, Llvm, Module};

pub(crate) use placeholders::resolve;

use crate::{Result, cargo::Compiled, convergence, symbols, target::Architecture};

/// The attribute that says which function a call was written in, once that has been inlined.
pub(crate) const ORIGIN: &str = "redwave-origin";

/// Functions of `redwave-device` whose first call is added after optimisation.
pub(crate) const CALLED_LATE: [&str; 3] = [
    symbol!(record_panic),
    symbol!(remainder_f32),
    symbol!(remainder_f64),
];

/// Starts the symbol of a function that stands in for the one named by the rest.
const REPLACES: &str = symbol!(stand_in);

/// Enough to make each site's arguments constants, and to see through `Option`s.
///
/// With a GPU's target machine LLVM skips jump threading, and every `match` on a value just made
/// would stay a branch. It is safe here, since unlike rustc's it never copies a convergent call.
/// Its cache is dropped at once, since every later deletion of a value would search it.
const SIMPLIFY: &str = "function(lower-expect,sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,\
    jump-threading,invalidate<lazy-value-info>,simplifycfg)";

/// Unrolls the short loops over arrays that Rust is full of, while pointers are still known not to
/// be null. It also gives loops within loops the extra round that inlining bottom-up would have.
const UNROLL: &str = "function(loop(loop-rotate,indvars,loop-unroll-full))";

/// Turns more calls through pointers, and more recursion, into plain calls. It runs only where such
/// a call may hide a barrier or a wave operation.
const EXPOSE_CALLS: &str = "ipsccp,globalopt,function(gvn,tailcallelim)";
/// Each round can expose a call within the one before.
const EXPOSING_ROUNDS: usize = 4;

pub(crate) struct Prepared {
    pub(crate) name: String,
    pub(crate) bitcode: Vec<u8>,
    pub(crate) kernels: Vec<Signature>,
    pub(crate) sites: Vec<Site>,
}

pub(crate) fn prepare(
    llvm: &'static Llvm,
    compiled: &Compiled,
    architecture: Architecture,
    line_tables: bool,
) -> Result<Prepared> {
    let name = &compiled.crate_name;
    let mut module = Module::new(llvm, name);
    for bitcode in &compiled.modules {
        module.link(bitcode)?;
    }

    let kernels = description::read(&module, name)?;
    Signatures::new(kernels.clone(), Vec::new()).validate()?;
    module.link(entry::entry_points(&kernels, name, architecture).as_bytes())?;
    if architecture == Architecture::Amdgcn {
        module.link(include_bytes!("prepare/stand_ins.ll"))?;
    }
    redirect_to_stand_ins(&module);
    let is_kept =
        |symbol: &str| CALLED_LATE.contains(&symbol) || symbols::is_among(&kernels, symbol);
    internalise(&module, |symbol| {
        is_kept(symbol) || convergence::HELPERS.contains(&symbol)
    });
    module.run_passes("globaldce", None)?;
    module.functions().into_iter().for_each(make_inlinable);

    let mut sites = flatten(&mut module, &kernels)?;
    for _ in 0..EXPOSING_ROUNDS {
        if !stray_collectives(&module, &kernels).is_empty() {
            module.run_passes(EXPOSE_CALLS, None)?;
            sites.extend(flatten(&mut module, &kernels)?);
        }
    }
    for function in stray_collectives(&module, &kernels) {
        if let Some(end) = function.blocks()[0].terminator() {
            end.insert_call_before(module.procedure(convergence::UNCHECKED), &[]);
        }
    }
    module.functions().into_iter().for_each(forget_null_checks);

    for kernel in &kernels {
        sites.extend(convergence::enforce(&mut module, kernel)?);
    }
    if !line_tables {
        module.strip_debug_info();
    }
    internalise(&module, is_kept);
    module.run_passes("always-inline,globaldce", None)?;
    sites.extend(resolve(&module, &kernels)?);
    Ok(Prepared {
        name: name.clone(),
        bitcode: module.bitcode()?,
        kernels,
        sites,
    })
}

/// Inlines all that can be into the kernels, and returns the sites that this brought there.
fn flatten(module: &mut Module, kernels: &[Signature]) -> Result<Vec<Site>> {
    let inline = format!("cgscc(devirt<4>(inline,{SIMPLIFY})),globaldce");
    module.run_passes(&inline, None)?;
    let sites = resolve(module, kernels)?;
    module.run_passes(&format!("{SIMPLIFY},{UNROLL},{SIMPLIFY},globaldce"), None)?;
    Ok(sites)
}

/// The functions whose barriers or wave operations are not yet in a kernel, to be checked there.
fn stray_collectives<'m>(module: &'m Module, kernels: &[Signature]) -> Vec<Function<'m>> {
    let is_stray = |function: &Function<'_>| {
        let symbol = function.name();
        !symbols::is_among(kernels, &symbol)
            && !convergence::HELPERS.contains(&symbol.as_str())
            && convergence::holds_collective(*function)
    };
    module.functions().into_iter().filter(is_stray).collect()
}

/// A function's path in Rust, or its symbol. Each crate has its own copy of `core`'s functions,
/// and linking adds a number to all but the first.
pub(crate) fn demangled(function: Function<'_>) -> String {
    let symbol = function.name();
    match rustc_demangle::try_demangle(
        symbol
            .trim_end_matches(|character: char| character.is_ascii_digit())
            .strip_suffix('.')
            .unwrap_or(&symbol),
    ) {
        Ok(path) => format!("{path:#}"),
        Err(_) => symbol,
    }
}

/// Hides every function that `keep` does not name, and every static but the `no_mangle` ones,
/// which the host may read and write.
pub(crate) fn internalise(module: &Module, keep: impl Fn(&str) -> bool) {
    for function in module.functions() {
        if !function.is_declaration() && !keep(&function.name()) {
            function.set_exported(false);
        }
    }
    for global in module.globals() {
        let name = global.value().name();
        if global.is_exported() && !global.is_declaration() {
            global.set_exported(
                rustc_demangle::try_demangle(&name).is_err() && !name.starts_with(symbol!(prefix)),
            );
        }
    }
}

fn redirect_to_stand_ins(module: &Module) {
    let functions = module.functions();
    let stand_ins: HashMap<String, Function<'_>> = functions
        .iter()
        .filter_map(|&function| {
            Some((function.name().strip_prefix(REPLACES)?.to_owned(), function))
        })
        .collect();
    let replaced: HashMap<Function<'_>, Function<'_>> = functions
        .iter()
        .filter_map(|&function| Some((function, *stand_ins.get(&demangled(function))?)))
        .filter(|(function, stand_in)| function.has_type_of(*stand_in))
        .collect();
    for call in functions.iter().flat_map(|function| function.calls()) {
        if let Some(&stand_in) = call.callee().and_then(|callee| replaced.get(&callee)) {
            call.set_callee(stand_in);
        }
    }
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

/// A call that is left costs a stack and many registers, and hides the kernel's arguments from the
/// panic path. Any function may hold a barrier, so all are convergent until LLVM proves otherwise.
fn make_inlinable(function: Function<'_>) {
    let name = function.name();
    if name.starts_with("llvm.") {
        return;
    }
    function.add(Attribute::Convergent);
    if function.is_declaration() {
        // Two sites must not become one call with arguments that are no longer constant, nor two
        // barriers one that threads would seem to reach together.
        if name == placeholders::SITE || convergence::is_collective(function) {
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
            Some(callee) if !crate::finish::may_be_refused(callee) => continue,
            // A call through a pointer has no callee to take this from.
            None => call.add(Attribute::Convergent),
            Some(_) => {}
        }
        if !origin.contains(symbol!(prefix)) {
            call.add(Attribute::Text(ORIGIN, &origin));
        }
    }
}
