//! The compiler: from rustc's bitcode to a code object or PTX.
//!
//! [`PREPARE`] and [`FINISH`] list its stages in order, and each is a file in [`stages`]. No stage
//! calls another. They ask their questions of [`analysis`], which never changes the IR, and take
//! the remedies for LLVM's faults from the table in [`faults`].

mod analysis;
mod definitions;
pub(crate) mod faults;
mod placeholders;
mod stages;
mod symbols;
mod unit;

use std::{slice, sync::Arc};

use hsaco_loader::signature::{Signature, Site};
use redwave_llvm::{Llvm, Module, catch_fatal};

pub(crate) use self::unit::{Settings, Trial};
use self::{
    stages::*,
    unit::{Backend, Unit},
};
use crate::{Error, Result, Target, Toolchain, cargo::Compiled, target::Architecture};

/// The stages that run once for all processors of an architecture. They know no processor, so none
/// of one's facts can leak into another's code.
#[rustfmt::skip]
const PREPARE: &[fn(&mut Unit) -> Result<()>] = &[
    descriptions::run,    // Read what `#[kernel]` says of each kernel
    entry_points::run,    // Give each a function that takes its arguments as the ABI says
    stand_ins::run,       // Redirect calls of `core`'s panics and of missing library functions
    inline::run,          // Make each kernel one function, with a number for each panic's text
    convergence::run,     // Prove or check that threads reach barriers and wave operations together
    prune::run,           // Drop all that no kernel needs
];

/// The stages that run for each processor. [`emit`] follows them.
#[rustfmt::skip]
const FINISH: &[fn(&mut Unit, &Backend) -> Result<()>] = &[
    primitives::run,      // Define what `redwave-device` leaves to the processor
    optimise::run,        // LLVM's -O3
    live_sites::run,      // Keep the sites of the panics and prints that are left
    late_primitives::run, // Define what the next two stages insert calls of
    exchanges::run,       // Place the shared memory of block reductions
    panics::run,          // Give panics their code
    remainders::run,      // Make `%` of floats exact on NVIDIA
    tidy::run,            // Inline all that the last three added
    quieting::run,        // Drop needless quieting of NaNs
    narrow::run,          // Compare and count in 32 bits where the numbers provably fit
    unsupported::run,     // Refuse the calls that are left
    publish::run,         // Give each kernel its own name
    registers::run,       // Free unused input registers, and put small arrays in registers
    remedies::run,        // Rewrite the patterns that LLVM's back ends miscompile
];

/// A crate's kernels after [`PREPARE`]. Unlike a module, this can be shared between threads.
pub(crate) struct Prepared {
    crate_name: String,
    bitcode: Vec<u8>,
    pub(crate) kernels: Vec<Signature>,
    sites: Vec<Site>,
    settings: Settings,
}

pub(crate) fn prepare(
    llvm: &'static Llvm,
    compiled: &Compiled,
    architecture: Architecture,
    settings: Settings,
) -> Result<Prepared> {
    llvm.set_options(&settings.remedies().options())?;
    let mut unit = Unit {
        module: Module::new(llvm, &compiled.crate_name),
        crate_name: compiled.crate_name.clone(),
        architecture,
        kernels: Vec::new(),
        sites: Vec::new(),
        settings,
    };
    for bitcode in &compiled.modules {
        unit.module.link(bitcode)?;
    }
    PREPARE.iter().try_for_each(|stage| stage(&mut unit))?;
    Ok(Prepared {
        bitcode: unit.module.bitcode()?,
        crate_name: unit.crate_name,
        kernels: unit.kernels,
        sites: unit.sites,
        settings: unit.settings,
    })
}

/// The code object or PTX for one target.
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
        catch_fatal(move || finish_kernels(llvm, &prepared, kernels, &toolchain, target))?
    };
    attempt(&prepared.kernels).map_err(|error| {
        // LLVM seldom says which function it failed in, so each kernel is tried alone.
        let blame = |kernel: &Signature| match attempt(slice::from_ref(kernel)) {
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

fn finish_kernels(
    llvm: &'static Llvm,
    prepared: &Prepared,
    kernels: Vec<Signature>,
    toolchain: &Toolchain,
    target: Target,
) -> Result<Vec<u8>> {
    let architecture = target.architecture();
    let backend = Backend {
        machine: llvm.target_machine(
            architecture.triple(),
            target.processor(),
            &target.features(),
        )?,
        target,
    };
    let mut unit = Unit {
        module: Module::new(llvm, &prepared.crate_name),
        crate_name: prepared.crate_name.clone(),
        architecture,
        kernels,
        sites: prepared.sites.clone(),
        settings: prepared.settings.clone(),
    };
    unit.module.link(&prepared.bitcode)?;
    FINISH
        .iter()
        .try_for_each(|stage| stage(&mut unit, &backend))?;
    emit::run(unit, &backend, toolchain)
}
