//! Builds a run of generated functions for the GPUs and for the CPU.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use redwave_build::Builder;
use redwave_harness::{Result, output_of, tool};

use crate::{generator, types};

pub(crate) const THREADS: usize = 1024;
pub(crate) const BLOCK: usize = 64;

/// One argument or result of a function.
pub(crate) type Words = [u64; 4];

/// A function's `x` for each thread, followed by its `u` for each block.
pub(crate) fn inputs(seed: u64) -> Vec<Words> {
    let mut rng = Rng::with_seed(!seed);
    (0..THREADS + THREADS / BLOCK)
        .map(|_| [(); 4].map(|()| types::word(&mut rng)))
        .collect()
}

pub(crate) struct Batch {
    seeds: Range<u64>,
    /// Holds the sources and all that is built from them.
    pub(crate) directory: PathBuf,
}

impl Batch {
    pub(crate) fn generate(seeds: Range<u64>) -> Result<Self> {
        let name = format!("differential/{}-{}", seeds.start, seeds.end);
        let batch = Self {
            seeds,
            directory: Path::new(env!("CARGO_TARGET_TMPDIR")).join(name),
        };
        fs::create_dir_all(&batch.directory)?;
        let modules = batch.for_each(generator::module);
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
            self.for_each(|seed| format!("f{seed}::run, ")),
            include_str!("../template/cpu.rs"),
        );
        self.write("cpu.rs", &source)?;
        let inputs: Vec<Words> = self.seeds.clone().flat_map(inputs).collect();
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

    /// A bundle with the kernel `k<seed>` for each function.
    pub(crate) fn build_for(&self, processors: &[&str]) -> Result<Vec<u8>> {
        let kernels = self.for_each(|seed| {
            format!(
                "#[kernel(block = {BLOCK})]\npub fn k{seed}(inputs: &[[u64; 4]], results: Output<[u64; 4], PerThread>) {{\n\
                 if let Some((i, result)) = results.element() {{ *result = f{seed}::run(inputs[i], inputs[{THREADS} + block::index()]); }}\n}}\n"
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
            "[package]\nname = \"seeds-{}-{}\"\nedition = \"2024\"\n[lib]\npath = \"gpu.rs\"\n\
             [dependencies]\nredwave-device.path = {:?}\n[workspace]\n",
            self.seeds.start,
            self.seeds.end,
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

    fn for_each(&self, text: impl Fn(u64) -> String) -> String {
        self.seeds.clone().map(text).collect()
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
