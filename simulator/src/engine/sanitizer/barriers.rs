//! Barriers that not all threads come to.
//!
//! Machine code does not say whether missing threads have returned, which a barrier allows. They had
//! not if they go on to do what comes after it.

use super::state::{Sighting, WaveState};
use super::{Sanitizer, found};
use crate::engine::finding::{Checked, Hazard};
use crate::engine::isa::Direction;
use crate::engine::observer::{Access, WaveId};

impl Sanitizer<'_> {
    /// The `active` lanes of a wave come to the barrier at `pc`.
    pub(super) fn arrive(&mut self, id: WaveId, pc: usize, active: u64) -> Checked {
        let (group, index) = (&mut self.groups[id.slot], id.wave as usize);
        let state = &mut group.waves[index];
        check_lanes(state, active)?;
        state.skipped = (self.launch.waves[index].1 & !active, pc);
        (state.barriers, state.last_write) = (state.barriers + 1, None);
        state.standing.offer(index, self.now, &mut group.offered);
        let lane = active.trailing_zeros() as usize % 64;
        match *(group.barrier).get_or_insert((pc, index * self.launch.wave_size + lane)) {
            (first, _) if first == pc => Ok(()),
            (first, thread) => {
                let other = self.launch.site(id.workgroup, thread, first);
                Err(found(Hazard::DifferentBarriers(other), pc, lane))
            }
        }
    }

    /// Threads that make `access` must not have skipped a barrier, nor follow a wave that did.
    pub(super) fn check_barriers(&mut self, id: WaveId, access: &Access) -> Checked {
        let Some(first_lane) = access.first_lane else {
            return Ok(());
        };
        let (group, index) = (&mut self.groups[id.slot], id.wave as usize);
        let (pc, active) = (access.pc, u64::from(access.lanes) << first_lane);
        let (state, lane) = (&mut group.waves[index], active.trailing_zeros() as usize);
        check_lanes(state, active)?;
        let barriers = state.barriers;
        if access.direction == Direction::Read {
            // A wave may end early because of what it read, such as another wave's panic flag. That skips no barrier.
            state.last_write = None;
        } else if state.last_write.is_none_or(|last| last.pc != pc) {
            let thread = index * self.launch.wave_size + lane;
            state.last_write = Some(Sighting {
                pc,
                thread,
                barriers,
            });
        }
        let skipped = |other: &&Sighting| other.pc == pc && other.barriers < barriers;
        group.departed.iter().find(skipped).map_or(Ok(()), |other| {
            let other = self.launch.site(id.workgroup, other.thread, pc);
            Err(found(Hazard::SkippedBarrier(other), state.skipped.1, lane))
        })
    }
}

fn check_lanes(state: &WaveState, active: u64) -> Checked {
    let (skipped, barrier) = state.skipped;
    match skipped & active {
        0 => Ok(()),
        lanes => {
            let lane = lanes.trailing_zeros() as usize;
            Err(found(Hazard::DivergentBarrier, barrier, lane))
        }
    }
}
