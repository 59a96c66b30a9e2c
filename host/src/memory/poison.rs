//! Which launches the bytes of an allocation came from. Bytes are poisoned when one of those has panicked.
//!
//! An operation's outputs take on the origins of its inputs, so nothing has to be traced when a panic is found.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, Mode, Span};
use crate::Result;
use crate::queue::{Epoch, Lineage, Origin, Seq, Slots};

/// Past this many undecided marks of one stream, they are merged. That can only spread poison.
const MERGE_AT: usize = 128;

struct Mark {
    bytes: Range<usize>,
    origin: Origin,
}

/// Bytes with no mark are good. Bytes that depend on several streams have a mark for each.
#[derive(Default)]
pub(crate) struct Marks(Vec<Mark>);

impl Marks {
    pub(super) fn new() -> Self {
        Self(Vec::with_capacity(2))
    }

    /// Where the data that `access` uses came from, unless that is known to be good.
    #[inline]
    pub(crate) fn origins<'a>(
        &'a self,
        access: &'a Access<'_>,
    ) -> impl Iterator<Item = &'a Origin> {
        (self.0.iter())
            .filter(|mark| access.span.overlaps(&mark.bytes) && !mark.origin.is_good())
            .map(|mark| &mark.origin)
            .filter(|origin| match access.mode {
                Mode::Read | Mode::Update => true,
                // A program that knows of the panic and writes here again is replacing the data.
                Mode::Write => !origin.is_reported(),
                Mode::Overwrite => false,
            })
    }

    /// Notes that the operation `seq` of `epoch` wrote `span`.
    #[inline]
    pub(crate) fn write(&mut self, span: &Span, lineage: &Lineage, epoch: &Arc<Epoch>, seq: Seq) {
        match &mut self.0[..] {
            // The common case, in which one stream writes the same bytes again, needs no allocation.
            [Mark { bytes, origin }]
                if *bytes == span.hull()
                    && !span.has_gaps()
                    && origin.is_in(epoch)
                    && lineage.others.is_empty() =>
            {
                (origin.slots, origin.seq) = (lineage.slots, seq);
            }
            _ => self.replace(span, lineage, epoch, seq),
        }
    }

    fn replace(&mut self, span: &Span, lineage: &Lineage, epoch: &Arc<Epoch>, seq: Seq) {
        self.cut(span);
        for other in &lineage.others {
            self.add(span.hull(), &other.epoch, other.slots, other.seq);
        }
        self.add(span.hull(), epoch, lineage.slots, seq);
        self.drop_good();
    }

    /// Notes that the host wrote `span`.
    pub(crate) fn clear(&mut self, span: &Span) {
        self.cut(span);
        self.drop_good();
    }

    pub(super) fn clear_reported(&mut self) {
        self.0.retain(|mark| !mark.origin.is_reported());
    }

    pub(super) fn clear_all(&mut self) {
        self.0.clear();
    }

    /// Takes `span` out of the marks. One that is spent stays, with no slots, for `add` to use again.
    fn cut(&mut self, span: &Span) {
        for index in 0..self.0.len() {
            let Mark { bytes, origin } = &mut self.0[index];
            // Cutting out the rows of a 2-D view leaves a mark for each gap, so that is done only for poisoned bytes.
            if !span.overlaps(bytes) || (span.has_gaps() && !origin.has_failed()) {
                continue;
            }
            let slots = std::mem::take(&mut origin.slots);
            if span.has_gaps() || bytes.start < span.start || span.end < bytes.end {
                let origin = Origin {
                    slots,
                    ..origin.clone()
                };
                let rest = span.outside(bytes.clone()).map(|bytes| Mark {
                    bytes,
                    origin: origin.clone(),
                });
                self.0.extend(rest);
            }
        }
    }

    fn add(&mut self, bytes: Range<usize>, epoch: &Arc<Epoch>, slots: Slots, seq: Seq) {
        if slots == 0 || bytes.is_empty() {
            return;
        }
        let is_same = |mark: &&mut Mark| mark.bytes == bytes && mark.origin.is_in(epoch);
        if let Some(mark) = self.0.iter_mut().find(is_same) {
            return mark.origin.add(slots, seq);
        }
        self.drop_good();
        let mut new = Mark {
            bytes,
            origin: Origin {
                epoch: epoch.clone(),
                slots,
                seq,
            },
        };
        let is_undecided = |mark: &Mark| mark.origin.is_in(epoch) && !mark.origin.has_failed();
        if is_undecided(&new) && self.0.iter().filter(|mark| is_undecided(mark)).count() >= MERGE_AT
        {
            for Mark { bytes, origin } in self.0.extract_if(.., |mark| is_undecided(mark)) {
                new.bytes = new.bytes.start.min(bytes.start)..new.bytes.end.max(bytes.end);
                new.origin.add(origin.slots, origin.seq);
            }
        }
        self.0.push(new);
    }

    fn drop_good(&mut self) {
        self.0.retain(|mark| !mark.origin.is_good());
    }
}

impl Access<'_> {
    /// The failed launches behind the data that it uses. The work that writes that data must have finished.
    pub(crate) fn poison(&self) -> Result<Vec<Origin>> {
        let mut origins: Vec<_> = (self.allocation.uses().marks.origins(self).cloned()).collect();
        origins.iter().try_for_each(Origin::look_for_panics)?;
        origins.retain(Origin::has_failed);
        Ok(origins)
    }
}
