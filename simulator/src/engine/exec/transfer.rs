//! Moves data between registers and memory that has been checked.
//!
//! Other cores may use the same global memory meanwhile, as other compute units would. No reference
//! to it is ever formed, and a race gives the kernel an old or a new value for each word.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{
    AtomicU32, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};

use super::vector::{insert, sign_extend};
use crate::engine::isa::{Action, Field, Rest, Vgpr};
use crate::engine::ops::Operation;
use crate::engine::row::{Addresses, LANES, Row, lanes_of, merge};

/// Where each lane's bytes are in host memory.
#[derive(Clone, Copy)]
pub(super) struct Pointers<'a> {
    pub(super) base: usize,
    pub(super) lane_stride: usize,
    pub(super) addresses: &'a Addresses,
    /// Whether all lanes are active and each one's bytes follow those of the last.
    pub(super) contiguous: bool,
}

impl Pointers<'_> {
    #[inline(always)]
    fn of<T>(self, lane: usize) -> *mut T {
        with_exposed_provenance_mut(
            self.base + lane * self.lane_stride + self.addresses[lane % LANES] as usize,
        )
    }
}

/// An access by one bank.
pub(super) struct Transfer<'a> {
    pub(super) pointers: Pointers<'a>,
    pub(super) lanes: u32,
    pub(super) bytes: u8,
    pub(super) rows: &'a mut [Row],
}

impl Transfer<'_> {
    /// `contended` says that other cores can reach the memory.
    ///
    /// # Safety
    /// Each active lane's pointer must be valid for `action` on `bytes` bytes, and aligned if that
    /// is an atomic. The same goes for the other methods.
    #[inline(always)]
    pub(super) unsafe fn run(self, action: &Action, contended: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            match (*action, self.bytes) {
                (Action::Load { result, .. }, 4) => self.load::<1>(result),
                (Action::Load { result, .. }, 8) => self.load::<2>(result),
                (Action::Load { result, .. }, 12) => self.load::<3>(result),
                (Action::Load { result, .. }, 16) => self.load::<4>(result),
                (
                    Action::Load {
                        result,
                        signed,
                        half,
                    },
                    _,
                ) => self.load_short(result, signed, half),
                (Action::Store { data, .. }, 4) => self.store::<1>(data),
                (Action::Store { data, .. }, 8) => self.store::<2>(data),
                (Action::Store { data, .. }, 12) => self.store::<3>(data),
                (Action::Store { data, .. }, 16) => self.store::<4>(data),
                (Action::Store { data, high_half }, _) => self.store_short(data, high_half),
                (
                    Action::Atomic {
                        operation,
                        data,
                        result,
                    },
                    _,
                ) => self.atomic(operation, data, result, contended),
            }
        }
    }

    #[inline(always)]
    unsafe fn load<const WORDS: usize>(self, result: Vgpr) {
        let rows = &mut self.rows[result.row()..][..WORDS];
        let mut set = |lane: usize, words: [u32; WORDS]| {
            (0..WORDS).for_each(|word| rows[word][lane % LANES] = words[word])
        };
        if WORDS == 2 {
            for lane in lanes_of(self.lanes) {
                // SAFETY: the lane is active.
                let whole = unsafe { load_whole(self.pointers.of(lane)) };
                set(
                    lane,
                    std::array::from_fn(|word| (whole >> (32 * word)) as u32),
                );
            }
        } else if self.pointers.contiguous {
            // SAFETY: together the lanes cover the whole array.
            let all = unsafe {
                self.pointers
                    .of::<[[u32; WORDS]; LANES]>(0)
                    .read_unaligned()
            };
            for (lane, words) in all.iter().enumerate() {
                set(lane, *words);
            }
        } else {
            for lane in lanes_of(self.lanes) {
                // SAFETY: the lane is active.
                set(lane, unsafe {
                    self.pointers.of::<[u32; WORDS]>(lane).read_unaligned()
                });
            }
        }
    }

    #[inline(always)]
    unsafe fn store<const WORDS: usize>(self, data: Vgpr) {
        let rows = &self.rows[data.row()..][..WORDS];
        let get =
            |lane: usize| std::array::from_fn::<u32, WORDS, _>(|word| rows[word][lane % LANES]);
        if WORDS == 2 {
            for lane in lanes_of(self.lanes) {
                let whole = get(lane)
                    .iter()
                    .rfold(0, |high, &word| high << 32 | u64::from(word));
                // SAFETY: the lane is active.
                unsafe { store_whole(self.pointers.of(lane), whole) };
            }
        } else if self.pointers.contiguous {
            let mut all = [[0; WORDS]; LANES];
            for (lane, words) in all.iter_mut().enumerate() {
                *words = get(lane);
            }
            // SAFETY: together the lanes cover the whole array.
            unsafe {
                self.pointers
                    .of::<[[u32; WORDS]; LANES]>(0)
                    .write_unaligned(all)
            };
        } else {
            for lane in lanes_of(self.lanes) {
                // SAFETY: the lane is active.
                unsafe {
                    self.pointers
                        .of::<[u32; WORDS]>(lane)
                        .write_unaligned(get(lane))
                };
            }
        }
    }

    unsafe fn load_short(self, result: Vgpr, signed: bool, half: Option<bool>) {
        let mut values = Row::default();
        for lane in lanes_of(self.lanes) {
            // SAFETY: the lane is active, and the type has `bytes` bytes.
            let value = unsafe {
                match self.bytes {
                    1 => self.pointers.of::<u8>(lane).read().into(),
                    _ => self.pointers.of::<u16>(lane).read_unaligned().into(),
                }
            };
            values[lane] = if signed {
                sign_extend(value, 8 * self.bytes)
            } else {
                value
            };
        }
        deliver(&mut self.rows[result.row()], &values, half, self.lanes);
    }

    unsafe fn store_short(self, data: Vgpr, high_half: bool) {
        for lane in lanes_of(self.lanes) {
            let value = self.rows[data.row()][lane] >> Field::half(high_half).shift;
            // SAFETY: the lane is active, and the type has `bytes` bytes.
            unsafe {
                match self.bytes {
                    1 => self.pointers.of::<u8>(lane).write(value as u8),
                    _ => self.pointers.of::<u16>(lane).write_unaligned(value as u16),
                }
            }
        }
    }

    unsafe fn atomic(
        self,
        operation: &Operation,
        data: [Vgpr; 2],
        result: Option<Vgpr>,
        contended: bool,
    ) {
        let wide = self.bytes == 8;
        for lane in lanes_of(self.lanes) {
            let read = |first: Vgpr| {
                let high = if wide {
                    self.rows[first.row() + 1][lane]
                } else {
                    0
                };
                u64::from(self.rows[first.row()][lane]) | u64::from(high) << 32
            };
            let (a, b) = (
                read(data[0]),
                if operation.sources.len() == 3 {
                    read(data[1])
                } else {
                    0
                },
            );
            let update = |old: u64| (operation.lane)(old, a, b, 0).0;
            // SAFETY: the lane is active, and its pointer aligned. Only global memory is contended,
            // and the rest is aligned to a word at least.
            let old = unsafe {
                match (wide, contended) {
                    (true, true) => {
                        AtomicU64::from_ptr(self.pointers.of(lane)).update(SeqCst, SeqCst, update)
                    }
                    (false, true) => {
                        let update = |old: u32| update(old.into()) as u32;
                        AtomicU32::from_ptr(self.pointers.of(lane))
                            .update(SeqCst, SeqCst, update)
                            .into()
                    }
                    (true, false) => {
                        let pointer = self.pointers.of::<u64>(lane);
                        let old = pointer.read_unaligned();
                        pointer.write_unaligned(update(old));
                        old
                    }
                    (false, false) => {
                        let pointer = self.pointers.of::<u32>(lane);
                        pointer.replace(update(pointer.read().into()) as u32).into()
                    }
                }
            };
            if let Some(result) = result {
                self.rows[result.row()][lane] = old as u32;
                if wide {
                    self.rows[result.row() + 1][lane] = (old >> 32) as u32;
                }
            }
        }
    }
}

/// Writes loaded values to the whole register, or to one `half` of it.
pub(super) fn deliver(row: &mut Row, values: &Row, half: Option<bool>, lanes: u32) {
    match half {
        None => merge(row, values, lanes),
        Some(high) => insert(row, values, Field::half(high), Rest::Preserve, lanes),
    }
}

/// An aligned 8-byte access may be an atomic one, which another workgroup must not see by halves.
///
/// # Safety
/// `pointer` must be valid for reading.
#[inline(always)]
unsafe fn load_whole(pointer: *mut u64) -> u64 {
    // SAFETY: by the caller's promise, and the check.
    unsafe {
        if pointer.is_aligned() {
            AtomicU64::from_ptr(pointer).load(Relaxed)
        } else {
            pointer.read_unaligned()
        }
    }
}

/// # Safety
/// `pointer` must be valid for writing.
#[inline(always)]
unsafe fn store_whole(pointer: *mut u64, value: u64) {
    // SAFETY: by the caller's promise, and the check.
    unsafe {
        if pointer.is_aligned() {
            AtomicU64::from_ptr(pointer).store(value, Relaxed)
        } else {
            pointer.write_unaligned(value)
        }
    }
}
