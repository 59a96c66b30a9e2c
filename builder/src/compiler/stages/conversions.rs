//! Converting a float to an integer of up to 32 bits with one instruction, on AMD.
//!
//! Rust's `as` saturates, and gives 0 for a NaN. So do `v_cvt_i32_f32` and its relatives, but LLVM
//! does not know that, and adds up to three comparisons and three choices to each.

use redwave_llvm::{Instruction, Module, Value};

use crate::{
    Result,
    compiler::{
        analysis::{calls::is_intrinsic, uniformity::back_end},
        unit::{Backend, Unit},
    },
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    if unit.architecture != Architecture::Amdgcn {
        return Ok(());
    }
    for function in unit.kernel_functions()? {
        let conversions = Vec::from_iter(function.instructions().filter(is_conversion));
        if conversions.is_empty() {
            continue;
        }
        // The new form is in a vector register, which would make a uniform loop divergent.
        let divergent = back_end::divergence(function);
        let conversions = conversions.into_iter();
        for conversion in Vec::from_iter(conversions.filter(|it| divergent.contains(it.value()))) {
            conversion.replace_with(in_hardware(&unit.module, conversion));
        }
    }
    Ok(())
}

fn is_conversion(instruction: &Instruction<'_>) -> bool {
    is_intrinsic(instruction.value(), &["fptoui.sat", "fptosi.sat"])
        && matches!(instruction.value().integer_bits(), Some(8 | 16 | 32))
        && matches!(instruction.operands()[0].float_bits(), Some(32 | 64))
}

fn in_hardware<'m>(module: &'m Module, conversion: Instruction<'m>) -> Value<'m> {
    let (at, bits) = (conversion.before(), conversion.value().element_bits());
    let is_signed = is_intrinsic(conversion.value(), &["fptosi.sat"]);
    // LLVM may assume that a plain conversion is in range. With both sides hidden, all that it can
    // do is to select the instruction.
    let hide = |value| conversion.insert_opaque_copy_before(value, "v");
    let word = hide(at.to_integer(hide(conversion.operands()[0]), 32, is_signed));
    let limit = |name, word, bound| at.intrinsic(name, &[word], &[word, module.int32(bound)]);
    let clamped = match (bits, is_signed) {
        (32, _) => word,
        (_, false) => limit("llvm.umin", word, (1 << bits) - 1),
        (_, true) => {
            let most = (1 << (bits - 1)) - 1;
            limit("llvm.smin", limit("llvm.smax", word, !most), most)
        }
    };
    at.resize(clamped, bits)
}
