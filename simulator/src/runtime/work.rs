//! What a stream can be asked to do.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::{Code, Function, Region};
use crate::memory::{Footprint, Label, Manner};

/// One operation. It names its memory without keeping it alive, so a premature free shows.
#[derive(Clone)]
pub(crate) enum Work {
    /// Only carries an ordering.
    Nothing,
    /// Notes the time for an event.
    Mark(Arc<OnceLock<Instant>>),
    Copy {
        to: Region,
        from: Region,
    },
    Fill {
        to: Region,
        pattern: [u8; 4],
    },
    Launch(Arc<Launch>),
    Host(HostFunction),
    /// The point from which a stream-ordered allocation may be used.
    Allocate(Label),
    Free(Label),
}

/// Calls into the program, given the stream's status.
type HostFunction = Arc<dyn Fn(Code) + Send + Sync>;

pub(crate) struct Launch {
    pub(crate) function: Function,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) dynamic_shared_bytes: u32,
    /// The explicit arguments, each at its offset.
    pub(crate) arguments: Vec<u8>,
}

impl Work {
    /// Whether it has any of this allocation to write, or an argument that points there.
    pub(super) fn may_write(&self, allocation: &Label) -> bool {
        match self {
            Self::Copy { to, .. } | Self::Fill { to, .. } => to.owner == Some(*allocation),
            Self::Launch(launch) => launch.arguments.as_chunks().0.iter().any(|word| {
                u64::from_le_bytes(*word).wrapping_sub(allocation.base) < allocation.len
            }),
            _ => false,
        }
    }

    /// What the work is known to touch before it runs.
    pub(super) fn footprints(&self) -> Vec<Footprint> {
        let uses = match self {
            Self::Copy { to, from } => vec![(*from, Manner::Read), (*to, Manner::Write)],
            Self::Fill { to, .. } => vec![(*to, Manner::Write)],
            Self::Allocate(whole) | Self::Free(whole) => {
                vec![(Region::within(*whole, 0, whole.len), Manner::Write)]
            }
            Self::Nothing | Self::Mark(_) | Self::Launch(_) | Self::Host(_) => Vec::new(),
        };
        let uses = uses.into_iter();
        uses.filter_map(|(region, manner)| region.footprint(manner))
            .collect()
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Launch(launch) => {
                return write!(f, "kernel `{}`", launch.function.kernel.metadata.name);
            }
            Self::Nothing => "a wait",
            Self::Mark(_) => "an event",
            Self::Copy { .. } => "a copy",
            Self::Fill { .. } => "a fill",
            Self::Host(_) => "a host function",
            Self::Allocate(_) => "`hipMallocAsync`",
            Self::Free(_) => "`hipFreeAsync`",
        })
    }
}
