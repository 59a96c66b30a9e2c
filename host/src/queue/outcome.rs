//! Reads the mailboxes after a wait, and keeps each panic until a call has returned it.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use hsaco_loader::signature::{Site, SiteKind};

use super::mailbox::{Mail, PanicRecord};
use super::origin::{Origin, Panic, report};
use super::{Queue, Seq, State};
use crate::{Bounds, KernelPanic, Result, lock};

impl Queue {
    /// Records that everything up to `through` has finished, and collects its panics and printed lines.
    pub(crate) fn retire(&self, through: Seq) -> Result<()> {
        let mut state = lock(&self.state);
        self.collect(&mut state)?;
        state.forget_launches(through);
        state.waited.clear();
        self.completed.fetch_max(through, Ordering::AcqRel);
        Ok(())
    }

    /// Empties the mailboxes if they have anything, for which the stream has to be idle.
    pub(super) fn collect(&self, state: &mut State) -> Result<()> {
        let busy = state.slots.busy();
        if state.mailboxes.are_empty(busy) {
            return Ok(());
        }
        self.drain()?;
        let _current = self.device.enter()?;
        // SAFETY: the stream is idle, and the lock on `state` keeps kernels off it.
        let mail = unsafe { state.mailboxes.take(busy, &self.device, self.handle) }?;
        state.print(&mail);
        if !mail.panics.is_empty() {
            state.end_epoch(mail.panics);
        }
        state.forget_launches(self.submitted());
        self.drain()
    }

    /// Returns the first panic of the operations up to `through`, or of other queues' launches whose results they used.
    pub(crate) fn report(&self, through: Seq) -> Result<()> {
        report(&self.take_failures(through, |_| true)?)
    }

    /// Takes the origins with a panic that `is_meant` out of what the operations up to `through` have yet to report.
    pub(crate) fn take_failures(
        &self,
        through: Seq,
        is_meant: fn(&Panic) -> bool,
    ) -> Result<Vec<Origin>> {
        let due: Vec<_> = (lock(&self.state).unreported.iter())
            .filter(|(seq, _)| *seq <= through)
            .map(|(_, origin)| origin.clone())
            .collect();
        if due.is_empty() {
            return Ok(due);
        }
        due.iter().try_for_each(Origin::look_for_panics)?;
        let unreported = &mut lock(&self.state).unreported;
        unreported.retain(|(_, origin)| !origin.is_good());
        unreported.sort_by_key(|(seq, _)| *seq);
        let failures = unreported.extract_if(.., |(seq, origin)| {
            *seq <= through && origin.panics().any(is_meant)
        });
        Ok(failures.map(|(_, origin)| origin).collect())
    }

    /// Counts the panics of `failures` as returned by this queue.
    pub(crate) fn dismiss(&self, failures: &[Origin]) {
        if !failures.is_empty() {
            lock(&self.state).dismiss(failures);
        }
    }

    /// The first panic that no call has returned. It makes no driver call, and sees only finished launches for sure.
    pub(crate) fn peek_at_panic(&self) -> Option<KernelPanic> {
        let state = lock(&self.state);
        let found = (state.unreported.iter())
            .filter(|(_, origin)| !origin.is_reported())
            .find_map(|(_, origin)| Some(origin.panics().next()?.details.clone()));
        found.or_else(|| {
            let records = state.mailboxes.panics(state.slots.busy());
            let first = records.min_by_key(|record| state.slots.users(record.slot).first)?;
            Some(state.explain(&first))
        })
    }
}

impl State {
    /// Has the waits for the operation `seq` report a panic of `origin`, whose results it uses.
    ///
    /// # Errors
    /// That panic, if it has been reported before. Until then the operation goes ahead and passes the poison on, so
    /// that whether a launch is refused does not depend on how far the device has got.
    pub(super) fn depend_on(&mut self, origin: &Origin, seq: Seq) -> Result<()> {
        if origin.is_reported() {
            let failure = std::slice::from_ref(origin);
            self.dismiss(failure);
            return report(failure);
        }
        self.unreported.retain(|(_, known)| !known.is_good());
        match (self.unreported.iter_mut()).find(|(_, known)| known.is_in(&origin.epoch)) {
            Some((_, known)) => known.add(origin.slots, origin.seq),
            None => self.unreported.push((seq, origin.clone())),
        }
        Ok(())
    }

    fn dismiss(&mut self, failures: &[Origin]) {
        for (_, origin) in &mut self.unreported {
            for failure in failures {
                if origin.is_in(&failure.epoch) {
                    origin.slots &= !failure.slots;
                }
            }
        }
        self.unreported.retain(|(_, origin)| !origin.is_good());
    }

    fn end_epoch(&mut self, mut records: Vec<PanicRecord>) {
        records.sort_by_key(|record| self.slots.users(record.slot).first);
        let mut panics = Vec::new();
        for record in &records {
            let (slot, users) = (record.slot.bit(), self.slots.users(record.slot));
            panics.push(Panic {
                details: self.explain(record),
                slot,
                has_output: users.have_output,
                is_reported: AtomicBool::new(false),
            });
            let origin = Origin {
                epoch: self.epoch.clone(),
                slots: slot,
                seq: users.last,
            };
            self.unreported.push((users.first, origin));
        }
        self.epoch = self.epoch.end(panics);
    }

    /// The launches up to `through` have finished, and the current epoch has none that panicked.
    fn forget_launches(&mut self, through: Seq) {
        self.epoch.succeed_through(through);
        self.slots.release_through(through);
        self.modules.retain(|(_, last)| *last > through);
    }

    fn site(&self, id: u64) -> Option<&Site> {
        self.modules.iter().find_map(|(module, _)| module.site(id))
    }

    fn explain(&self, record: &PanicRecord) -> KernelPanic {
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
            let [len, index, ..] = record.values;
            (panic.kernel, panic.file) = (site.kernel.clone(), site.file.clone());
            (panic.line, panic.column) = (site.line, site.column);
            panic.message = site.render(&record.values);
            panic.bounds = (site.kind == SiteKind::Bounds).then_some(Bounds { index, len });
        }
        panic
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
