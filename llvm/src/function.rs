//! Functions and their blocks.

use std::ffi::c_uint;

use crate::{
    Attribute, Call, Instruction, Value,
    ffi::{Ref, list},
    value::FUNCTION_INDEX,
};

/// A function, defined or declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(crate) Value<'m>);

/// A basic block. In the C API a block's handle is also its handle as a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(pub(crate) Value<'m>);

impl<'m> Function<'m> {
    /// Its symbol.
    pub fn name(self) -> String {
        self.0.name()
    }

    /// Whether it has no body here.
    pub fn is_declaration(self) -> bool {
        // SAFETY: it is a function.
        unsafe { self.0.is_declaration() }
    }

    /// Makes it visible outside the module, or hides it.
    pub fn set_exported(self, exported: bool) {
        // SAFETY: it is a function.
        unsafe { self.0.set_exported(exported) }
    }

    /// Whether the two take and return the same types.
    pub fn has_type_of(self, other: Self) -> bool {
        self.function_type() == other.function_type()
    }

    /// Its parameter at `index`.
    pub fn parameter(self, index: u32) -> Option<Value<'m>> {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function, and the index is in range.
        unsafe {
            (index < (module.api.LLVMCountParams)(raw))
                .then(|| module.value((module.api.LLVMGetParam)(raw, index)))
        }
    }

    /// Adds an attribute.
    pub fn add(self, attribute: Attribute<'_>) {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function, and the attribute is of its context.
        unsafe {
            (module.api.LLVMAddAttributeAtIndex)(raw, FUNCTION_INDEX, attribute.create(module))
        }
    }

    /// Removes an attribute, if it is there.
    pub fn remove(self, attribute: Attribute<'_>) {
        let (api, raw) = (self.0.api(), self.0.raw);
        // SAFETY: it is a function, and the length does not exceed the key's.
        unsafe {
            match attribute {
                Attribute::Text(key, _) => (api.LLVMRemoveStringAttributeAtIndex)(
                    raw,
                    FUNCTION_INDEX,
                    key.as_ptr(),
                    key.len() as c_uint,
                ),
                _ => (api.LLVMRemoveEnumAttributeAtIndex)(raw, FUNCTION_INDEX, attribute.kind(api)),
            }
        }
    }

    /// Its blocks, the entry first.
    pub fn blocks(self) -> Vec<Block<'m>> {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function, and its blocks are live.
        let blocks = unsafe {
            list((module.api.LLVMGetFirstBasicBlock)(raw), |block| {
                (module.api.LLVMGetNextBasicBlock)(block)
            })
        };
        blocks.map(|block| Block::new(self.0, block)).collect()
    }

    /// Its instructions, block by block.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    /// The calls in its body.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(Instruction::as_call)
    }

    /// Adds an empty block at its end.
    pub fn append_block(self) -> Block<'m> {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function of this context.
        Block::new(self.0, unsafe {
            (module.api.LLVMAppendBasicBlockInContext)(module.context, raw, c"".as_ptr())
        })
    }

    pub(crate) fn function_type(self) -> Ref {
        // SAFETY: it is a global value.
        unsafe { (self.0.api().LLVMGlobalGetValueType)(self.0.raw) }
    }
}

impl<'m> Block<'m> {
    /// Wraps a block of the module that `sibling` is in.
    pub(crate) fn new(sibling: Value<'m>, raw: Ref) -> Self {
        // SAFETY: the callers pass a live block.
        Self(
            sibling
                .module
                .value(unsafe { (sibling.api().LLVMBasicBlockAsValue)(raw) }),
        )
    }

    /// The block as a branch's operand.
    pub fn value(self) -> Value<'m> {
        self.0
    }

    /// Its instructions, less those that have been discarded.
    pub fn instructions(self) -> Vec<Instruction<'m>> {
        let Value { module, raw } = self.0;
        let discarded = module.discarded.borrow();
        // SAFETY: it is a block, and its instructions are live.
        let all = unsafe {
            list((module.api.LLVMGetFirstInstruction)(raw), |raw| {
                (module.api.LLVMGetNextInstruction)(raw)
            })
        };
        all.filter(|raw| !discarded.contains(raw))
            .map(|raw| Instruction(module.value(raw)))
            .collect()
    }

    /// Its last instruction, once that is a terminator.
    pub fn terminator(self) -> Option<Instruction<'m>> {
        // SAFETY: it is a block.
        let raw = unsafe { (self.0.api().LLVMGetBasicBlockTerminator)(self.0.raw) };
        (!raw.is_null()).then(|| Instruction(self.0.module.value(raw)))
    }

    /// Where it can branch to. For a conditional branch, the true side is first.
    pub fn successors(self) -> Vec<Self> {
        let Some(Instruction(Value { module, raw })) = self.terminator() else {
            return Vec::new();
        };
        // SAFETY: it is a terminator, and the indices are in range.
        unsafe {
            (0..(module.api.LLVMGetNumSuccessors)(raw))
                .map(|index| Self::new(self.0, (module.api.LLVMGetSuccessor)(raw, index)))
                .collect()
        }
    }

    /// Appends a copy of `instruction`, with the same operands.
    pub fn append_copy(self, instruction: Instruction<'m>) -> Instruction<'m> {
        let module = self.0.module;
        let original = instruction.0.raw_in(module);
        // SAFETY: the copy is a new instruction of this module, which the block comes to own.
        self.append(|builder| unsafe {
            let copy = (module.api.LLVMInstructionClone)(original);
            (module.api.LLVMInsertIntoBuilder)(builder, copy);
            copy
        })
    }

    /// Appends a phi with the type of `like` and no incoming value yet.
    pub fn append_phi(self, like: Instruction<'m>) -> Instruction<'m> {
        let module = self.0.module;
        let phi_type = module.value(like.0.raw_in(module)).type_of();
        // SAFETY: the type is of this context.
        self.append(|builder| unsafe { (module.api.LLVMBuildPhi)(builder, phi_type, c"".as_ptr()) })
    }

    /// Appends a branch to `target`.
    pub fn append_branch(self, target: Self) {
        let module = self.0.module;
        // SAFETY: the target is a block of this module.
        self.append(|builder| unsafe {
            (module.api.LLVMBuildBr)(builder, target.0.raw_in(module))
        });
    }

    /// Appends a branch to `then` or `otherwise`.
    pub fn append_conditional_branch(self, condition: Value<'m>, then: Self, otherwise: Self) {
        let module = self.0.module;
        let [condition, then, otherwise] =
            [condition, then.0, otherwise.0].map(|value| value.raw_in(module));
        // SAFETY: the operands are of this module.
        self.append(|builder| unsafe {
            (module.api.LLVMBuildCondBr)(builder, condition, then, otherwise)
        });
    }

    fn append(self, build: impl FnOnce(Ref) -> Ref) -> Instruction<'m> {
        let Value { module, raw } = self.0;
        // SAFETY: the builder and the block are live.
        unsafe {
            (module.api.LLVMPositionBuilderAtEnd)(module.builder, raw);
            (module.api.LLVMSetCurrentDebugLocation2)(module.builder, std::ptr::null_mut());
        }
        Instruction(module.value(build(module.builder)))
    }
}
