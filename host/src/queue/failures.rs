//! Finds panics after a wait, and carries them to every stream that used the failed launch's data.

use std::io::Write;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use hsaco_loader::signature::{Site, SiteKind};

use super::mailbox::{Mail, PanicRecord};
use super::{Queue, Seq, State};
use crate::{Bounds, Error, KernelPanic, Result, lock};

/// How many reported failures a queue remembers, for streams that consumed their data earlier and have yet to ask.
pub(super) const REMEMBERED: usize = 16;

/// One panic, shared by the queues that it affects.
pub(crate) struct Incident {
    panic: KernelPanic,
    /// The threads that it has been returned to.
    told: Mutex<Vec<ThreadId>>,
}

impl Incident {
    pub(crate) fn report(&self) -> Error {
        lock(&self.told).push(thread::current().id());
        Error::Panic(Box::new(self.panic.clone()))
    }

    pub(crate) fn is_seen(&self) -> bool {
        !lock(&self.told).is_empty()
    }

    pub(super) fn is_news_to_this_thread(&self) -> bool {
        !lock(&self.told).contains(&thread::current().id())
    }
}

/// The operations of one queue whose results a panic puts in doubt.
pub(super) struct Failure {
    incident: Arc<Incident>,
    first: Seq,
    /// `None` until the failure has been reported: all later work is in doubt too.
    last: Option<Seq>,
}

/// Work of another queue, not yet known to have succeeded, whose results this queue consumed.
#[derive(Clone)]
pub(super) struct Source {
    queue: Arc<Queue>,
    /// The first and last producing operations.
    produced: (Seq, Seq),
    /// The first and last consuming operations.
    consumed: (Seq, Seq),
}

impl Queue {
    /// Notes that the operation `at` consumes what `producer` wrote in `seq`, and so all that that depends on.
    pub(super) fn consume_from(&self, producer: &Arc<Self>, seq: Seq, at: Seq) {
        if producer.has_cleared(seq) {
            return;
        }
        let indirect = lock(&producer.sources).clone();
        let indirect = indirect
            .iter()
            .filter(|source| source.consumed.0 <= seq && source.queue.id != self.id);
        let mut sources = lock(&self.sources);
        for (queue, produced) in indirect
            .map(|source| (&source.queue, source.produced))
            .chain([(producer, (seq, seq))])
        {
            match sources
                .iter_mut()
                .find(|source| source.queue.id == queue.id)
            {
                Some(source) => {
                    source.produced = (
                        source.produced.0.min(produced.0),
                        source.produced.1.max(produced.1),
                    );
                    source.consumed.1 = at;
                }
                None => sources.push(Source {
                    queue: queue.clone(),
                    produced,
                    consumed: (at, at),
                }),
            }
        }
    }

    /// Takes stock, now that everything up to `through` is known to have finished.
    pub(crate) fn settle(&self, through: Seq) -> Result<()> {
        let due: Vec<_> = lock(&self.sources)
            .iter()
            .filter(|source| source.consumed.0 <= through)
            .cloned()
            .collect();
        for source in &due {
            if let Some(incident) = source.incident()? {
                lock(&self.state).fail(incident, source.consumed.0);
            }
        }
        // Dropped last: one of these may be the last owner of its queue.
        let _checked: Vec<_> = lock(&self.sources)
            .extract_if(.., |source| source.consumed.1 <= through)
            .collect();

        let mut state = lock(&self.state);
        self.collect(&mut state)?;
        state.forget_launches(through);
        state.waited.clear();
        self.completed.fetch_max(through, Ordering::AcqRel);
        self.update_cleared(&state);
        Ok(())
    }

    /// Empties the mailbox if it has anything, for which the stream has to be idle.
    pub(super) fn collect(&self, state: &mut State) -> Result<()> {
        if state.mailbox.is_empty() {
            return Ok(());
        }
        self.drain()?;
        let _current = self.device.enter()?;
        // SAFETY: the stream is idle, and the lock on `state` keeps kernels off it.
        let mail = unsafe { state.mailbox.take(&self.device, self.handle) }?;
        state.print(&mail);
        if let Some(record) = &mail.panic {
            state.explain(record);
        }
        state.forget_launches(self.submitted());
        self.drain()
    }

    /// Returns the panic, if any, that puts the operations up to `through` in doubt. Each is returned once.
    pub(crate) fn report(&self, through: Seq) -> Result<()> {
        self.take_incident(through)
            .map_or(Ok(()), |incident| Err(incident.report()))
    }

    pub(crate) fn take_incident(&self, through: Seq) -> Option<Arc<Incident>> {
        self.mark_reported(|failure| failure.first <= through)
    }

    /// Counts `incident` as reported here too.
    pub(crate) fn dismiss(&self, incident: &Arc<Incident>) {
        self.mark_reported(|failure| Arc::ptr_eq(&failure.incident, incident));
    }

    fn mark_reported(&self, is_meant: impl Fn(&Failure) -> bool) -> Option<Arc<Incident>> {
        let mut state = lock(&self.state);
        let completed = self.completed.load(Ordering::Acquire);
        let mut earliest = None;
        for failure in state
            .failures
            .iter_mut()
            .filter(|failure| failure.last.is_none() && is_meant(failure))
        {
            failure.last = Some(completed.max(failure.first));
            self.doubts
                .add(&failure.incident, failure.first, self.submitted());
            earliest.get_or_insert_with(|| failure.incident.clone());
        }
        self.update_cleared(&state);
        earliest
    }

    pub(super) fn unseen_incident(&self) -> Option<Arc<Incident>> {
        let state = lock(&self.state);
        state
            .unreported()
            .map(|failure| &failure.incident)
            .find(|incident| !incident.is_seen())
            .cloned()
    }

    fn update_cleared(&self, state: &State) {
        let completed = self.completed.load(Ordering::Acquire);
        let cleared = state
            .unreported()
            .map(|failure| failure.first - 1)
            .fold(completed, Seq::min);
        self.cleared.store(cleared, Ordering::Release);
    }
}

impl Source {
    /// The panic, if any, that puts the produced data in doubt.
    fn incident(&self) -> Result<Option<Arc<Incident>>> {
        let mut state = lock(&self.queue.state);
        self.queue.collect(&mut state)?;
        let (first, last) = self.produced;
        let overlaps = |failure: &&Failure| {
            failure.first <= last && failure.last.is_none_or(|end| first <= end)
        };
        Ok(state
            .failures
            .iter()
            .rfind(overlaps)
            .map(|failure| failure.incident.clone()))
    }
}

impl State {
    fn unreported(&self) -> impl Iterator<Item = &Failure> {
        self.failures
            .iter()
            .filter(|failure| failure.last.is_none())
    }

    fn fail(&mut self, incident: Arc<Incident>, first: Seq) {
        if self
            .failures
            .iter()
            .any(|failure| Arc::ptr_eq(&failure.incident, &incident))
            || self
                .unreported()
                .filter(|failure| failure.first <= first)
                .count()
                >= REMEMBERED
        {
            return;
        }
        if self.failures.len() >= REMEMBERED
            && let Some(oldest) = self
                .failures
                .iter()
                .position(|failure| failure.last.is_some())
        {
            self.failures.remove(oldest);
        }
        self.failures.push(Failure {
            incident,
            first,
            last: None,
        });
    }

    fn forget_launches(&mut self, through: Seq) {
        self.launched.retain_mut(|launched| {
            launched.first = launched.first.max(through + 1);
            launched.last > through
        });
    }

    fn site(&self, id: u64) -> Option<&Site> {
        self.launched
            .iter()
            .find_map(|launched| launched.module.site(id))
    }

    /// Turns a record into a failure that starts at the earliest launch that could have written it.
    fn explain(&mut self, record: &PanicRecord) {
        let mut panic = KernelPanic {
            kernel: "?".to_owned(),
            file: "?".to_owned(),
            line: 0,
            column: 0,
            block: record.block,
            thread: record.thread,
            message: format!("unknown site {:#x}", record.site),
            bounds: None,
        };
        if let Some(site) = self.site(record.site) {
            let [len, index, _] = record.values;
            (panic.kernel, panic.file) = (site.kernel.clone(), site.file.clone());
            (panic.line, panic.column) = (site.line, site.column);
            panic.message = site.render(&record.values);
            panic.bounds = (site.kind == SiteKind::Bounds).then_some(Bounds { index, len });
        }
        let suspects = self
            .launched
            .iter()
            .filter(|launched| launched.module.kernel(launched.kernel).name == panic.kernel);
        let first = suspects.map(|launched| launched.first).min().unwrap_or(1);
        self.fail(
            Arc::new(Incident {
                panic,
                told: Mutex::default(),
            }),
            first,
        );
    }

    fn print(&mut self, mail: &Mail) {
        let mut text = String::new();
        for (id, values) in &mail.lines {
            text += &self.site(*id).map_or_else(
                || format!("(a line from the unknown site {id:#x})"),
                |site| site.render(values),
            );
            text.push('\n');
        }
        if mail.dropped != 0 {
            text += &format!(
                "redwave: dropped {} printed lines; synchronise more often to keep them\n",
                mail.dropped
            );
        }
        match &mut self.output {
            Some(output) => *output += &text,
            // A closed stdout is no reason to fail the synchronisation.
            None => drop(std::io::stdout().write_all(text.as_bytes())),
        }
    }
}
