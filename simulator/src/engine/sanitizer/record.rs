//! The accesses that a line of memory remembers, and which pairs of them conflict.

use smallvec::SmallVec;

use crate::engine::isa::{Direction, Space};

/// Stops at its maximum, after which everything that is synchronised at all counts as ordered.
pub(super) type Time = u32;

/// The threads towards which an access may be atomic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Plain,
    /// A store that would look the same if it were atomic.
    Unmarked,
    Workgroup,
    Device,
}

/// What evenly spaced lanes of one instruction did to one line.
#[derive(Clone, Copy)]
pub(super) struct Record {
    /// A bit for each byte of the line.
    pub(super) bytes: u64,
    pub(super) time: Time,
    pub(super) workgroup: u32,
    pub(super) pc: u32,
    /// A hash of what every lane stored, or 0 if they differ.
    pub(super) value: u32,
    /// The first lane's thread, its offset from the line, and the distance to the next lane.
    pub(super) thread: u16,
    pub(super) start: i16,
    pub(super) stride: u8,
    pub(super) size: u8,
    pub(super) direction: Direction,
    pub(super) reach: Reach,
}

impl Record {
    /// The number within its workgroup of a thread that touched this byte of the line.
    pub(super) fn thread_at(&self, byte: u32) -> usize {
        let distance = (byte as i16 - self.start) as usize;
        usize::from(self.thread) + distance.checked_div(self.stride.into()).unwrap_or(0)
    }

    pub(super) fn is_atomic(&self) -> bool {
        self.reach >= Reach::Workgroup
    }

    /// Whether the two race if they overlap and nothing orders them.
    pub(super) fn conflicts(&self, other: &Self, space: Space) -> bool {
        let needed = match self.workgroup == other.workgroup {
            true => Reach::Workgroup,
            false => Reach::Device,
        };
        let (first, second) = match self.direction {
            Direction::Write => (self, other),
            _ => (other, self),
        };
        let (atomic, unmarked) = (second.reach >= needed, first.reach == Reach::Unmarked);
        if atomic && first.reach >= needed {
            return false;
        }
        match (first.direction, second.direction) {
            // An atomic load may be a plain instruction, as in a compare-and-swap loop.
            (Direction::Read, _) | (Direction::Atomic, Direction::Read) => false,
            (Direction::Atomic, _) => true,
            (Direction::Write, Direction::Read) => !(unmarked && atomic),
            // An atomic of less than a word updates the whole word, and leaves its neighbours be.
            (Direction::Write, Direction::Atomic) => {
                first.size >= 4 && !(unmarked && space == Space::Global)
            }
            (Direction::Write, Direction::Write) => {
                let same = first.value != 0 && first.value == second.value;
                let either = first.reach.max(second.reach) >= needed;
                !(first.reach.min(second.reach) == Reach::Unmarked && (same || either))
            }
        }
    }
}

/// For each byte: the last write, and the oldest and newest of each other kind of access since.
#[derive(Default)]
pub(super) struct Line(pub(super) SmallVec<[Record; 1]>);

impl Line {
    pub(super) fn overlapping(&mut self, bytes: u64) -> impl Iterator<Item = &mut Record> {
        self.0.iter_mut().filter(move |old| old.bytes & bytes != 0)
    }

    /// `follows` says whether `new` comes after a record, which then need not be kept.
    pub(super) fn remember(&mut self, new: Record, follows: impl Fn(&Record) -> bool) {
        let (mut kept, mut emptied) = (0, false);
        for old in self.overlapping(new.bytes) {
            if new.direction == Direction::Write {
                // Atomic reads and updates go on showing that the bytes are used atomically.
                if !(new.is_atomic() && old.is_atomic() && old.direction != Direction::Write) {
                    old.bytes &= !new.bytes;
                }
            } else if (old.direction, old.reach) == (new.direction, new.reach) {
                old.bytes &= !(new.bytes & if follows(old) { u64::MAX } else { kept });
                kept |= old.bytes;
            }
            emptied |= old.bytes == 0;
        }
        if emptied {
            self.0.retain(|old| old.bytes != 0);
        }
        self.0.push(new);
    }
}
