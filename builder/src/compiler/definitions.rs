//! Linking in functions that are written in LLVM's IR, as those in `ir/` are.

use super::unit::Unit;
use crate::Result;

/// Whether LLVM may drop a definition that nothing calls yet.
#[derive(Clone, Copy)]
pub(super) enum Unused {
    Drop,
    /// Until the unit is next internalised.
    Keep,
}

/// Links `text` into the unit, with every function marked to be inlined. That spares the text the
/// attributes, but each `define` must be on one line.
pub(super) fn link(unit: &mut Unit, text: &str, unused: Unused) -> Result<()> {
    let linkage = match unused {
        Unused::Drop => "linkonce_odr",
        Unused::Keep => "",
    };
    let mut module = format!(
        "target triple = \"{}\"\nattributes #0 = {{ alwaysinline convergent nounwind }}\n",
        unit.architecture.triple()
    );
    for line in text.lines() {
        module += &match (line.strip_prefix("define ")).and_then(|rest| rest.strip_suffix('{')) {
            Some(prototype) => format!("define {linkage} {prototype}#0 {{\n"),
            None => format!("{line}\n"),
        };
    }
    Ok(unit.module.link(module.as_bytes())?)
}
