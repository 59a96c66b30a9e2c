//! Queues operations after the work that they conflict with. On one stream that takes no event and no allocation.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use super::{Launched, Queue, Seq, State};
use crate::driver::{self, EventFlags, EventHandle, StreamHandle};
use crate::memory::{Access, Claims, Mode, Uses};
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

impl Queue {
    /// Runs `call` with the device current, after everything that conflicts with `accesses`.
    ///
    /// The accesses stay claimed until the result is dropped.
    pub(crate) fn submit<'a>(
        self: &Arc<Self>,
        accesses: &'a [Access<'a>],
        kernel: Option<(&Module, usize)>,
        call: Call<'_>,
    ) -> Result<(Seq, Claims<'a>)> {
        let _current = self.device.enter()?;
        let mut claims = Claims::none(accesses);
        let seq = self.number(&mut lock(&self.state), |state, seq| {
            for access in accesses {
                self.track(state, &mut claims.claim_next(), access, seq)?;
            }
            if let Some((module, kernel)) = kernel {
                state.note_launch(module, kernel, seq);
            }
            Ok(call(self.handle)?)
        })?;
        Ok((seq, claims))
    }

    /// As `submit`, for a graph. No borrow protects its buffers, so it takes them all at one instant.
    ///
    /// The accesses to one allocation must be adjacent, and allocations in the order of their `Arc`s' addresses.
    pub(crate) fn submit_graph(
        self: &Arc<Self>,
        accesses: &[Access<'_>],
        kernels: &[(Module, usize)],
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
            for (group, uses) in &mut locked {
                group
                    .iter()
                    .try_for_each(|access| self.track(state, uses, access, seq))?;
            }
            for (module, kernel) in kernels {
                state.note_launch(module, *kernel, seq);
            }
            Ok(call(self.handle)?)
        })
        .map(drop)
    }

    /// Runs `call` after the given operations of any queues, unless the stream is closed. Says whether it did.
    pub(crate) fn submit_after<'a>(
        &self,
        earlier: impl Iterator<Item = (&'a Arc<Self>, Seq)>,
        call: Call<'_>,
    ) -> Result<bool> {
        let mut state = lock(&self.state);
        if state.closed {
            return Ok(false);
        }
        self.number(&mut state, |state, _| {
            for (other, seq) in earlier.filter(|(other, _)| other.id != self.id) {
                self.wait_for(state, other, seq)?;
            }
            Ok(call(self.handle)?)
        })
        .map(|_| true)
    }

    /// Gives `operation` the next number. A failed one keeps it, since part of it may have been queued.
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

    fn track(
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
            if earlier.writes && access.mode != Mode::Overwrite {
                self.consume_from(&earlier.queue, earlier.seq, seq);
            }
            self.wait_for(state, &earlier.queue, earlier.seq)?;
        }
        uses.check_doubts(access)?;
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
            None => **fence.event.insert(crate::event::create(
                &other.device,
                EventFlags::DISABLE_TIMING,
            )?),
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

    fn note_launch(&mut self, module: &Module, kernel: usize, seq: Seq) {
        match self
            .launched
            .iter_mut()
            .find(|launched| launched.kernel == kernel && launched.module.is(module))
        {
            Some(launched) => launched.last = seq,
            None => self.launched.push(Launched {
                module: module.clone(),
                kernel,
                first: seq,
                last: seq,
            }),
        }
    }
}
