//! The definitions that `redwave-device` leaves open, for one processor.
//!
//! They are in `ir/`. Each file's `define`s are made inlinable and discardable here, so that the
//! files hold only what differs between processors.

use super::{atomics, matrix, narrow, scratch};
use crate::{Target, target::Architecture};

/// What the optimiser should see: indices, barriers, wave operations, atomics and math.
pub(super) fn before_optimisation(target: &Target) -> String {
    let files: &[&str] = match target {
        Target::Ptx => &[include_str!("ir/nvptx.ll")],
        Target::Amd(_) if wave_size(target) == 32 => {
            &[include_str!("ir/amdgcn.ll"), include_str!("ir/wave32.ll")]
        }
        Target::Amd(_) => &[include_str!("ir/amdgcn.ll"), include_str!("ir/wave64.ll")],
    };
    let definitions = [&[include_str!("ir/common.ll")], files].concat().concat();
    [
        header(target),
        inlinable(&definitions, "linkonce_odr"),
        inlinable(&matrix::definitions(target), "linkonce_odr"),
        atomics::definitions(target.architecture()),
        code_object_version(target),
    ]
    .concat()
}

/// What [`panics`](super::panics) and [`scratch`] insert. Nothing uses it yet, so it is not discardable.
pub(super) fn after_optimisation(target: &Target) -> String {
    let file = match target.architecture() {
        Architecture::Amdgcn => include_str!("ir/amdgcn-panics.ll"),
        Architecture::Nvptx => include_str!("ir/nvptx-panics.ll"),
    };
    header(target)
        + &inlinable(&file.replace("WAVE", &wave_size(target).to_string()), "")
        + &scratch::definitions()
}

/// What no later pass may rearrange.
pub(super) fn after_tidying(target: &Target) -> String {
    let identity = "define i32 @__redwave_late_identity(i32 %value) {\nret i32 %value\n}\n";
    header(target) + &inlinable(&(narrow::definitions() + identity), "")
}

/// From gfx10 on, LLVM gives an AMD kernel waves of 32 lanes.
pub(super) fn wave_size(target: &Target) -> u32 {
    if *target == Target::Ptx || target.processor().starts_with("gfx1") {
        32
    } else {
        64
    }
}

fn header(target: &Target) -> String {
    format!(
        "target triple = \"{}\"\nattributes #0 = {{ alwaysinline convergent nounwind }}\n",
        target.architecture().triple()
    )
}

fn inlinable(file: &str, linkage: &str) -> String {
    let line = |line: &str| match line
        .strip_prefix("define ")
        .and_then(|rest| rest.strip_suffix('{'))
    {
        Some(prototype) => format!("define {linkage} {prototype}#0 {{\n"),
        None => format!("{line}\n"),
    };
    file.lines().map(line).collect()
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
