//! Holds the ranks of one process to the same calls.
//!
//! Between such ranks RCCL writes straight into the peer's buffer, as many elements as the sender has. Between
//! processes it goes through buffers of its own, so a mismatch there hangs or gives wrong values, and nothing worse.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, Weak};

use super::{CollectiveError, Id};
use crate::lock;

/// The order in which two ranks must make the same calls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel {
    Everyone,
    Messages { from: usize, to: usize },
}

/// The ranks of one communicator that are in this process.
#[derive(Default)]
pub(super) struct Agreement {
    ranks: BTreeSet<usize>,
    /// By the rank that made them and the rank that has yet to: the calls, in words.
    ahead: BTreeMap<(Channel, usize, usize), VecDeque<String>>,
}

impl Agreement {
    /// A rank must join before it starts RCCL's communicator, which waits for all the others.
    pub(super) fn join(id: Id, rank: usize) -> Arc<Mutex<Self>> {
        static ALL: Mutex<BTreeMap<Id, Weak<Mutex<Agreement>>>> = Mutex::new(BTreeMap::new());
        let mut all = lock(&ALL);
        all.retain(|_, agreement| agreement.strong_count() > 0);
        let agreement = all.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(id, Arc::downgrade(&agreement));
        lock(&agreement).ranks.insert(rank);
        agreement
    }

    /// Notes `rank`'s next call on each of some channels, unless one differs from another rank's.
    pub(super) fn enter(
        &mut self,
        rank: usize,
        calls: &[(Channel, String)],
    ) -> Result<(), CollectiveError> {
        let mut pairs = Vec::new();
        for (channel, call) in calls {
            for &peer in self.ranks.iter().filter(|&&peer| peer != rank) {
                if matches!(*channel, Channel::Messages { from, to } if peer != from && peer != to)
                {
                    continue;
                }
                let theirs = self
                    .ahead
                    .get(&(*channel, peer, rank))
                    .and_then(VecDeque::front);
                if let Some(there) = theirs.filter(|there| *there != call) {
                    let (here, there) = (call.clone(), there.clone());
                    return Err(CollectiveError::Disagreement { here, there });
                }
                pairs.push((*channel, peer, call));
            }
        }
        for (channel, peer, call) in pairs {
            let theirs = self.ahead.get_mut(&(channel, peer, rank));
            if theirs.and_then(VecDeque::pop_front).is_none() {
                let own = self.ahead.entry((channel, rank, peer)).or_default();
                own.push_back(call.clone());
            }
        }
        Ok(())
    }
}
