//! The description of an image, for people. Names come from the file, so they are escaped.

use std::io::{Result, Write};

use hsaco_loader::signature::{Parameter, ParameterKind, Signature};

use super::description::{Image, MachineCode, Place};
use crate::terminal::{BOLD, GOOD};

pub(super) fn write(out: &mut dyn Write, images: &[Image]) -> Result<()> {
    if images.is_empty() {
        writeln!(out, "The bundle has no code for a GPU.")?;
    }
    for (index, image) in images.iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        write!(out, "{gap}{GOOD}{}{GOOD:#}: ", image.target.escape_debug())?;
        if let Some(version) = image.code_object_version {
            write!(out, "code object v{version}, ")?;
        }
        write!(out, "{} bytes", image.bytes)?;
        match image.bundle_offset {
            Some(offset @ 1..) => writeln!(out, ", in the bundle at byte {offset}")?,
            _ => writeln!(out)?,
        }
        for global in &image.globals {
            writeln!(
                out,
                "  global {}: {} bytes",
                global.name.escape_debug(),
                global.bytes
            )?;
        }
        for kernel in &image.kernels {
            let signature = kernel.signature.as_ref().map(signature).unwrap_or_default();
            writeln!(
                out,
                "\n  {BOLD}{}{BOLD:#}{signature}",
                kernel.name.escape_debug()
            )?;
            if kernel.signature.is_some() {
                write_checks(out, &kernel.convergence_checks)?;
            }
            if let Some(code) = &kernel.machine {
                write_resources(out, code)?;
                write_arguments(out, code)?;
                write_instructions(out, code)?;
            }
            if let Some(variant) = kernel.signature.as_ref().and_then(|it| it.variant.as_ref()) {
                let (block, preconditions) = (&variant.block, variant.preconditions.len());
                writeln!(
                    out,
                    "    {BOLD}specialised{BOLD:#} for block = {block:?}, with {preconditions} preconditions"
                )?;
            }
            if let Some(code) = &kernel.variant {
                write_resources(out, code)?;
                write_instructions(out, code)?;
            }
        }
    }
    Ok(())
}

fn write_checks(out: &mut dyn Write, checks: &[Place]) -> Result<()> {
    writeln!(
        out,
        "    checks     {} of convergence at run time",
        checks.len()
    )?;
    for Place { file, line, column } in checks {
        writeln!(out, "      at {}:{line}:{column}", file.escape_debug())?;
    }
    Ok(())
}

fn write_resources(out: &mut dyn Write, code: &MachineCode) -> Result<()> {
    let only_if = |wanted: bool, text: String| if wanted { text } else { String::new() };
    let agprs = only_if(code.agprs > 0, format!(" (of which {} AGPRs)", code.agprs));
    let spills = only_if(
        code.vgpr_spills > 0 || code.sgpr_spills > 0,
        format!(
            "; {} VGPR and {} SGPR spills",
            code.vgpr_spills, code.sgpr_spills
        ),
    );
    writeln!(
        out,
        "    registers  {} VGPRs{agprs}, {} SGPRs{spills}",
        code.vgprs, code.sgprs
    )?;
    writeln!(out, "    LDS        {} bytes per block", code.lds_bytes)?;
    let stack = only_if(
        code.dynamic_stack,
        ", and a stack of unknown size".to_owned(),
    );
    writeln!(
        out,
        "    private    {} bytes per thread (AMD's scratch){stack}",
        code.scratch_bytes
    )?;
    let occupancy = &code.occupancy;
    let limits = occupancy.limited_by.join(" and ");
    writeln!(
        out,
        "    occupancy  {} of {} waves per SIMD in blocks of {}{}",
        occupancy.waves_per_simd,
        occupancy.max_waves_per_simd,
        occupancy.block,
        only_if(!limits.is_empty(), format!(", limited by {limits}"))
    )?;
    writeln!(
        out,
        "    code       {} bytes, for waves of {} and blocks of up to {}",
        code.code_bytes, code.wave_size, code.max_block
    )
}

fn write_arguments(out: &mut dyn Write, code: &MachineCode) -> Result<()> {
    let (hidden, explicit): (Vec<_>, Vec<_>) = code
        .arguments
        .iter()
        .partition(|argument| argument.kind.starts_with("hidden_"));
    writeln!(
        out,
        "    arguments  {} bytes, with {} hidden ones",
        code.argument_bytes,
        hidden.len()
    )?;
    for argument in explicit {
        let name = argument.name.as_deref().unwrap_or_default().escape_debug();
        let row = format!(
            "at {:<4} {:>2} bytes  {:14} {name}",
            argument.offset, argument.size, argument.kind
        );
        writeln!(out, "      {}", row.trim_end())?;
    }
    Ok(())
}

fn write_instructions(out: &mut dyn Write, code: &MachineCode) -> Result<()> {
    if let Some(instructions) = &code.instructions {
        writeln!(out, "    instructions")?;
        for instruction in instructions {
            writeln!(
                out,
                "      {:6x}  {}",
                instruction.address, instruction.text
            )?;
        }
    }
    Ok(())
}

/// An image records the sizes of types and not their names, so `&[f32]` shows as `&[4 bytes]`.
fn signature(signature: &Signature) -> String {
    let parameters: Vec<_> = signature.parameters.iter().map(parameter).collect();
    let mut text = format!("({})", parameters.join(", "));
    if !signature.block.is_empty() {
        text += &format!(", block = {:?}", signature.block);
    }
    if signature.prints {
        text += ", prints";
    }
    text
}

fn parameter(parameter: &Parameter) -> String {
    let size = match parameter.size {
        1 => "1 byte".to_owned(),
        size => format!("{size} bytes"),
    };
    let shape = match parameter.kind {
        ParameterKind::Value => size,
        ParameterKind::Slice => format!("&[{size}]"),
        ParameterKind::OutputPerThread => format!("Output<{size}, PerThread>"),
        ParameterKind::DynamicShared => format!("Shared<[{size}]>"),
        named => format!("{named:?}<{size}>"),
    };
    format!("{}: {shape}", parameter.name.escape_debug())
}
