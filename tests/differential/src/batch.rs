//! Builds a set of functions for the GPUs and for the CPU.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use redwave_build::Builder;
use redwave_harness::{Result, output_of, tool};

use crate::{generator, loops, types};

pub(crate) const THREADS: usize = 1024;
pub(crate) const BLOCK: usize = 64;

/// One argument or result of a function.
pub(crate) type Words = [u64; 4];

/// A module whose `run` is the function to compare.
#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) name: String,
    source: String,
    /// Chooses the inputs.
    seed: u64,
}

impl Case {
    pub(crate) fn random(seed: u64) -> Self {
        let name = format!("seed_{seed}");
        Self {
            source: generator::module(&name, seed),
            name,
            seed,
        }
    }

    pub(crate) fn loops(seed: u64) -> Self {
        let name = format!("loops_{seed}");
        Self {
            source: loops::module(&name, seed),
            name,
            seed,
        }
    }

    /// Each function of `template/miscompiled.rs`.
    pub(crate) fn reduced() -> impl Iterator<Item = Self> {
        let text = include_str!("../template/miscompiled.rs");
        text.split("\n\n").filter_map(|function| {
            let name = function.split_once("pub fn ")?.1.split_once('(')?.0;
            Some(Self {
                name: name.to_owned(),
                source: format!(
                    "pub mod {name} {{\nuse super::*;\npub use self::{name} as run;\n{function}\n}}\n"
                ),
                seed: 0,
            })
        })
    }

    /// The function's `x` for each thread, followed by its `u` for each block.
    pub(crate) fn inputs(&self) -> Vec<Words> {
        let mut rng = Rng::with_seed(!self.seed);
        (0..THREADS + THREADS / BLOCK)
            .map(|_| [(); 4].map(|()| types::word(&mut rng)))
            .collect()
    }
}

pub(crate) struct Batch {
    name: String,
    pub(crate) cases: Vec<Case>,
    /// Holds the sources and all that is built from them.
    pub(crate) directory: PathBuf,
}

impl Batch {
    pub(crate) fn create(name: &str, cases: Vec<Case>) -> Result<Self> {
        let batch = Self {
            name: name.to_owned(),
            cases,
            directory: Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join("differential")
                .join(name),
        };
        fs::create_dir_all(&batch.directory)?;
        let modules = batch.for_each(|case| case.source.clone());
        batch.write(
            "functions.rs",
            &format!("{}\n{modules}", include_str!("../template/support.rs")),
        )?;
        Ok(batch)
    }

    /// Every thread's result, for each function in turn. rustc does not optimise this build, so that a
    /// fault in LLVM's optimiser cannot appear on both sides.
    pub(crate) fn run_on_cpu(&self) -> Result<Vec<Words>> {
        let source = format!(
            "{ALLOW}include!(\"functions.rs\");\nconst THREADS: usize = {THREADS};\nconst BLOCK: usize = {BLOCK};\n\
             const FUNCTIONS: &[fn([u64; 4], [u64; 4]) -> [u64; 4]] = &[{}];\n{}",
            self.for_each(|case| format!("{}::run, ", case.name)),
            include_str!("../template/cpu.rs"),
        );
        self.write("cpu.rs", &source)?;
        let inputs: Vec<Words> = self.cases.iter().flat_map(Case::inputs).collect();
        fs::write(self.directory.join("inputs"), bytemuck::cast_slice(&inputs))?;
        let (source, program) = (self.directory.join("cpu.rs"), self.directory.join("cpu"));
        output_of(
            tool("rustc")?
                .arg("--edition=2024")
                .arg(source)
                .arg("-o")
                .arg(&program),
        )?;
        output_of(std::process::Command::new(program).current_dir(&self.directory))?;
        let bytes = fs::read(self.directory.join("expected"))?;
        Ok(bytes
            .chunks(size_of::<Words>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    /// A bundle with the kernel `run_<name>` for each case.
    pub(crate) fn build_for(&self, processors: &[&str]) -> Result<Vec<u8>> {
        let kernels = self.for_each(|Case { name, .. }| {
            format!(
                "#[kernel(block = {BLOCK})]\npub fn run_{name}(inputs: &[[u64; 4]], results: Output<[u64; 4], PerThread>) {{\n\
                 if let Some((i, result)) = results.element() {{ *result = {name}::run(inputs[i], inputs[{THREADS} + block::index()]); }}\n}}\n"
            )
        });
        let prelude = "use redwave_device::prelude::{Float, Output, PerThread, block, kernel};";
        self.write(
            "gpu.rs",
            &format!("#![no_std]\n{ALLOW}{prelude}\ninclude!(\"functions.rs\");\n{kernels}"),
        )?;

        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .canonicalize()?;
        let manifest = format!(
            "[package]\nname = \"{}\"\nedition = \"2024\"\n[lib]\npath = \"gpu.rs\"\n\
             [dependencies]\nredwave-device.path = {:?}\n[workspace]\n",
            self.name,
            root.join("device"),
        );
        self.write("Cargo.toml", &manifest)?;
        if !self.directory.join("Cargo.lock").exists() {
            fs::copy(root.join("Cargo.lock"), self.directory.join("Cargo.lock"))?;
        }
        let targets: Vec<_> = processors
            .iter()
            .map(|name| name.parse())
            .collect::<std::result::Result<_, _>>()?;
        let built = Builder::new(&self.directory)
            .targets(targets)
            .build(self.directory.join("gpu.hipfb"))?;
        Ok(fs::read(built.bundle)?)
    }

    fn for_each(&self, text: impl Fn(&Case) -> String) -> String {
        self.cases.iter().map(text).collect()
    }

    /// Leaves an unchanged file alone, so that Cargo does not build it again.
    fn write(&self, name: &str, text: &str) -> Result {
        let path = self.directory.join(name);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(path, text)?;
        }
        Ok(())
    }
}

const ALLOW: &str = "#![allow(warnings)]\n";
