//! What `println!` expands to.

use core::fmt;

use redwave_abi::ValueType;

use crate::{bf16, f16};

/// A value that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "it prints `bool`, `char`, floats and integers of up to 64 bits"
)]
pub trait Printable {
    /// The type that the host formats it as.
    const TYPE: ValueType;

    /// [`Self::TYPE`], where only a value is at hand.
    fn value_type(&self) -> ValueType {
        Self::TYPE
    }

    /// The value's bits, extended.
    fn bits(&self) -> u64;
}

macro_rules! printable {
    ($($type:ty = $printed:ident),* => |$value:ident| $bits:expr) => {$(
        impl Printable for $type {
            const TYPE: ValueType = ValueType::$printed;

            #[allow(clippy::unnecessary_cast, reason = "`u64` is one of the types")]
            fn bits(&self) -> u64 {
                let $value = *self;
                $bits as u64
            }
        }
    )*};
}

printable!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, usize = Usize, bool = Bool, char = Char => |value| value);
printable!(i8 = I8, i16 = I16, i32 = I32, i64 = I64, isize = Isize => |value| value);
printable!(f32 = F32, f64 = F64 => |value| value.to_bits());
printable!(f16 = F32, bf16 = F32 => |value| value.to_f32().to_bits());

impl<T: Printable> Printable for &T {
    const TYPE: ValueType = T::TYPE;

    fn bits(&self) -> u64 {
        T::bits(self)
    }
}

impl<T: Printable> Printable for &mut T {
    const TYPE: ValueType = T::TYPE;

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
    use redwave_abi::{LINE_VALUES, SiteText};

    use super::mailbox::{record_line, site};

    const { assert!(N <= LINE_VALUES) };
    record_line(
        site(
            core::panic::Location::caller(),
            SiteText::PrintFormat,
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
