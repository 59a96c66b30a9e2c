//! Defining the primitives that `redwave-device` leaves to the processor: indices, barriers, wave
//! operations, atomics, matrix products and math. Most are in `ir/`.

mod atomics;
mod matrix;
mod wgmma;

use hsaco_loader::Dpp;

use crate::{
    Result, Target,
    compiler::{
        definitions::{self, Unused},
        symbols::CALLED_LATE,
        unit::{Backend, Unit},
    },
};

pub(crate) fn run(unit: &mut Unit, Backend { target, .. }: &Backend) -> Result<()> {
    // The prepared module may hold kernels that this unit leaves out.
    unit.internalise(&CALLED_LATE);
    let text = [
        files(target).concat(),
        matrix::definitions(target),
        atomics::definitions(unit.architecture),
        cells(),
        half_dot(target).to_owned(),
        code_object_version(target),
    ];
    definitions::link(unit, &text.concat(), Unused::Drop)
}

fn files(target: &Target) -> Vec<&'static str> {
    let common = include_str!("../ir/common.ll");
    let Some(isa) = target.isa() else {
        return vec![common, include_str!("../ir/nvptx.ll")];
    };
    let wave = match isa.wave_size {
        32 => include_str!("../ir/wave32.ll"),
        _ => include_str!("../ir/wave64.ll"),
    };
    let dpp = match isa.dpp {
        Dpp::WithinRows => include_str!("../ir/dpp-within-rows.ll"),
        // Without DPP, LLVM refuses the kernels that scan, and the others do not need the file.
        Dpp::AcrossRows | Dpp::None => include_str!("../ir/dpp-across-rows.ll"),
    };
    vec![common, include_str!("../ir/amdgcn.ll"), wave, dpp]
}

/// In LLVM a load that races with a store gives an undefined value, and `freeze` makes that some fixed one.
fn cells() -> String {
    let definitions = |bits: u32| {
        // Without the processor's data layout, LLVM would take 64 bits to be aligned to only 4 bytes.
        let bytes = bits / 8;
        format!(
            "define i{bits} @__redwave_cell_read_{bits}(ptr %cell) {{
              %racy = load i{bits}, ptr %cell, align {bytes}
              %fixed = freeze i{bits} %racy
              ret i{bits} %fixed
            }}\ndefine void @__redwave_cell_write_{bits}(ptr %cell, i{bits} %value) {{
              store i{bits} %value, ptr %cell, align {bytes}
              ret void
            }}\n"
        )
    };
    let wide = "define void @__redwave_cell_copy_128(ptr %from, ptr %to) {
        %racy = load <4 x i32>, ptr %from, align 16
        %fixed = freeze <4 x i32> %racy
        store <4 x i32> %fixed, ptr %to, align 16
        ret void
    }\n";
    [8, 16, 32, 64].map(definitions).concat() + wide
}

fn half_dot(target: &Target) -> &'static str {
    match target.isa().map(|isa| isa.half_dot) {
        Some(true) => include_str!("../ir/dot-amd.ll"),
        Some(false) | None => include_str!("../ir/dot-plain.ll"),
    }
}

/// ROCm 6.1 and older refuse v6, so only the generic processors, which need it, get it.
fn code_object_version(target: &Target) -> String {
    let Target::Amd(id) = target else {
        return String::new();
    };
    let version = if id.is_generic() { 600 } else { 500 };
    format!(
        "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}\n"
    )
}
