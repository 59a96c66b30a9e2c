//! Finds two streams that use the same bytes in no defined order.
//!
//! Each job gets a vector clock when it is queued, so the verdict rests on what the program asked
//! for and not on the order in which the jobs happened to run. All host threads share one clock,
//! because they can order themselves by means that the simulator does not see.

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
        self.at(earlier.lane) >= earlier.serial
    }
}

struct Use {
    footprint: Footprint,
    lane: usize,
    serial: u64,
    work: Arc<str>,
    stream: StreamName,
}

impl Use {
    fn describe(&self) -> String {
        let verb = match self.footprint.manner {
            Manner::Read => "reads",
            Manner::Write => "writes",
            Manner::Atomic => "atomically accesses",
        };
        format!("{} on {} {verb}", self.work, self.stream)
    }

    fn check_against(&self, other: &Self) -> Result {
        let Footprint {
            owner,
            manner,
            ref extent,
        } = self.footprint;
        let compatible = manner == other.footprint.manner && manner != Manner::Write;
        let overlap = (!compatible).then(|| extent.first_overlap(&other.footprint.extent));
        let Some(Some(address)) = overlap else {
            return Ok(());
        };
        let (first, second) = if self.serial < other.serial {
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
}

impl Runtime {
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
    pub(super) fn check_order(&mut self, job: &Job, footprints: Vec<Footprint>) -> Result {
        let (stream, lane) = (
            self.stream_name(job.point.stream),
            self.stream(job.point.stream).lane,
        );
        let Some(hazards) = &mut self.hazards else {
            return Ok(());
        };
        let work: Arc<str> = job.work.to_string().into();
        let mut verdict = Ok(());
        for footprint in footprints {
            let Footprint { owner, manner, .. } = footprint;
            if !self.heap.is_live(&owner) {
                continue;
            }
            let new = Use {
                footprint,
                lane,
                serial: job.point.serial,
                work: work.clone(),
                stream,
            };
            let uses = hazards.uses.entry(owner.serial).or_default();
            uses.retain(|old| {
                if !job.clock.is_after(old) {
                    verdict = verdict.clone().and_then(|()| new.check_against(old));
                    return true;
                }
                let superseded = [Manner::Write, old.footprint.manner].contains(&manner)
                    && new.footprint.extent.covers(&old.footprint.extent);
                let settled = hazards.host.is_after(old)
                    && self.queues.fronts().all(|next| next.clock.is_after(old));
                !superseded && !settled
            });
            if uses.len() == HISTORY {
                uses.pop_front();
            }
            uses.push_back(new);
        }
        verdict
    }
}
