//! Finds two streams that use the same bytes in no defined order.
//!
//! Each job gets a vector clock when it is queued, so the verdict rests on what the program asked
//! for and not on the order in which the jobs happened to run. All host threads share one clock,
//! because they can order themselves by means that the simulator does not see. Only a hand-off
//! through a flag in memory depends on what ran.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::queues::Job;
use super::stream::StreamName;
use super::{Code, Error, Result, Runtime, Stream};
use crate::engine::Finding;
use crate::memory::{Allocation, Footprint, Manner};

/// How many uses of one allocation are remembered while something could still race with them.
const HISTORY: usize = 1024;

/// For each lane, the serial of the last job there that is known to come first.
#[derive(Clone, Default)]
pub(super) struct Clock(Vec<u64>);

impl Clock {
    fn at(&self, lane: usize) -> u64 {
        self.0.get(lane).copied().unwrap_or(0)
    }

    pub(super) fn advance(&mut self, lane: usize, serial: u64) {
        self.0.resize(self.0.len().max(lane + 1), 0);
        self.0[lane] = self.0[lane].max(serial);
    }

    pub(super) fn join(&mut self, other: &Self) {
        other
            .0
            .iter()
            .enumerate()
            .for_each(|(lane, serial)| self.advance(lane, *serial));
    }

    fn is_after(&self, earlier: &Use) -> bool {
        self.has_seen(&earlier.job)
    }

    fn has_seen(&self, job: &Finished) -> bool {
        self.at(job.lane) >= job.serial
    }
}

/// A job that has used memory.
struct Finished {
    lane: usize,
    serial: u64,
    clock: Clock,
    moment: Moment,
    work: String,
    stream: StreamName,
}

/// How many times jobs' uses have been checked.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(u64);

struct Use {
    footprint: Footprint,
    job: Arc<Finished>,
}

/// One kernel set a flag, and another acquired it.
struct HandOff {
    giver: Arc<Finished>,
    taker: Arc<Finished>,
}

impl HandOff {
    /// The hand-off, if `giver` may have set a flag that `taker` acquired.
    fn between(giver: &Use, taker: &Use) -> Option<Self> {
        let (given, taken) = (&giver.footprint, &taker.footprint);
        let is_flag = matches!(given.manner, Manner::Atomic | Manner::Unmarked)
            && matches!(taken.manner, Manner::Atomic | Manner::Poll)
            && taken.fences.acquired
            && given.extent.first_overlap(&taken.extent).is_some();
        is_flag.then(|| Self {
            giver: giver.job.clone(),
            taker: taker.job.clone(),
        })
    }

    fn orders(&self, earlier: &Use, later: &Use) -> bool {
        let before = match earlier.job.serial == self.giver.serial {
            true => earlier.footprint.fences.released,
            false => self.giver.clock.is_after(earlier),
        };
        let after = match later.job.serial == self.taker.serial {
            true => later.footprint.fences.acquired,
            false => later.job.clock.has_seen(&self.taker),
        };
        before && after
    }
}

impl Use {
    fn describe(&self) -> String {
        let verb = match self.footprint.manner {
            Manner::Read => "reads",
            Manner::Write | Manner::Unmarked => "writes",
            Manner::Atomic | Manner::Poll => "atomically accesses",
        };
        format!("{} on {} {verb}", self.job.work, self.job.stream)
    }

    fn check_against(&self, other: &Self, hand_offs: &VecDeque<HandOff>) -> Result {
        let Footprint {
            owner,
            manner,
            ref extent,
            ..
        } = self.footprint;
        let compatible = manner.can_share_with(other.footprint.manner);
        let overlap = (!compatible).then(|| extent.first_overlap(&other.footprint.extent));
        let Some(Some(address)) = overlap else {
            return Ok(());
        };
        if (hand_offs.iter()).any(|it| it.orders(self, other) || it.orders(other, self)) {
            return Ok(());
        }
        let (first, second) = if self.job.serial < other.job.serial {
            (self, other)
        } else {
            (other, self)
        };
        Err(Code::LaunchFailure.because(format!(
            "unordered use of a buffer by two streams: {} offset {} of {owner}, and {} it with no \
             event or synchronisation between them",
            first.describe(),
            address - owner.base,
            second.describe(),
        )))
    }
}

#[derive(Default)]
pub(super) struct Hazards {
    /// The work that the host has seen finish.
    pub(super) host: Clock,
    /// By allocation serial.
    uses: HashMap<u64, VecDeque<Use>>,
    hand_offs: VecDeque<HandOff>,
    now: Moment,
    lanes: usize,
    spare_lanes: Vec<usize>,
}

impl Hazards {
    pub(super) fn take_lane(&mut self) -> usize {
        self.spare_lanes.pop().unwrap_or_else(|| {
            self.lanes += 1;
            self.lanes - 1
        })
    }

    /// Takes a destroyed stream's lane back, if all later work is sure to follow that stream's.
    pub(super) fn return_lane(&mut self, stream: &Stream) -> bool {
        let seen = self.host.at(stream.lane) >= stream.clock.at(stream.lane);
        self.spare_lanes.extend(seen.then_some(stream.lane));
        seen
    }

    pub(super) fn forget(&mut self, allocation: &Allocation) {
        self.uses.remove(&allocation.serial);
    }

    /// Notes the flags that a job which ran from `began` has shared with unordered jobs.
    fn find_hand_offs(&mut self, new: &Use, began: Moment) {
        let uses = self.uses.get(&new.footprint.owner.serial).into_iter();
        for old in uses.flatten().filter(|old| !new.job.clock.is_after(old)) {
            let concurrent = old.job.moment > began;
            let given = concurrent.then(|| HandOff::between(new, old)).flatten();
            self.hand_offs
                .extend(HandOff::between(old, new).into_iter().chain(given));
        }
        let excess = self.hand_offs.len().saturating_sub(HISTORY);
        self.hand_offs.drain(..excess);
    }
}

impl Runtime {
    pub(super) fn moment(&self) -> Moment {
        self.hazards.as_ref().map(|it| it.now).unwrap_or_default()
    }

    /// Notes that the host has seen the work up to `clock` finish.
    pub(super) fn observe(&mut self, clock: &Clock) {
        if let Some(hazards) = &mut self.hazards {
            hazards.host.join(clock);
        }
    }

    /// Adds the likely cause to a read of unwritten memory: a writer that `job` has overtaken.
    pub(super) fn explain(&self, job: &Job, finding: Finding) -> Error {
        let lane = self.stream(job.point.stream).lane;
        let writer = finding.unwritten_allocation().and_then(|allocation| {
            self.queues.jobs().find(|other| {
                other.point.stream != job.point.stream
                    && other.clock.at(lane) < job.point.serial
                    && other.work.may_write(&allocation)
            })
        });
        let Some(writer) = writer else {
            return finding.into();
        };
        Code::LaunchFailure.because(format!(
            "{finding}; this looks like unordered use of a buffer by two streams: nothing makes {} \
             wait for {} on {}, which has yet to use it",
            self.stream_name(job.point.stream),
            writer.work,
            self.stream_name(writer.point.stream),
        ))
    }

    /// Remembers what `job` used, and reports the first conflict with a job that is not ordered
    /// before it.
    pub(super) fn check_order(
        &mut self,
        job: &Job,
        began: Moment,
        footprints: Vec<Footprint>,
    ) -> Result {
        let (stream, lane) = (
            self.stream_name(job.point.stream),
            self.stream(job.point.stream).lane,
        );
        let Some(hazards) = &mut self.hazards else {
            return Ok(());
        };
        hazards.now.0 += 1;
        let finished = Arc::new(Finished {
            lane,
            serial: job.point.serial,
            clock: job.clock.clone(),
            moment: hazards.now,
            work: job.work.to_string(),
            stream,
        });
        let live = (footprints.into_iter()).filter(|it| self.heap.is_live(&it.owner));
        let all: Vec<Use> = live
            .map(|footprint| Use {
                footprint,
                job: finished.clone(),
            })
            .collect();
        (all.iter()).for_each(|new| hazards.find_hand_offs(new, began));
        let mut verdict = Ok(());
        for new in all {
            let Footprint { owner, manner, .. } = new.footprint;
            let uses = hazards.uses.entry(owner.serial).or_default();
            uses.retain(|old| {
                if !job.clock.is_after(old) {
                    verdict = verdict
                        .clone()
                        .and_then(|()| new.check_against(old, &hazards.hand_offs));
                    return true;
                }
                let superseded = [Manner::Write, Manner::Unmarked, old.footprint.manner]
                    .contains(&manner)
                    && new.footprint.extent.covers(&old.footprint.extent);
                let is_before_all = hazards.host.is_after(old)
                    && self.queues.fronts().all(|next| next.clock.is_after(old));
                !superseded && !is_before_all
            });
            if uses.len() == HISTORY {
                uses.pop_front();
            }
            uses.push_back(new);
        }
        verdict
    }
}
