//! Which of a kernel's buffers a pointer points into.

use std::collections::HashSet;

use hsaco_loader::signature::{ArgumentRole, Signature};
use redwave_llvm::{Function, Instruction, Opcode::*, Value};

/// A kernel's parameters that are the addresses of buffers.
pub(crate) struct Buffers<'m>(HashSet<Value<'m>>);

/// How a pointer comes from the start of a buffer.
pub(crate) struct Derivation<'m> {
    pub(crate) buffer: Value<'m>,
    /// Each offset, cast and choice on the way.
    pub(crate) steps: Vec<Instruction<'m>>,
}

impl<'m> Buffers<'m> {
    pub(crate) fn new(kernel: Function<'m>, signature: &Signature) -> Self {
        let parameters = kernel.parameters().into_iter().zip(signature.arguments());
        let addresses = parameters.filter(|(_, slot)| slot.role == ArgumentRole::Address);
        Self(addresses.map(|(parameter, _)| parameter).collect())
    }

    /// `None` unless it can come from only one buffer, in a few steps.
    pub(crate) fn derivation(&self, pointer: Value<'m>) -> Option<Derivation<'m>> {
        const MOST_STEPS: usize = 128;
        let (mut pending, mut steps, mut buffer) = (vec![pointer], Vec::new(), None);
        while let Some(pointer) = pending.pop() {
            let Some(step) = pointer.as_instruction() else {
                (self.0.contains(&pointer) && *buffer.get_or_insert(pointer) == pointer)
                    .then_some(())?;
                continue;
            };
            if steps.contains(&step) {
                continue;
            }
            pointer
                .address_space()
                .filter(|_| steps.len() < MOST_STEPS)?;
            steps.push(step);
            match (step.opcode(), &step.operands()[..]) {
                (GetElementPtr, &[base, index]) if index.integer_bits() == Some(64) => {
                    pending.push(base)
                }
                (AddrSpaceCast, &[inner]) => pending.push(inner),
                (Select, &[_, a, b]) => pending.extend([a, b]),
                (Phi, incoming) => pending.extend(incoming),
                _ => return None,
            }
        }
        Some(Derivation {
            buffer: buffer?,
            steps,
        })
    }
}
