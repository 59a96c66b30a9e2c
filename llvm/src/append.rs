//! Filling a basic block with instructions.

use crate::{BasicBlock, Function, Instruction, IntPredicate, Value, ffi::Ref};

impl<'m> BasicBlock<'m> {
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

    /// Moves `instruction` here from the block that it is in.
    pub fn append_moved(self, instruction: Instruction<'m>) {
        let (api, moved) = (self.0.api(), instruction.0.raw_in(self.0.module));
        // SAFETY: it is an instruction of this module, and is in a block again at once.
        self.append(|builder| unsafe {
            (api.LLVMInstructionRemoveFromParent)(moved);
            (api.LLVMInsertIntoBuilder)(builder, moved);
            moved
        });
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

    /// Appends a `switch` on an `i32`.
    pub fn append_switch(self, number: Value<'m>, cases: &[(u32, Self)], otherwise: Self) {
        let module = self.0.module;
        let [number, otherwise] = [number, otherwise.0].map(|value| value.raw_in(module));
        // SAFETY: the operands are of this module. The verifier checks their types.
        self.append(|builder| unsafe {
            let switch = (module.api.LLVMBuildSwitch)(builder, number, otherwise, 0);
            for &(case, target) in cases {
                (module.api.LLVMAddCase)(switch, module.int32(case).raw, target.0.raw_in(module));
            }
            switch
        });
    }

    /// Appends `unreachable`.
    pub fn append_unreachable(self) {
        // SAFETY: the builder is live.
        self.append(|builder| unsafe { (self.0.api().LLVMBuildUnreachable)(builder) });
    }

    /// Appends a load of an `i32`.
    pub fn append_load(self, address: Value<'m>) -> Value<'m> {
        let module = self.0.module;
        let (word, address) = (module.int32(0).type_of(), address.raw_in(module));
        // SAFETY: the operands are of this module. The verifier checks their types.
        self.append(|builder| unsafe {
            (module.api.LLVMBuildLoad2)(builder, word, address, c"".as_ptr())
        })
        .0
    }

    /// Appends a store.
    pub fn append_store(self, value: Value<'m>, address: Value<'m>) {
        let module = self.0.module;
        let [value, address] = [value, address].map(|value| value.raw_in(module));
        // SAFETY: the operands are of this module. The verifier checks their types.
        self.append(|builder| unsafe { (module.api.LLVMBuildStore)(builder, value, address) });
    }

    /// Appends a test of whether two integers or pointers of one type are equal.
    pub fn append_equals(self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert_eq!(left.type_of(), right.type_of(), "operands of two types");
        let module = self.0.module;
        let [left, right] = [left, right].map(|value| value.raw_in(module));
        // SAFETY: the operands are of this module and of one type.
        self.append(|builder| unsafe {
            (module.api.LLVMBuildICmp)(builder, IntPredicate::Eq, left, right, c"".as_ptr())
        })
        .0
    }

    /// Appends a call, at the same place in the source as `like`.
    pub fn append_call(
        self,
        callee: Function<'m>,
        arguments: &[Value<'m>],
        like: Instruction<'m>,
    ) -> Value<'m> {
        self.append(|_| like.build_call(callee, arguments)).0
    }

    fn append(self, build: impl FnOnce(Ref) -> Ref) -> Instruction<'m> {
        let Value { module, raw } = self.0;
        // SAFETY: the builder and the block are live.
        unsafe {
            (module.api.LLVMPositionBuilderAtEnd)(module.builder(), raw);
            (module.api.LLVMSetCurrentDebugLocation2)(module.builder(), std::ptr::null_mut());
        }
        Instruction(module.value(build(module.builder())))
    }
}
