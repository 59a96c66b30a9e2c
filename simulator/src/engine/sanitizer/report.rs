//! The words of the sanitizer's findings.

use std::fmt;

use super::plan::{FIRST_ROW, Register};
use super::record::Record;
use crate::engine::finding::Site;
use crate::engine::isa::{Direction, Sgpr, Space, Vgpr};
use crate::engine::launch::Launch;
use crate::memory::{LINE, Label};

/// What a check of `REDWAVE_SIM_CHECK=all` found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Hazard {
    #[error(
        "a race in {space} between {between}: nothing orders a {earlier} of {place} by {other} \
         before a {later} of it"
    )]
    Race {
        space: Space,
        between: &'static str,
        place: Place,
        earlier: Direction,
        other: Box<Site>,
        later: Direction,
    },
    #[error("a read of uninitialised {space}: nothing wrote {place}")]
    Unwritten { space: Space, place: Place },
    #[error(
        "a wave operation under divergent control uses a value from lane {0}, which is masked off"
    )]
    MaskedLane(usize),
    #[error("waves meet at different barriers: {0} waits for another")]
    DifferentBarriers(Box<Site>),
    #[error("a barrier under divergent control: a thread skips it while others of its wave wait")]
    DivergentBarrier,
    #[error("a barrier under divergent control: {0} is past it, but its wave never came to it")]
    SkippedBarrier(Box<Site>),
    #[error("{register} is used before a wait for its load {load}")]
    MissingWait { register: String, load: String },
    #[error(
        "a native float atomic on coherent pinned memory, where a card may drop it: {0} needs a \
         compare-and-swap loop"
    )]
    FloatAtomic(Place),
}

/// A byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    offset: u64,
    pub(crate) owner: Option<Label>,
}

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

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {}", self.offset)?;
        self.owner.iter().try_for_each(|it| write!(f, " of {it}"))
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
