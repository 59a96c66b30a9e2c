//! The element types that other libraries know by name.

use bytemuck::Pod;
use half::{bf16, f16};

/// How a [`Number`]'s bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NumberKind {
    /// An integer in two's complement.
    Signed,
    /// An integer with no sign.
    Unsigned,
    /// A float of IEEE 754.
    Float,
    /// The upper half of an `f32`.
    BrainFloat,
}

/// An integer of up to 64 bits, or a float: what DLPack and RCCL can name.
pub trait Number: Pod {
    /// With its size, this tells the type.
    const KIND: NumberKind;
}

macro_rules! numbers {
    ($($kind:ident: $($type:ty)*;)*) => {$($(
        impl Number for $type {
            const KIND: NumberKind = NumberKind::$kind;
        }
    )*)*};
}

numbers! {
    Signed: i8 i16 i32 i64;
    Unsigned: u8 u16 u32 u64;
    Float: f16 f32 f64;
    BrainFloat: bf16;
}
