//! Turning a launch's arguments into a kernel's parameters.

pub mod parts;

use core::{array, mem::MaybeUninit, ptr, slice};

use bytemuck::{AnyBitPattern, CheckedBitPattern, Pod, Zeroable};
use redwave_abi::{Description, Geometry, Part, SHARED_ALIGN};

use crate::{
    View2d, ViewNd,
    atomic::{Atomics, Element, Scope},
    cell::Cells,
    output::{Output, Output2d, OutputNd},
    shared::Shared,
    view::Pitched,
};

/// What a kernel can take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    label = "not plain data",
    note = "a value must be a scalar, an array, or derive `Pod` or `CheckedBitPattern`"
)]
pub trait Value: CheckedBitPattern {}

#[diagnostic::do_not_recommend]
impl<T: CheckedBitPattern> Value for T {}

/// The bytes of a `T` that may not be valid. `#[derive(CheckedBitPattern)]` looks at them.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Bits<T: Copy>(MaybeUninit<T>);

// SAFETY: a `MaybeUninit` may hold any bytes.
unsafe impl<T: Copy> Zeroable for Bits<T> {}
// SAFETY: the same.
unsafe impl<T: Copy + 'static> AnyBitPattern for Bits<T> {}

impl<T: Copy> Bits<T> {
    /// # Safety
    /// `F` must be the bits of the tag, or of a field of the variant that the tag names, at `offset`.
    pub unsafe fn field<F: AnyBitPattern>(&self, offset: usize) -> F {
        // SAFETY: those bytes are not padding, and all that makes a `Bits` has initialised the others.
        unsafe {
            self.0
                .as_ptr()
                .byte_add(offset)
                .cast::<F>()
                .read_unaligned()
        }
    }
}

/// What a kernel can take, apart from the types that `#[kernel]` knows by name: a [`Value`], or a
/// struct that derives [`Parameter`](crate::Parameter).
///
/// # Safety
/// `unpack` must take the arguments that `PART` describes, and let none outlive `'a`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    label = "not plain data",
    note = "a value must be a scalar, an array, or derive `Pod` or `CheckedBitPattern`",
    note = "memory is passed as `&[T]`, a view, an output, `Cells`, `Atomics` or `Shared`, spelt with those names, or in a struct that derives `Parameter`"
)]
pub unsafe trait Parameter {
    /// This type, with `'a` for each lifetime.
    type Borrowing<'a>;
    /// What it is passed as.
    const PART: Part;

    /// # Safety
    /// As for the methods of [`Arguments`].
    unsafe fn unpack<'a>(arguments: &mut Arguments) -> Self::Borrowing<'a>;

    /// How many threads a grid must have for its outputs.
    #[cfg(not(gpu))]
    fn least_threads(&self) -> usize {
        0
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: it is passed as its own bytes.
unsafe impl<T: Value> Parameter for T {
    type Borrowing<'a> = T;
    const PART: Part = parts::value::<T>();

    unsafe fn unpack<'a>(arguments: &mut Arguments) -> Self::Borrowing<'a> {
        // SAFETY: by the caller's promise.
        unsafe { arguments.value() }
    }
}

/// The type that stands for a `#[kernel(template)]`.
///
/// # Safety
/// `run` must take the arguments that `PARTS` describes, and be sound for all that a launcher lets pass.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an instance of a `#[kernel(template)]`")]
pub unsafe trait Template {
    /// Its parameters.
    const PARTS: Part;
    /// All else that the builder needs to know.
    const DESCRIPTION: Description<0>;

    /// # Safety
    /// As for the methods of [`Arguments`].
    unsafe fn run(arguments: Arguments);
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

    pub unsafe fn slice<'a, T>(&mut self) -> &'a [T] {
        // SAFETY: the launcher guarantees that nothing writes these elements.
        unsafe { slice::from_raw_parts(self.next(), self.next()) }
    }

    pub unsafe fn optional_slice<'a, T>(&mut self) -> Option<&'a [T]> {
        // SAFETY: these are its arguments. The slice is empty if there is none.
        let (elements, is_some) = unsafe { (self.slice(), self.next::<u32>()) };
        (is_some != 0).then_some(elements)
    }

    pub unsafe fn cells<'a, T: Pod>(&mut self) -> Cells<'a, T> {
        // SAFETY: the launcher guarantees that nothing else uses these elements.
        Cells(unsafe { self.slice() })
    }

    /// No slice is made of the whole span, whose gaps another parameter may write.
    unsafe fn strided<T, const N: usize>(&mut self) -> (*mut T, Geometry<N>) {
        // SAFETY: these are such a parameter's arguments.
        unsafe {
            let (first, _span) = (self.next(), self.next::<u64>());
            let mut axes = || array::from_fn(|_| self.next::<u32>() as usize);
            let (shape, strides) = (axes(), axes());
            (first, Geometry { shape, strides })
        }
    }

    pub unsafe fn view_nd<'a, T, const N: usize>(&mut self) -> ViewNd<'a, T, N> {
        // SAFETY: the launcher guarantees that nothing else writes these elements.
        unsafe {
            let (first, geometry) = self.strided();
            ViewNd::from_parts(first, geometry)
        }
    }

    pub unsafe fn output_nd<'a, T: Pod, const N: usize, P>(&mut self) -> OutputNd<'a, T, N, P> {
        // SAFETY: the launcher guarantees that these elements are distinct, and that nothing else uses them.
        unsafe {
            let (first, geometry) = self.strided();
            OutputNd::from_parts(first, geometry)
        }
    }

    pub unsafe fn output<'a, T, P>(&mut self) -> Output<'a, T, P> {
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
