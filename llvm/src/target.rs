//! Target machines.

use std::{ffi::c_int, ptr};

use crate::{
    Error, Llvm,
    ffi::{Ref, c_string},
};

const OPTIMISE_AGGRESSIVELY: c_int = 3;
const POSITION_INDEPENDENT: c_int = 2;
const DEFAULT_CODE_MODEL: c_int = 0;

/// A code generator for one processor.
#[derive(Debug)]
pub struct TargetMachine {
    llvm: &'static Llvm,
    pub(crate) raw: Ref,
}

/// What a [`TargetMachine`] writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// Assembly text.
    Assembly = 0,
    /// A relocatable object.
    Object = 1,
}

impl Llvm {
    /// A code generator. LLVM only warns of an unknown `processor`, so check the name first.
    pub fn target_machine(
        &'static self,
        triple: &str,
        processor: &str,
        features: &str,
    ) -> Result<TargetMachine, Error> {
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
                OPTIMISE_AGGRESSIVELY,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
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
