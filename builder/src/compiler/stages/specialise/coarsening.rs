//! Giving each thread of an element-wise kernel several elements.
//!
//! With four bytes in flight for each thread, a GPU cannot reach its memory's speed. In a kernel
//! that only loads, computes and stores, nothing shows which thread did what. So one thread can do
//! the work of its neighbours too, and move 16 bytes at a time.

use std::collections::HashMap;

use hsaco_loader::signature::Site;
use redwave_llvm::{
    BasicBlock, Before, Function, Instruction, IntPredicate, Module, Opcode::*, Value,
};

use super::Work;
use crate::{
    compiler::{
        analysis::{
            buffers::Buffers,
            conditions::{Branch, Relation, Sign, all_of, comparison},
            control_flow::returns,
            effects::{is_hint, is_speculatable},
            prover::{Prover, intrinsic_name},
        },
        blocks::leading_to,
    },
    target::Architecture,
};

const WIDEST_ACCESS: u64 = 16;
const MOST_ELEMENTS: u64 = 8;
/// A longer body is not held back by memory.
const MOST_INSTRUCTIONS: usize = 64;

/// A kernel of the form `if global_index < end { body }`, whose body has no branch.
struct ElementWise<'m> {
    function: Function<'m>,
    guard: Branch<'m>,
    end: Value<'m>,
    exit: BasicBlock<'m>,
    /// The calls that give the block's index, and the thread's in the block.
    block_index: Value<'m>,
    thread_index: Value<'m>,
    threads: u64,
    /// All the other instructions, before the guard and after it.
    body: Vec<Instruction<'m>>,
    accesses: HashMap<Instruction<'m>, Access<'m>>,
    /// How many elements a thread is to have.
    elements: u64,
}

#[derive(Clone, Copy)]
struct Access<'m> {
    buffer: Value<'m>,
    /// The bytes from one thread's address to the next's.
    stride: u64,
    /// The first thread's offset in the buffer, if that is a constant.
    offset: Option<u64>,
}

pub(super) fn coarsen<'m>(work: &mut Work, module: &'m Module, function: Function<'m>, _: &[Site]) {
    let buffers = Buffers::new(function, &work.signature);
    let (&[threads], 3) = (&work.signature.block[..], function.blocks().len()) else {
        return;
    };
    let Some(mut prover) = Prover::new(function, &work.signature, &mut work.launch) else {
        return;
    };
    let Some((kernel, end)) = prover.relying("a grid that covers the output", |prover| {
        let kernel = ElementWise::find(function, threads.into(), &buffers, prover)?;
        let end = prover.covered(kernel.end, kernel.guard.instruction.block())?;
        Some((kernel, end))
    }) else {
        return;
    };
    // The first block may start up to a thread's elements early, to be aligned.
    let tile = i128::from(kernel.threads * kernel.elements);
    let needs_alignment = work.architecture == Architecture::Nvptx;
    if let Some(reach) =
        end.plus(tile - 1 + i128::from(needs_alignment) * i128::from(kernel.elements))
    {
        let blocks = work.launch.quotient(&reach, &tile.into());
        work.blocks = Some(work.launch.max(&blocks, &1.into()));
        work.has_gained = true;
        kernel.rewrite(module, needs_alignment);
    }
}

impl<'m> ElementWise<'m> {
    fn find(
        function: Function<'m>,
        threads: u64,
        buffers: &Buffers<'m>,
        prover: &mut Prover<'_, 'm>,
    ) -> Option<Self> {
        let entry = function.blocks()[0];
        let guard = Branch::of(entry).filter(|_| threads.is_power_of_two())?;
        let exit = guard.only(|&it| returns(it) && it.instructions().len() == 1)?;
        let inside = Some(guard.other_than(exit)).filter(|it| it.successors() == [exit])?;
        let (index, Relation::Below(Sign::Unsigned, 1), end) = comparison(guard.towards(inside))?
        else {
            return None;
        };
        (index.integer_bits() == Some(32)
            && prover.per_thread(index, None, entry)? == (1, Some(0)))
            .then_some(())?;

        let (mut block_index, mut thread_index) = (None, None);
        let (mut body, mut accesses) = (Vec::new(), HashMap::new());
        for instruction in [entry, inside]
            .into_iter()
            .flat_map(BasicBlock::instructions)
        {
            let (value, is_guarded) = (instruction.value(), instruction.block() == inside);
            let is_argument_load = || {
                instruction
                    .as_call()
                    .is_some_and(|it| it.is_assembly() && value.element_bits() == 0)
            };
            match intrinsic_name(value).as_deref() {
                Some("amdgcn.workgroup.id.x" | "nvvm.read.ptx.sreg.ctaid.x")
                    if block_index.is_none() =>
                {
                    block_index = Some(value)
                }
                Some("amdgcn.workitem.id.x" | "nvvm.read.ptx.sreg.tid.x")
                    if thread_index.is_none() =>
                {
                    thread_index = Some(value)
                }
                _ if is_hint(instruction)
                    || instruction.opcode() == Br
                    || !is_guarded && is_argument_load() => {}
                _ if is_speculatable(instruction) => body.push(instruction),
                _ if is_guarded && instruction.is_plain_access() => {
                    let pointer = instruction.operands()[instruction.address_operand()?];
                    let buffer = buffers.derivation(pointer)?.buffer;
                    let (stride, offset) = prover.per_thread(pointer, Some(buffer), inside)?;
                    let (stride, offset) = (
                        stride.try_into().ok()?,
                        offset.and_then(|it| it.try_into().ok()),
                    );
                    accesses.insert(
                        instruction,
                        Access {
                            buffer,
                            stride,
                            offset,
                        },
                    );
                    body.push(instruction);
                }
                _ => return None,
            }
        }
        let widest = accesses.values().map(|access| access.stride).max()?;
        let elements = 1
            << WIDEST_ACCESS
                .checked_div(widest)?
                .min(MOST_ELEMENTS)
                .checked_ilog2()?;
        (elements > 1 && body.len() <= MOST_INSTRUCTIONS).then_some(Self {
            function,
            guard,
            end,
            exit,
            block_index: block_index?,
            thread_index: thread_index?,
            threads,
            body,
            accesses,
            elements,
        })
    }

    /// A block takes a tile of elements. Its threads have runs of them where the tile is whole and
    /// aligned, stripes where it is only whole, and otherwise go through it in a loop.
    fn rewrite(&self, module: &'m Module, needs_alignment: bool) {
        let (guard, tile) = (self.guard.instruction, self.threads * self.elements);
        let (entry, at) = (guard.block(), guard.before());
        let leaders = if needs_alignment {
            self.leaders()
        } else {
            Vec::new()
        };
        let address = |access: &Access<'m>| {
            at.with(
                Add,
                at.resize(at.address(access.buffer), 32),
                access.offset.unwrap_or(0),
            )
        };
        let early = (leaders.last().filter(|it| it.stride.is_power_of_two()))
            .map_or(module.int32(0), |it| {
                at.with(URem, at.with(UDiv, address(it), it.stride), self.elements)
            });
        let start = at.binary(Sub, at.with(Mul, self.block_index, tile), early);
        let is_below = |index| (at.compare(IntPredicate::Ult, index, self.end), true);
        let is_whole = all_of(guard, &[start, at.with(Add, start, tile - 1)].map(is_below));

        let (mut whole, end) = leading_to(self.function, self.exit);
        let first = end.before().binary(
            Add,
            start,
            end.before().with(Mul, self.thread_index, self.elements),
        );
        self.insert(end.before(), first, (self.elements, 1), &leaders);
        let is_aligned = |it: &Access<'m>| {
            let address = at.binary(Sub, address(it), at.with(Mul, early, it.stride));
            (
                at.compare(
                    IntPredicate::Ne,
                    at.with(URem, address, self.alignment(it)),
                    module.int32(0),
                ),
                false,
            )
        };
        if let Some(is_aligned) = all_of(guard, &Vec::from_iter(leaders.iter().map(is_aligned))) {
            let (stripes, end) = leading_to(self.function, self.exit);
            self.insert(
                end.before(),
                end.before().binary(Add, start, self.thread_index),
                (self.elements, self.threads),
                &[],
            );
            let runs = std::mem::replace(&mut whole, self.function.append_block());
            whole.append_conditional_branch(is_aligned, runs, stripes);
        }
        let ragged = self.ragged_loop(module, entry, start);
        guard.discard();
        entry.append_conditional_branch(is_whole.unwrap_or(module.boolean(false)), whole, ragged);
    }

    /// The header of a loop over the thread's stripes, which tests each against the end.
    fn ragged_loop(
        &self,
        module: &'m Module,
        entry: BasicBlock<'m>,
        start: Value<'m>,
    ) -> BasicBlock<'m> {
        let (latch, repeat) = leading_to(self.function, self.exit);
        let (body, end) = leading_to(self.function, latch);
        let (header, test) = leading_to(self.function, latch);

        let at = test.before();
        let stripe = at.phi(start);
        let index = at.binary(
            Add,
            at.binary(Add, start, self.thread_index),
            stripe.value(),
        );
        let exists = at.compare(IntPredicate::Ult, index, self.end);
        test.discard();
        header.append_conditional_branch(exists, body, latch);
        self.insert(end.before(), index, (1, 0), &[]);

        let next = repeat.before().with(Add, stripe.value(), self.threads);
        let is_last = repeat.before().compare(
            IntPredicate::Eq,
            next,
            next.constant_like(self.threads * self.elements),
        );
        repeat.discard();
        latch.append_conditional_branch(is_last, self.exit, header);
        stripe.add_incoming(module.int32(0), entry);
        stripe.add_incoming(next, latch);
        header
    }

    /// For each buffer, in the body's order, the access with the least constant offset.
    fn leaders(&self) -> Vec<Access<'m>> {
        let mut leaders: Vec<Access<'m>> = Vec::new();
        let accesses = self.body.iter().filter_map(|it| self.accesses.get(it));
        for access in accesses.filter(|it| it.offset.is_some() && it.stride > 0) {
            match leaders.iter_mut().find(|it| it.buffer == access.buffer) {
                Some(leader) if access.offset < leader.offset => *leader = *access,
                Some(_) => {}
                None => leaders.push(*access),
            }
        }
        leaders
    }

    /// The alignment that all threads' runs have, if the first thread's has it.
    fn alignment(&self, access: &Access<'m>) -> u64 {
        1 << ((access.stride * self.elements) | WIDEST_ACCESS).trailing_zeros()
    }

    /// Inserts the body for `count` global indices, `step` apart from `first` on. The copies of each
    /// instruction stand together, for LLVM to merge. The runs of `aligned` are known to be aligned.
    fn insert(
        &self,
        at: Before<'m>,
        first: Value<'m>,
        (count, step): (u64, u64),
        aligned: &[Access<'m>],
    ) {
        let mut threads = Vec::from_iter((0..count).map(|copy| {
            let index = at.with(Add, first, copy * step);
            let [block, thread] = [UDiv, URem].map(|opcode| at.with(opcode, index, self.threads));
            HashMap::from([(self.block_index, block), (self.thread_index, thread)])
        }));
        for &original in &self.body {
            let mut first_address = None;
            for (copies, number) in threads.iter_mut().zip(0..) {
                let copy = at.copy(original);
                copy.map_operands(|operand| copies.get(&operand).copied());
                copies.insert(original.value(), copy.value());
                let Some((access, operand)) =
                    self.accesses.get(&original).zip(original.address_operand())
                else {
                    continue;
                };
                // What rustc says of aliasing holds within one thread's work.
                ["alias.scope", "noalias"]
                    .into_iter()
                    .for_each(|kind| copy.remove_metadata(kind));
                let (address, bytes) = (
                    *first_address.get_or_insert(copy.operands()[operand]),
                    number * step * access.stride,
                );
                let bytes = copy.before().resize(first.constant_like(bytes), 64);
                copy.set_operand(operand, copy.before().offset(address, bytes));
                let is_like = |it: &Access<'m>| {
                    (it.buffer, it.stride, it.offset)
                        == (access.buffer, access.stride, access.offset)
                };
                if number == 0 && aligned.iter().any(is_like) {
                    copy.set_alignment(self.alignment(access) as u32);
                }
            }
        }
    }
}
