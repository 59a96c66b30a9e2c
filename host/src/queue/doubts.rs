//! Keeps a panic with its data after one thread has taken it, so that no other thread uses that data unawares.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::failures::REMEMBERED;
use super::{Incident, Seq};
use crate::{Result, lock};

/// A queue's latest reported panics, each with the first and last operation whose results it puts in doubt.
#[derive(Default)]
pub(crate) struct Doubts {
    /// No later operation is in doubt, which spares nearly every check the lock.
    last: AtomicU64,
    spans: Mutex<Vec<(Arc<Incident>, Seq, Seq)>>,
}

impl Doubts {
    pub(super) fn add(&self, incident: &Arc<Incident>, first: Seq, last: Seq) {
        let mut spans = lock(&self.spans);
        if spans.len() == REMEMBERED {
            spans.remove(0);
        }
        spans.push((incident.clone(), first, last));
        self.last.fetch_max(last, Ordering::AcqRel);
    }

    /// Whether the results of the operation `seq` are in doubt.
    pub(crate) fn cover(&self, seq: Seq) -> bool {
        self.find(seq, |_| true).is_some()
    }

    /// Returns a panic that puts the operation `seq` in doubt, unless this thread has had it.
    #[inline]
    pub(crate) fn check(&self, seq: Seq) -> Result<()> {
        self.find(seq, Incident::is_news_to_this_thread)
            .map_or(Ok(()), |incident| Err(incident.report()))
    }

    #[inline]
    fn find(&self, seq: Seq, is_meant: fn(&Incident) -> bool) -> Option<Arc<Incident>> {
        if seq > self.last.load(Ordering::Acquire) {
            return None;
        }
        lock(&self.spans)
            .iter()
            .find(|(incident, first, last)| (*first..=*last).contains(&seq) && is_meant(incident))
            .map(|(incident, ..)| incident.clone())
    }
}
