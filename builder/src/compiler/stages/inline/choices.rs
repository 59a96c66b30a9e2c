//! Turning a call through `dyn` or a function pointer into a choice among its targets.

use redwave_llvm::Call;

use super::Rewriter;
use crate::{Result, compiler::blocks::split_after};

impl<'m> Rewriter<'_, 'm> {
    /// Compares the pointer with each target in turn, and returns the direct calls.
    pub(super) fn choose(&mut self, call: Call<'m>) -> Result<Vec<Call<'m>>> {
        let (instruction, pointer) = (call.instruction(), call.called());
        let (mut test, after) = (instruction.block(), split_after(self.function, instruction));
        let has_result = instruction.value().bytes().is_some();
        let result = has_result.then(|| after.instructions()[0].before().phi(instruction.value()));

        let mut calls = Vec::new();
        for target in self.graph.targets(call) {
            let (chosen, next) = (self.function.append_block(), self.function.append_block());
            test.append_conditional_branch(
                test.append_equals(pointer, target.value()),
                chosen,
                next,
            );
            let direct = chosen
                .append_copy(instruction)
                .as_call()
                .expect("a copy of a call");
            direct.set_callee(target);
            chosen.append_branch(after);
            if let Some(result) = result {
                result.add_incoming(direct.instruction().value(), chosen);
            }
            calls.push(direct);
            test = next;
        }
        // Only `unsafe` code can make another pointer.
        self.append_panic(
            test,
            instruction,
            "this pointer is not to a function of the kernel",
        )?;
        match result {
            Some(result) if !calls.is_empty() => instruction.replace_with(result.value()),
            _ => result
                .into_iter()
                .chain([instruction])
                .for_each(|it| it.discard()),
        }
        Ok(calls)
    }
}
