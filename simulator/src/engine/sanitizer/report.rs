//! Turns what the sanitizer saw into a [`Hazard`].

use super::record::Record;
use crate::engine::dataflow::{FIRST_ROW, Register};
use crate::engine::finding::{Hazard, Place};
use crate::engine::isa::{Direction, Sgpr, Space, Vgpr};
use crate::engine::launch::Launch;
use crate::memory::LINE;

impl Place {
    pub(super) fn of(launch: &Launch, space: Space, address: u64) -> Self {
        let owner = launch.dispatch.memory.resolve(address, 1).ok();
        let owner = owner.filter(|_| space == Space::Global);
        Self {
            offset: address - owner.map_or(0, |owner| owner.base),
            owner: owner.map(|owner| owner.label()),
        }
    }
}

/// Why a value cannot be trusted. It is cheap to keep, since most never become findings.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    Unwritten {
        space: Space,
        address: u64,
        /// Part of its word was written, as is usual for padding.
        beside_data: bool,
    },
    Race {
        space: Space,
        address: u64,
        other: Record,
        direction: Direction,
    },
    MaskedLane(usize),
}

impl Cause {
    /// As a finding of a thread in `workgroup`.
    #[cold]
    pub(super) fn describe(self, launch: &Launch, workgroup: u64) -> Hazard {
        match self {
            Self::Unwritten { space, address, .. } => Hazard::Unwritten {
                space,
                place: Place::of(launch, space, address),
            },
            Self::Race {
                space,
                address,
                other,
                direction,
            } => Hazard::Race {
                space,
                between: match u64::from(other.workgroup) == workgroup {
                    true => "threads of one workgroup",
                    false => "workgroups",
                },
                place: Place::of(launch, space, address),
                earlier: other.direction,
                other: launch.site(
                    other.workgroup.into(),
                    other.thread_at((address % LINE) as u32),
                    other.pc as usize,
                ),
                later: direction,
            },
            Self::MaskedLane(lane) => Hazard::MaskedLane(lane),
        }
    }
}

/// As the assembler spells it.
pub(super) fn register_name(register: Register) -> String {
    match register.checked_sub(FIRST_ROW) {
        Some(row) if row >= Vgpr::A0.row() => format!("a{}", row - Vgpr::A0.row()),
        Some(row) => format!("v{}", row - Vgpr::V0.row()),
        None if register < Sgpr::GENERAL.into() => format!("s{register}"),
        None => "a special register".into(),
    }
}
