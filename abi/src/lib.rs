//! The kernel ABI: every number, layout and name that two parts of Redwave must agree on.
//!
//! `#[kernel]`, `redwave-device`, the builder, `hsaco-loader` and the host all take them from here.
//! `docs/abi.md` describes those that are stored in a bundle. This crate has no stable interface of
//! its own.

#![no_std]
#![forbid(unsafe_code)]

/// An enum that crosses from a kernel's bitcode to the builder as a number, and may be stored by name.
macro_rules! numbered {
    ($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $number:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(
            all(feature = "serde", not(any(target_arch = "amdgpu", target_arch = "nvptx64"))),
            derive(serde::Serialize, serde::Deserialize),
            serde(rename_all = "snake_case")
        )]
        #[repr(u32)]
        pub enum $name {
            $($(#[$doc])* $variant = $number,)*
        }

        impl $name {
            /// The variant that `as u64` turns into this number.
            pub const fn from_number(number: u64) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

mod description;
mod geometry;
mod kernel;
mod mailbox;
mod site;
mod symbol;

pub use description::{Description, KERNEL_NAMES, Leaf, ParameterDescription, Part, mix};
pub use geometry::{Geometry, Subview, bounds};
pub use kernel::{
    DEFAULT_BLOCK, DEFAULT_BLOCK_2D, DEFAULT_STACK_BYTES, MAX_ARGUMENT_BYTES, MAX_BLOCK_THREADS,
    MAX_STACK_BYTES, MAX_VALUE_ALIGN, ParameterKind, SHARED_ALIGN,
};
pub use mailbox::{ControlBlock, FIRST_PANIC_VALUES, LINE_VALUES, Line, Mailbox, PANIC_VALUES};
pub use site::{SiteKind, SiteText, ValueType};

numbered! {
    /// The threads among which an atomic operation or a fence holds. It is a primitive's last argument.
    AtomicScope {
        /// One block.
        Block = 0,
        /// One GPU.
        Device = 1,
        /// All GPUs and the host.
        System = 2,
    }
}
