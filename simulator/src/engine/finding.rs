//! Why a launch failed.

use std::fmt;

use super::isa::{Direction, Space};
use super::sanitizer::Hazard;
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
