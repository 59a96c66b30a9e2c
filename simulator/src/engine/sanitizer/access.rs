//! Checks one access for races.

use super::record::{Line, Reach, Record};
use super::report::Cause;
use super::runs::{Run, runs};
use super::shadow::word;
use super::waits::Counter;
use super::{Sanitizer, found};
use crate::engine::dataflow::{FIRST_ROW, Register};
use crate::engine::finding::{Checked, Hazard, Place};
use crate::engine::isa::{Action, Direction, Op, Scope, Space, Vgpr};
use crate::engine::observer::{Access, WaveId};
use crate::engine::row::{LANES, lanes_of};
use crate::memory::{Allocation, Kind, LINE, ones};

/// An access, and what follows from its instruction.
pub(super) struct Request<'a> {
    pub(super) id: WaveId,
    pub(super) access: &'a Access<'a>,
    pub(super) first_lane: usize,
    reach: Reach,
    /// The first register that it loads or stores, and where in that the bytes start.
    register: Option<Register>,
    pub(super) shift: u64,
    /// For each lane of a store, the bytes that carry unwritten ones along.
    pub(super) unwritten: [u16; LANES],
}

impl Request<'_> {
    /// The first register that it loads or stores, unless that is a temporary, which no shadow follows.
    pub(super) fn followed(&self) -> Option<Register> {
        let temporaries = FIRST_ROW..FIRST_ROW + Vgpr::V0.row();
        self.register.filter(|it| !temporaries.contains(it))
    }

    /// A hash, never 0, of what a lane of the wave stores.
    fn value(&self, lane: usize) -> u32 {
        let (bytes, first) = (usize::from(self.access.bytes), self.register.unwrap_or(0));
        let words = (0..bytes.div_ceil(4)).map(|it| word(self.access.wave, first + it, lane));
        let mask = ones(8 * bytes.min(4) as u64) as u32;
        let hash = words.fold(0x5bd1_e995_u32, |hash, word| {
            hash.rotate_left(11) ^ word >> (8 * self.shift) & mask
        });
        hash.max(1)
    }
}

impl<'a> Sanitizer<'a> {
    pub(super) fn check_access(&mut self, id: WaveId, access: &Access) -> Checked {
        let (register, high_half) = match (access.action, self.steps[access.pc].writes.first()) {
            (Some(&Action::Load { result, half, .. }), _) => {
                (Some(FIRST_ROW + result.row()), half == Some(true))
            }
            (Some(&Action::Store { data, high_half }), _) => {
                (Some(FIRST_ROW + data.row()), high_half)
            }
            (_, result) => (result.copied(), false),
        };
        let mut request = Request {
            id,
            access,
            first_lane: access.first_lane.unwrap_or(0),
            reach: self.reach(access),
            register,
            shift: 2 * u64::from(high_half),
            unwritten: [0; LANES],
        };
        if access.direction == Direction::Write {
            self.check_stored_taints(&mut request)?;
        }
        let size = u64::from(access.bytes);
        if access.space == Space::Private {
            return lanes_of(access.lanes).try_for_each(|lane| {
                let mut alone = runs(access.addresses, 1 << lane, 0, size);
                alone.try_for_each(|run| self.check_written(&request, &run, None))
            });
        }
        self.begin(&request)?;
        let sure = match size {
            _ if self.steps[access.pc].load.widened && size > 8 => size - 4,
            0 => return Ok(()),
            _ => size,
        };
        for run in runs(access.addresses, access.lanes, 0, sure) {
            self.check_run(&request, &run, true)?;
        }
        let widened = if sure < size { access.lanes } else { 0 };
        runs(access.addresses, widened, sure, 4)
            .try_for_each(|run| self.check_run(&request, &run, false))
    }

    fn reach(&self, access: &Access) -> Reach {
        let (load, global) = (self.steps[access.pc].load, access.space == Space::Global);
        let marked = match access.scope {
            _ if !global => Reach::Plain,
            Scope::Unit => Reach::Plain,
            Scope::Workgroup => Reach::Workgroup,
            Scope::Device | Scope::System => Reach::Device,
        };
        match access.direction {
            Direction::Read if load.guesses && global => Reach::Device,
            Direction::Read if !load.guesses && !load.polls => marked,
            Direction::Read | Direction::Atomic => marked.max(Reach::Workgroup),
            Direction::Write if global && self.caches.marked_stores => marked,
            Direction::Write if global && self.is_to_atomics(access) => Reach::Device,
            Direction::Write => Reach::Unmarked,
        }
    }

    /// Whether the kernel's signature shows what the instruction does not: that a store is atomic.
    fn is_to_atomics(&self, access: &Access) -> bool {
        let dispatch = self.launch.dispatch;
        let argument = |offset: usize| {
            Some(u64::from_le_bytes(
                *dispatch.arguments.get(offset..)?.first_chunk()?,
            ))
        };
        let is_atomic = |address: u64| {
            dispatch.kernel.atomics.iter().any(|&(offset, size)| {
                let extent = argument(offset).zip(argument(offset + 8));
                extent.is_some_and(|(start, len)| {
                    address.wrapping_sub(start) < len.saturating_mul(size)
                })
            })
        };
        lanes_of(access.lanes).all(|lane| is_atomic(access.addresses[lane]))
    }

    /// Does what an access to shared or global memory means for the wave, whatever its addresses.
    fn begin(&mut self, request: &Request) -> Checked {
        let Request { id, access, .. } = *request;
        self.check_barriers(id, access)?;
        let (group, index) = (&mut self.groups[id.slot], id.wave as usize);
        let (state, step) = (&mut group.waves[index], &self.steps[access.pc]);
        if access.space == Space::Shared && request.shift == 0 && access.bytes >= 4 {
            // Only its address says which counter a flat load is on.
            state.waits.expect(access.pc, Counter::Shared, step);
        }
        if access.direction == Direction::Read {
            return Ok(());
        }
        let standing = &mut state.standing;
        if access.space == Space::Global {
            if matches!(request.reach, Reach::Unmarked | Reach::Device)
                && let Some(release) =
                    standing.release(self.caches, index, self.now, group.first_store)
            {
                self.ledger.releases.publish(id.workgroup as u32, release);
            }
            if access.direction == Direction::Write {
                standing.store(state.waits.last_store(), self.now);
                group.first_store = group.first_store.min(self.now);
            }
        }
        standing.offer(index, self.now, &mut group.offered);
        Ok(())
    }

    fn owner(&mut self, address: u64) -> Option<&'a Allocation> {
        if !self.recent.is_some_and(|it| it.contains(address, 1)) {
            self.recent = self.launch.dispatch.memory.resolve(address, 1).ok();
        }
        self.recent
    }

    /// `sure` is false for bytes that the source may not ask for.
    fn check_run(&mut self, request: &Request, run: &Run, sure: bool) -> Checked {
        let Request { id, access, .. } = *request;
        let (space, lane) = (access.space, request.first_lane + run.lanes.start);
        let owner = match space {
            Space::Global => match self.owner(run.address) {
                // The kernel's arguments.
                None => return Ok(()),
                owner => owner,
            },
            _ => None,
        };
        if let Some(Action::Atomic { operation, .. }) = access.action
            && operation.is_float()
            && owner.is_some_and(|owner| owner.kind == Kind::Pinned { coherent: true })
        {
            let place = Place::of(self.launch, space, run.address);
            return Err(found(Hazard::FloatAtomic(place), access.pc, lane));
        }
        // A compiler hoists a load above its `if` only when the address is sure to be valid, as a named variable's is.
        let speculative = self.steps[access.pc].load.guarded
            && owner.is_none_or(|owner| owner.kind == Kind::Module)
            && lanes_of(access.lanes).all(|it| access.addresses[it] == run.address);
        let sure = sure && !speculative;
        let mut new = Record {
            bytes: 0,
            time: 0,
            workgroup: id.workgroup as u32,
            pc: access.pc as u32,
            value: 0,
            thread: (id.wave as usize * self.launch.wave_size + lane) as u16,
            start: 0,
            stride: run.stride as u8,
            size: run.size as u8,
            direction: access.direction,
            reach: request.reach,
        };
        let mut dissenter = None;
        if access.direction == Direction::Write {
            let value = request.value(lane);
            dissenter = (lane + 1..lane + run.lanes.len()).find(|it| request.value(*it) != value);
            new.value = if dissenter.is_none() { value } else { 0 };
        }
        // Another core must find the bytes written once it finds their record.
        self.check_written(request, run, owner)?;
        for (line, bytes) in run.lines() {
            (new.bytes, new.start) = (bytes, run.address.wrapping_sub(line) as i16);
            let (mut race, ledger) = (None, self.ledger);
            if space == Space::Global {
                ledger.history.with(line, |records| {
                    race = self.meet(request, records, new, sure);
                });
            } else {
                let index = (line / LINE) as usize;
                let mut records = std::mem::take(&mut self.groups[id.slot].lines[index]);
                race = self.meet(request, &mut records, new, sure);
                self.groups[id.slot].lines[index] = records;
            }
            let racer = |address: u64, other: Record| Cause::Race {
                space,
                address,
                other,
                direction: access.direction,
            };
            if let Some(lane) = dissenter.filter(|_| run.stride == 0 && !new.is_atomic()) {
                return self.blame(id, access.pc, lane, racer(run.address, new));
            }
            if let Some(other) = race {
                let contested = other.bytes & bytes;
                if sure {
                    let address = line + u64::from(contested.trailing_zeros());
                    let lane = request.first_lane + run.lanes_at(address).start;
                    return self.blame(id, access.pc, lane, racer(address, other));
                }
                self.taint(request, run, line, contested, &|at| racer(at, other));
            }
            if space == Space::Global && request.reach == Reach::Device && is_read(request) {
                let state = &mut self.groups[id.slot].waves[id.wave as usize];
                state.polled.push((line, bytes));
            }
        }
        Ok(())
    }

    /// Finds a record that `new` races with, and adds `new` to the line if it is `sure`.
    fn meet(
        &mut self,
        request: &Request,
        line: &mut Line,
        mut new: Record,
        sure: bool,
    ) -> Option<Record> {
        let Request { id, access, .. } = *request;
        let (group, space) = (&mut self.groups[id.slot], access.space);
        let (mut latest, mut signalled) = (0, false);
        for old in line.overlapping(new.bytes) {
            if old.direction != Direction::Read {
                latest = latest.max(old.time);
                let is_flag = new.is_atomic() || old.is_atomic();
                signalled |= is_flag && old.workgroup == new.workgroup;
            }
            // A relaxed atomic store is the same instruction as a plain one. It counts as atomic once the bytes are read atomically.
            if old.reach == Reach::Unmarked && new.direction == Direction::Read && new.is_atomic() {
                old.reach = new.reach;
            } else if new.reach == Reach::Unmarked && old.is_atomic() {
                let code = &self.launch.dispatch.kernel.code;
                let locks = || exchanges(&code.instructions[old.pc as usize].op);
                let recent = old.time > group.last_barrier;
                if space == Space::Global
                    || recent && (old.direction != Direction::Atomic || locks())
                {
                    new.reach = old.reach;
                }
            }
        }
        let standing = &mut group.waves[id.wave as usize].standing;
        if new.direction != Direction::Read {
            self.now = self.now.max(latest);
        }
        new.time = self.now;
        let wave_shift = self.launch.wave_size.trailing_zeros();
        let follows = |old: &Record| {
            let wave = usize::from(old.thread >> wave_shift);
            if old.workgroup != new.workgroup {
                standing.follows_workgroup(&self.ledger.releases, wave, old, &new)
            } else if wave != id.wave as usize {
                standing.follows_wave(self.caches, space, wave, old, &new)
            } else {
                // Lanes of one store clash if they bring different values.
                let byte = (old.bytes & new.bytes).trailing_zeros();
                let value = |it: &Record| request.value(it.thread_at(byte) % (1 << wave_shift));
                (old.pc, old.direction) != (new.pc, Direction::Write)
                    || old.time < self.began
                    || value(old) == value(&new)
            }
        };
        let race = line
            .overlapping(new.bytes)
            .find(|old| old.conflicts(&new, space) && !follows(old))
            .copied();
        if sure {
            line.remember(new, follows);
        }
        if signalled && is_read(request) {
            standing.known.learn(&group.offered);
        }
        if space == Space::Global && new.direction != Direction::Read && latest == self.now {
            standing.retime(id.wave as usize, self.now, &mut group.offered);
        }
        race
    }
}

/// Whether the wave gets to see what was in memory.
fn is_read(request: &Request) -> bool {
    request.access.direction != Direction::Write && request.register.is_some()
}

/// Whether an instruction could take a lock.
fn exchanges(op: &Op) -> bool {
    let Op::Memory(op) = op else { return false };
    matches!(op.action, Action::Atomic { operation, .. } if operation.names[0].contains("swap"))
}
