//! Keeps the figures and lists of `docs/simulator-coverage.md` true. `REDWAVE_BLESS=1` rewrites them.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;
use redwave_llvm::Llvm;

use crate::engine::isa::{Control, Op};
use crate::engine::lower::{Lowering, without_encoding};
use crate::engine::malformed::crashes_llvm;
use crate::engine::processor::{Family, Processor};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/simulator-coverage.md");
const HEADING: &str = "## Opcodes\n";
const PROCESSORS: [&str; 8] = [
    "gfx1030", "gfx1100", "gfx1201", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
];

/// Parts of the mnemonics for images, interpolation, exports, ray tracing and the global data share.
const GRAPHICS: [&str; 11] = [
    "image_",
    "_format_",
    "v_interp",
    "param_load",
    "direct_load",
    "bvh_",
    "ds_gws",
    "ds_ordered",
    "_gs_reg",
    "s_rfe",
    "export",
];

/// Bit patterns that between them give every opcode valid operands.
fn encodings(family: Family) -> Vec<[u32; 3]> {
    let mut encodings = Vec::new();
    // Most opcodes lie in the top half of the first word. In these formats the opcode, or a bit
    // that some opcodes require, lies as low as bit 13.
    let lower_formats: &[u32] = match family {
        Family::Cdna => &[0x37],
        _ => &[0x31, 0x33, 0x37, 0x38, 0x3b, 0x3d],
    };
    for first in (0..1 << 19).map(|bits: u32| bits << 13) {
        let reaches_lower = lower_formats.contains(&(first >> 26));
        let (lows, seconds): (&[u32], &[u32]) = match first >> 28 {
            _ if first & 0xffff != 0 && !reaches_lower => continue,
            ..0xb => (&[0, 0x100], &[]),
            0xb => (&[0, 1, 3, 0xffff], &[]),
            _ => (
                &[0, 0x7c, 0x7e],
                &[
                    0x100,
                    0x2_0100,
                    0x402_0100,
                    0x1802_0100,
                    0x1c02_0100,
                    0x7c_0000,
                    0x10_0000,
                    0x80_0000,
                ],
            ),
        };
        encodings.extend(lows.iter().map(|low| [first | low, 0, 0]));
        encodings.extend(seconds.iter().map(|second| [first, *second, 0]));
    }
    // The one-source encodings have their opcode just above the source.
    for prefix in [0x7e00_0000, 0xbe80_0000] {
        encodings.extend(
            (0..1 << 17)
                .filter(|bits| [0, 0x83, 0xc1].contains(&(bits & 0xff)))
                .map(|bits| [prefix | bits, 0, 0]),
        );
    }
    encodings
}

/// Each compute opcode that LLVM decodes, and whether some form of it is implemented.
fn opcodes(processor: Processor) -> BTreeMap<String, bool> {
    let disassembler = Llvm::get()
        .unwrap()
        .disassembler(processor.name, processor.wave_size)
        .unwrap();
    let mut lowering = Lowering::new(processor, processor.wave_size);
    let mut opcodes = BTreeMap::<String, bool>::new();
    let printable = encodings(processor.family)
        .into_iter()
        .filter(|words| !crashes_llvm(processor.family, bytemuck::bytes_of(words)));
    for instruction in
        printable.filter_map(|words| disassembler.decode(bytemuck::bytes_of(&words), 0))
    {
        for mnemonic in instruction
            .text
            .split("::")
            .filter_map(|half| half.split_whitespace().next())
        {
            let name = without_encoding(mnemonic);
            if opcodes.get(name) != Some(&true)
                && name != "exp"
                && !GRAPHICS.iter().any(|part| name.contains(part))
            {
                let missing = matches!(
                    lowering.lower(&instruction.text),
                    Op::Control(Control::Unsupported(_))
                );
                opcodes.insert(name.to_owned(), !missing);
            }
        }
    }
    opcodes
}

fn report() -> Result<String, std::fmt::Error> {
    let found: Vec<_> = PROCESSORS
        .par_iter()
        .map(|name| opcodes(Processor::named(name).unwrap()))
        .collect();
    let mut table = format!(
        "{HEADING}\n| Processor | Compute opcodes | Implemented | Share |\n|---|---|---|---|\n"
    );
    let mut lists = String::new();
    for (processor, opcodes) in PROCESSORS.iter().zip(found) {
        let missing: Vec<_> = opcodes
            .iter()
            .filter(|(_, done)| !**done)
            .map(|(name, _)| name)
            .collect();
        let (all, done) = (opcodes.len(), opcodes.len() - missing.len());
        writeln!(
            table,
            "| {processor} | {all} | {done} | {:.1}% |",
            100.0 * done as f64 / all as f64
        )?;
        write!(lists, "\n### Not implemented on {processor}\n\n```text")?;
        let mut column = usize::MAX;
        for name in missing {
            let wraps = column.saturating_add(name.len()) >= 116;
            column = if wraps { 0 } else { column + 1 } + name.len();
            write!(lists, "{}{name}", if wraps { '\n' } else { ' ' })?;
        }
        lists.push_str("\n```\n");
    }
    Ok(table + &lists)
}

#[test]
fn the_coverage_page_is_true() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(HEADING).unwrap();
    let current = format!("{prose}{}", report().unwrap());
    if std::env::var_os("REDWAVE_BLESS").is_some() {
        std::fs::write(PAGE, current).unwrap();
    } else {
        assert!(
            page == current,
            "{PAGE} is out of date; run this test with REDWAVE_BLESS=1"
        );
    }
}
