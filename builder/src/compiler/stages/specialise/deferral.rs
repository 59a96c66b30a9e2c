//! Testing a loop's checks after it has ended, as for `x[columns[j]]` in a sum.
//!
//! The loop only reads, so it does no harm to go on past a failed check, as long as every load stays
//! in its buffer. What it computes is then thrown away, and the copy that has the checks runs.

use hsaco_loader::signature::{ArgumentRole, Signature};
use redwave_llvm::{BasicBlock, Function, Instruction, IntPredicate, Module, Opcode::*, Value};

use super::loops::{Check, Loop};
use crate::compiler::{
    analysis::{
        buffers::Buffers,
        conditions::{Condition, all_of},
        data_flow::sources,
        effects::{is_hint, is_speculatable},
    },
    blocks::replace_predecessor,
    low_words::LowWords,
};

/// The loads that could leave their buffers once a check has failed.
pub(super) struct Deferral<'m>(Vec<Load<'m>>);

struct Load<'m> {
    instruction: Instruction<'m>,
    buffer: Value<'m>,
    /// The buffer's length, and how many such loads make up an element.
    len: Value<'m>,
    per_element: u64,
    bytes: u64,
}

impl<'m> Deferral<'m> {
    /// `None` if there is nothing to defer, or the loop has more than checks, arithmetic and loads.
    pub(super) fn plan(
        of: &Loop<'m>,
        checks: &[Check<'m>],
        function: Function<'m>,
        signature: &Signature,
    ) -> Option<Self> {
        let depends_on_a_load = |value| {
            let sources = sources(value, |it| of.has(it.value()))
                .into_iter()
                .filter(|&it| of.has(it));
            sources
                .filter_map(Value::as_instruction)
                .any(|it| it.opcode() == Load)
        };
        let deferred = Vec::from_iter(checks.iter().filter(|it| !it.conditions.is_empty()));
        // How often the loop runs must not rest on what is deferred.
        let mut conditions = deferred.iter().flat_map(|it| &it.conditions);
        if of.blocks.len() != checks.len() + 1
            || !conditions.all(|it| depends_on_a_load(it.0))
            || depends_on_a_load(of.latch.instruction.operands()[0])
        {
            return None;
        }
        let (first, buffers) = (
            deferred.first()?.branch.instruction,
            Buffers::new(function, signature),
        );
        let (mut loads, mut is_unchecked) = (Vec::new(), false);
        for instruction in of.instructions() {
            is_unchecked |= instruction == first;
            if instruction.is_plain_load() {
                if is_unchecked || depends_on_a_load(instruction.operands()[0]) {
                    loads.push(Load::new(instruction, &buffers, function, signature)?);
                }
            } else if !(is_speculatable(instruction)
                || is_hint(instruction)
                || matches!(instruction.opcode(), Phi | Br))
            {
                return None;
            }
        }
        Some(Self(loads))
    }

    /// Empties the checks, and sends the loop's end to `checked` if one would have failed. The loop
    /// may be entered on the conditions that this gives.
    pub(super) fn apply(
        self,
        of: &Loop<'m>,
        checks: &mut [Check<'m>],
        (module, function): (&'m Module, Function<'m>),
        checked: BasicBlock<'m>,
    ) -> Vec<Condition<'m>> {
        let (header, latch) = (of.blocks[0], of.latch.instruction);
        let so_far = header.instructions()[0].before().phi(module.boolean(true));
        let deferred = checks
            .iter_mut()
            .flat_map(|check| std::mem::take(&mut check.conditions));
        let conditions = Vec::from_iter([(so_far.value(), true)].into_iter().chain(deferred));
        let passed = all_of(latch, &conditions).unwrap_or(so_far.value());
        so_far.add_incoming(module.boolean(true), of.entry);
        so_far.add_incoming(passed, latch.block());

        let (exit, verdict) = (of.latch.other_than(header), function.append_block());
        verdict.append_conditional_branch(passed, exit, checked);
        latch.map_operands(|operand| (operand == exit.value()).then_some(verdict.value()));
        replace_predecessor(exit, latch.block(), verdict);

        for instruction in of.instructions() {
            if is_hint(instruction) {
                instruction.discard();
            } else if instruction.opcode() == Call {
                instruction.forget_promises();
            }
        }
        let (mut words, at) = (
            LowWords::new(function, module.int32(0)),
            of.entry.terminator().expect("a block ends").before(),
        );
        let clamp = |load: Load<'m>| {
            let last = at.with(
                Sub,
                at.with(Mul, at.resize(load.len, 32), load.per_element),
                1,
            );
            load.clamp(last, &mut words);
            (
                at.compare(IntPredicate::Ne, load.len, module.int64(0)),
                true,
            )
        };
        self.0.into_iter().map(clamp).collect()
    }
}

impl<'m> Load<'m> {
    fn new(
        instruction: Instruction<'m>,
        buffers: &Buffers<'m>,
        function: Function<'m>,
        signature: &Signature,
    ) -> Option<Self> {
        let derivation = buffers.derivation(instruction.operands()[0])?;
        let arguments =
            Vec::from_iter(function.parameters().into_iter().zip(signature.arguments()));
        let (len, slot) = arguments[arguments.iter().position(|it| it.0 == derivation.buffer)? + 1];
        let element = &signature.parameters[slot
            .parameter
            .filter(|_| slot.role == ArgumentRole::Length)?];
        let bits = Some(instruction.value())
            .filter(|it| it.elements() == 1)?
            .element_bits();
        // Then it is aligned at every multiple of its size.
        let bytes = u64::from(bits / 8);
        let is_aligned = bits % 8 == 0
            && bytes.is_power_of_two()
            && bytes <= LowWords::unit(&derivation).min(element.align.into());
        (is_aligned && u64::from(instruction.alignment()) <= bytes).then(|| Self {
            instruction,
            buffer: derivation.buffer,
            len,
            per_element: u64::from(element.size) / bytes,
            bytes,
        })
    }

    /// Keeps it at or before the place of such a load that has the index `last`.
    fn clamp(&self, last: Value<'m>, words: &mut LowWords<'m>) {
        let (at, pointer) = (self.instruction.before(), self.instruction.operands()[0]);
        let index = at.freeze(words.offset(pointer, self.bytes));
        let index = at.resize(at.intrinsic("llvm.umin", &[last], &[index, last]), 64);
        let clamped = at.offset(self.buffer, at.with(Mul, index, self.bytes));
        (self.instruction).set_operand(
            0,
            at.in_space(clamped, pointer.address_space().expect("a pointer")),
        );
        self.instruction.forget_promises();
    }
}
