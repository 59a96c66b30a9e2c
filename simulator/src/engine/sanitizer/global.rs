//! What a launch remembers of its accesses to global memory.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::record::{Line, Reach};
use crate::engine::isa::Direction;
use crate::memory::{AddressSpace, Extent, Footprint, LINE, Manner, ones};

const PAGE_LINES: usize = 32;
const PAGE: u64 = PAGE_LINES as u64 * LINE;
const SHARDS: usize = 64;
const MANNERS: [Manner; 3] = [Manner::Read, Manner::Write, Manner::Atomic];

type Page = Box<[Line; PAGE_LINES]>;

/// Pages by number. Each shard has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<HashMap<u64, Page>>);

pub(super) struct History(Vec<Shard>);

impl History {
    pub(super) fn new() -> Self {
        Self((0..SHARDS).map(|_| Shard::default()).collect())
    }

    /// Locks the line at `address`.
    pub(super) fn with<T>(&self, address: u64, work: impl FnOnce(&mut Line) -> T) -> T {
        let number = address / PAGE;
        let shard = &self.0[number as usize % SHARDS].0;
        let mut pages = shard.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut pages.entry(number).or_default()[(address % PAGE / LINE) as usize])
    }

    /// The bytes that the launch used.
    pub(super) fn into_footprints(self, memory: &AddressSpace) -> Vec<Footprint> {
        let shards = self.0.into_iter().map(|shard| shard.0.into_inner());
        let mut pages: Vec<(u64, Page)> = shards
            .flat_map(|pages| pages.unwrap_or_else(PoisonError::into_inner))
            .collect();
        pages.sort_unstable_by_key(|(number, _)| *number);
        let mut footprints: [Vec<Footprint>; 3] = Default::default();
        for (number, page) in pages {
            for (address, line) in (number * PAGE..).step_by(LINE as usize).zip(&*page) {
                let mut bytes = [0; 3];
                for record in &line.0 {
                    let manner = match (record.direction, record.reach) {
                        (Direction::Atomic, _) | (Direction::Write, Reach::Device) => {
                            Manner::Atomic
                        }
                        (Direction::Read, Reach::Device) => Manner::Atomic,
                        (Direction::Read, _) => Manner::Read,
                        (Direction::Write, _) => Manner::Write,
                    };
                    bytes[manner as usize] |= record.bytes;
                }
                for ((list, manner), bytes) in footprints.iter_mut().zip(MANNERS).zip(bytes) {
                    add(list, manner, address, bytes, memory);
                }
            }
        }
        footprints.into_iter().flatten().collect()
    }
}

fn add(
    list: &mut Vec<Footprint>,
    manner: Manner,
    line: u64,
    mut bytes: u64,
    memory: &AddressSpace,
) {
    while bytes != 0 {
        let first = bytes.trailing_zeros();
        let start = line + u64::from(first);
        let end = |footprint: &Footprint| footprint.owner.base + footprint.owner.len;
        if list.last().is_none_or(|last| end(last) <= start) {
            list.extend(memory.resolve(start, 1).map(|owner| Footprint {
                owner: owner.label(),
                manner,
                extent: Extent::default(),
            }));
        }
        let Some(last) = list.last_mut().filter(|last| start < end(last)) else {
            return;
        };
        let len = u64::from((bytes >> first).trailing_ones()).min(end(last) - start);
        last.extent.push(start..start + len);
        bytes &= !(ones(len) << first);
    }
}
