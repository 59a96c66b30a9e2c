//! What memory is known to hold.

use redwave_llvm::{Instruction, Opcode, Value};

use super::{
    calls::is_intrinsic,
    control_flow::Predecessors,
    effects::{is_hint, is_speculatable},
};

/// The word that a constant has at an address, or that was stored there on the one way to `place`.
pub(crate) fn known_word<'m>(
    place: Instruction<'m>,
    predecessors: &Predecessors<'m>,
    (pointer, offset): (Value<'m>, u64),
) -> Option<Value<'m>> {
    let (base, start) = pointer.base_and_offset();
    let offset = start.checked_add(offset)?;
    if let Some(global) = base.as_global().filter(|it| it.is_constant()) {
        let (start, piece) = global.contents().into_iter().rfind(|it| it.0 <= offset)?;
        let number = || {
            let bytes = piece.data()?;
            let word = bytes
                .get(usize::try_from(offset - start).ok()?..)?
                .first_chunk()?;
            Some(base.module().int64(u64::from_le_bytes(*word)))
        };
        return (start == offset && piece.address_space().is_some())
            .then_some(piece)
            .or_else(number);
    }

    let mut block = place.block();
    let mut earlier = Vec::from_iter(
        block
            .instructions()
            .into_iter()
            .take_while(|&it| it != place),
    );
    loop {
        while let Some(instruction) = earlier.pop() {
            if instruction.opcode() != Opcode::Store {
                leaves_memory_alone(instruction).then_some(())?;
                continue;
            }
            let [value, address] = instruction.operands()[..] else {
                return None;
            };
            let ((other, start), bytes) = (address.base_and_offset(), value.bytes()?);
            if (other, start, bytes) == (base, offset, 8) {
                return Some(value);
            }
            let is_apart = match other == base {
                true => start + bytes <= offset || offset + 8 <= start,
                false => is_local(other) && is_local(base),
            };
            is_apart.then_some(())?;
        }
        // Code that is reachable has an entry, so this ends.
        let &[only] = predecessors.of(block) else {
            return None;
        };
        (block, earlier) = (only, only.instructions());
    }
}

fn is_local(base: Value<'_>) -> bool {
    base.as_instruction()
        .is_some_and(|it| it.opcode() == Opcode::Alloca)
}

fn leaves_memory_alone(instruction: Instruction<'_>) -> bool {
    use Opcode::*;
    let is_placeholder = |call: redwave_llvm::Call<'_>| call.is_to(redwave_abi::symbol!(control));
    matches!(instruction.opcode(), Load | Phi | Alloca | Br | Switch)
        || is_speculatable(instruction)
        || is_hint(instruction)
        || is_intrinsic(instruction.value(), &["lifetime"])
        || instruction.as_call().is_some_and(is_placeholder)
}
