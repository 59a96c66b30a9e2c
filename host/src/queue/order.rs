//! Queues operations after the work that they conflict with. On one stream that takes no event and no allocation.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use super::{Lineage, Queue, Seq, Slot, Slots, State};
use crate::driver::{self, Address, EventFlags, EventHandle, StreamHandle};
use crate::memory::{Access, Claims, Uses};
use crate::module::Module;
use crate::owned::Owned;
use crate::{Error, Result, lock};

/// The event by which other streams wait for this one. It is recorded only when one has to.
#[derive(Default)]
pub(super) struct Fence {
    event: Option<Owned<EventHandle>>,
    covers: Seq,
}

/// Makes the driver calls of one operation, on the given stream.
pub(crate) type Call<'a> = &'a mut dyn FnMut(StreamHandle) -> driver::Result<()>;

/// The kernels of a graph.
#[derive(Default)]
pub(crate) struct Launches {
    pub(crate) modules: Vec<Module>,
    pub(crate) slots: Slots,
}

impl Queue {
    /// Runs `call` with the device current, after everything that conflicts with `accesses`.
    ///
    /// The accesses stay claimed until the result is dropped.
    pub(crate) fn submit<'a>(
        self: &Arc<Self>,
        accesses: &'a [Access<'a>],
        call: Call<'_>,
    ) -> Result<(Seq, Claims<'a>)> {
        self.submit_with(accesses, |_, _| call(self.handle).map(|()| 0))
    }

    /// As `submit`, for a kernel of `module`. `call` also gets the control block to pass it.
    pub(crate) fn launch(
        self: &Arc<Self>,
        accesses: &[Access<'_>],
        module: &Module,
        prints: bool,
        call: impl FnOnce(StreamHandle, Address) -> driver::Result<()>,
    ) -> Result<()> {
        let launch = |state: &mut State, seq| {
            let slot = match prints {
                true => Slot::PRINTING,
                false => state.slots.for_launch(),
            };
            state.slots.occupy(slot, seq, has_output(accesses));
            state.keep_loaded(module, seq);
            call(self.handle, state.mailboxes.control(slot)).map(|()| slot.bit())
        };
        self.submit_with(accesses, launch).map(drop)
    }

    /// `queue_work` gives the slots that the work reports to.
    #[inline]
    fn submit_with<'a>(
        self: &Arc<Self>,
        accesses: &'a [Access<'a>],
        queue_work: impl FnOnce(&mut State, Seq) -> driver::Result<Slots>,
    ) -> Result<(Seq, Claims<'a>)> {
        let _current = self.device.enter()?;
        let mut claims = Claims::none(accesses);
        let seq = self.number(&mut lock(&self.state), |state, seq| {
            let mut lineage = Lineage::default();
            for access in accesses {
                self.track(state, &mut claims.claim_next(), access, seq, &mut lineage)?;
            }
            lineage.slots |= queue_work(state, seq)?;
            for access in accesses.iter().filter(|access| access.writes()) {
                let marks = &mut access.allocation.uses().marks;
                marks.write(&access.span, &lineage, &state.epoch, seq);
            }
            Ok(())
        })?;
        Ok((seq, claims))
    }

    /// As `submit`, for a graph. No borrow protects its buffers, so it takes them all at one instant.
    ///
    /// The accesses to one allocation must be adjacent, and allocations in the order of their `Arc`s' addresses.
    pub(crate) fn submit_graph(
        self: &Arc<Self>,
        accesses: &[Access<'_>],
        launches: &Launches,
        call: Call<'_>,
    ) -> Result<()> {
        let _current = self.device.enter()?;
        let groups = || accesses.chunk_by(|a, b| Arc::ptr_eq(a.allocation, b.allocation));
        let (mut state, mut locked) = loop {
            let state = lock(&self.state);
            let locked: Vec<_> = groups()
                .map(|group| (group, group[0].allocation.uses()))
                .collect();
            if !accesses.iter().any(Access::is_contended) {
                break (state, locked);
            }
            // Another thread is in the middle of queueing work on one of the buffers, or of a blocking copy.
            drop((locked, state));
            thread::sleep(Duration::from_micros(20));
        };
        if locked
            .iter()
            .any(|(group, uses)| group.iter().any(|access| uses.is_borrowed_against(access)))
        {
            return Err(Error::BorrowedByHost);
        }
        self.number(&mut state, |state, seq| {
            let mut lineage = Lineage::default();
            for (group, uses) in &mut locked {
                for access in *group {
                    self.track(state, uses, access, seq, &mut lineage)?;
                }
            }
            for slot in Slot::each(launches.slots) {
                state.slots.occupy(slot, seq, has_output(accesses));
            }
            for module in &launches.modules {
                state.keep_loaded(module, seq);
            }
            call(self.handle)?;
            lineage.slots |= launches.slots;
            for (group, uses) in &mut locked {
                for access in group.iter().filter(|access| access.writes()) {
                    uses.marks.write(&access.span, &lineage, &state.epoch, seq);
                }
            }
            Ok(())
        })
        .map(drop)
    }

    /// Gives `operation` the next number. A failed one keeps it, since part of it may have been queued.
    #[inline]
    fn number(
        &self,
        state: &mut State,
        operation: impl FnOnce(&mut State, Seq) -> Result<()>,
    ) -> Result<Seq> {
        let seq = self.submitted() + 1;
        let result = operation(state, seq);
        self.submitted.store(seq, Ordering::Release);
        result.map(|()| seq)
    }

    /// Orders the operation `seq` after what conflicts with `access`, and adds the data that it uses to `lineage`.
    #[inline(always)]
    fn track(
        self: &Arc<Self>,
        state: &mut State,
        uses: &mut Uses,
        access: &Access<'_>,
        seq: Seq,
        lineage: &mut Lineage,
    ) -> Result<()> {
        for origin in uses.marks.origins(access) {
            // The current epoch has had no panic.
            if origin.is_in(&state.epoch) {
                lineage.slots |= origin.slots;
            } else {
                state.depend_on(origin, seq)?;
                lineage.add_other(origin);
            }
        }
        if uses.repeat(self, access, seq) {
            return Ok(());
        }
        self.order(state, uses, access, seq)
    }

    fn order(
        self: &Arc<Self>,
        state: &mut State,
        uses: &mut Uses,
        access: &Access<'_>,
        seq: Seq,
    ) -> Result<()> {
        for earlier in uses
            .conflicts(access)
            .filter(|earlier| !Arc::ptr_eq(&earlier.queue, self))
        {
            self.wait_for(state, &earlier.queue, earlier.seq)?;
        }
        uses.record(self, access, seq);
        Ok(())
    }

    /// Holds this stream back until `other` has finished its operation `seq`.
    fn wait_for(&self, state: &mut State, other: &Self, seq: Seq) -> Result<()> {
        if other.has_completed(seq) || state.has_waited(other, seq) {
            return Ok(());
        }
        other
            .if_live(|| self.wait_for_fence(state, other, seq))
            .unwrap_or(Ok(()))
    }

    fn wait_for_fence(&self, state: &mut State, other: &Self, seq: Seq) -> Result<()> {
        let driver = self.device.driver();
        let fence = &mut *lock(&other.fence);
        let event = match &fence.event {
            Some(event) => **event,
            None => **fence
                .event
                .insert(Owned::event(&other.device, EventFlags::DISABLE_TIMING)?),
        };
        if fence.covers < seq {
            let covers = other.submitted();
            let _current = other.device.enter()?;
            // SAFETY: the event and the stream are live objects of the current device.
            unsafe { driver.record_event(event, other.handle) }?;
            fence.covers = covers;
        }
        // SAFETY: both are live, and `other` keeps the recording stream alive.
        unsafe { driver.wait_event(self.handle, event) }?;
        state.note_wait(other, fence.covers);
        Ok(())
    }

    /// Records that this stream now waits for `other` up to `seq`, so that no buffer asks for that again.
    pub(crate) fn note_wait(&self, other: &Self, seq: Seq) {
        let mut state = lock(&self.state);
        if !state.has_waited(other, seq) {
            state.note_wait(other, seq);
        }
    }
}

impl State {
    fn has_waited(&self, other: &Queue, seq: Seq) -> bool {
        self.waited
            .iter()
            .any(|&(id, waited)| id == other.id && waited >= seq)
    }

    fn note_wait(&mut self, other: &Queue, seq: Seq) {
        self.waited.retain(|&(id, _)| id != other.id);
        self.waited.push((other.id, seq));
    }

    #[inline]
    fn keep_loaded(&mut self, module: &Module, seq: Seq) {
        match self.modules.iter_mut().find(|(known, _)| known.is(module)) {
            Some((_, last)) => *last = seq,
            None => self.modules.push((module.clone(), seq)),
        }
    }
}

#[inline]
fn has_output(accesses: &[Access<'_>]) -> bool {
    (accesses.iter()).any(|access| access.writes() && access.span.start < access.span.end)
}
