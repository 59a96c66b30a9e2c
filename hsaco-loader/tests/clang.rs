//! The loader against LLVM's own tools.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use hsaco_loader::{
    Bundle, ByteDot, CodeObject, Dpp, Generation, InstructionSet, MatrixUnit, PTX_BUNDLE_ID,
    TargetId, WaitCounters,
};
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
    if flags.is_empty() {
        let wave_size = target.facts().isa.wave_size;
        assert_eq!(object.kernels()[0].wavefront_size, wave_size, "{target}");
    }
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

/// LLVM has retired gfx940 and gfx941.
fn llvms_targets() -> impl Iterator<Item = TargetId> {
    TargetId::all().filter(|target| !matches!(target.processor(), "gfx940" | "gfx941"))
}

fn every_processor_has_clangs_flags_and_occupancy() -> Result {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("probes.ll"), probe_source())?;
    for target in llvms_targets() {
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

/// An instruction for each column of the table, and whether the table says that it exists.
#[rustfmt::skip]
fn instructions(has: &InstructionSet) -> [(&'static str, bool); 10] {
    // The assembler takes RDNA4's WMMA for gfx125x, but the compiler cannot select it there.
    let assembles_wmma = has.generation == Generation::Gfx125;
    [
        ("v_mov_b32_dpp v0, v1 row_bcast:15", has.dpp == Dpp::AcrossRows),
        ("v_permlanex16_b32 v0, v1, s0, s1", has.dpp == Dpp::WithinRows),
        ("v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", has.matrix_unit == MatrixUnit::Mfma),
        ("v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]", has.matrix_unit == MatrixUnit::ReplicatedWmma),
        ("v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", has.matrix_unit == MatrixUnit::Wmma || assembles_wmma),
        ("v_dot4_i32_iu8 v0, v1, v2, v3", has.byte_dot == ByteDot::Mixed),
        ("s_waitcnt_vscnt null, 0", has.wait_counters == WaitCounters::SeparateStores),
        ("s_wait_dscnt 0", has.wait_counters == WaitCounters::PerKind),
        ("v_min_num_f32 v0, v1, v2", has.minimum_number),
        ("v_mov_b16 v0.h, v1.l", has.half_registers),
    ]
}

fn every_processor_has_the_instructions_of_its_row() -> Result {
    let source = tempfile::NamedTempFile::new()?;
    for target in llvms_targets() {
        let instructions = instructions(target.facts().isa);
        fs::write(&source, instructions.map(|(text, _)| text).join("\n"))?;
        let output = tool("llvm-mc-22")?
            .args(["--triple=amdgcn-amd-amdhsa", "--mattr=+real-true16"])
            .arg(format!("--mcpu={target}"))
            .arg(source.path())
            .output()?;
        let errors = String::from_utf8(output.stderr)?;
        for (line, (text, exists)) in (1..).zip(instructions) {
            let is_refused = errors.contains(&format!("{}:{line}:", source.path().display()));
            assert_eq!(!is_refused, exists, "`{text}` on {target}:\n{errors}");
        }
        // Some processors have it though others of their generation do not.
        let isa = target.facts().isa;
        if isa.byte_dot != ByteDot::None {
            let bytes = ["v_dot4_i32_i8", "v_dot4_u32_u8"].into_iter();
            let opcodes = bytes.chain(isa.half_dot.then_some("v_dot2_f32_f16"));
            fs::write(
                &source,
                String::from_iter(opcodes.map(|it| format!("{it} v0, v1, v2, v3\n"))),
            )?;
            let arguments = ["--triple=amdgcn-amd-amdhsa", &format!("--mcpu={target}")];
            output_of(tool("llvm-mc-22")?.args(arguments).arg(source.path()))?;
        }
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
        every_processor_has_the_instructions_of_its_row,
        the_bundler_reads_our_bundles
    ])
}
