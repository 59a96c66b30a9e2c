//! What `println!` expands to.

use core::fmt;

use crate::{bf16, f16};

/// A value that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "it prints `bool`, `char`, floats and integers of up to 64 bits"
)]
pub trait Printable {
    /// The type's number, which the builder knows.
    const TYPE: u64;

    /// [`Self::TYPE`], where only a value is at hand.
    fn type_number(&self) -> u64 {
        Self::TYPE
    }

    /// The value's bits, extended.
    fn bits(&self) -> u64;
}

macro_rules! printable {
    ($($type:ty = $number:literal),* => |$value:ident| $bits:expr) => {$(
        impl Printable for $type {
            const TYPE: u64 = $number;

            #[allow(clippy::unnecessary_cast, reason = "`u64` is one of the types")]
            fn bits(&self) -> u64 {
                let $value = *self;
                $bits as u64
            }
        }
    )*};
}

printable!(u8 = 1, u16 = 2, u32 = 3, u64 = 4, usize = 5, i8 = 6, i16 = 7, i32 = 8, i64 = 9, isize = 10, bool = 13, char = 14 => |value| value);
printable!(f32 = 11, f64 = 12 => |value| value.to_bits());
printable!(f16 = 11, bf16 = 11 => |value| value.to_f32().to_bits());

impl<T: Printable> Printable for &T {
    const TYPE: u64 = T::TYPE;

    fn bits(&self) -> u64 {
        T::bits(self)
    }
}

impl<T: Printable> Printable for &mut T {
    const TYPE: u64 = T::TYPE;

    fn bits(&self) -> u64 {
        T::bits(self)
    }
}

/// Prints one line. A GPU uses `format` and `values`, and the host `line`.
#[cfg(gpu)]
#[track_caller]
pub fn print<const N: usize>(
    format: &'static str,
    types: u64,
    values: [u64; N],
    _line: fmt::Arguments<'_>,
) {
    use super::mailbox::{LINE_VALUES, Text, record_line, site};

    const { assert!(N <= LINE_VALUES) };
    record_line(
        site(
            core::panic::Location::caller(),
            Text::PrintFormat,
            format.as_bytes(),
            types,
        ),
        values,
    );
}

/// Prints one line. A GPU uses `format` and `values`, and the host `line`.
#[cfg(not(gpu))]
pub fn print<const N: usize>(
    _format: &'static str,
    _types: u64,
    _values: [u64; N],
    line: fmt::Arguments<'_>,
) {
    std::println!("{line}");
}
