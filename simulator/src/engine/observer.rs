//! How counters and further checks watch a launch. Each core has an observer of its own.

use super::code::Code;
use super::finding::Checked;
use super::isa::{Action, Direction, Scope, Space};
use super::row::Addresses;
use super::wave::Wave;

/// Names a wave within a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WaveId {
    /// The workgroup's place in the grid, with x running fastest.
    pub(super) workgroup: u64,
    pub(super) wave: u32,
    /// Tells the core's running workgroups apart. They count up from 0, and are reused.
    pub(super) slot: usize,
}

/// An access that is in bounds and about to be made.
pub(super) struct Access<'a> {
    /// The instruction's index in the [`Code`].
    pub(super) pc: usize,
    pub(super) space: Space,
    pub(super) direction: Direction,
    pub(super) scope: Scope,
    /// For each lane.
    pub(super) bytes: u8,
    /// The lane that the first address belongs to, or `None` for a scalar load.
    pub(super) first_lane: Option<usize>,
    /// Which of the addresses are used.
    pub(super) lanes: u32,
    pub(super) addresses: &'a Addresses,
    /// `None` for a scalar load.
    pub(super) action: Option<&'a Action>,
    pub(super) wave: &'a Wave,
}

/// Sees what waves do. An error ends the launch with a finding.
pub(super) trait Observer {
    /// Called when a workgroup starts.
    fn start(&mut self, _slot: usize) {}

    /// Called when the last of a workgroup's waves has reached a barrier.
    fn barrier(&mut self, _slot: usize) {}

    /// Called before instruction `pc` runs.
    fn instruction(&mut self, id: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked;

    fn access(&mut self, id: WaveId, access: &Access) -> Checked;
}

impl<A: Observer, B: Observer> Observer for (&mut A, &mut B) {
    fn start(&mut self, slot: usize) {
        self.0.start(slot);
        self.1.start(slot);
    }

    fn barrier(&mut self, slot: usize) {
        self.0.barrier(slot);
        self.1.barrier(slot);
    }

    fn instruction(&mut self, id: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked {
        self.0.instruction(id, code, pc, wave)?;
        self.1.instruction(id, code, pc, wave)
    }

    fn access(&mut self, id: WaveId, access: &Access) -> Checked {
        self.0.access(id, access)?;
        self.1.access(id, access)
    }
}
