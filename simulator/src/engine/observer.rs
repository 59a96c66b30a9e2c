//! How counters and further checks watch a launch. Each core has an observer of its own.

use super::exec::Addresses;
use super::finding::Checked;
use super::isa::{Direction, Scope, Space};
use super::program::Code;
use super::wave::Wave;

/// Names a wave within a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WaveId {
    /// The workgroup's place in the grid, with x running fastest.
    pub(super) workgroup: u64,
    pub(super) wave: u32,
}

/// An access that is in bounds and about to be made.
#[expect(
    dead_code,
    reason = "the counters need only part of what a race check does"
)]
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
}

/// Sees what waves do. An error ends the launch with a finding.
pub(super) trait Observer {
    /// Called before instruction `pc` runs.
    fn instruction(&mut self, id: WaveId, code: &Code, pc: usize, wave: &Wave);

    fn access(&mut self, id: WaveId, access: &Access) -> Checked;
}
