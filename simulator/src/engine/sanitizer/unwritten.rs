//! Keeps track of which bytes are written, and of loads and stores of those that are not.

use super::Sanitizer;
use super::access::Request;
use super::report::Cause;
use super::runs::Run;
use super::shadow::{Taint, word};
use crate::engine::finding::Checked;
use crate::engine::isa::{Action, Direction, Space};
use crate::engine::row::{LANES, lanes_of};
use crate::memory::{Allocation, Written, ones};

impl<'a> Sanitizer<'a> {
    /// A store may carry unwritten bytes along, as padding or in a spill, but nothing made from them.
    pub(super) fn check_stored_taints(&mut self, request: &mut Request) -> Checked {
        let Request { id, access, .. } = *request;
        let state = &self.groups[id.slot].waves[id.wave as usize];
        let (Some(shadow), Some(first)) = (&state.shadow, request.followed()) else {
            return Ok(());
        };
        let size = usize::from(access.bytes);
        for index in lanes_of(access.lanes) {
            let (lane, mut verbatim, mut source) = (request.first_lane + index, true, None);
            for byte in 0..size {
                let (register, shift) = (first + byte / 4, byte % 4 + request.shift as usize);
                let difference = word(access.wave, register, lane) ^ shadow.word(register, lane);
                if let difference @ 1.. = (difference >> (8 * shift)) as u8 {
                    request.unwritten[index] |= 1 << byte;
                    verbatim &= difference == u8::MAX;
                    source.get_or_insert(register);
                }
            }
            let Some(origin) = source.map(|register| shadow.origin(register)) else {
                continue;
            };
            let (pc, Taint { lane, cause, .. }) = (origin.pc, origin.taint(lane));
            let harmless = match (cause, access.space) {
                (Cause::Unwritten { .. }, Space::Private) => true,
                (Cause::Unwritten { .. }, Space::Shared) => verbatim,
                (Cause::Unwritten { beside_data, .. }, Space::Global) => {
                    let whole = u64::from(request.unwritten[index]) == ones(size as u64);
                    verbatim && (!whole || beside_data)
                }
                (_, space) => {
                    request.unwritten[index] = 0;
                    space == Space::Private
                }
            };
            if !harmless {
                return self.blame(id, pc, lane, cause);
            }
        }
        Ok(())
    }

    /// Marks the bytes that a run writes, and taints those that it reads and nothing wrote.
    pub(super) fn check_written(
        &mut self,
        request: &Request,
        run: &Run,
        owner: Option<&'a Allocation>,
    ) -> Checked {
        let Request { id, access, .. } = *request;
        let (space, lane) = (access.space, request.first_lane + run.lanes.start);
        let stride = u64::from(self.launch.private_bytes);
        for (line, bytes) in run.lines() {
            let group = &self.groups[id.slot];
            let (written, base): (&Written, u64) = match owner {
                Some(Allocation { written: None, .. }) => break,
                Some(Allocation {
                    written: Some(written),
                    base,
                    ..
                }) => (written, *base),
                None if space == Space::Shared => (&group.written, 0),
                None => (
                    &group.waves[id.wave as usize].private,
                    (lane as u64 * stride).wrapping_neg(),
                ),
            };
            let offset = line.wrapping_sub(base);
            if access.direction == Direction::Write {
                written.set(offset, bytes, !carried(request, run, line));
                continue;
            }
            let state = written.get(offset);
            let mut unwritten = bytes & !state;
            if access.direction == Direction::Atomic || self.steps[access.pc].load.guesses {
                // An atomic of less than a word reads its neighbours too.
                let any = (state | state >> 1 | state >> 2 | state >> 3) & (u64::MAX / 15);
                unwritten &= !(any * 15);
            }
            let cause = |address: u64| Cause::Unwritten {
                space,
                address,
                beside_data: state >> ((address - line) & !3) & 15 != 0,
            };
            if let Some(Action::Atomic { operation, .. }) = access.action {
                written.set(offset, bytes, u64::MAX);
                if unwritten != 0 && !operation.names[0].starts_with("swap") {
                    let address = line + u64::from(unwritten.trailing_zeros());
                    let lane = request.first_lane + run.lanes_at(address).start;
                    self.blame(id, access.pc, lane, cause(address))?;
                    continue;
                }
            }
            if unwritten != 0 && self.suspended.is_none() {
                self.taint(request, run, line, unwritten, &cause);
            }
        }
        Ok(())
    }

    /// Taints what a run loads from some `bytes` of a line.
    #[cold]
    pub(super) fn taint(
        &mut self,
        request: &Request,
        run: &Run,
        line: u64,
        bytes: u64,
        cause: &dyn Fn(u64) -> Cause,
    ) {
        let (Request { id, access, .. }, Some(first)) = (request, request.followed()) else {
            return;
        };
        let taints = &mut self.groups[id.slot].waves[id.wave as usize].taints;
        for address in lanes_of(bytes).map(|byte| line + byte as u64) {
            for index in run.lanes_at(address) {
                let byte = (address - access.addresses[index] + request.shift) as usize;
                let (register, lane) = (first + byte / 4, request.first_lane + index);
                let bits = 0xff << (byte % 4 * 8);
                match taints.last_mut() {
                    Some(last) if (last.register, last.lane) == (register, lane) => {
                        last.bits |= bits;
                    }
                    _ => taints.push(Taint {
                        register,
                        lane,
                        bits,
                        cause: cause(address),
                    }),
                }
            }
        }
    }
}

/// The bytes of a line into which a run stores unwritten ones.
fn carried(request: &Request, run: &Run, line: u64) -> u64 {
    if request.unwritten == [0; LANES] {
        return 0;
    }
    run.lanes.clone().fold(0, |bytes, lane| {
        let own = u64::from(request.unwritten[lane]);
        let distance = |bytes: u64| bytes.min(64) as u32;
        bytes
            | match request.access.addresses[lane] {
                address if address < line => own.unbounded_shr(distance(line - address)),
                address => own.unbounded_shl(distance(address - line)),
            }
    })
}
