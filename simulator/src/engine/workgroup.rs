//! Runs the waves of one workgroup in time slices, and keeps its barrier.

use super::exec::{Core, Running, Stop};
use super::finding::{Fault, Finding, LaneFault};
use super::isa::Sgpr;
use super::launch::Launch;
use super::observer::WaveId;
use super::row::{POISON, Row};
use super::wave::Wave;

/// How many instructions a wave runs before the next one does. Short slices keep the waves of a
/// grid-stride loop on neighbouring cache lines.
const SLICE: u64 = 128;
/// The most that an aligned read may run past the end of shared memory.
const SHARED_PADDING: u32 = 16;

/// A workgroup that has started. Its storage is reused for later ones.
pub(super) struct Workgroup {
    pub(super) number: u64,
    pub(super) slot: usize,
    waves: Vec<Wave>,
    shared: Vec<u32>,
    /// The order in which the waves run.
    order: Vec<usize>,
    /// How many waves have not ended, and how many of those have signalled the barrier.
    live: usize,
    arrived: usize,
}

impl Workgroup {
    pub(super) fn new(launch: &Launch, slot: usize) -> Self {
        let wave = |_| Wave::new(launch.wave_size, launch.rows(), launch.private_bytes);
        Self {
            number: 0,
            slot,
            waves: launch.waves.iter().map(wave).collect(),
            shared: vec![0; (launch.shared_bytes.next_multiple_of(SHARED_PADDING) / 4) as usize],
            order: (0..launch.waves.len()).collect(),
            live: 0,
            arrived: 0,
        }
    }

    /// Roughly the host memory that one takes.
    pub(super) fn footprint(launch: &Launch) -> usize {
        let lane = launch.rows() * size_of::<Row>() / 32 + launch.private_bytes as usize;
        launch.waves.len() * (size_of::<Wave>() + launch.wave_size * lane)
            + launch.shared_bytes as usize
    }

    #[inline(always)]
    pub(super) fn start(&mut self, launch: &Launch, number: u64) {
        let block = launch.block(number);
        for (index, wave) in self.waves.iter_mut().enumerate() {
            launch.start(wave, block, index);
        }
        self.shared.fill(POISON);
        (self.number, self.live, self.arrived) = (number, self.waves.len(), 0);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.live == 0
    }

    /// Gives each wave that can run one time slice.
    pub(super) fn advance(
        &mut self,
        core: &mut Core,
        mut shuffle: Option<&mut fastrand::Rng>,
    ) -> Result<(), Finding> {
        if let Some(random) = &mut shuffle {
            random.shuffle(&mut self.order);
        }
        let mut stuck = true;
        for position in 0..self.order.len() {
            let index = self.order[position];
            let wave = &mut self.waves[index];
            let status = &mut wave.status;
            if status.ended || status.waiting && !status.released {
                continue;
            }
            if status.waiting {
                (status.waiting, status.released) = (false, false);
            }
            stuck = false;
            let id = WaveId {
                workgroup: self.number,
                wave: index as u32,
                slot: self.slot,
            };
            let slice = shuffle.as_mut().map_or(SLICE, |random| random.u64(..SLICE));
            match core.run(
                &mut Running {
                    id,
                    wave,
                    shared: &mut self.shared,
                },
                slice,
            ) {
                Ok(stop) => self.stopped(core, index, stop),
                Err(fault) => {
                    return Err(self.finding(core.launch, index, self.waves[index].pc - 1, *fault));
                }
            }
        }
        if stuck {
            Err(self.blame(core.launch, Fault::Deadlock))
        } else {
            Ok(())
        }
    }

    fn stopped(&mut self, core: &mut Core, index: usize, stop: Stop) {
        let wave = &mut self.waves[index];
        match stop {
            Stop::Yield => return,
            // A wave that has ended no longer counts.
            Stop::End => {
                self.arrived -= usize::from(wave.status.signalled);
                self.live -= 1;
                wave.status.ended = true;
            }
            Stop::Barrier {
                signal,
                wait,
                first,
            } => {
                if first {
                    wave.scalars[Sgpr::SCC] = (self.arrived == 0).into();
                }
                self.arrived += usize::from(signal && !wave.status.signalled);
                wave.status.signalled |= signal;
                wave.status.waiting = wait;
            }
        }
        if self.arrived != 0 && self.arrived == self.live {
            self.arrived = 0;
            if let Some(observer) = &mut core.observer {
                observer.barrier(self.slot);
            }
            for wave in &mut self.waves {
                (wave.status.signalled, wave.status.released) = (false, true);
            }
        }
    }

    /// Reports a fault of the whole workgroup at one of its waves, a running one if there is any.
    pub(super) fn blame(&self, launch: &Launch, fault: Fault) -> Finding {
        let rank = |index: &usize| {
            (
                self.waves[*index].status.ended,
                self.waves[*index].status.waiting,
            )
        };
        let index = (0..self.waves.len()).min_by_key(rank).unwrap_or(0);
        let wave = &self.waves[index];
        self.finding(
            launch,
            index,
            wave.pc - usize::from(wave.status.waiting),
            LaneFault {
                fault,
                lane: None,
                pc: None,
            },
        )
    }

    #[cold]
    fn finding(
        &self,
        launch: &Launch,
        index: usize,
        pc: usize,
        LaneFault {
            fault,
            lane,
            pc: earlier,
        }: LaneFault,
    ) -> Finding {
        let lane = lane.unwrap_or(self.waves[index].exec().trailing_zeros() as usize % 64);
        let thread = index * launch.wave_size + lane;
        launch.finding(
            fault,
            launch.site(self.number, thread, earlier.unwrap_or(pc)),
        )
    }
}
