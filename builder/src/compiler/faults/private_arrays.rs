//! The faults with private arrays.

use std::collections::HashMap;

use redwave_llvm::{AddressSpace, Function, Instruction, Opcode::*};

use crate::{Target, compiler::analysis::calls::is_intrinsic};

/// The offsets that an access to private memory can hold, less room for the back end's own slots.
const REACH_BYTES: u64 = 4096 - 64;

/// Makes each array's size a multiple of its alignment.
///
/// When the back end moves an array to shared memory, it gives each thread's copy the array's size.
/// Earlier passes may have raised the alignment above that, and then relied on it, as to load three bytes as four.
pub(super) fn pad(function: Function<'_>, _: &Target) {
    for array in function.instructions() {
        if let Some(bytes) = array.allocated_bytes()
            && !bytes.is_multiple_of(array.alignment().into())
        {
            let padded = bytes.next_multiple_of(array.alignment().into());
            array.replace_with(array.before().allocate(padded, array.alignment()));
        }
    }
}

/// Has the register allocator find each array's address a register, if some array may lie out of reach.
///
/// Otherwise LLVM looks for a free scalar register afterwards. Where there is none, it gives up, or
/// uses a vector register and drops the element's offset.
pub(super) fn hide_far_addresses(function: Function<'_>) {
    let room = |it: Instruction<'_>| Some(it.allocated_bytes()? + u64::from(it.alignment()));
    if function.instructions().filter_map(room).sum::<u64>() <= REACH_BYTES {
        return;
    }
    let is_left_alone = |it: Instruction<'_>| {
        matches!(it.opcode(), Phi | AddrSpaceCast) || is_intrinsic(it.value(), &["lifetime"])
    };
    for block in function.blocks() {
        let mut hidden = HashMap::new();
        for user in (block.instructions().into_iter()).filter(|&it| !is_left_alone(it)) {
            for (index, array) in user.operands().into_iter().enumerate() {
                if array
                    .as_instruction()
                    .is_some_and(|it| it.opcode() == Alloca)
                {
                    let copy = hidden.entry(array).or_insert_with(|| {
                        let at = user.before();
                        let address = at.resize(at.address(array), 32);
                        at.pointer(user.insert_opaque_copy_before(address, "s"), array)
                    });
                    user.set_operand(index, *copy);
                }
            }
        }
    }
}

/// Puts an instruction between each index and the load that gives it.
///
/// LLVM notes the indices before it moves arrays into registers, which deletes the loads from them.
pub(super) fn copy_loaded_indices(function: Function<'_>) {
    for sum in (function.instructions()).filter(|it| {
        it.opcode() == GetElementPtr && it.value().address_space() == Some(AddressSpace::PRIVATE)
    }) {
        for (place, index) in sum.operands().into_iter().enumerate().skip(1) {
            if index.as_instruction().is_some_and(|it| it.opcode() == Load) {
                sum.set_operand(place, sum.insert_copy_before(index));
            }
        }
    }
}
