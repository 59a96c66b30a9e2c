//! Target machines.

use std::ptr;

use crate::{
    Error, Llvm,
    enums::{CodeModel, OptimisationLevel, RelocationMode},
    ffi::{Ref, c_string},
};

/// A code generator for one processor.
#[derive(Debug)]
pub struct TargetMachine {
    pub(crate) llvm: &'static Llvm,
    pub(crate) raw: Ref,
}

impl Llvm {
    /// A code generator. LLVM only warns of an unknown `processor`, so check the name first.
    pub fn target_machine(
        &'static self,
        triple: &str,
        processor: &str,
        features: &str,
    ) -> Result<TargetMachine, Error> {
        self.freeze_options();
        let [name, processor, features] = [triple, processor, features].map(c_string);
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the strings outlive the calls, and `target` is used only once it is set.
        unsafe {
            if (self.api.LLVMGetTargetFromTriple)(name.as_ptr(), &mut target, &mut message) != 0 {
                self.api.take_message(message);
                return Err(Error::UnknownTarget(triple.to_owned()));
            }
            let raw = (self.api.LLVMCreateTargetMachine)(
                target,
                name.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                OptimisationLevel::Aggressive,
                RelocationMode::PositionIndependent,
                CodeModel::Default,
            );
            Ok(TargetMachine { llvm: self, raw })
        }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: the machine is live and ours.
        unsafe { (self.llvm.api.LLVMDisposeTargetMachine)(self.raw) }
    }
}
