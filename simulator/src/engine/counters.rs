//! What a launch did, in counts. They are not times.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hsaco_loader::Generation;

use super::banks::WaveAccess;
use super::code::Code;
use super::finding::Checked;
use super::isa::{Class, Direction, Op, Space};
use super::observer::{Access, Observer, WaveId};
use super::row::lanes_of;
use super::wave::Wave;

const CACHE_LINE: u64 = 128;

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
    /// Extra passes that LDS accesses need because lanes want different words of one bank.
    bank_conflicts,
    /// Bytes of private memory read and written.
    scratch_bytes,
}

/// The counts of each instruction that ran, by its index in the [`Code`].
pub(crate) type ByInstruction = BTreeMap<usize, Counters>;

/// Fills in [`Counters`].
pub(super) struct Counting {
    generation: Generation,
    pub(super) by_instruction: ByInstruction,
    /// The current instruction, the lines that it has touched, and its accesses to shared memory.
    pc: usize,
    lines: Vec<u64>,
    shared: Vec<WaveAccess>,
}

impl Counting {
    pub(super) fn new(generation: Generation) -> Self {
        Self {
            generation,
            by_instruction: ByInstruction::new(),
            pc: 0,
            lines: Vec::new(),
            shared: Vec::new(),
        }
    }
}

impl Observer for Counting {
    fn instruction(&mut self, _: WaveId, code: &Code, pc: usize, wave: &Wave) -> Checked {
        // The previous instruction is complete, and a wave's last makes no access.
        for access in self.shared.drain(..) {
            let counters = self.by_instruction.entry(self.pc).or_default();
            counters.bank_conflicts += access.conflicts(self.generation);
        }
        self.pc = pc;
        let (counters, class) = (
            self.by_instruction.entry(pc).or_default(),
            code.details[pc].class,
        );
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
        let counters = self.by_instruction.entry(access.pc).or_default();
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
                for line in cache_lines(access) {
                    if !self.lines.iter().rev().any(|seen| *seen == line) {
                        self.lines.push(line);
                        counters.cache_lines += 1;
                    }
                }
            }
            Space::Shared => {
                counters.shared_bytes += read + written;
                WaveAccess::collect(&mut self.shared, access);
            }
            Space::Private => counters.scratch_bytes += read + written,
        }
        Ok(())
    }
}

/// The numbers of the lines that an access touches, with repeats.
fn cache_lines(access: &Access) -> impl Iterator<Item = u64> {
    lanes_of(access.lanes).flat_map(move |lane| {
        let address = access.addresses[lane];
        address / CACHE_LINE..(address + u64::from(access.bytes)).div_ceil(CACHE_LINE)
    })
}
