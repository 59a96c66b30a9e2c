//! The work for one processor: from prepared bitcode to a code object or PTX.

mod atomics;
mod checks;
mod lost_lanes;
mod matrix;
mod min_max;
mod narrow;
mod panics;
mod primitives;
mod scratch;
mod workarounds;

use std::{collections::HashSet, sync::Arc};

use hsaco_loader::signature::{PTX_PREFIX, SECTION, Signature, Signatures, Site, SiteKind};
use redwave_llvm::{Emit, Function, Llvm, Module, Opcode, TargetMachine, catch_fatal};

pub(crate) use checks::may_be_refused;

use crate::{
    Error, Result, Target, Toolchain, files,
    prepare::{CALLED_LATE, Prepared, internalise, resolve},
    symbols::{self, is_among},
    toolchain::run,
};

/// Inlines what was added after optimisation. These passes know nothing that would let them move
/// a kernel's code across the end of a wave.
const TIDY: &str =
    "always-inline,function(lower-expect,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

pub(crate) fn finish(
    llvm: &'static Llvm,
    prepared: &Arc<Prepared>,
    toolchain: &Toolchain,
    target: &Target,
) -> Result<Vec<u8>> {
    let attempt = |kernels: &[Signature]| {
        let (prepared, kernels, toolchain, target) = (
            Arc::clone(prepared),
            kernels.to_vec(),
            toolchain.clone(),
            target.clone(),
        );
        catch_fatal(move || compile(llvm, &prepared, &kernels, &toolchain, &target))?
    };
    attempt(&prepared.kernels).map_err(|error| {
        // LLVM seldom says which function it failed in, so each kernel is tried alone.
        let blame = |kernel: &Signature| match attempt(std::slice::from_ref(kernel)) {
            Err(Error::Llvm(message)) => Some(Error::Unsupported {
                kernel: kernel.name.clone(),
                reason: format!("cannot be compiled: {message}"),
            }),
            _ => None,
        };
        let culprit =
            matches!(error, Error::Llvm(_)).then(|| prepared.kernels.iter().find_map(blame));
        culprit.flatten().unwrap_or(error)
    })
}

fn compile(
    llvm: &'static Llvm,
    prepared: &Prepared,
    wanted: &[Signature],
    toolchain: &Toolchain,
    target: &Target,
) -> Result<Vec<u8>> {
    let machine = llvm.target_machine(
        target.architecture().triple(),
        target.processor(),
        &target.features(),
    )?;
    let mut module = Module::new(llvm, &prepared.name);
    module.link(&prepared.bitcode)?;
    internalise(&module, |symbol| {
        is_among(wanted, symbol) || CALLED_LATE.contains(&symbol)
    });
    optimise(&mut module, &machine, target)?;
    let signatures = lower(&mut module, &machine, target, prepared, wanted)?;
    refine(&mut module, &machine, target, wanted)?;
    checks::check_calls(&module, wanted)?;
    symbols::publish(&module, wanted)?;

    if *target == Target::Ptx {
        workarounds::apply(&module, target);
        let mut ptx = module.emit(&machine, Emit::Assembly)?;
        ptx.extend(format!("{PTX_PREFIX}{}\n", signatures.to_json()).bytes());
        return Ok(ptx);
    }
    // This finds which hidden arguments and registers each kernel can do without.
    module.run_passes("amdgpu-attributor", Some(&machine))?;
    module.run_passes(workarounds::PREPARE, Some(&machine))?;
    workarounds::apply(&module, target);
    let data: Vec<String> = signatures
        .to_json()
        .bytes()
        .map(|byte| byte.to_string())
        .collect();
    module.append_assembly(&format!(
        ".pushsection {SECTION},\"\",@progbits\n.byte {}\n.popsection\n",
        data.join(",")
    ));
    let image = link(toolchain, &module.emit(&machine, Emit::Object)?)?;
    checks::check_code_object(&image, &signatures)?;
    Ok(image)
}

fn optimise(module: &mut Module, machine: &TargetMachine, target: &Target) -> Result<()> {
    module.link(primitives::before_optimisation(target).as_bytes())?;
    module.run_passes("always-inline,default<O3>", Some(machine))?;
    let last = match target {
        Target::Amd(_) => "function(lower-switch)",
        // A generic pointer hides a shared array's alignment, and its accesses would stay narrow.
        // Statics get their own address space first, or a choice between two of them and a local
        // array would lose an operand (LLVM pull request 205749).
        Target::Ptx => "generic-to-nvvm,function(infer-address-spaces,infer-alignment)",
    };
    module.run_passes(last, Some(machine))?;
    Ok(())
}

/// Gives their code to the operations that optimisation had to see as calls.
fn lower(
    module: &mut Module,
    machine: &TargetMachine,
    target: &Target,
    prepared: &Prepared,
    wanted: &[Signature],
) -> Result<Signatures> {
    // Optimisation may have turned a call through a pointer into a body with placeholders in it.
    let late_sites = resolve(module, wanted)?;
    module.link(primitives::after_optimisation(target).as_bytes())?;
    let kernels = kernels(module, wanted);
    let signatures = signatures(prepared, &kernels, &late_sites);
    for &kernel in &kernels {
        scratch::place(module, kernel)?;
        panics::lower(module, kernel, target.architecture())?;
        if *target == Target::Ptx {
            make_remainders_exact(module, kernel)?;
        }
    }
    internalise(module, |symbol| is_among(wanted, symbol));
    module.run_passes(TIDY, Some(machine))?;
    Ok(signatures)
}

/// Makes the savings that LLVM's own passes would undo.
fn refine(
    module: &mut Module,
    machine: &TargetMachine,
    target: &Target,
    wanted: &[Signature],
) -> Result<()> {
    module.link(primitives::after_tidying(target).as_bytes())?;
    for kernel in kernels(module, wanted) {
        narrow::offer(module, kernel);
        min_max::trim(kernel, target);
    }
    internalise(module, |symbol| is_among(wanted, symbol));
    module.run_passes(narrow::DECIDE, Some(machine))?;
    Ok(())
}

fn kernels<'m>(module: &'m Module, wanted: &[Signature]) -> Vec<Function<'m>> {
    let function = |kernel: &Signature| symbols::function(module, kernel);
    wanted.iter().filter_map(function).collect()
}

/// A function that `primitives` defines.
fn helper<'m>(module: &'m Module, name: &str) -> Result<Function<'m>> {
    let missing = || Error::mismatch(&format!("`{name}` is missing"));
    module.function(name).ok_or_else(missing)
}

/// The signature data, with only the sites that optimisation left.
fn signatures(prepared: &Prepared, kernels: &[Function<'_>], late_sites: &[Site]) -> Signatures {
    let operands = kernels
        .iter()
        .flat_map(|kernel| kernel.instructions())
        .flat_map(|instruction| instruction.operands());
    let constants: HashSet<u64> = operands
        .filter_map(|operand| operand.as_integer())
        .collect();
    let mut seen = HashSet::new();
    let all = prepared.sites.iter().chain(late_sites);
    let sites: Vec<Site> = all
        .filter(|site| constants.contains(&site.id) && seen.insert(site.id))
        .cloned()
        .collect();
    let mut kernels = prepared.kernels.clone();
    for kernel in &mut kernels {
        kernel.prints = sites
            .iter()
            .any(|site| site.kind == SiteKind::Print && site.kernel == kernel.name);
    }
    Signatures::new(kernels, sites)
}

fn make_remainders_exact(module: &Module, kernel: Function<'_>) -> Result<()> {
    for remainder in kernel
        .instructions()
        .filter(|instruction| instruction.opcode() == Opcode::FloatRemainder)
    {
        let exact = remainder
            .value()
            .float_bits()
            .and_then(|bits| module.function(&format!("__redwave_remainder_f{bits}")));
        let exact = exact.ok_or_else(|| Error::Unsupported {
            kernel: symbols::kernel_name(kernel),
            reason: "takes a remainder of floats other than `f32` and `f64`".to_owned(),
        })?;
        remainder.replace_with(
            remainder
                .insert_call_before(exact, &remainder.operands())
                .instruction()
                .value(),
        );
    }
    Ok(())
}

fn link(toolchain: &Toolchain, object: &[u8]) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
    files::write(&directory.path().join("kernels.o"), object)?;
    let arguments = [
        "-flavor",
        "gnu",
        "-shared",
        "--no-undefined",
        "--threads=1",
        "kernels.o",
        "-o",
        "kernels.hsaco",
    ];
    run(toolchain.linker().current_dir(&directory).args(arguments))?;
    files::read(&directory.path().join("kernels.hsaco"))
}
