//! Describing each form of parameter at compile time. A type that cannot be passed is an error here.

use core::num::NonZero;

use bytemuck::Pod;
use redwave_abi::{Leaf, mix};
pub use redwave_abi::{ParameterKind as Kind, Part};

use super::Value;
use crate::output::Partition;

/// A type with invalid bit patterns that a kernel can read from a slice.
///
/// Nothing checks each element. The host writes only valid ones, and loading checks that its type
/// has the same definition as the kernel's, which `cfg` could prevent.
///
/// # Safety
/// Two definitions with one hash must have the same valid bit patterns.
pub unsafe trait Defined: Value {
    /// A hash of its definition.
    const DEFINITION: u64;
}

macro_rules! defined {
    ($($type:ty),*) => {$(
        // SAFETY: this type is the same everywhere, and has its own name.
        unsafe impl Defined for $type {
            const DEFINITION: u64 = hash_text(stringify!($type));
        }
    )*};
}

defined!(
    bool,
    char,
    NonZero<u8>,
    NonZero<u16>,
    NonZero<u32>,
    NonZero<u64>
);
defined!(NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>);

/// Keeps the two implementations of the traits below apart. The compiler infers which applies.
#[derive(Debug)]
pub enum Reason<const IS_POD: bool> {}

/// What a kernel can read from a slice.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read a slice of `{Self}`",
    note = "an element must be `Pod`, `bool` or `char`, or derive the prelude's `CheckedBitPattern`"
)]
pub trait Readable<R>: sealed::Sealed<R> {
    /// As [`Defined::DEFINITION`], or 0 if every bit pattern is valid.
    const DEFINITION: u64;
}

/// What a kernel can write to an `Output`. A panic may stop a wave between two stores, so it must
/// be valid even if only part of it is written.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{Self}`",
    note = "an output's element must be `Pod` or `bool`"
)]
pub trait Writable<R>: Readable<R> {}

mod sealed {
    pub trait Sealed<R> {}
}

impl<T: Pod> sealed::Sealed<Reason<true>> for T {}
impl<T: Defined> sealed::Sealed<Reason<false>> for T {}

impl<T: Pod> Readable<Reason<true>> for T {
    const DEFINITION: u64 = 0;
}

impl<T: Defined> Readable<Reason<false>> for T {
    const DEFINITION: u64 = <T as Defined>::DEFINITION | 1;
}

impl<T: Pod> Writable<Reason<true>> for T {}
impl Writable<Reason<false>> for bool {}

/// A hash of some words.
pub const fn hash(words: &[u64]) -> u64 {
    match words {
        [] => 1,
        [first, rest @ ..] => {
            // Halving keeps an enum of many variants within the compiler's limit on recursion.
            let (left, right) = rest.split_at(rest.len() / 2);
            mix(mix(hash(left), *first), hash(right))
        }
    }
}

const fn hash_text(text: &str) -> u64 {
    let (mut hash, mut rest) = (1, text.as_bytes());
    while let [byte, later @ ..] = rest {
        // How tokens are spaced may differ between the two compilers.
        if !byte.is_ascii_whitespace() {
            hash = mix(hash, *byte as u64);
        }
        rest = later;
    }
    hash
}

/// What a field of type `T` adds to its struct's or enum's [`Defined::DEFINITION`].
pub const fn definition<T: Readable<R>, R>() -> u64 {
    hash(&[T::DEFINITION, size_of::<T>() as u64, align_of::<T>() as u64])
}

const fn leaf<T>(kind: Kind, definition: u64) -> Leaf {
    Leaf {
        kind,
        size: size_of::<T>(),
        align: align_of::<T>(),
        definition,
    }
}

/// The kernel uses an element where it lies, so loading checks that the host's type is at least as aligned.
const fn elements<T>(kind: Kind, definition: u64) -> Part {
    assert!(
        size_of::<T>() > 0,
        "a kernel's buffers cannot hold a zero-sized type"
    );
    Part::Leaf(leaf::<T>(kind, definition))
}

/// Both sides place a value in the argument block by this. `u128` is aligned to 8 on AMD and to 16
/// elsewhere, so 16 is recorded as 8, and the kernel copies the value out before it uses it.
pub const fn value<T: Value>() -> Part {
    let leaf = leaf::<T>(Kind::Value, 0);
    let align = if leaf.align == 16 { 8 } else { leaf.align };
    Part::Leaf(Leaf { align, ..leaf })
}

/// A `u32` for each axis of a view.
pub const fn axes<const N: usize>() -> Part {
    assert!(1 <= N && N <= 8, "a view has from 1 to 8 axes");
    Part::Repeated(leaf::<u32>(Kind::Value, 0), N)
}

/// A buffer of plain elements.
pub const fn buffer<T: Pod>(kind: Kind) -> Part {
    elements::<T>(kind, 0)
}

/// `&[T]`.
pub const fn slice<T: Readable<R>, R>() -> Part {
    elements::<T>(Kind::Slice, T::DEFINITION)
}

/// `Output<T, P>`. The partition may be an alias or generic, so only the compiler knows its kind.
pub const fn output<T: Writable<R>, P: Partition, R>() -> Part {
    let kind = match P::PER_THREAD {
        true => Kind::OutputPerThread,
        false => Kind::Output,
    };
    elements::<T>(kind, T::DEFINITION)
}

/// `Output2d<T, P>`.
pub const fn output_2d<T: Pod, P: Partition<2>>() -> Part {
    assert!(
        !P::PER_THREAD,
        "only a 1-D output can have an element for each thread"
    );
    buffer::<T>(Kind::Output2d)
}

/// A shared array, which the builder places.
pub const fn shared<A>() -> Part {
    Part::Leaf(leaf::<A>(Kind::Shared, 0))
}
