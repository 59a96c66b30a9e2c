//! Which accesses come before which.
//!
//! Times are Lamport's: each core counts its accesses, and skips ahead past any write that it
//! observes. A wave *offers* what it has finished at each barrier and each store, since any store
//! may be a flag. Another wave of the workgroup learns of that at the barrier, or by an atomic read.
//! Between workgroups, one time stands for all that was learned: whatever any workgroup had
//! *published* by the latest write observed. That orders more than the memory model does, so it can
//! hide a race but never invents one, and it takes constant space for each wave.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::record::{Reach, Record, Time};
use super::waits::{Ticket, Waits};
use crate::engine::isa::{CacheOp, Direction, Scope, Space};
use crate::engine::launch::Launch;
use crate::engine::processor::Family;
use crate::memory::Fences;

/// What a processor needs for a hand-off.
#[derive(Clone, Copy)]
pub(super) struct Caches {
    /// A workgroup spans two compute units, so its waves must wait for stores and invalidate.
    split_workgroups: bool,
    /// Other workgroups see plain stores only after a write-back.
    write_back: bool,
    /// An atomic store has scope bits.
    pub(super) marked_stores: bool,
}

impl Caches {
    pub(super) fn of(launch: &Launch) -> Self {
        let kernel = launch.dispatch.kernel;
        let family = kernel.processor.family;
        let write_back = kernel.processor.has_scope_bits();
        let wgp_mode = kernel.metadata.descriptor.rsrc1 >> 29 & 1 == 1;
        Self {
            split_workgroups: family != Family::Cdna && wgp_mode,
            write_back,
            marked_stores: write_back || family == Family::Rdna4,
        }
    }
}

/// Up to when another wave's accesses are known to come first.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// All but its plain global stores.
    issued: Time,
    stored: Time,
    /// Those stores that a plain load is sure to see.
    visible: Time,
}

/// What a wave knows, or what its workgroup's waves have offered.
#[derive(Clone, Default)]
pub(super) struct Knowledge {
    waves: Vec<Progress>,
    /// When the workgroup's waves last met, and last wrote their caches back.
    met: Time,
    written_back: Time,
    /// The latest write observed at device scope, and its value at the last invalidation.
    observed: Time,
    acquired: Time,
}

impl Knowledge {
    pub(super) fn reset(&mut self, waves: usize) {
        self.waves.clear();
        self.waves.resize(waves, Progress::default());
        (self.met, self.written_back, self.observed, self.acquired) = (0, 0, 0, 0);
    }

    pub(super) fn learn(&mut self, other: &Self) {
        for (own, other) in self.waves.iter_mut().zip(&other.waves) {
            own.issued = own.issued.max(other.issued);
            own.stored = own.stored.max(other.stored);
        }
        self.met = self.met.max(other.met);
        self.learn_of_device(other);
    }

    fn learn_of_device(&mut self, other: &Self) {
        self.written_back = self.written_back.max(other.written_back);
        self.observed = self.observed.max(other.observed);
        self.acquired = self.acquired.max(other.acquired);
    }

    pub(super) fn observe(&mut self, time: Time) {
        self.observed = self.observed.max(time);
    }
}

/// One wave's side of the order.
#[derive(Default)]
pub(super) struct Standing {
    pub(super) known: Knowledge,
    /// The oldest global store that it has not waited for, and the time before that.
    unfinished: Option<(Ticket, Time)>,
    last_store: Time,
    /// At its last write-back: the time, and `known.met`.
    written_back: (Time, Time),
    /// How far its own stores and the other waves' have been published.
    published: (Time, Time),
}

impl Standing {
    pub(super) fn reset(&mut self, waves: usize) {
        self.known.reset(waves);
        (self.unfinished, self.last_store) = (None, 0);
        (self.written_back, self.published) = ((0, 0), (0, 0));
    }

    fn stored(&self, now: Time) -> Time {
        self.unfinished.map_or(now, |(_, before)| before)
    }

    pub(super) fn store(&mut self, ticket: Ticket, now: Time) {
        self.unfinished.get_or_insert((ticket, now - 1));
        self.last_store = now;
    }

    /// Moves the write that it is making to a later time, which follows the one it replaces.
    pub(super) fn retime(&mut self, wave: usize, now: Time, to: &mut Knowledge) {
        self.last_store = now;
        self.offer(wave, now, to);
    }

    pub(super) fn waited(&mut self, waits: &Waits) {
        self.unfinished.take_if(|(store, _)| waits.is_done(*store));
    }

    pub(super) fn cache(&mut self, op: CacheOp, now: Time) {
        let known = &mut self.known;
        if op.write_back && op.scope >= Scope::Device {
            (self.written_back, known.written_back) = ((now, known.met), now);
        }
        if op.invalidate && op.scope >= Scope::Workgroup {
            for wave in &mut known.waves {
                wave.visible = wave.stored;
            }
        }
        if op.invalidate && op.scope >= Scope::Device {
            known.acquired = known.observed;
        }
    }

    pub(super) fn offer(&self, wave: usize, now: Time, to: &mut Knowledge) {
        (to.waves[wave].issued, to.waves[wave].stored) = (now, self.stored(now));
        to.met = now;
        to.learn_of_device(&self.known);
    }

    /// What a device-scope write would now release, if that is news. The workgroup's first global
    /// store was at `first_store`.
    pub(super) fn release(
        &mut self,
        caches: Caches,
        wave: usize,
        now: Time,
        first_store: Time,
    ) -> Option<Release> {
        let (own, others) = match self.written_back {
            (own, met) if caches.write_back => (own, met.max(self.known.written_back)),
            _ => (self.stored(now), self.known.met),
        };
        let own = own.min(self.last_store);
        let others = if others < first_store { 0 } else { others };
        let news = std::mem::replace(&mut self.published, (own, others)) != (own, others);
        news.then_some(Release {
            time: now,
            wave,
            own,
            others,
        })
    }

    /// Whether `old`, by another wave of this workgroup, comes before `new`.
    pub(super) fn follows_wave(
        &self,
        caches: Caches,
        space: Space,
        wave: usize,
        old: &Record,
        new: &Record,
    ) -> bool {
        let progress = self.known.waves[wave];
        let cached = caches.split_workgroups
            && space == Space::Global
            && old.direction == Direction::Write
            && old.reach < Reach::Workgroup;
        old.time
            <= match (cached, new.direction, new.reach) {
                (false, ..) => progress.issued,
                (true, Direction::Read, Reach::Plain) => progress.visible,
                (true, ..) => progress.stored,
            }
    }

    /// Whether `old`, by `wave` of another workgroup, comes before `new`.
    pub(super) fn follows_workgroup(
        &self,
        releases: &Releases,
        wave: usize,
        old: &Record,
        new: &Record,
    ) -> bool {
        let horizon = match (new.direction, new.reach) {
            (Direction::Read, Reach::Plain | Reach::Workgroup) => self.known.acquired,
            _ => self.known.observed,
        };
        let needs_release = old.direction == Direction::Write && old.reach < Reach::Device;
        old.time <= horizon && (!needs_release || releases.cover(old, wave, horizon))
    }
}

/// A write that followed a wave's stores up to `own`, and its workgroup's up to `others`.
pub(super) struct Release {
    time: Time,
    wave: usize,
    own: Time,
    others: Time,
}

/// What each workgroup has published, in order of time.
#[derive(Default)]
pub(super) struct Releases([Mutex<HashMap<u32, Vec<Release>>>; 32]);

impl Releases {
    fn shard(&self, workgroup: u32) -> MutexGuard<'_, HashMap<u32, Vec<Release>>> {
        let shard = &self.0[workgroup as usize % self.0.len()];
        shard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn publish(&self, workgroup: u32, release: Release) {
        let mut shard = self.shard(workgroup);
        shard.entry(workgroup).or_default().push(release);
    }

    fn cover(&self, store: &Record, wave: usize, horizon: Time) -> bool {
        let shard = self.shard(store.workgroup);
        let all = shard.get(&store.workgroup);
        all.is_some_and(|all| cover(all, store, wave, horizon))
    }
}

/// Whether one of a workgroup's releases up to `horizon` follows `store`, which `wave` made.
fn cover(all: &[Release], store: &Record, wave: usize, horizon: Time) -> bool {
    let later = &all[all.partition_point(|release| release.time < store.time)..];
    let mut known = later.iter().take_while(|release| release.time <= horizon);
    known.any(|it| store.time <= it.others || it.wave == wave && store.time <= it.own)
}

/// What the workgroups of a finished launch released, and when each first acquired.
pub(super) struct Synchronisation {
    releases: HashMap<u32, Vec<Release>>,
    acquires: HashMap<u32, Time>,
    wave_size: usize,
}

impl Synchronisation {
    pub(super) fn new(releases: Releases, acquires: HashMap<u32, Time>, wave_size: usize) -> Self {
        let shards = releases.0.into_iter().map(Mutex::into_inner);
        Self {
            releases: shards
                .flat_map(|shard| shard.unwrap_or_else(PoisonError::into_inner))
                .collect(),
            acquires,
            wave_size,
        }
    }

    pub(super) fn fences(&self, record: &Record) -> Fences {
        let wave = usize::from(record.thread) / self.wave_size;
        let is_flag = record.reach == Reach::Device;
        let is_covered = |all: &Vec<Release>| cover(all, record, wave, Time::MAX);
        Fences {
            released: is_flag
                || record.direction != Direction::Write
                || self.releases.get(&record.workgroup).is_some_and(is_covered),
            acquired: (self.acquires.get(&record.workgroup))
                .is_some_and(|&time| is_flag || time < record.time),
        }
    }
}
