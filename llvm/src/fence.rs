//! Fences, and assembly that orders memory as one does.

use std::ffi::c_int;

use crate::{
    Instruction, Opcode,
    enums::{AssemblyDialect, AtomicOrdering},
};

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

    /// Inserts, just before this instruction, assembly that no access to memory may pass.
    pub fn insert_assembly_before(self, text: &str) {
        const CONSTRAINTS: &str = "~{memory}";
        let module = self.0.module;
        let (api, none) = (module.api, std::ptr::null());
        // SAFETY: the lengths are the strings', and the call has the assembly's own type.
        unsafe {
            let void = (api.LLVMVoidTypeInContext)(module.context);
            let signature = (api.LLVMFunctionType)(void, none, 0, 0);
            let assembly = (api.LLVMGetInlineAsm)(
                signature,
                text.as_ptr(),
                text.len(),
                CONSTRAINTS.as_ptr(),
                CONSTRAINTS.len(),
                1,
                0,
                AssemblyDialect::Att,
                0,
            );
            (api.LLVMPositionBuilderBefore)(module.builder(), self.0.raw);
            (api.LLVMBuildCall2)(module.builder(), signature, assembly, none, 0, c"".as_ptr());
        }
    }
}
