//! Fences.

use std::ffi::c_int;

use crate::{Instruction, Opcode, enums::AtomicOrdering};

impl Instruction<'_> {
    /// Whether it is a `fence` with this `syncscope`. The system's scope has the empty name.
    pub fn is_fence_of(self, scope: &str) -> bool {
        let (api, context) = (self.0.api(), self.0.module.context);
        // SAFETY: it is a fence, and the length is the name's.
        self.opcode() == Opcode::Fence
            && unsafe {
                (api.LLVMGetAtomicSyncScopeID)(self.0.raw)
                    == (api.LLVMGetSyncScopeID)(context, scope.as_ptr(), scope.len())
            }
    }

    /// Whether it is a `fence` that publishes earlier stores.
    pub fn is_release_fence(self) -> bool {
        // SAFETY: it is a fence.
        self.opcode() == Opcode::Fence
            && unsafe {
                (self.0.api().LLVMGetOrdering)(self.0.raw) != AtomicOrdering::Acquire as c_int
            }
    }
}
