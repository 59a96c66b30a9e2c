//! Names the launches that some data came from, and says whether one of them panicked.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use super::{Queue, Seq, Slots};
use crate::{Error, KernelPanic, Result, lock};

/// A queue's work up to the wait that finds panics, after which the queue starts a new epoch.
///
/// The data that depends on a panic keeps its epoch alive, so a panic is remembered for just as long as it matters.
pub(crate) struct Epoch {
    queue: Weak<Queue>,
    /// No operation up to here panicked.
    succeeded: AtomicU64,
    /// Earliest first.
    panics: OnceLock<Vec<Panic>>,
}

pub(crate) struct Panic {
    pub(crate) details: KernelPanic,
    pub(super) slot: Slots,
    /// Whether the launch wrote any memory, whose readers will come across the panic.
    pub(crate) has_output: bool,
    /// Whether a call has returned it.
    pub(super) is_reported: AtomicBool,
}

impl Epoch {
    pub(super) fn new(queue: Weak<Queue>) -> Arc<Self> {
        Arc::new(Self {
            queue,
            succeeded: AtomicU64::new(0),
            panics: OnceLock::new(),
        })
    }

    pub(super) fn succeed_through(&self, seq: Seq) {
        self.succeeded.fetch_max(seq, Ordering::AcqRel);
    }

    /// Ends it, once all its launches have finished, and gives the next one.
    pub(super) fn end(&self, panics: Vec<Panic>) -> Arc<Self> {
        self.panics.get_or_init(|| panics);
        Self::new(self.queue.clone())
    }
}

/// The launches of one epoch that report to `slots`, none of them later than the operation `seq`.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) epoch: Arc<Epoch>,
    pub(crate) slots: Slots,
    pub(crate) seq: Seq,
}

impl Origin {
    pub(crate) fn is_in(&self, epoch: &Arc<Epoch>) -> bool {
        Arc::ptr_eq(&self.epoch, epoch)
    }

    #[inline]
    fn has_succeeded(&self) -> bool {
        self.slots == 0 || self.seq <= self.epoch.succeeded.load(Ordering::Acquire)
    }

    /// The panics of its launches that have been found so far.
    #[inline]
    pub(crate) fn panics(&self) -> impl Iterator<Item = &Panic> {
        let panics = self.epoch.panics.get().filter(|_| !self.has_succeeded());
        (panics.into_iter().flatten()).filter(|panic| panic.slot & self.slots != 0)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.panics().next().is_some()
    }

    /// Whether all its launches are known to have ended without a panic.
    #[inline]
    pub(crate) fn is_good(&self) -> bool {
        self.has_succeeded() || (self.epoch.panics.get().is_some() && !self.has_failed())
    }

    /// Whether it has failed, and the program has been told.
    #[inline]
    pub(crate) fn is_reported(&self) -> bool {
        self.panics()
            .any(|panic| panic.is_reported.load(Ordering::Acquire))
    }

    /// Adds other launches of its epoch.
    #[inline]
    pub(crate) fn add(&mut self, slots: Slots, seq: Seq) {
        if self.has_succeeded() {
            self.slots = 0;
        }
        (self.slots, self.seq) = (self.slots | slots, self.seq.max(seq));
    }

    /// Finds the panics of those of its launches that have finished. No queue's lock may be held.
    pub(crate) fn look_for_panics(&self) -> Result<()> {
        match self.epoch.queue.upgrade() {
            Some(queue) if !self.is_good() && !self.has_failed() => {
                queue.collect(&mut lock(&queue.state))
            }
            _ => Ok(()),
        }
    }
}

/// Returns the first panic of `origins`, if there is one, which stands for them all.
pub(crate) fn report(origins: &[Origin]) -> Result<()> {
    let panics = || origins.iter().flat_map(Origin::panics);
    panics().for_each(|panic| panic.is_reported.store(true, Ordering::Release));
    match panics().next() {
        Some(panic) => Err(Error::Panic(Box::new(panic.details.clone()))),
        None => Ok(()),
    }
}

/// All that the results of an operation depend on, and that is not yet known to be good.
#[derive(Default)]
pub(crate) struct Lineage {
    /// In the current epoch of the operation's own queue. They are kept apart so that one stream needs no allocation.
    pub(crate) slots: Slots,
    /// One for each other epoch.
    pub(crate) others: Vec<Origin>,
}

impl Lineage {
    pub(super) fn add_other(&mut self, origin: &Origin) {
        match (self.others.iter_mut()).find(|known| known.is_in(&origin.epoch)) {
            Some(known) => known.add(origin.slots, origin.seq),
            None => self.others.push(origin.clone()),
        }
    }
}
