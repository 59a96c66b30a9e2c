//! Where each parameter lies in a kernel's argument block. The builder and the host both take it from here.

use redwave_abi::MAX_VALUE_ALIGN;

use super::{Parameter, ParameterKind, Signature};
use crate::{Error, Kernel, Result};

/// One argument of a Redwave kernel. A parameter has none, one or several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentSlot {
    /// Its byte offset in the argument block.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in the argument block.
    pub align: u32,
    /// What it holds.
    pub role: ArgumentRole,
    /// The index of its parameter. The control block has none.
    pub parameter: Option<usize>,
}

/// What an [`ArgumentSlot`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentRole {
    /// The address of the stream's control block.
    Control,
    /// A value's bytes.
    Value,
    /// The address of the first element.
    Address,
    /// A `u64` count of elements.
    Length,
    /// A `u32` count of elements in a row.
    Width,
    /// A `u32` count of rows.
    Height,
    /// A `u32` count of bytes from one row to the next.
    Pitch,
    /// A `u32` byte offset into the launch's shared memory.
    SharedOffset,
    /// A `u32` count of elements of shared memory.
    SharedLength,
}

impl Parameter {
    /// The role, size and alignment of each of its arguments.
    fn arguments(&self) -> Vec<(ArgumentRole, u32, u32)> {
        use ArgumentRole as Role;
        use ParameterKind as Kind;
        let (wide, narrow) = (|role| (role, 8, 8), |role| (role, 4, 4));
        match self.kind {
            Kind::Value if self.size != 0 => {
                vec![(Role::Value, self.size, self.align.clamp(1, MAX_VALUE_ALIGN))]
            }
            Kind::Value | Kind::Shared => Vec::new(),
            Kind::Slice | Kind::Output | Kind::OutputPerThread | Kind::Atomics | Kind::Cells => {
                vec![wide(Role::Address), wide(Role::Length)]
            }
            Kind::View2d | Kind::Output2d => vec![
                wide(Role::Address),
                narrow(Role::Width),
                narrow(Role::Height),
                narrow(Role::Pitch),
            ],
            Kind::DynamicShared => vec![narrow(Role::SharedOffset), narrow(Role::SharedLength)],
        }
    }
}

impl Signature {
    /// Every argument of the kernel in order, the control block first.
    pub fn arguments(&self) -> Vec<ArgumentSlot> {
        let mut slots = vec![ArgumentSlot {
            offset: 0,
            size: 8,
            align: 8,
            role: ArgumentRole::Control,
            parameter: None,
        }];
        let mut end = 8_u32;
        for (index, parameter) in self.parameters.iter().enumerate() {
            for (role, size, align) in parameter.arguments() {
                // Saturating keeps an absurd size over the limit that validation applies.
                let offset = end.checked_next_multiple_of(align).unwrap_or(u32::MAX);
                end = offset.saturating_add(size);
                slots.push(ArgumentSlot {
                    offset,
                    size,
                    align,
                    role,
                    parameter: Some(index),
                });
            }
        }
        slots
    }

    /// The offset at which the last argument ends.
    pub fn argument_bytes(&self) -> u32 {
        self.arguments()
            .last()
            .map_or(0, |slot| slot.offset.saturating_add(slot.size))
    }

    /// Checks that a code object's kernel takes exactly [these arguments](Self::arguments), and that it requires no
    /// block size but the declared one.
    pub fn check(&self, kernel: &Kernel) -> Result<()> {
        let mismatch = |reason| {
            Err(Error::SignatureMismatch {
                kernel: self.name.clone(),
                reason,
            })
        };
        let slots = self.arguments();
        let count = kernel.explicit_arguments().count();
        if count != slots.len() {
            return mismatch(format!("it takes {count} arguments, not {}", slots.len()));
        }
        for (index, (slot, argument)) in slots.iter().zip(kernel.explicit_arguments()).enumerate() {
            if (slot.offset, slot.size) != (argument.offset, argument.size) {
                let name = slot
                    .parameter
                    .map_or("control block", |index| &self.parameters[index].name);
                return mismatch(format!(
                    "argument {index} ({name}) is {} bytes at offset {}, not {} bytes at offset {}",
                    argument.size, argument.offset, slot.size, slot.offset
                ));
            }
        }
        let declared = [0, 1, 2].map(|axis| self.block.get(axis).copied().unwrap_or(1));
        match kernel.reqd_workgroup_size {
            Some(required) if self.block.is_empty() || required != declared => mismatch(format!(
                "it requires blocks of {required:?}, not {:?}",
                self.block
            )),
            _ => Ok(()),
        }
    }
}
