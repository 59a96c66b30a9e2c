//! Turning a launch's arguments into a kernel's parameters.

use core::{ptr, slice};

use bytemuck::{CheckedBitPattern, NoUninit, Pod};
use redwave_abi::SHARED_ALIGN;

use crate::{
    View2d,
    atomic::{Atomics, Element, Scope},
    output::{Output, Output2d, Partition},
    shared::Shared,
    view::Pitched,
};

/// What a kernel can take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    label = "not plain data",
    note = "a value must be a scalar, a struct or array that derives `bytemuck::Pod`, or an enum that derives `NoUninit` and `CheckedBitPattern`",
    note = "memory is passed as `&[T]`, `View2d`, `Output`, `Output2d`, `Atomics` or `Shared`, spelt with those names"
)]
pub trait Value: NoUninit + CheckedBitPattern {}

#[diagnostic::do_not_recommend]
impl<T: NoUninit + CheckedBitPattern> Value for T {}

/// The size and alignment that the signature data records for a value.
///
/// Both sides place it in the argument block by these. `u128` is aligned to 8 on AMD and to 16
/// elsewhere, so 16 is recorded as 8, and the kernel copies the value out before it uses it.
pub const fn value_layout<T>() -> (usize, usize) {
    (
        size_of::<T>(),
        if align_of::<T>() == 16 {
            8
        } else {
            align_of::<T>()
        },
    )
}

/// The same for a shared array, which the builder places.
pub const fn array_layout<T>() -> (usize, usize) {
    (size_of::<T>(), align_of::<T>())
}

/// The same for a buffer's element. The kernel uses it where it lies, so loading checks that the
/// host's type is at least as aligned.
pub const fn element_layout<T: Pod>() -> (usize, usize) {
    assert!(
        size_of::<T>() > 0,
        "a kernel's buffers cannot hold a zero-sized type"
    );
    (size_of::<T>(), align_of::<T>())
}

/// Whether an output with this partition is of the kind `output_per_thread`.
pub const fn is_per_thread<P: Partition<RANK>, const RANK: usize>() -> bool {
    P::PER_THREAD
}

/// The address of each argument of `docs/abi.md` after the control block, in order. A `shared`
/// parameter has its array's address, and a `dynamic_shared` one the region's before its length.
///
/// Each method must be called for a parameter of its own kind and type, in the kernel's order,
/// and its result used for no longer than the kernel runs.
#[derive(Debug)]
pub struct Arguments(pub *const *const u8);

#[allow(
    missing_docs,
    clippy::missing_safety_doc,
    reason = "the type's documentation has the one condition"
)]
impl Arguments {
    unsafe fn next<T: Copy>(&mut self) -> T {
        // SAFETY: the next argument is a `T`. It may be aligned to no more than 8 bytes.
        unsafe {
            let argument = self.0.read().cast::<T>();
            self.0 = self.0.add(1);
            if align_of::<T>() <= 8 {
                argument.read()
            } else {
                argument.read_unaligned()
            }
        }
    }

    unsafe fn rows<T>(&mut self) -> Pitched<T> {
        // SAFETY: these are a 2-D parameter's arguments.
        unsafe {
            Pitched {
                first: self.next(),
                width: self.next(),
                height: self.next(),
                pitch_bytes: self.next(),
            }
        }
    }

    pub unsafe fn value<T: Value>(&mut self) -> T {
        // SAFETY: the host passed the bytes of a `T`, or nothing if the type has no size.
        unsafe {
            if size_of::<T>() == 0 {
                ptr::dangling::<T>().read()
            } else {
                // Through `cfg`, the host's `T` may have values that this one lacks.
                assert!(
                    T::is_valid_bit_pattern(&Self(self.0).next()),
                    "an argument is not a valid value of its type on the GPU"
                );
                self.next()
            }
        }
    }

    pub unsafe fn slice<'a, T: Pod>(&mut self) -> &'a [T] {
        // SAFETY: the launcher guarantees that nothing writes these elements.
        unsafe { slice::from_raw_parts(self.next(), self.next()) }
    }

    pub unsafe fn output<'a, T: Pod, P>(&mut self) -> Output<'a, T, P> {
        // SAFETY: the launcher guarantees that nothing else uses these elements.
        unsafe { Output::new(ptr::slice_from_raw_parts_mut(self.next(), self.next())) }
    }

    pub unsafe fn atomics<'a, T: Element, S: Scope>(&mut self) -> Atomics<'a, T, S> {
        // SAFETY: the launcher guarantees that nothing else uses these elements.
        Atomics(unsafe { slice::from_raw_parts(self.next(), self.next()) })
    }

    pub unsafe fn view_2d<'a, T: Pod>(&mut self) -> View2d<'a, T> {
        // SAFETY: the launcher guarantees that nothing writes these rows.
        unsafe { View2d::from_rows(self.rows()) }
    }

    pub unsafe fn output_2d<'a, T: Pod, P>(&mut self) -> Output2d<'a, T, P> {
        // SAFETY: the launcher guarantees that nothing else uses these rows.
        unsafe { Output2d::new(self.rows()) }
    }

    pub unsafe fn shared<'a, T: Pod, const N: usize>(&mut self) -> Shared<'a, [T; N]> {
        // SAFETY: the builder gives each such parameter an array of its own.
        unsafe { Shared::new(self.next()) }
    }

    pub unsafe fn dynamic_shared<'a, T: Pod>(&mut self) -> Shared<'a, [T]> {
        const {
            assert!(
                align_of::<T>() <= SHARED_ALIGN as usize,
                "launch-sized shared memory is aligned to 16 bytes"
            )
        };
        // SAFETY: the launcher gives each such parameter a region of its own.
        unsafe {
            Shared::new(ptr::slice_from_raw_parts_mut(
                self.next(),
                self.next::<u32>() as usize,
            ))
        }
    }
}
