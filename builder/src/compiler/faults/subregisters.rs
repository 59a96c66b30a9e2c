//! The fault with values that are part of a wider register.
//!
//! In the loop that runs recursion, the back end joins the stack's accesses into wide ones, and a
//! value can then be lost. The register coalescer has a part in it too, but is needed everywhere.

use redwave_llvm::{Attribute, Function};

use crate::{Target, compiler::analysis::calls::has_recursion};

/// Keeps the back end from joining accesses in a kernel with recursion.
pub(super) fn keep_accesses_apart(function: Function<'_>, _: &Target) {
    if has_recursion(function) {
        // The pass leaves alone a function that may not use vector registers unasked.
        function.add(Attribute::NoImplicitFloat);
    }
}
