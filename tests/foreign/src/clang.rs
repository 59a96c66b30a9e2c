//! Compiles a kernel file, or finds it already compiled.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use redwave_harness::{Result, output_of, tool};

/// With these, C++ defines every result that the kernels compute, on both sides.
const LANGUAGE: &str = "-std=c++20 -w -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti";

/// The path of what clang makes of `kernels/<file>.hip` with these flags.
pub(crate) fn compile(file: &str, flags: &str) -> Result<PathBuf> {
    let mut clang = tool("clang-22")?;
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let source = format!("{file}.hip");
    let mut hasher = DefaultHasher::new();
    (
        LANGUAGE,
        flags,
        fs::metadata(clang.get_program())?.modified()?,
    )
        .hash(&mut hasher);
    for name in [&source, "case.h", "cpu.h", "gpu.h"] {
        fs::read(kernels.join(name))?.hash(&mut hasher);
    }

    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("foreign");
    fs::create_dir_all(&directory)?;
    let output = directory.join(format!("{file}-{:016x}", hasher.finish()));
    let lock = File::create(output.with_extension("lock"))?;
    lock.lock()?;
    if !output.exists() {
        let partial = output.with_extension("partial");
        clang
            .args(LANGUAGE.split(' '))
            .args(flags.split_whitespace());
        output_of(clang.arg(kernels.join(source)).arg("-o").arg(&partial))?;
        fs::rename(partial, &output)?;
    }
    Ok(output)
}
