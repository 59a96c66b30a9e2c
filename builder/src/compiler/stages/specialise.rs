//! Making each variant as fast as its launch allows.
//!
//! The [prover](crate::compiler::analysis::prover) turns what each step needs into preconditions,
//! which the launcher tests. A launch that fails one runs the kernel's general code, so every panic
//! stays as it is. A variant that has gained too little is dropped.

mod checks;
mod coarsening;
mod deferral;
mod divisions;
mod loops;
mod widths;

use hsaco_loader::signature::{Precondition, Signature, Step, Variant};
use redwave_llvm::{Function, Module};

use crate::{
    Result,
    compiler::{
        analysis::prover::{Launch, Polynomial},
        steps::Steps,
        symbols::{self, CALLED_LATE},
        unit::{Backend, Unit},
    },
    target::Architecture,
};

/// Gives loops the form that the prover reads, and leaves them as the source has them: whatever
/// copies a loop or a check makes more to prove. Only loops of a few constant rounds are unrolled.
const SIMPLIFY: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm),sroa<modify-cfg>,instcombine<no-verify-fixpoint>,simplifycfg,adce,loop-simplify,lcssa";

/// One variant, and what has been decided about it so far.
struct Work {
    signature: Signature,
    architecture: Architecture,
    launch: Launch,
    /// Whether it is worth its time to build.
    has_gained: bool,
    /// How many arguments the kernel has, after which the variant's own begin.
    first_argument: usize,
    /// The divisors that those arguments describe, with two each.
    divisors: Vec<Polynomial>,
    /// The number of blocks to launch, if it is not the caller's.
    blocks: Option<Polynomial>,
}

type Rewrite = for<'m> fn(&mut Work, &'m Module, Function<'m>, &[hsaco_loader::signature::Site]);

#[rustfmt::skip]
const REWRITES: [Rewrite; 5] = [
    checks::answer_questions, // Settle whether the grid covers each output
    checks::remove,           // Remove the checks that cannot fail
    widths::narrow,           // Compute in 32 bits, and divide by multiplying
    loops::version,           // Test before a loop, or after it, the checks that are left in it
    coarsening::coarsen,      // Give each thread of an element-wise kernel several elements
];

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let machine = Some(&backend.machine);
    unit.module.run_passes("always-inline", machine)?;
    let mut works = Vec::from_iter(unit.variants().map(|(kernel, variant)| Work {
        signature: variant.clone(),
        architecture: unit.architecture,
        launch: Launch::of(variant),
        has_gained: kernel.block.is_empty(),
        first_argument: kernel.arguments().len(),
        divisors: Vec::new(),
        blocks: None,
    }));
    let symbols = Vec::from_iter(works.iter().map(|work| symbols::of(&work.signature)));
    for rewrite in REWRITES {
        unit.module.run_passes_on(&symbols, SIMPLIFY, machine)?;
        for (work, symbol) in works.iter_mut().zip(&symbols) {
            rewrite(
                work,
                &unit.module,
                symbols::function(&unit.module, symbol)?,
                &unit.sites,
            );
        }
    }
    for work in works {
        unit.describe_variant(&work.signature.name, work.describe());
    }
    unit.internalise(&CALLED_LATE);
    Ok(unit.module.run_passes("globaldce", machine)?)
}

impl Work {
    /// What the launcher needs to know, unless the variant is to be dropped.
    fn describe(&self) -> Option<Variant> {
        let (mut steps, mut variant) = (Steps::new(&self.launch), Variant::default());
        variant.block = self.signature.block.clone();
        for (condition, purpose) in self.launch.preconditions() {
            (variant.preconditions).push(Precondition::new(steps.of(condition), purpose));
        }
        for divisor in &self.divisors {
            let divisor = steps.of(divisor);
            (variant.arguments)
                .extend([Step::Multiplier(divisor), Step::Shift(divisor)].map(|it| steps.add(it)));
        }
        while self.first_argument + variant.arguments.len() < self.signature.arguments().len() {
            variant.arguments.push(steps.of(&0.into()));
        }
        variant.blocks = self.blocks.as_ref().map(|blocks| steps.of(blocks));
        variant.steps = steps.finish();
        (self.has_gained && variant.steps.len() <= Variant::MAX_STEPS).then_some(variant)
    }
}
