//! Sending calls of some functions to the stand-ins that `redwave-device` and the remedies define.
//!
//! The stand-ins for `core`'s panics report their values without formatting them. The others take
//! the place of library functions and intrinsics that a GPU lacks or gets wrong.

use std::collections::{BTreeMap, HashMap};

use redwave_abi::symbol;
use redwave_llvm::Function;

use crate::{
    Error, Result,
    compiler::{faults::Remedy, symbols::demangled, unit::Unit},
};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    for remedy in unit.settings.remedies().on(unit.architecture) {
        if let Remedy::StandIns(text) = remedy {
            unit.module.link(text.as_bytes())?;
        }
    }

    let functions = unit.module.functions();
    let replacements = replacements(&functions)?;
    for call in functions.iter().flat_map(|function| function.calls()) {
        if let Some(&stand_in) = call.callee().and_then(|callee| replacements.get(&callee)) {
            call.set_callee(stand_in);
        }
    }
    Ok(())
}

/// The stand-in of each function that has one.
///
/// The functions of `core` are private to it, and may change in any release. `redwave-device` uses
/// each, so one that is missing or has another type is an error. The rest are there only if
/// something calls them, and a user's function may have the name of one.
fn replacements<'m>(functions: &[Function<'m>]) -> Result<HashMap<Function<'m>, Function<'m>>> {
    let mut by_original = BTreeMap::new();
    for &function in functions {
        if let Some(original) = function.name().strip_prefix(symbol!(stand_in)) {
            by_original.insert(original.to_owned(), (function, Vec::new()));
        }
    }
    for &function in functions {
        if let Some((_, copies)) = by_original.get_mut(&demangled(function)) {
            copies.push(function);
        }
    }

    let mut replacements = HashMap::new();
    for (item, (stand_in, mut copies)) in by_original {
        let exists = !copies.is_empty();
        copies.retain(|copy| copy.has_type_of(stand_in));
        if copies.is_empty() && item.starts_with("core::") {
            let problem = if exists {
                "has another signature"
            } else {
                "is missing"
            };
            return Err(Error::CoreItem { item, problem });
        }
        replacements.extend(copies.into_iter().map(|copy| (copy, stand_in)));
    }
    Ok(replacements)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGINAL: &str = "_ZN4core6option13expect_failed17h0123456789abcdefE";
    const STAND_IN: &str = concat!(symbol!(stand_in), "core::option::expect_failed");

    /// What a call of `callee` calls after the stage.
    fn redirected(callee: &str, parameter: &str) -> Result<String> {
        let mut unit = Unit::of_text(&format!(
            "declare void @{callee}({parameter})
            define void @\"{STAND_IN}\"(i32) {{ unreachable }}
            define void @caller() {{ call void @{callee}({parameter} 0) unreachable }}"
        ));
        run(&mut unit)?;
        let call = unit.module.function("caller").unwrap().calls().next();
        Ok(call.unwrap().callee().unwrap().name())
    }

    #[test]
    fn a_call_into_core_goes_to_its_stand_in() {
        for number in ["", ".3", "31"] {
            let copy = format!("{ORIGINAL}{number}");
            assert_eq!(redirected(&copy, "i32").unwrap(), STAND_IN, "{copy}");
        }
    }

    #[test]
    fn an_item_of_core_that_has_changed_is_an_error() {
        let renamed = ORIGINAL.replace("expect_failed", "expect_denied");
        for (callee, parameter, problem) in [
            (renamed.as_str(), "i32", "is missing"),
            (ORIGINAL, "i64", "has another signature"),
        ] {
            let error = redirected(callee, parameter).unwrap_err().to_string();
            let expected = format!("`core::option::expect_failed` {problem}");
            assert!(error.contains(&expected), "{error}");
        }
    }
}
