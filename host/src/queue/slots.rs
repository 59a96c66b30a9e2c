//! Which launch reports to which of a stream's mailboxes.
//!
//! A kernel does not know which launch it is, so the host tells launches apart by giving them different mailboxes.
//! Launches that come to share one between two waits fail together.

use std::iter;

use super::Seq;

/// The number of a control block and its mailbox.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(u8);

/// A bit for each [`Slot`].
pub(crate) type Slots = u128;

pub(super) const COUNT: usize = Slots::BITS as usize;
/// A graph's launches keep their slot for ever, so graphs share, in rotation, slots that other launches leave alone.
const FIRST_FOR_GRAPHS: u8 = 1;
const FIRST_FOR_LAUNCHES: u8 = 28;

impl Slot {
    /// The one mailbox with room for lines, which keeps them in order.
    pub(crate) const PRINTING: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn bit(self) -> Slots {
        1 << self.0
    }

    pub(super) fn each(mut slots: Slots) -> impl Iterator<Item = Self> {
        iter::from_fn(move || {
            let slot = (slots != 0).then(|| Self(slots.trailing_zeros() as u8))?;
            slots &= slots - 1;
            Some(slot)
        })
    }

    /// Gives this slot, and moves on to the next in `first..end`.
    fn advance(&mut self, first: u8, end: u8) -> Self {
        let next = if self.0 + 1 == end { first } else { self.0 + 1 };
        std::mem::replace(self, Self(next))
    }
}

/// The launches that were given a slot since it was last idle.
#[derive(Clone, Copy, Default)]
pub(super) struct Users {
    pub(super) first: Seq,
    pub(super) last: Seq,
    /// Whether each of them writes some memory.
    pub(super) have_output: bool,
}

pub(super) struct SlotTable {
    /// Those with a launch whose outcome is not known.
    busy: Slots,
    next_for_graph: Slot,
    next_for_launch: Slot,
    users: Box<[Users; COUNT]>,
}

impl SlotTable {
    pub(super) fn new() -> Self {
        Self {
            busy: 0,
            next_for_graph: Slot(FIRST_FOR_GRAPHS),
            next_for_launch: Slot(FIRST_FOR_LAUNCHES),
            users: Box::new([Users::default(); COUNT]),
        }
    }

    pub(super) fn busy(&self) -> Slots {
        self.busy
    }

    pub(super) fn users(&self, slot: Slot) -> Users {
        self.users[slot.index()]
    }

    pub(super) fn for_graph(&mut self) -> Slot {
        self.next_for_graph
            .advance(FIRST_FOR_GRAPHS, FIRST_FOR_LAUNCHES)
    }

    pub(super) fn for_launch(&mut self) -> Slot {
        self.next_for_launch
            .advance(FIRST_FOR_LAUNCHES, COUNT as u8)
    }

    /// Notes that the operation `seq` reports to `slot`.
    #[inline]
    pub(super) fn occupy(&mut self, slot: Slot, seq: Seq, has_output: bool) {
        let users = &mut self.users[slot.index()];
        if self.busy & slot.bit() == 0 {
            (users.first, users.have_output) = (seq, true);
        }
        (users.last, users.have_output) = (seq, users.have_output && has_output);
        self.busy |= slot.bit();
    }

    /// Notes that the outcomes of the operations up to `seq` are known.
    pub(super) fn release_through(&mut self, seq: Seq) {
        for slot in Slot::each(self.busy) {
            let users = &mut self.users[slot.index()];
            users.first = users.first.max(seq + 1);
            if users.last <= seq {
                self.busy &= !slot.bit();
            }
        }
    }
}
