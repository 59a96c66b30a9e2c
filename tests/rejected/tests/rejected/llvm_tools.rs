//! LLVM's own tools read what the builder made of the kernel library.

use std::{fs, path::PathBuf};

use hsaco_loader::Bundle;
use redwave_harness::{Result, Test, output_of, tests, tool};
use redwave_kernels::Kernels;
use tempfile::TempDir;

pub(crate) fn all() -> Vec<Test> {
    tests![
        clang_unbundles_the_same_code_objects,
        readelf_sees_v5_without_scratch_or_hostcall,
        objdump_sees_16_byte_loads
    ]
}

/// Each code object's identifier and file.
fn code_objects(directory: &TempDir) -> Result<Vec<(&'static str, PathBuf)>> {
    let mut files = Vec::new();
    for entry in Bundle::parse(Kernels::bundle())?
        .entries()
        .iter()
        .filter(|entry| entry.target().is_some())
    {
        let file = directory.path().join(entry.id);
        fs::write(&file, entry.bytes)?;
        files.push((entry.id, file));
    }
    assert!(!files.is_empty());
    Ok(files)
}

fn clang_unbundles_the_same_code_objects() -> Result {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("bundle"), Kernels::bundle())?;
    let bundler = |arguments: &[&str]| {
        output_of(
            tool("clang-offload-bundler-22")?
                .current_dir(&directory)
                .args(["--type=o", "--input=bundle"])
                .args(arguments),
        )
    };
    let listed = bundler(&["--list"])?;
    for (id, file) in code_objects(&directory)? {
        assert!(
            listed.lines().any(|line| line == id),
            "{id} is not in {listed}"
        );
        bundler(&[
            "--unbundle",
            &format!("--targets={id}"),
            "--output=unbundled",
        ])?;
        assert!(
            fs::read(directory.path().join("unbundled"))? == fs::read(file)?,
            "{id}"
        );
    }
    Ok(())
}

fn readelf_sees_v5_without_scratch_or_hostcall() -> Result {
    let directory = tempfile::tempdir()?;
    for (id, file) in code_objects(&directory)? {
        let text = output_of(
            tool("llvm-readelf-22")?
                .args(["--file-header", "--notes"])
                .arg(file),
        )?;
        let always = |key: &str, wanted: &str| {
            let mut values = text
                .lines()
                .filter_map(|line| line.split_once(key))
                .peekable();
            values.peek().is_some() && values.all(|(_, value)| value.trim() == wanted)
        };
        // Code object v5 is version 3 of the ELF ABI.
        assert!(
            always("ABI Version:", "3") && text.contains("vector_add_f32.kd"),
            "{id}"
        );
        assert!(
            always(".private_segment_fixed_size:", "0") && always(".uses_dynamic_stack:", "false"),
            "{id} uses scratch"
        );
        assert!(!text.contains("hostcall"), "{id} has a hostcall argument");
    }
    Ok(())
}

fn objdump_sees_16_byte_loads() -> Result {
    let directory = tempfile::tempdir()?;
    for (id, file) in code_objects(&directory)? {
        let code = output_of(
            tool("llvm-objdump-22")?
                .arg("--disassemble-symbols=vector_add_f32")
                .arg(file),
        )?;
        let loads = code
            .matches("global_load_b128")
            .chain(code.matches("global_load_dwordx4"));
        assert!(loads.count() >= 2, "{id}: {code}");
    }
    Ok(())
}
