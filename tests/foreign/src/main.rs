//! Runs HIP C++ kernels that clang compiled on simulated GPUs, and compares their results with the CPU's.
//!
//! `kernels/case.h` says how to add one.
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `REDWAVE_FOREIGN_ARCH` | `gfx1100,gfx1201,gfx942` | The processors |
//! | `REDWAVE_FOREIGN_OPT` | `1,3` | clang's optimisation levels |

mod clang;
mod hip;
mod reference;

use std::process::{Command, ExitCode};
use std::{env, fs};

use hsaco_loader::{Generation, InstructionSet, TargetId};
use redwave_harness::{Result, Test, ensure};
use reference::Reference;

const FILES: [&str; 9] = [
    "algorithms",
    "atomics",
    "calls",
    "floats",
    "integers",
    "launches",
    "memory",
    "modes",
    "waves",
];

const WAVE64: &str = "-mwavefrontsize64";
const FLUSH: &str = "-fgpu-flush-denormals-to-zero";

type Applies = fn(&InstructionSet) -> bool;
const ANY: Applies = |_| true;

/// Further builds, at the last optimisation level: a name, the processors that it is for,
/// flags, and the files that they matter to.
const VARIANTS: [(&str, Applies, &[&str], &[&str]); 8] = [
    (
        "true16",
        |isa| isa.generation == Generation::Rdna4,
        &["-Xclang -target-feature -Xclang +real-true16"],
        &["memory", "modes"],
    ),
    (
        "wave64",
        |isa| isa.wave_size == 32,
        &[WAVE64],
        &["algorithms", "atomics", "calls", "memory", "waves"],
    ),
    ("v4", ANY, &["-mcode-object-version=4"], &["launches"]),
    ("v5", ANY, &["-mcode-object-version=5"], &["launches"]),
    (
        "preloaded_arguments",
        |isa| {
            matches!(
                isa.generation,
                Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4
            )
        },
        &["-mllvm -amdgpu-kernarg-preload-count=16"],
        &["launches"],
    ),
    ("flushed", ANY, &[FLUSH], &["modes"]),
    (
        "fast_math",
        ANY,
        &[FLUSH, "-ffast-math -ffp-contract=fast -mno-amdgpu-ieee"],
        &["modes"],
    ),
    (
        "native_atomics",
        ANY,
        &["-munsafe-fp-atomics -mllvm -amdgpu-atomic-optimizer-strategy=DPP"],
        &["atomics"],
    ),
];

#[derive(Clone)]
struct Build {
    file: &'static str,
    processor: String,
    level: String,
    flags: &'static [&'static str],
}

fn main() -> ExitCode {
    let list = |name, default: &str| -> Vec<String> {
        let text = env::var(name).unwrap_or_else(|_| default.to_owned());
        hsaco_loader::names_in(&text)
            .map(str::to_lowercase)
            .collect()
    };
    let levels = list("REDWAVE_FOREIGN_OPT", "1,3");
    let mut tests = Vec::new();
    for processor in list("REDWAVE_FOREIGN_ARCH", "gfx1100,gfx1201,gfx942") {
        let plain = levels
            .iter()
            .map(|level| (level, ("default", ANY, &[][..], &FILES[..])));
        let variants = VARIANTS
            .into_iter()
            .filter(|(_, applies, ..)| applies(isa(&processor)));
        for (level, (variant, _, flags, files)) in
            plain.chain(variants.map(|variant| (&levels[levels.len() - 1], variant)))
        {
            // The checks that `all` adds take the engine down other paths, so each build runs both ways.
            for (&file, check) in files
                .iter()
                .flat_map(|file| [(file, "memory"), (file, "all")])
            {
                let build = Build {
                    file,
                    processor: processor.clone(),
                    level: level.clone(),
                    flags,
                };
                let test = Test::new(
                    format!("{file}::{processor}::O{level}::{variant}::check_{check}"),
                    move || build.check(),
                );
                tests.push(test.alone(&[
                    ("REDWAVE_SIM_ARCH", &processor),
                    ("REDWAVE_SIM_CHECK", check),
                ]));
            }
        }
    }
    redwave_harness::run(tests)
}

fn isa(processor: &str) -> &'static InstructionSet {
    let target: TargetId = processor.parse().expect("REDWAVE_FOREIGN_ARCH");
    target.facts().isa
}

impl Build {
    fn wave_size(&self) -> u32 {
        if self.flags.contains(&WAVE64) {
            64
        } else {
            isa(&self.processor).wave_size
        }
    }

    fn reference(&self) -> Result<Reference> {
        let program = clang::compile(
            self.file,
            "-x c++ -O0 -Xclang -ffloat16-excess-precision=none -Wl,--no-as-needed -lm",
        )?;
        let settings = [self.wave_size(), self.flags.contains(&FLUSH).into()];
        let output = Command::new(program)
            .args(settings.map(|setting| setting.to_string()))
            .output()?;
        ensure!(
            output.status.success(),
            "the CPU's build ended with {}",
            output.status
        );
        Reference::parse(&output.stdout)
    }

    fn check(&self) -> Result {
        let flags = format!(
            "-x hip --cuda-device-only --no-gpu-bundle-output -nogpulib -nogpuinc --offload-arch={} -O{} -DWAVE={} {}",
            self.processor,
            self.level,
            self.wave_size(),
            self.flags.join(" "),
        );
        let path = clang::compile(self.file, &flags)?;
        let (image, reference) = (fs::read(&path)?, self.reference()?);
        let module = hip::Module::load(&image, &reference.inputs)?;
        let failures: Vec<_> = (reference.cases.iter())
            .filter_map(|case| {
                let error = module
                    .run(case)
                    .and_then(|results| case.compare(&results))
                    .err()?;
                Some(format!("{:?}: {error:#}", case.launch.name()))
            })
            .collect();
        ensure!(
            failures.is_empty(),
            "{}\nThe code object is {}",
            failures.join("\n"),
            path.display()
        );
        Ok(())
    }
}
