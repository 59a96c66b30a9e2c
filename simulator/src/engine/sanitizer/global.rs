//! What a launch remembers of its accesses to global memory.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::order::Synchronisation;
use super::record::{Line, Reach, Record};
use crate::engine::isa::Direction;
use crate::memory::{AddressSpace, Extent, Fences, Footprint, LINE, Manner, ones};

const PAGE_LINES: usize = 32;
const PAGE: u64 = PAGE_LINES as u64 * LINE;
const SHARDS: usize = 64;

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
    pub(super) fn into_footprints(
        self,
        memory: &AddressSpace,
        done: &Synchronisation,
    ) -> Vec<Footprint> {
        let shards = self.0.into_iter().map(|shard| shard.0.into_inner());
        let mut pages: Vec<(u64, Page)> = shards
            .flat_map(|pages| pages.unwrap_or_else(PoisonError::into_inner))
            .collect();
        pages.sort_unstable_by_key(|(number, _)| *number);
        // For each kind of use: its bytes in the current line, and its footprints so far.
        let mut kinds: Vec<((Manner, Fences), u64, Vec<Footprint>)> = Vec::new();
        for (number, page) in pages {
            for (address, line) in (number * PAGE..).step_by(LINE as usize).zip(&*page) {
                for record in &line.0 {
                    let kind = (manner(record), done.fences(record));
                    match kinds.iter_mut().find(|known| known.0 == kind) {
                        Some((_, bytes, _)) => *bytes |= record.bytes,
                        None => kinds.push((kind, record.bytes, Vec::new())),
                    }
                }
                for (kind, bytes, list) in &mut kinds {
                    add(list, *kind, address, std::mem::take(bytes), memory);
                }
            }
        }
        kinds.into_iter().flat_map(|(.., list)| list).collect()
    }
}

fn manner(record: &Record) -> Manner {
    match (record.direction, record.reach) {
        (Direction::Atomic, _) | (Direction::Write, Reach::Device) => Manner::Atomic,
        (Direction::Read, Reach::Device) => Manner::Poll,
        (Direction::Read, _) => Manner::Read,
        (Direction::Write, Reach::Unmarked) => Manner::Unmarked,
        (Direction::Write, _) => Manner::Write,
    }
}

fn add(
    list: &mut Vec<Footprint>,
    (manner, fences): (Manner, Fences),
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
                fences,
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
