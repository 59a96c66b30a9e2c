//! Functions and their basic blocks.

use std::ffi::c_uint;

use crate::{
    Attribute, Call, Instruction, Value,
    enums::VerifierAction,
    ffi::{Ref, list},
    value::FUNCTION_INDEX,
};

/// A function, defined or declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(crate) Value<'m>);

/// A basic block. In the C API a block's handle is also its handle as a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BasicBlock<'m>(pub(crate) Value<'m>);

impl<'m> Function<'m> {
    /// Its symbol.
    pub fn name(self) -> String {
        self.0.name()
    }

    /// The function as a value.
    pub fn value(self) -> Value<'m> {
        self.0
    }

    /// Whether it has no body here.
    pub fn is_declaration(self) -> bool {
        // SAFETY: it is a function.
        unsafe { self.0.is_declaration() }
    }

    /// Whether it has a body that the verifier accepts.
    pub(crate) fn is_valid(self) -> bool {
        let verify = self.0.module.api.LLVMVerifyFunction;
        // SAFETY: it is a defined function.
        !self.is_declaration() && unsafe { verify(self.0.raw, VerifierAction::ReturnStatus) } == 0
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

    /// Its parameters.
    pub fn parameters(self) -> Vec<Value<'m>> {
        (0..).map_while(|index| self.parameter(index)).collect()
    }

    /// Adds an attribute.
    pub fn add(self, attribute: Attribute<'_>) {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function, and the attribute is of its context.
        unsafe {
            (module.api.LLVMAddAttributeAtIndex)(raw, FUNCTION_INDEX, attribute.create(module))
        }
    }

    /// Whether it has an attribute, which must not be [`Attribute::Text`].
    pub fn has(self, attribute: Attribute<'_>) -> bool {
        let (api, raw) = (self.0.api(), self.0.raw);
        // SAFETY: it is a function, and the length does not exceed the key's.
        let found = unsafe {
            match attribute {
                Attribute::Text(key, _) => (api.LLVMGetStringAttributeAtIndex)(
                    raw,
                    FUNCTION_INDEX,
                    key.as_ptr(),
                    key.len() as c_uint,
                ),
                _ => (api.LLVMGetEnumAttributeAtIndex)(raw, FUNCTION_INDEX, attribute.kind(api)),
            }
        };
        !found.is_null()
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
    pub fn blocks(self) -> Vec<BasicBlock<'m>> {
        let Value { module, raw } = self.0;
        // SAFETY: it is a function, and its blocks are live.
        let blocks = unsafe {
            list((module.api.LLVMGetFirstBasicBlock)(raw), |block| {
                (module.api.LLVMGetNextBasicBlock)(block)
            })
        };
        blocks.map(|block| BasicBlock::new(self.0, block)).collect()
    }

    /// Its instructions, block by block.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().into_iter().flat_map(BasicBlock::instructions)
    }

    /// The calls in its body.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(Instruction::as_call)
    }

    /// Adds an empty block at its end.
    pub fn append_block(self) -> BasicBlock<'m> {
        let Value { module, raw } = self.0;
        module.may_have_changed.set(true);
        // SAFETY: it is a function of this context.
        BasicBlock::new(self.0, unsafe {
            (module.api.LLVMAppendBasicBlockInContext)(module.context, raw, c"".as_ptr())
        })
    }

    /// Adds an `i32` variable in private memory, and returns its address.
    pub fn add_variable(self) -> Value<'m> {
        let module = self.0.module;
        let first = self.instructions().next().expect("a function with a body");
        // SAFETY: the instruction and the type are of this module.
        module.value(unsafe {
            (module.api.LLVMPositionBuilderBefore)(module.builder(), first.0.raw);
            (module.api.LLVMBuildAlloca)(module.builder(), module.int32(0).type_of(), c"".as_ptr())
        })
    }

    pub(crate) fn function_type(self) -> Ref {
        // SAFETY: it is a global value.
        unsafe { (self.0.api().LLVMGlobalGetValueType)(self.0.raw) }
    }
}

impl<'m> BasicBlock<'m> {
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

    /// The phis that it starts with.
    pub fn phis(self) -> impl Iterator<Item = Instruction<'m>> {
        (self.instructions().into_iter()).take_while(|it| it.opcode() == crate::Opcode::Phi)
    }

    /// The calls among its instructions.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        (self.instructions().into_iter()).filter_map(Instruction::as_call)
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

    /// Makes its terminator branch to `target` in place of its successor number `index`.
    pub fn set_successor(self, index: usize, target: Self) {
        assert!(index < self.successors().len(), "no such successor");
        let Value { module, raw } = self.0;
        // SAFETY: a block with a successor has a terminator, and the target is of this module.
        unsafe {
            let terminator = (module.api.LLVMGetBasicBlockTerminator)(raw);
            (module.api.LLVMSetSuccessor)(terminator, index as c_uint, target.0.raw_in(module));
        }
    }
}
