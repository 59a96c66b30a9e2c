//! Which queued operations use which bytes of an allocation.

use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};

use super::poison::Marks;
use super::{Allocation, Span};
use crate::Result;
use crate::queue::{Queue, Seq, report};

/// Past this many entries, those of one stream are merged. That can only add waits.
const MERGE_AT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    /// Builds on what is there, as atomics do.
    Update,
    /// An output. It may read bytes, or leave them as they are.
    Write,
    /// Writes every byte and reads none.
    Overwrite,
}

/// What one operation does to some bytes of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) span: Span,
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

#[derive(Default)]
pub(crate) struct Uses {
    pending: Vec<Use>,
    pub(crate) marks: Marks,
    /// How many shared and exclusive borrows the host holds.
    pub(super) borrows: [usize; 2],
}

impl Access<'_> {
    pub(crate) fn writes(&self) -> bool {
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
    /// The panic that poisoned what is to be read.
    pub(crate) fn wait_on_host(&self) -> Result<()> {
        let conflicts: Vec<_> = self.allocation.uses().conflicts(self).cloned().collect();
        for earlier in &conflicts {
            earlier.queue.finish_through(earlier.seq)?;
        }
        let poison = self.poison()?;
        for writer in conflicts.iter().filter(|earlier| earlier.writes) {
            writer.queue.dismiss(&poison);
        }
        report(&poison)
    }
}

impl Uses {
    pub(super) fn new() -> Self {
        Self {
            pending: Vec::with_capacity(4),
            marks: Marks::new(),
            borrows: [0; 2],
        }
    }

    /// Whether all its work is known to have finished.
    pub(super) fn are_over(&self) -> bool {
        (self.pending.iter()).all(|used| used.queue.has_completed(used.seq))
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
                && used.start.max(access.span.start) < used.end.min(access.span.end)
        })
    }

    /// Notes an access if it only repeats the one use that there is, as in a loop on one stream. Says whether it did.
    #[inline]
    pub(crate) fn repeat(&mut self, queue: &Arc<Queue>, access: &Access<'_>, seq: Seq) -> bool {
        match &mut self.pending[..] {
            [used]
                if Arc::ptr_eq(&used.queue, queue)
                    && used.writes == access.writes()
                    && (used.start..used.end) == access.span.hull() =>
            {
                used.seq = seq;
                true
            }
            _ => false,
        }
    }

    /// Notes an access that `queue` has been ordered to make after all its conflicts.
    pub(crate) fn record(&mut self, queue: &Arc<Queue>, access: &Access<'_>, seq: Seq) {
        let (start, end, writes) = (access.span.start, access.span.end, access.writes());
        let is_sibling = |used: &Use| Arc::ptr_eq(&used.queue, queue) && used.writes == writes;
        let mut is_recorded = start == end;
        self.pending.retain_mut(|used| {
            if is_sibling(used) && (used.start, used.end) == (start, end) {
                (used.seq, is_recorded) = (seq, true);
                return true;
            }
            let is_superseded =
                start <= used.start && used.end <= end && (writes || is_sibling(used));
            !is_superseded && !used.queue.has_completed(used.seq)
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
            for used in self.pending.extract_if(.., |used| is_sibling(used)) {
                (new.start, new.end) = (new.start.min(used.start), new.end.max(used.end));
            }
        }
        self.pending.push(new);
    }
}

/// Keeps graphs off an operation's memory while it is being queued. Borrows keep everything else off.
pub(crate) struct Claims<'a> {
    accesses: &'a [Access<'a>],
    /// Whether a graph may have any of the memory. One that is captured meanwhile borrows it, and so cannot conflict.
    are_needed: bool,
    held: usize,
}

impl<'a> Claims<'a> {
    #[inline]
    pub(crate) fn none(accesses: &'a [Access<'a>]) -> Self {
        let is_captured =
            |access: &Access<'_>| access.allocation.is_captured.load(Ordering::Relaxed);
        Self {
            accesses,
            are_needed: accesses.iter().any(is_captured),
            held: 0,
        }
    }

    pub(crate) fn all(accesses: &'a [Access<'a>]) -> Self {
        let mut claims = Self::none(accesses);
        accesses.iter().for_each(|_| drop(claims.claim_next()));
        claims
    }

    #[inline]
    pub(crate) fn claim_next(&mut self) -> MutexGuard<'a, Uses> {
        let access = &self.accesses[self.held];
        let uses = access.allocation.uses();
        if self.are_needed {
            access.allocation.claims[usize::from(access.writes())].fetch_add(1, Ordering::Relaxed);
        }
        self.held += 1;
        uses
    }
}

impl Drop for Claims<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.are_needed {
            return;
        }
        for access in &self.accesses[..self.held] {
            access.allocation.claims[usize::from(access.writes())].fetch_sub(1, Ordering::Release);
        }
    }
}
