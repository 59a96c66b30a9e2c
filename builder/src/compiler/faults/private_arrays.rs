//! The fault with private arrays that the back end moves to shared memory.
//!
//! It gives each thread's copy the array's size, and overlooks its alignment. Earlier passes may
//! have raised that above the size, and then relied on it, as to load three bytes as four.

use redwave_llvm::Function;

use crate::Target;

/// Makes each array's size a multiple of its alignment.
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
