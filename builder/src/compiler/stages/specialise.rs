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
mod unrolling;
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
/// copies a loop or a check makes more to prove.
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
const PROOFS: [Rewrite; 2] = [
    checks::answer_questions, // Settle whether the grid covers each output
    checks::remove,           // Remove the checks that cannot fail
];

/// These follow the proofs, and [`unrolling`] where that lets more checks be proved.
#[rustfmt::skip]
const REWRITES: [Rewrite; 3] = [
    widths::narrow,           // Compute in 32 bits, and divide by multiplying
    loops::version,           // Test before a loop, or after it, the checks that are left in it
    coarsening::coarsen,      // Give each thread of an element-wise kernel several elements
];

/// An inner loop may have constant rounds only once the outer one is unrolled.
const NESTED_TREES: usize = 2;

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
    for work in &mut works {
        let symbol = symbols::of(&work.signature);
        let mut apply = |unit: &mut Unit, rewrite: Rewrite| -> Result<()> {
            rewrite(
                work,
                &unit.module,
                symbols::function(&unit.module, &symbol)?,
                &unit.sites,
            );
            Ok(unit.module.run_passes_on(&[&symbol], SIMPLIFY, machine)?)
        };
        unit.module.run_passes_on(&[&symbol], SIMPLIFY, machine)?;
        PROOFS
            .into_iter()
            .try_for_each(|proof| apply(unit, proof))?;
        let mut unrolled = 0;
        while unrolled < NESTED_TREES
            && unrolling::request(symbols::function(&unit.module, &symbol)?)
        {
            let passes = format!("loop(loop-unroll-full),{SIMPLIFY}");
            unit.module.run_passes_on(&[&symbol], &passes, machine)?;
            unrolled += 1;
        }
        if unrolled > 0 {
            apply(unit, checks::remove)?;
        }
        let [others @ .., last] = REWRITES;
        others
            .into_iter()
            .try_for_each(|rewrite| apply(unit, rewrite))?;
        // `-O3` comes next.
        last(
            work,
            &unit.module,
            symbols::function(&unit.module, &symbol)?,
            &unit.sites,
        );
        work.has_gained |= unrolled > 0;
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
