//! What the checks keep for each running workgroup and wave.

use super::order::{Knowledge, Standing};
use super::record::{Line, Time};
use super::shadow::{Shadow, Taint};
use super::waits::Waits;
use crate::engine::dataflow::FIRST_ROW;
use crate::engine::launch::Launch;
use crate::memory::{LINE, Written};

pub(super) struct Group {
    pub(super) waves: Vec<WaveState>,
    /// Shared memory's history, with a line to spare for widened reads.
    pub(super) lines: Vec<Line>,
    pub(super) written: Written,
    /// What its waves have offered so far, and what they had when the last barrier completed.
    pub(super) offered: Knowledge,
    pub(super) met: Knowledge,
    pub(super) last_barrier: Time,
    /// The barrier that waves are gathering at, and the first thread to get there.
    pub(super) barrier: Option<(usize, usize)>,
    pub(super) first_store: Time,
    /// Whether one of its waves has made a device-scope read, and whether an acquire has followed.
    pub(super) has_polled: bool,
    pub(super) has_acquired: bool,
    /// The last writes of the waves that have ended.
    pub(super) departed: Vec<Sighting>,
}

/// A thread at an access, and how many barriers its wave had come to.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub(super) pc: usize,
    pub(super) thread: usize,
    pub(super) barriers: u64,
}

pub(super) struct WaveState {
    pub(super) standing: Standing,
    pub(super) waits: Waits,
    /// Each lane's private memory, one after the other.
    pub(super) private: Written,
    pub(super) shadow: Option<Shadow>,
    /// It has written a single lane, as to spill a scalar, so it may read any lane back.
    pub(super) spills: bool,
    /// The lanes that were masked off at its last barrier, and that barrier.
    pub(super) skipped: (u64, usize),
    pub(super) barriers: u64,
    /// Its last access to shared or global memory, if that wrote and no barrier has followed.
    pub(super) last_write: Option<Sighting>,
    /// Its last instruction, and what that left for the next to finish: a wait at a barrier,
    /// tainted results, and the lines and bytes of device-scope reads.
    pub(super) last_pc: usize,
    pub(super) at_barrier: bool,
    pub(super) taints: Vec<Taint>,
    pub(super) polled: Vec<(u64, u64)>,
}

impl Group {
    pub(super) fn new(launch: &Launch) -> Self {
        let family = launch.dispatch.kernel.processor.family;
        let wave = |_| WaveState {
            standing: Standing::default(),
            waits: Waits::new(family, FIRST_ROW + launch.rows()),
            private: Written::new(launch.wave_size as u64 * u64::from(launch.private_bytes)),
            shadow: None,
            spills: false,
            skipped: (0, 0),
            barriers: 0,
            last_write: None,
            last_pc: 0,
            at_barrier: false,
            taints: Vec::new(),
            polled: Vec::new(),
        };
        let shared_bytes = u64::from(launch.shared_bytes);
        Self {
            waves: launch.waves.iter().map(wave).collect(),
            lines: (0..shared_bytes / LINE + 2)
                .map(|_| Line::default())
                .collect(),
            written: Written::new(shared_bytes),
            offered: Knowledge::default(),
            met: Knowledge::default(),
            last_barrier: 0,
            barrier: None,
            first_store: 0,
            has_polled: false,
            has_acquired: false,
            departed: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        let waves = self.waves.len();
        for wave in &mut self.waves {
            wave.standing.reset(waves);
            wave.private.clear();
            (wave.shadow, wave.spills, wave.skipped) = (None, false, (0, 0));
            (wave.barriers, wave.last_write) = (0, None);
        }
        self.lines.iter_mut().for_each(|line| line.0.clear());
        self.written.clear();
        self.departed.clear();
        self.offered.reset(waves);
        self.met.reset(waves);
        (self.has_polled, self.has_acquired) = (false, false);
        (self.last_barrier, self.barrier, self.first_store) = (0, None, Time::MAX);
    }
}
