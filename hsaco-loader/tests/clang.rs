//! The loader against LLVM's own tools.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use hsaco_loader::{Bundle, CodeObject, PTX_BUNDLE_ID, TargetId};
use redwave_harness::{Context, Result, output_of, tests, tool};

/// The last vector register, the last scalar register, bytes of shared memory and threads of each probe kernel.
const PROBES: [(u32, u32, u32, u32); 12] = [
    (1, 9, 0, 64),
    (40, 9, 0, 256),
    (64, 9, 0, 256),
    (96, 9, 0, 128),
    (130, 9, 0, 64),
    (250, 9, 0, 64),
    (1, 60, 0, 64),
    (1, 90, 0, 256),
    (1, 9, 0, 128),
    (1, 9, 0, 704),
    (1, 9, 5000, 64),
    (1, 9, 30000, 192),
];

fn probe_source() -> String {
    let mut source = String::new();
    for (index, (vgpr, sgpr, lds, threads)) in PROBES.iter().enumerate() {
        let _ = writeln!(
            source,
            r#"define amdgpu_kernel void @k{index}() "amdgpu-flat-work-group-size"="{threads},{threads}"
                   "amdgpu-lds-size"="{lds}" "amdgpu-agpr-alloc"="0" {{
                 call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
                 ret void
               }}"#
        );
    }
    source
}

/// Compiles the probes, and compares the target and each occupancy with what clang says.
fn compare(directory: &Path, target: &TargetId, flags: &[&str]) -> Result {
    let clang = |arguments: &[&str]| {
        let mut clang = tool("clang-22")?;
        clang
            .current_dir(directory)
            .args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-w"]);
        output_of(
            clang
                .arg(format!("-mcpu={target}"))
                .args(flags)
                .args(arguments),
        )
    };
    let assembly = clang(&["-O1", "-S", "probes.ll", "-o", "-"])?;
    clang(&["-O1", "-c", "probes.ll"])?;
    output_of(tool("ld.lld-22")?.current_dir(directory).args([
        "-shared",
        "probes.o",
        "-o",
        "probes.hsaco",
    ]))?;

    let image = fs::read(directory.join("probes.hsaco"))?;
    let object = CodeObject::parse(&image).with_context(|| target.to_string())?;
    assert_eq!(object.target().processor(), target.processor());
    let expected: Vec<u32> = assembly
        .lines()
        .filter_map(|line| line.strip_prefix("; Occupancy: ")?.parse().ok())
        .collect();
    let computed: Vec<_> = object
        .kernels()
        .iter()
        .map(|kernel| {
            kernel
                .occupancy(target, kernel.max_flat_workgroup_size, 0)
                .waves_per_simd
        })
        .collect();
    assert_eq!(computed.len(), PROBES.len());
    assert_eq!(computed, expected, "{target} {flags:?}");
    Ok(())
}

fn every_processor_has_clangs_flags_and_occupancy() -> Result {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("probes.ll"), probe_source())?;
    // LLVM has retired gfx940 and gfx941.
    for target in
        TargetId::all().filter(|target| !matches!(target.processor(), "gfx940" | "gfx941"))
    {
        compare(directory.path(), &target, &[])?;
    }
    for (target, flag) in [
        ("gfx1030", "-mcumode"),
        ("gfx1100", "-mwavefrontsize64"),
        ("gfx1010", "-mwavefrontsize64"),
    ] {
        compare(directory.path(), &target.parse()?, &[flag])?;
    }
    Ok(())
}

fn the_bundler_reads_our_bundles() -> Result {
    let directory = tempfile::tempdir()?;
    let code: &[u8] = include_bytes!("fixtures/v5-gfx1100.hsaco");
    let id = "gfx1100".parse::<TargetId>()?.bundle_id();
    fs::write(
        directory.path().join("in"),
        Bundle::write([(PTX_BUNDLE_ID, &b"//"[..]), (&id, code)]),
    )?;
    let bundler = |arguments: &[&str]| {
        let mut bundler = tool("clang-offload-bundler-22")?;
        output_of(
            bundler
                .current_dir(&directory)
                .args(["--type=o", "--input=in"])
                .args(arguments),
        )
    };
    let listed = bundler(&["--list"])?;
    let mut listed: Vec<_> = listed.lines().collect();
    listed.sort_unstable();
    assert_eq!(listed, [PTX_BUNDLE_ID, &id]);
    bundler(&["--unbundle", "--output=out", &format!("--targets={id}")])?;
    assert!(fs::read(directory.path().join("out"))? == code);
    Ok(())
}

fn main() -> ExitCode {
    redwave_harness::run(tests![
        every_processor_has_clangs_flags_and_occupancy,
        the_bundler_reads_our_bundles
    ])
}
