//! What a launch did, in counts. They are not times.

use std::ops::AddAssign;

use super::code::Code;
use super::finding::Checked;
use super::isa::{Class, Direction, Op, Space};
use super::observer::{Access, Observer, WaveId};
use super::row::lanes_of;
use super::wave::Wave;

const CACHE_LINE: u64 = 128;
const LDS_BANKS: usize = 32;

macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What one launch did. An instruction counts once for each wave that runs it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
        pub(crate) struct Counters {
            $($(#[$doc])* pub(crate) $name: u64,)*
        }

        impl AddAssign for Counters {
            fn add_assign(&mut self, other: Self) {
                $(self.$name += other.$name;)*
            }
        }
    };
}

counters! {
    /// Waves that ran.
    waves,
    /// All instructions: the sum of the next eight.
    instructions,
    /// Scalar arithmetic instructions.
    scalar_alu,
    /// Vector arithmetic instructions. A VOPD pair is one.
    vector_alu,
    /// WMMA and MFMA instructions.
    matrix,
    /// Branches, taken or not, and calls.
    branch,
    /// Scalar loads.
    scalar_memory,
    /// Global, flat, scratch, buffer and cache instructions.
    vector_memory,
    /// LDS instructions.
    shared_memory,
    /// Waits, barriers, hints and the like.
    other,
    /// Active lanes, summed over vector arithmetic instructions.
    active_lanes,
    /// What `active_lanes` would be if every lane were active.
    available_lanes,
    /// Bytes that lanes and scalar loads read from global memory. An atomic both reads and writes.
    global_bytes_read,
    /// Bytes that lanes wrote to global memory.
    global_bytes_written,
    /// Distinct 128-byte lines of global memory, summed over instructions.
    cache_lines,
    /// Bytes of shared memory read and written.
    shared_bytes,
    /// Extra passes that LDS accesses need because lanes want different words of one of 32 banks.
    bank_conflicts,
    /// Bytes of private memory read and written.
    scratch_bytes,
}

/// Fills in [`Counters`].
#[derive(Default)]
pub(super) struct Counting {
    pub(super) counters: Counters,
    /// The lines that the current instruction has touched.
    lines: Vec<u64>,
}

impl Observer for Counting {
    fn instruction(&mut self, _: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked {
        let (counters, class) = (&mut self.counters, code.details[pc].class);
        counters.instructions += 1;
        *match class {
            Class::ScalarAlu => &mut counters.scalar_alu,
            Class::VectorAlu => &mut counters.vector_alu,
            Class::Matrix => &mut counters.matrix,
            Class::Branch => &mut counters.branch,
            Class::ScalarMemory => &mut counters.scalar_memory,
            Class::VectorMemory => &mut counters.vector_memory,
            Class::Shared => &mut counters.shared_memory,
            Class::Other => &mut counters.other,
        } += 1;
        if class == Class::VectorAlu {
            counters.active_lanes += u64::from(wave.exec().count_ones());
            counters.available_lanes += wave.lanes() as u64;
        }
        counters.waves += u64::from(matches!(code.instructions[pc].op, Op::End));
        self.lines.clear();
        Ok(())
    }

    fn access(&mut self, _: WaveId, access: &Access) -> Checked {
        let counters = &mut self.counters;
        let bytes = u64::from(access.bytes) * u64::from(access.lanes.count_ones());
        let read = if access.direction == Direction::Write {
            0
        } else {
            bytes
        };
        let written = if access.direction == Direction::Read {
            0
        } else {
            bytes
        };
        match access.space {
            Space::Global => {
                counters.global_bytes_read += read;
                counters.global_bytes_written += written;
                for line in units(access, access.lanes, CACHE_LINE) {
                    if !self.lines.iter().rev().any(|seen| *seen == line) {
                        self.lines.push(line);
                        counters.cache_lines += 1;
                    }
                }
            }
            Space::Shared => {
                counters.shared_bytes += read + written;
                counters.bank_conflicts += bank_conflicts(access);
            }
            Space::Private => counters.scratch_bytes += read + written,
        }
        Ok(())
    }
}

/// The numbers of the `unit`-byte pieces that `lanes` touch, with repeats.
fn units(access: &Access, lanes: u32, unit: u64) -> impl Iterator<Item = u64> {
    lanes_of(lanes).flat_map(move |lane| {
        let address = access.addresses[lane];
        address / unit..(address + u64::from(access.bytes)).div_ceil(unit)
    })
}

/// One pass serves as many neighbouring lanes as fill the banks, and one word of each bank. Lanes
/// that want the same word share it, unless the access is atomic.
fn bank_conflicts(access: &Access) -> u64 {
    let together = LDS_BANKS / usize::from(access.bytes.div_ceil(4).next_power_of_two());
    let extra_passes = |first: usize| {
        let group = (u32::MAX >> (32 - together)) << first;
        let mut words: Vec<u64> = units(access, access.lanes & group, 4).collect();
        if access.direction != Direction::Atomic {
            words.sort_unstable();
            words.dedup();
        }
        let mut wanted = [0u64; LDS_BANKS];
        words
            .iter()
            .for_each(|word| wanted[*word as usize % LDS_BANKS] += 1);
        wanted.into_iter().max().unwrap_or(0).saturating_sub(1)
    };
    (0..32).step_by(together).map(extra_passes).sum()
}
