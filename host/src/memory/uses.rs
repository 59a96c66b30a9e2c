//! Which queued operations use which bytes of an allocation.

use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};

use super::Allocation;
use crate::Result;
use crate::queue::{Queue, Seq};

/// Past this many entries, those of one stream are merged. That can only add waits.
const MERGE_AT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    Update,
    /// Writes every byte and reads none. Last, since a graph notes what it reads before this hides who wrote it.
    Overwrite,
}

/// What one operation does to the bytes `start..end` of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) mode: Mode,
}

/// The latest operation of one queue to read, or to write, a range.
#[derive(Clone)]
pub(crate) struct Use {
    pub(crate) queue: Arc<Queue>,
    pub(crate) seq: Seq,
    pub(crate) writes: bool,
    start: usize,
    end: usize,
}

pub(crate) struct Uses {
    pending: Vec<Use>,
    /// How many shared and exclusive borrows the host holds.
    pub(super) borrows: [usize; 2],
}

impl Access<'_> {
    pub(super) fn writes(&self) -> bool {
        self.mode != Mode::Read
    }

    /// Whether it conflicts with any of so many readers and writers.
    fn is_excluded_by(&self, [readers, writers]: [usize; 2]) -> bool {
        writers != 0 || (self.writes() && readers != 0)
    }

    /// Whether another thread has a conflicting claim.
    pub(crate) fn is_contended(&self) -> bool {
        self.is_excluded_by(
            self.allocation
                .claims
                .each_ref()
                .map(|count| count.load(Ordering::Acquire)),
        )
    }

    /// Blocks until the host may make this access.
    ///
    /// # Errors
    /// The panic of a launch that wrote what is to be read.
    pub(crate) fn wait_on_host(&self) -> Result<()> {
        let conflicts: Vec<_> = self.allocation.uses().conflicts(self).cloned().collect();
        for earlier in conflicts {
            earlier.queue.finish_through(earlier.seq)?;
            if earlier.writes && self.mode != Mode::Overwrite {
                earlier.queue.report(earlier.seq)?;
            }
        }
        self.allocation.uses().check_doubts(self)
    }
}

impl Use {
    fn is_in_doubt(&self) -> bool {
        self.writes && self.queue.doubts.cover(self.seq)
    }

    /// A write matters for longer than a read: until it is known not to have panicked.
    fn is_over(&self) -> bool {
        if self.writes {
            self.queue.has_cleared(self.seq) && !self.is_in_doubt()
        } else {
            self.queue.has_completed(self.seq)
        }
    }
}

impl Uses {
    pub(super) fn new() -> Self {
        Self {
            pending: Vec::with_capacity(4),
            borrows: [0; 2],
        }
    }

    pub(super) fn take_pending(&mut self) -> Vec<Use> {
        std::mem::take(&mut self.pending)
    }

    pub(crate) fn is_borrowed_against(&self, access: &Access<'_>) -> bool {
        access.is_excluded_by(self.borrows)
    }

    pub(crate) fn conflicts<'a>(&'a self, access: &'a Access<'_>) -> impl Iterator<Item = &'a Use> {
        self.pending.iter().filter(|used| {
            (used.writes || access.writes())
                && used.start.max(access.start) < used.end.min(access.end)
        })
    }

    /// Returns a panic that another thread has taken, if `access` would use data that it puts in doubt.
    pub(crate) fn check_doubts(&self, access: &Access<'_>) -> Result<()> {
        self.conflicts(access)
            .filter(|earlier| earlier.writes && access.mode != Mode::Overwrite)
            .try_for_each(|earlier| earlier.queue.doubts.check(earlier.seq))
    }

    /// Notes an access that `queue` has been ordered to make after all its conflicts.
    pub(crate) fn record(&mut self, queue: &Arc<Queue>, access: &Access<'_>, seq: Seq) {
        let (start, end, writes) = (access.start, access.end, access.writes());
        let is_sibling = |used: &Use| Arc::ptr_eq(&used.queue, queue) && used.writes == writes;
        let mut is_recorded = start == end;
        self.pending.retain_mut(|used| {
            if is_sibling(used) && (used.start, used.end) == (start, end) {
                (used.seq, is_recorded) = (seq, true);
                return true;
            }
            let is_superseded =
                start <= used.start && used.end <= end && (writes || is_sibling(used));
            !is_superseded && !used.is_over()
        });
        if is_recorded {
            return;
        }
        let mut new = Use {
            queue: queue.clone(),
            seq,
            writes,
            start,
            end,
        };
        if self.pending.len() >= MERGE_AT {
            for used in self
                .pending
                .extract_if(.., |used| is_sibling(used) && !used.is_in_doubt())
            {
                (new.start, new.end) = (new.start.min(used.start), new.end.max(used.end));
            }
        }
        self.pending.push(new);
    }
}

/// Keeps graphs off an operation's memory while it is being queued. Borrows keep everything else off.
pub(crate) struct Claims<'a> {
    accesses: &'a [Access<'a>],
    held: usize,
}

impl<'a> Claims<'a> {
    pub(crate) fn none(accesses: &'a [Access<'a>]) -> Self {
        Self { accesses, held: 0 }
    }

    pub(crate) fn all(accesses: &'a [Access<'a>]) -> Self {
        let mut claims = Self::none(accesses);
        accesses.iter().for_each(|_| drop(claims.claim_next()));
        claims
    }

    pub(crate) fn claim_next(&mut self) -> MutexGuard<'a, Uses> {
        let access = &self.accesses[self.held];
        let uses = access.allocation.uses();
        access.allocation.claims[usize::from(access.writes())].fetch_add(1, Ordering::Relaxed);
        self.held += 1;
        uses
    }
}

impl Drop for Claims<'_> {
    fn drop(&mut self) {
        for access in &self.accesses[..self.held] {
            access.allocation.claims[usize::from(access.writes())].fetch_sub(1, Ordering::Release);
        }
    }
}
