//! Where in the source an instruction came from.

use std::{iter, ptr};

use crate::{
    Instruction, Module,
    ffi::{Ref, bytes, list},
};

/// The operands that subprograms, lexical blocks, namespaces and types have in the same places.
const PARENT_SCOPE: usize = 1;
const SCOPE_NAME: usize = 2;

/// A place in one function of the source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    /// The crate that defines the function.
    pub crate_name: String,
    /// The file, as rustc names it in a panic.
    pub file: String,
    /// The line, from 1. It is 0 for code that LLVM merged from several lines.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl Instruction<'_> {
    /// Its own location. If it has none, that is line 0 of its function, since a call in a function
    /// with line tables must have one.
    pub(crate) fn location_for_a_call(self) -> Ref {
        let (api, context) = (self.0.api(), self.0.module.context);
        // SAFETY: it is an instruction in a block of a function, and the scope is not null.
        unsafe {
            let own = (api.LLVMInstructionGetDebugLoc)(self.0.raw);
            let block = (api.LLVMGetInstructionParent)(self.0.raw);
            let scope = (api.LLVMGetSubprogram)((api.LLVMGetBasicBlockParent)(block));
            if own.is_null() && !scope.is_null() {
                (api.LLVMDIBuilderCreateDebugLocation)(context, 0, 0, scope, ptr::null_mut())
            } else {
                own
            }
        }
    }

    /// Adds `call` as the outermost of the calls through which it was inlined.
    pub(crate) fn set_inlined_at(self, call: Self) {
        let (api, context) = (self.0.api(), self.0.module.context);
        // SAFETY: each function gets the kind of node that it is for, and both are instructions of this module.
        unsafe {
            let own = list((api.LLVMInstructionGetDebugLoc)(self.0.raw), |it| {
                (api.LLVMDILocationGetInlinedAt)(it)
            });
            let within = |outer: Ref, it: Ref| {
                let (line, column) = (
                    (api.LLVMDILocationGetLine)(it),
                    (api.LLVMDILocationGetColumn)(it),
                );
                (api.LLVMDIBuilderCreateDebugLocation)(
                    context,
                    line,
                    column,
                    (api.LLVMDILocationGetScope)(it),
                    outer,
                )
            };
            let location = Vec::from_iter(own)
                .into_iter()
                .rfold(call.location_for_a_call(), within);
            (api.LLVMInstructionSetDebugLoc)(self.0.raw, location);
        }
    }

    /// Where it was written, and then each call through which it was inlined, innermost first.
    pub fn frames(self) -> Vec<Frame> {
        let (module, api) = (self.0.module, self.0.api());
        // SAFETY: each function gets the kind of node that it is for. Every scope of a location has a
        // file, whose name is copied at once.
        unsafe {
            let innermost = (api.LLVMInstructionGetDebugLoc)(self.0.raw);
            let frame = |location: Ref| {
                let (scope, mut len) = ((api.LLVMDILocationGetScope)(location), 0);
                let file = (api.LLVMDIFileGetFilename)((api.LLVMDIScopeGetFile)(scope), &mut len);
                Frame {
                    crate_name: module.outermost_name(scope),
                    file: String::from_utf8_lossy(bytes(file, len as usize)).into_owned(),
                    line: (api.LLVMDILocationGetLine)(location),
                    column: (api.LLVMDILocationGetColumn)(location),
                }
            };
            list(innermost, |it| (api.LLVMDILocationGetInlinedAt)(it))
                .map(frame)
                .collect()
        }
    }
}

impl Module {
    /// The name of the scope that encloses all the others of `scope`.
    ///
    /// # Safety
    /// `scope` must be a debug scope of this module.
    unsafe fn outermost_name(&self, scope: Ref) -> String {
        let api = self.api;
        let operand = |node: Ref, index: usize| {
            // SAFETY: it is a metadata node, and the vector is as long as its list of operands.
            unsafe {
                let count = (api.LLVMGetMDNodeNumOperands)(node) as usize;
                let mut operands = vec![ptr::null_mut(); count];
                (api.LLVMGetMDNodeOperands)(node, operands.as_mut_ptr());
                operands.get(index).copied().filter(|it| !it.is_null())
            }
        };
        // SAFETY: by the caller's promise.
        let scope = unsafe { (api.LLVMMetadataAsValue)(self.context, scope) };
        let outermost = iter::successors(Some(scope), |&it| operand(it, PARENT_SCOPE)).last();
        let name = outermost.and_then(|scope| operand(scope, SCOPE_NAME));
        name.map_or_else(String::new, |name| {
            let mut len = 0;
            // SAFETY: the function gives an empty range for all but a string, which is copied at once.
            unsafe {
                let start = (api.LLVMGetMDString)(name, &mut len);
                String::from_utf8_lossy(bytes(start, len as usize)).into_owned()
            }
        })
    }
}
