//! The checks of `REDWAVE_SIM_CHECK=all` inside a kernel.
//!
//! `access` holds each access against the `record`s of earlier ones, and `order` says which of those
//! come first. A load that may be harmless is not reported at once: a `shadow` finds out whether its
//! value matters. `waits` keeps the counters of outstanding loads.

mod access;
mod barriers;
mod global;
mod lanes;
mod order;
mod record;
mod report;
mod runs;
mod shadow;
mod state;
mod unwritten;
mod waits;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use self::global::History;
use self::order::{Caches, Releases, Synchronisation};
use self::record::Time;
use self::report::{Cause, register_name};
use self::shadow::{Shadow, Taint};
use self::state::Group;
use super::code::Code;
use super::dataflow::Step;
use super::finding::{Checked, Fault, Finding, Hazard, LaneFault};
use super::isa::{Control, Direction, Op, Scope};
use super::launch::Launch;
use super::observer::{Access, Observer, WaveId};
use super::wave::Wave;
use crate::memory::{Allocation, Footprint};

/// How many instructions a core goes on after a read of unwritten memory. The write may be about to
/// come, which makes it a race, and that finding has more to say.
const RACE_WINDOW: u32 = 1 << 20;

/// What the cores of a launch share.
pub(super) struct Ledger {
    history: History,
    releases: Releases,
    /// When each workgroup first acquired from the device.
    acquires: Mutex<HashMap<u32, Time>>,
}

impl Ledger {
    pub(super) fn new() -> Self {
        Self {
            history: History::new(),
            releases: Releases::default(),
            acquires: Mutex::default(),
        }
    }

    pub(super) fn into_footprints(self, launch: &Launch) -> Vec<Footprint> {
        let acquires = (self.acquires.into_inner()).unwrap_or_else(PoisonError::into_inner);
        let done = Synchronisation::new(self.releases, acquires, launch.wave_size);
        self.history.into_footprints(launch.dispatch.memory, &done)
    }
}

/// One core's checks.
pub(super) struct Sanitizer<'a> {
    launch: &'a Launch<'a>,
    ledger: &'a Ledger,
    steps: &'a [Step],
    caches: Caches,
    /// By [`WaveId::slot`].
    groups: Vec<Group>,
    now: Time,
    /// The time at which the current instruction began.
    began: Time,
    /// The allocation that was used last.
    recent: Option<&'a Allocation>,
    /// A read of unwritten memory with its workgroup's number, and the instructions since.
    suspended: Option<(u64, Finding)>,
    since_suspended: u32,
}

impl<'a> Sanitizer<'a> {
    pub(super) fn new(launch: &'a Launch<'a>, ledger: &'a Ledger) -> Self {
        let code = &launch.dispatch.kernel.code;
        Self {
            launch,
            ledger,
            steps: code.dataflow(),
            caches: Caches::of(launch),
            groups: Vec::new(),
            now: 0,
            began: 0,
            recent: None,
            suspended: None,
            since_suspended: 0,
        }
    }

    /// The finding to report, given the one that stopped the core.
    pub(super) fn conclude(self, failure: Option<(u64, Finding)>) -> Option<(u64, Finding)> {
        match failure {
            Some((_, ref finding)) if finding.is_race() => failure,
            _ => self.suspended.or(failure),
        }
    }

    /// Reports what instruction `pc` did in `lane`.
    #[cold]
    fn blame(&mut self, id: WaveId, pc: usize, lane: usize, cause: Cause) -> Checked {
        let is_unwritten = matches!(cause, Cause::Unwritten { .. });
        if is_unwritten && self.suspended.is_some() {
            return Ok(());
        }
        let hazard = cause.describe(self.launch, id.workgroup);
        if !is_unwritten {
            return Err(found(hazard, pc, lane));
        }
        let thread = id.wave as usize * self.launch.wave_size + lane;
        let site = self.launch.site(id.workgroup, thread, pc);
        self.suspended = Some((id.workgroup, self.launch.finding(hazard.into(), site)));
        Ok(())
    }

    /// Finishes with the wave's last instruction, and runs the next in its shadow.
    fn follow_taints(&mut self, id: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked {
        let state = &mut self.groups[id.slot].waves[id.wave as usize];
        let at = |pc: usize| (&code.instructions[pc].op, &self.steps[pc]);
        let ((last_op, last_step), (op, step)) = (at(state.last_pc), at(pc));
        (state.shadow).take_if(|shadow| !shadow.catch_up(wave, last_op, last_step));
        if !state.taints.is_empty() {
            let taints = std::mem::take(&mut state.taints);
            Shadow::taint(&mut state.shadow, wave, state.last_pc, taints);
        }
        let Some(shadow) = &mut state.shadow else {
            return Ok(());
        };
        if let Some((register, lane)) = shadow.decides(wave, op, step) {
            let origin = shadow.origin(register);
            let (pc, Taint { lane, cause, .. }) = (origin.pc, origin.taint(lane));
            state.shadow = None;
            return self.blame(id, pc, lane, cause);
        }
        (state.shadow).take_if(|shadow| !shadow.step(wave, op, step));
        Ok(())
    }

    /// Takes note of the writes that the wave's last instruction may have read. Only now is it sure
    /// that another core has recorded them.
    fn observe_flags(&mut self, id: WaveId) {
        self.groups[id.slot].has_polled = true;
        let state = &mut self.groups[id.slot].waves[id.wave as usize];
        for (address, bytes) in state.polled.drain(..) {
            let latest = self.ledger.history.with(address, |line| {
                let writes = line
                    .overlapping(bytes)
                    .filter(|old| old.direction != Direction::Read);
                writes.map(|write| write.time).max().unwrap_or(0)
            });
            state.standing.known.observe(latest);
            self.now = self.now.max(latest);
        }
    }
}

#[cold]
fn found(hazard: Hazard, pc: usize, lane: usize) -> Box<LaneFault> {
    let mut fault = Fault::from(hazard).in_lane(lane);
    fault.pc = Some(pc);
    fault
}

impl Observer for Sanitizer<'_> {
    fn start(&mut self, slot: usize) {
        if slot == self.groups.len() {
            self.groups.push(Group::new(self.launch));
        }
        self.groups[slot].reset();
    }

    fn barrier(&mut self, slot: usize) {
        let group = &mut self.groups[slot];
        group.met.learn(&group.offered);
        (group.barrier, group.last_barrier) = (None, self.now);
    }

    fn instruction(&mut self, id: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked {
        if let Some((_, finding)) = &self.suspended {
            self.since_suspended += 1;
            if self.since_suspended > RACE_WINDOW {
                return Err((*finding.fault).clone().into());
            }
        }
        let (op, step, index) = (&code.instructions[pc].op, &self.steps[pc], id.wave as usize);
        let state = &self.groups[id.slot].waves[index];
        let tainted = state.shadow.is_some() || !state.taints.is_empty();
        if !state.polled.is_empty() {
            self.observe_flags(id);
        }
        if tainted {
            self.follow_taints(id, code, pc, wave)?;
        }
        let group = &mut self.groups[id.slot];
        let state = &mut group.waves[index];
        state.last_pc = pc;
        if std::mem::take(&mut state.at_barrier) {
            state.standing.known.learn(&group.met);
        }
        if let Some((register, load)) = state.waits.awaited(&step.reads) {
            let (register, load) = (register_name(register), code.locate(load).to_string());
            return Err(Fault::from(Hazard::MissingWait { register, load }).into());
        }
        state.waits.issue(pc, op, code.details[pc].class, step);
        match op {
            Op::Wait(wait) => {
                state.waits.wait(*wait);
                state.standing.waited(&state.waits);
            }
            Op::Memory(_) | Op::ScalarLoad(_) => {
                self.now = self.now.saturating_add(1);
                self.began = self.now;
            }
            Op::Control(Control::Cache(cache)) => {
                state.standing.cache(*cache, self.now);
                let acquires = cache.invalidate && cache.scope >= Scope::Device && group.has_polled;
                if acquires && !std::mem::replace(&mut group.has_acquired, true) {
                    let mut all =
                        (self.ledger.acquires.lock()).unwrap_or_else(PoisonError::into_inner);
                    all.insert(id.workgroup as u32, self.now);
                }
            }
            Op::Control(Control::Barrier { signal, wait, .. }) => {
                state.at_barrier = *wait;
                if *signal {
                    return self.arrive(id, pc, wave.exec());
                }
            }
            Op::End => {
                group.departed.extend(state.last_write);
                state.waits.restart();
                state.standing.waited(&state.waits);
                state.standing.offer(index, self.now, &mut group.offered);
            }
            Op::Lanes(_) | Op::Vector(_) => {
                let masked = self.launch.waves[index].1 & !wave.exec();
                lanes::taint_masked(state, code, wave, op, masked);
            }
            _ => {}
        }
        Ok(())
    }

    fn access(&mut self, id: WaveId, access: &Access) -> Checked {
        self.check_access(id, access)
    }
}
