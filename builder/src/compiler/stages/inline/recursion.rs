//! Running recursion inside the kernel, on a stack of its own.
//!
//! A GPU's own calls need a stack whose size nobody checks. So each recursive function becomes a
//! *subroutine*: one copy of its body, in a loop that switches on where each thread is to go next.
//! A call pushes the values that it will need again, and then the number of the place to resume at.
//! A return goes to the place whose number is on top.

use std::{collections::HashMap, ops::Range};

use redwave_llvm::{
    BasicBlock, Before, Call, Function, Instruction, IntPredicate, Opcode, Opcode::*, Value,
};

use super::{
    Rewriter,
    liveness::{self, Use, live_values, uses},
};
use crate::{
    Result,
    compiler::{
        analysis::{
            call_graph::is_indirect,
            calls::is_intrinsic,
            control_flow::reachable,
            effects::{is_hint, is_speculatable},
        },
        blocks::{Copies, leading_to, split_after},
    },
};

/// Marks the `alloca` of the stack.
const STACK_METADATA: &str = "redwave.stack";

/// The bytes of the number of a place to resume at.
const NUMBER_BYTES: u64 = 4;

/// A function's body in the kernel.
struct Subroutine<'m> {
    entry: BasicBlock<'m>,
    blocks: Vec<BasicBlock<'m>>,
    /// The variables that its parameters are passed in.
    parameters: Vec<Value<'m>>,
    /// Its calls of subroutines, each with the block that follows it.
    calls: Vec<(Call<'m>, BasicBlock<'m>)>,
    /// The `alloca`s that are in its frame, with their places in it, and its size.
    frame: Vec<(Instruction<'m>, Range<u64>)>,
    frame_bytes: u64,
}

/// The stack, and the loop that runs the subroutines.
struct Machine<'m> {
    stack: Value<'m>,
    /// Every frame is a multiple of this, and the stack is aligned to it.
    alignment: u64,
    /// The variables that hold how many bytes of the stack are in use, and the number of the place to go to.
    top: Value<'m>,
    next: Value<'m>,
    dispatch: BasicBlock<'m>,
    /// Each place, by its number.
    places: Vec<BasicBlock<'m>>,
    /// The variable that each function's result is passed in.
    results: HashMap<Function<'m>, Value<'m>>,
}

impl<'m> Rewriter<'_, 'm> {
    /// Replaces a call in the kernel, or the alternatives of one choice, by a loop that runs the
    /// recursive callee and all the recursion that it leads to.
    pub(super) fn run_on_stack(&mut self, calls: &[Call<'m>]) -> Result<()> {
        let roots = calls.iter().filter_map(|call| call.callee());
        let mut functions = reachable(roots, |it| self.graph.reached_from(it));
        // The others are inlined as usual.
        let recursive = Vec::from_iter(
            functions
                .iter()
                .copied()
                .filter(|&it| self.graph.is_recursive(it)),
        );
        functions.retain(|&it| {
            self.graph
                .reached_from(it)
                .iter()
                .any(|it| recursive.contains(it))
        });
        let copies = functions
            .iter()
            .map(|&it| self.subroutine(it, &functions, calls[0]));
        let mut subroutines = copies.collect::<Result<Vec<_>>>()?;

        let variables = subroutines.iter().flat_map(|it| &it.frame);
        let alignment = variables
            .map(|it| it.0.alignment().into())
            .fold(NUMBER_BYTES, u64::max);
        let word = self.module.int32(0);
        let mut machine = Machine {
            stack: self.stack(alignment as u32),
            alignment,
            top: self.variable(word),
            next: self.variable(word),
            dispatch: self.function.append_block(),
            places: subroutines.iter().map(|it| it.entry).collect(),
            results: HashMap::new(),
        };
        for subroutine in &mut subroutines {
            subroutine.frame_bytes = subroutine.frame_bytes.next_multiple_of(alignment);
            self.place_variables(&machine, subroutine);
        }

        let callees =
            HashMap::from_iter(functions.iter().copied().zip(subroutines.iter().zip(0..)));
        for &call in calls {
            let (start, after) = (
                call.instruction(),
                split_after(self.function, call.instruction()),
            );
            start.before().store(word, machine.top, 4);
            self.link(&mut machine, (call, after), &[], &callees)?;
        }
        for subroutine in &subroutines {
            let saved = self.demote(subroutine);
            for &(call, after) in &subroutine.calls {
                self.link(&mut machine, (call, after), &saved[&after], &callees)?;
            }
        }
        for (function, subroutine) in functions.iter().zip(&subroutines) {
            machine.lead_returns(subroutine, machine.results.get(function).copied());
        }
        let cases = Vec::from_iter((0..).zip(machine.places.iter().copied()).skip(1));
        (machine.dispatch).append_switch(
            machine.dispatch.append_load(machine.next),
            &cases,
            machine.places[0],
        );
        Ok(())
    }

    /// Copies `function` into the kernel, as if it were inlined at `site`.
    fn subroutine(
        &mut self,
        function: Function<'m>,
        all: &[Function<'m>],
        site: Call<'m>,
    ) -> Result<Subroutine<'m>> {
        let (originals, entry) = (
            reachable([function.blocks()[0]], BasicBlock::successors),
            self.function.append_block(),
        );
        let copies = Copies::new(self.function, &originals, originals[0], entry);
        entry.append_branch(copies.block(originals[0]));
        let at = entry.terminator().expect("it was just added").before();
        let parameters = Vec::from_iter(
            function
                .parameters()
                .into_iter()
                .map(|it| self.variable(it)),
        );
        let passed = function.parameters().into_iter().zip(&parameters);
        let passed: HashMap<_, _> = passed
            .map(|(it, &variable)| (it, at.load(variable, it, 1)))
            .collect();

        let blocks = || reachable([entry], BasicBlock::successors);
        let instructions = || blocks().into_iter().flat_map(BasicBlock::instructions);
        for instruction in instructions() {
            instruction.map_operands(|operand| passed.get(&operand).copied());
            instruction.adopt(site.instruction());
            // Among these are the declarations of alias scopes, which held for one call at a time.
            if is_hint(instruction) {
                instruction.discard();
            }
        }
        for call in instructions()
            .filter_map(Instruction::as_call)
            .filter(|&it| is_indirect(it))
            .collect::<Vec<_>>()
        {
            self.choose(call)?;
        }

        let is_nested = |call: &Call<'m>| call.callee().is_some_and(|callee| all.contains(&callee));
        let calls = Vec::from_iter(
            instructions()
                .filter_map(Instruction::as_call)
                .filter(is_nested),
        );
        let nested = Vec::from_iter(calls.iter().map(|it| it.instruction()));
        let frame = liveness::frame(
            instructions().filter(|it| it.opcode() == Alloca).collect(),
            &nested,
        );
        let resumed = |call: Call<'m>| {
            let after = split_after(self.function, call.instruction());
            call.instruction().block().append_branch(after);
            (call, after)
        };
        Ok(Subroutine {
            calls: calls.into_iter().map(resumed).collect(),
            entry,
            blocks: blocks(),
            parameters,
            frame_bytes: frame.iter().map(|it| it.1.end).max().unwrap_or(0),
            frame,
        })
    }

    /// Moves each `alloca` to the subroutine's frame, or else to the kernel's start. Its address is
    /// worked out anew wherever it is used, which is cheaper than keeping that on the stack.
    fn place_variables(&self, machine: &Machine<'m>, subroutine: &Subroutine<'m>) {
        let instructions = subroutine.blocks.iter().flat_map(|it| it.instructions());
        for variable in Vec::from_iter(instructions.filter(|it| it.opcode() == Alloca)) {
            match subroutine.frame.iter().find(|it| it.0 == variable) {
                Some((_, bytes)) => {
                    let markers = variable.value().users().into_iter();
                    markers
                        .filter(|it| is_intrinsic(it.value(), &["lifetime"]))
                        .for_each(Instruction::discard);
                    recompute(variable, &|at| {
                        machine.below_top(at, subroutine.frame_bytes - bytes.start)
                    });
                }
                None => {
                    let moved = self.start().copy(variable).value();
                    recompute(variable, &|_| moved);
                }
            }
        }
    }

    /// Puts each value that outlasts a call in a variable. Gives those to save for each call, by the block after it.
    fn demote(&self, subroutine: &Subroutine<'m>) -> HashMap<BasicBlock<'m>, Vec<Saved<'m>>> {
        let resumptions = Vec::from_iter(subroutine.calls.iter().map(|it| it.1));
        let mut live = live_values(&subroutine.blocks, &resumptions);
        let (mut variables, mut saved) = (HashMap::new(), HashMap::new());
        for &(call, after) in &subroutine.calls {
            // A call's result is made after it, as far as the stack goes.
            let values = live
                .remove(&after)
                .into_iter()
                .flatten()
                .filter(|&it| it != call.instruction());
            let variable = |made: Instruction<'m>| {
                let like = made.value();
                let variable = *variables.entry(made).or_insert_with(|| {
                    let (variable, uses) = (self.variable(like), uses(like));
                    liveness::replace(uses, |place| place.before().load(variable, like, 1));
                    let at = match subroutine
                        .calls
                        .iter()
                        .find(|it| it.0.instruction() == made)
                    {
                        Some((_, after)) => after.instructions()[0].before(),
                        None => made.after(),
                    };
                    at.store(like, variable, 1);
                    variable
                });
                Saved { variable, like }
            };
            saved.insert(after, values.map(variable).collect());
        }
        saved
    }

    /// Turns a call into a push and a jump, and makes the block after it a place to resume at.
    fn link(
        &mut self,
        machine: &mut Machine<'m>,
        (call, after): (Call<'m>, BasicBlock<'m>),
        saved: &[Saved<'m>],
        callees: &HashMap<Function<'m>, (&Subroutine<'m>, u32)>,
    ) -> Result<()> {
        let (instruction, callee) = (call.instruction(), call.callee().expect("a direct call"));
        let (subroutine, number) = callees[&callee];
        let ((push, jump), (pop, resume)) = (
            leading_to(self.function, machine.dispatch),
            leading_to(self.function, after),
        );
        let word = |value: u64| self.module.int32(value.min(u32::MAX.into()) as u32);

        // The saved values lie below the number of the place to resume at, and the callee's frame above it.
        let mut depth = NUMBER_BYTES;
        let mut lay_out = |saved: &Saved<'m>| {
            let bytes = saved.like.bytes().unwrap_or_default();
            let alignment = 1 << (bytes | machine.alignment).trailing_zeros();
            depth = (depth + bytes).next_multiple_of(alignment);
            (*saved, depth, alignment as u32)
        };
        let slots = Vec::from_iter(saved.iter().map(&mut lay_out));
        let pushed = depth.next_multiple_of(machine.alignment);

        let (home, full) = (instruction.block(), self.function.append_block());
        let most = u64::from(self.stack_bytes).checked_sub(pushed + subroutine.frame_bytes);
        let at = instruction.before();
        let fits = most.map_or(self.module.boolean(false), |most| {
            at.compare(
                IntPredicate::Ule,
                at.load(machine.top, word(0), 4),
                word(most),
            )
        });
        home.terminator().into_iter().for_each(Instruction::discard);
        home.append_conditional_branch(fits, push, full);
        let bytes = self.stack_bytes;
        let message = format!(
            "stack overflow: the recursion needs more than {bytes} bytes; raise `#[kernel(stack = …)]`"
        );
        self.append_panic(full, instruction, &message)?;

        let at = jump.before();
        machine.move_top(at, Add, pushed);
        for &(Saved { variable, like }, depth, alignment) in &slots {
            at.store(
                at.load(variable, like, 1),
                machine.below_top(at, depth),
                alignment,
            );
        }
        at.store(
            word(machine.places.len() as u64),
            machine.below_top(at, NUMBER_BYTES),
            4,
        );
        machine.move_top(at, Add, subroutine.frame_bytes);
        for (argument, &parameter) in call.arguments().into_iter().zip(&subroutine.parameters) {
            at.store(argument, parameter, 1);
        }
        at.store(word(number.into()), machine.next, 4);

        let at = resume.before();
        machine.places.push(pop);
        for &(Saved { variable, like }, depth, alignment) in &slots {
            at.store(
                at.load(machine.below_top(at, depth), like, alignment),
                variable,
                1,
            );
        }
        machine.move_top(at, Sub, pushed);
        match instruction.value() {
            result if result.bytes().is_some() => {
                let variable =
                    *(machine.results.entry(callee)).or_insert_with(|| self.variable(result));
                instruction.replace_with(at.load(variable, result, 1));
            }
            _ => instruction.discard(),
        }
        Ok(())
    }

    /// The kernel's loops over a stack never nest, so they share one.
    fn stack(&self, alignment: u32) -> Value<'m> {
        let is_fit = |it: &Instruction<'m>| {
            it.has_metadata(STACK_METADATA)
                && it.alignment() >= alignment
                && it.allocated_bytes() == Some(self.stack_bytes.into())
        };
        let earlier = self.function.blocks()[0]
            .instructions()
            .into_iter()
            .find(is_fit);
        earlier.map_or_else(
            || {
                let stack = self
                    .start()
                    .allocate(self.stack_bytes.into(), alignment.max(16));
                stack
                    .as_instruction()
                    .into_iter()
                    .for_each(|it| it.add_metadata(STACK_METADATA));
                stack
            },
            Instruction::value,
        )
    }

    /// A variable that LLVM will keep in registers, for values of the type of `like`.
    fn variable(&self, like: Value<'m>) -> Value<'m> {
        self.start().allocate_like(like)
    }

    fn start(&self) -> Before<'m> {
        self.function.blocks()[0].instructions()[0].before()
    }
}

/// The variable of a value that a call must save, and a value of its type.
#[derive(Clone, Copy)]
struct Saved<'m> {
    variable: Value<'m>,
    like: Value<'m>,
}

impl<'m> Machine<'m> {
    fn used(&self, at: Before<'m>) -> Value<'m> {
        at.load(self.top, self.stack.module().int32(0), 4)
    }

    fn move_top(&self, at: Before<'m>, opcode: Opcode, bytes: u64) {
        at.store(at.with(opcode, self.used(at), bytes), self.top, 4);
    }

    /// The address that is so many bytes below the top of the stack.
    fn below_top(&self, at: Before<'m>, bytes: u64) -> Value<'m> {
        at.offset(
            self.stack,
            at.resize(at.with(Sub, self.used(at), bytes), 64),
        )
    }

    fn lead_returns(&self, subroutine: &Subroutine<'m>, result: Option<Value<'m>>) {
        let ends = subroutine.blocks.iter().filter_map(|it| it.terminator());
        for end in ends.filter(|it| it.opcode() == Ret) {
            let at = end.before();
            if let Some((&value, variable)) = end.operands().first().zip(result) {
                at.store(value, variable, 1);
            }
            self.move_top(at, Sub, subroutine.frame_bytes);
            at.store(
                at.load(self.below_top(at, NUMBER_BYTES), self.used(at), 4),
                self.next,
                4,
            );
            end.discard();
            end.block().append_branch(self.dispatch);
        }
    }
}

/// Gives each use of `address` what `make` inserts there, and so for the constant offsets and casts of it.
fn recompute<'m>(address: Instruction<'m>, make: &dyn Fn(Before<'m>) -> Value<'m>) {
    let is_derived = |it: &Use<'m>| {
        let is_fixed =
            |operand: &Value<'m>| *operand == address.value() || operand.is_constant_or_parameter();
        is_speculatable(it.user) && it.user.operands().iter().all(is_fixed)
    };
    while let Some(Use { user, .. }) = uses(address.value()).into_iter().find(is_derived) {
        recompute(user, &|at| {
            let (operand, copy) = (make(at), at.copy(user));
            copy.map_operands(|old| (old == address.value()).then_some(operand));
            copy.value()
        });
    }
    liveness::replace(uses(address.value()), |place| make(place.before()));
    address.discard();
}
