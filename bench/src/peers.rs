//! Compiling the C++ peers. What is compiled is kept beside the executable.

use std::{
    env,
    ffi::{c_int, c_void},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::ErrorKind,
    path::PathBuf,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use redwave::{Device, Stream, raw::Library};

use crate::workload::Workload;

pub(crate) const CLANG: &str = "clang-22";

/// A twin's code object for `arch`, or `None` if clang is not installed.
pub(crate) fn compile_twin(workload: &Workload, arch: &str) -> Result<Option<Vec<u8>>> {
    let source = [include_str!("workloads/twin.h"), "#line 1\n", workload.twin].concat();
    compile_hip(&source, arch, &[])
}

/// The image of the plain kernels' twins for a processor of either vendor, or `None` if its compiler
/// is not installed. Like Rust, they round a product before they add to it.
pub(crate) fn compile_plain(source: &str, arch: &str) -> Result<Option<Vec<u8>>> {
    if !arch.starts_with("sm_") {
        return compile_hip(source, arch, &["-ffp-contract=off"]);
    }
    let arch = format!("-arch={arch}");
    let flags = ["-O3", "-std=c++20", "--fmad=false", "--ptx", &arch];
    let path = compile("nvcc", &flags, "twins.cu", source)?;
    Ok(path.map(fs::read).transpose()?)
}

fn compile_hip(source: &str, arch: &str, more_flags: &[&str]) -> Result<Option<Vec<u8>>> {
    let arch = format!("--offload-arch={arch}");
    let flags = [
        "-O3",
        "-std=c++20",
        "-nogpulib",
        "-nogpuinc",
        "--cuda-device-only",
        "--no-gpu-bundle-output",
        "-mcode-object-version=5",
        &arch,
    ];
    let path = compile(CLANG, &[&flags, more_flags].concat(), "twin.hip", source)?;
    Ok(path.map(fs::read).transpose()?)
}

/// The result of `compiler` on a file called `name`, or `None` if there is no such compiler.
fn compile(compiler: &str, flags: &[&str], name: &str, source: &str) -> Result<Option<PathBuf>> {
    let version = match Command::new(compiler).arg("--version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        output => output?.stdout,
    };
    let mut key = DefaultHasher::new();
    (version, flags, source).hash(&mut key);
    let cache = env::current_exe()?.with_file_name("bench-peers");
    let result = cache.join(format!("{:016x}", key.finish()));
    if !result.exists() {
        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let work = tempfile::tempdir_in(&cache)?;
        fs::write(work.path().join(name), source)?;
        let output = Command::new(compiler)
            .current_dir(&work)
            .args([name, "-o", "out"])
            .args(flags)
            .output()?;
        ensure!(
            output.status.success(),
            "{compiler} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        fs::rename(work.path().join("out"), &result)?;
    }
    Ok(Some(result))
}

type Run = unsafe extern "C" fn(*mut c_void, *const *const c_void, *const usize) -> c_int;

/// CUDA C++ that defines the `run` of `vendor.h`, compiled and loaded.
pub(crate) struct VendorLibrary(Run);

impl VendorLibrary {
    /// `None` if nvcc is not installed.
    pub(crate) fn compile(
        source: &str,
        more_flags: &[&str],
        device: &Device,
    ) -> Result<Option<Self>> {
        let source = [include_str!("workloads/vendor.h"), "#line 1\n", source].concat();
        let arch = format!("-arch={}", device.properties().arch);
        let flags = [
            &["-O3", "-std=c++17", "-shared", "-Xcompiler=-fPIC", &arch],
            more_flags,
        ]
        .concat();
        let Some(path) = compile("nvcc", &flags, "vendor.cu", &source)? else {
            return Ok(None);
        };
        // SAFETY: the library is this benchmark's own source.
        let run = unsafe { Library::open(&[path]) }?
            .symbol("run")
            .context("the peer defines no `run`")?;
        // SAFETY: `vendor.h` declares it so, and the library is never unloaded.
        Ok(Some(Self(unsafe {
            std::mem::transmute::<*const c_void, Run>(run)
        })))
    }

    /// Calls the source's `run` with `stream`.
    ///
    /// # Safety
    /// `buffers` and `sizes` must be what that function expects, and the buffers used on no other stream.
    pub(crate) unsafe fn run(
        &self,
        stream: &Stream,
        buffers: &[*const c_void],
        sizes: &[usize],
    ) -> Result<()> {
        // SAFETY: by the caller's promise.
        let call = |stream| unsafe { self.0(stream, buffers.as_ptr(), sizes.as_ptr()) };
        let status = stream.foreign().run(call)?;
        ensure!(status == 0, "the peer failed with status {status}");
        Ok(())
    }
}
