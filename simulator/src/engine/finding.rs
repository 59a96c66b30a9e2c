//! Why a launch failed.

use std::fmt;

use super::isa::{Direction, Space};
use crate::memory::{AccessError, Label};

/// What a kernel did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("a {direction} of {bytes} bytes at {address:#x} {error}")]
    Global {
        direction: Direction,
        address: u64,
        bytes: u32,
        error: AccessError,
    },
    #[error(
        "a {direction} of {bytes} bytes is out of bounds: offset {offset} of {size} bytes of {space}"
    )]
    OutOfBounds {
        space: Space,
        direction: Direction,
        offset: i64,
        bytes: u32,
        size: u32,
    },
    #[error("an atomic update of {bytes} bytes at {address:#x} is misaligned")]
    MisalignedAtomic { address: u64, bytes: u32 },
    #[error("the kernel trapped with code {0}")]
    Trap(u32),
    #[error("no workgroup ended within {0} instructions, so the kernel is taken to be endless")]
    WorkBound(u64),
    #[error("a wave waits at a barrier that can never complete")]
    Deadlock,
    #[error("control went to {0:#x}, which is not an instruction of this module")]
    WildJump(u64),
    #[error("an indexed register is beyond those that the kernel was given")]
    RegisterIndex,
    #[error("the simulator does not implement {0}")]
    Unsupported(String),
    #[error("the launch is invalid: {0}")]
    InvalidLaunch(String),
    #[error(transparent)]
    Hazard(#[from] Hazard),
}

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
    pub(super) offset: u64,
    pub(crate) owner: Option<Label>,
}

/// A fault, and the lane at fault where there is one.
#[derive(Debug)]
pub(super) struct LaneFault {
    pub(super) fault: Fault,
    pub(super) lane: Option<usize>,
    /// The instruction at fault, if it is an earlier one than the wave has got to.
    pub(super) pc: Option<usize>,
}

/// The error is boxed to keep the path without one short.
pub(super) type Checked<T = ()> = Result<T, Box<LaneFault>>;

impl Fault {
    #[cold]
    pub(super) fn in_lane(self, lane: usize) -> Box<LaneFault> {
        Box::new(LaneFault {
            fault: self,
            lane: Some(lane),
            pc: None,
        })
    }
}

impl From<Fault> for Box<LaneFault> {
    #[cold]
    fn from(fault: Fault) -> Self {
        Box::new(LaneFault {
            fault,
            lane: None,
            pc: None,
        })
    }
}

/// Which thread was at which instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) block: [u32; 3],
    pub(crate) thread: [u32; 3],
    pub(crate) location: Location,
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    /// The address within the code object, as `llvm-objdump` and line tables give it.
    pub(crate) address: u64,
    pub(crate) instruction: String,
    /// `file:line:column`, if the code object has line tables.
    pub(crate) source: Option<String>,
}

/// A fault and where it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub(crate) fault: Box<Fault>,
    pub(crate) kernel: String,
    /// `None` if the launch never started.
    pub(crate) site: Option<Box<Site>>,
}

impl Finding {
    /// The allocation, if this is a read of bytes in one that nothing wrote.
    pub(crate) fn unwritten_allocation(&self) -> Option<Label> {
        match *self.fault {
            Fault::Hazard(Hazard::Unwritten { place, .. }) => place.owner,
            _ => None,
        }
    }

    pub(super) fn is_race(&self) -> bool {
        matches!(*self.fault, Fault::Hazard(Hazard::Race { .. }))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {}", self.offset)?;
        self.owner.iter().try_for_each(|it| write!(f, " of {it}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {:#x} `{}`", self.address, self.instruction)?;
        self.source.iter().try_for_each(|it| write!(f, " ({it})"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            block: [bx, by, bz],
            thread: [tx, ty, tz],
            location,
        } = self;
        write!(
            f,
            "block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz}), {location}"
        )
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in kernel `{}`", self.fault, self.kernel)?;
        self.site.iter().try_for_each(|site| write!(f, ", {site}"))
    }
}

impl std::error::Error for Finding {}
