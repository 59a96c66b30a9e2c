//! The counters of a wave's outstanding memory operations, and the registers that wait on them.

use crate::engine::dataflow::{Register, Step};
use crate::engine::isa::{Action, Address, Class, Control, Op, Wait};
use crate::engine::processor::Family;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Counter {
    #[default]
    Loads,
    Stores,
    Shared,
    Scalar,
}

/// An operation's place in a counter's order. The first is number 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Ticket {
    counter: Counter,
    number: u64,
}

pub(super) struct Waits {
    family: Family,
    issued: [u64; 4],
    retired: [u64; 4],
    /// For each register, the last load into it and that load's index.
    loads: Vec<(Ticket, usize)>,
}

impl Waits {
    pub(super) fn new(family: Family, registers: usize) -> Self {
        Self {
            family,
            issued: [0; 4],
            retired: [0; 4],
            loads: vec![Default::default(); registers],
        }
    }

    pub(super) fn restart(&mut self) {
        self.retired = self.issued;
    }

    pub(super) fn is_done(&self, ticket: Ticket) -> bool {
        ticket.number <= self.retired[ticket.counter as usize]
    }

    /// The first of `registers` that a load has yet to fill, and that load's index.
    pub(super) fn awaited(&self, registers: &[Register]) -> Option<(Register, usize)> {
        registers.iter().find_map(|&register| {
            let (ticket, load) = self.loads[register];
            (!self.is_done(ticket)).then_some((register, load))
        })
    }

    pub(super) fn last_store(&self) -> Ticket {
        self.last(self.stores())
    }

    fn last(&self, counter: Counter) -> Ticket {
        let number = self.issued[counter as usize];
        Ticket { counter, number }
    }

    fn stores(&self) -> Counter {
        match self.family {
            Family::Cdna => Counter::Loads,
            _ => Counter::Stores,
        }
    }

    pub(super) fn wait(&mut self, wait: Wait) {
        // Scalar loads return in any order, so only a wait for all of them tells anything.
        let scalar = wait.scalar.filter(|count| *count == 0);
        let counts = [wait.loads, wait.stores, wait.shared, scalar];
        for ((retired, issued), count) in self.retired.iter_mut().zip(self.issued).zip(counts) {
            if let Some(count) = count {
                *retired = issued.saturating_sub(count.into()).max(*retired);
            }
        }
    }

    /// Counts instruction `pc` if it is a memory operation.
    pub(super) fn issue(&mut self, pc: usize, op: &Op, class: Class, step: &Step) {
        let counter = match (class, op) {
            (Class::ScalarMemory, _) => Counter::Scalar,
            (Class::Shared, _) => Counter::Shared,
            (Class::VectorMemory, Op::Control(Control::Cache(_))) => Counter::Loads,
            (Class::VectorMemory, _) if step.writes.is_empty() => self.stores(),
            (Class::VectorMemory, _) => Counter::Loads,
            _ => return,
        };
        self.issued[counter as usize] += 1;
        if let Op::Memory(op) = op {
            self.issued[Counter::Shared as usize] +=
                u64::from(matches!(op.address, Address::Flat { .. }));
            // The other half of the register may be used meanwhile.
            if let Action::Load { half: Some(_), .. } = op.action {
                return;
            }
        }
        self.expect(pc, counter, step);
    }

    /// Makes the results of instruction `pc`, which was issued last, wait on `counter`.
    pub(super) fn expect(&mut self, pc: usize, counter: Counter, step: &Step) {
        for &register in &step.writes {
            self.loads[register] = (self.last(counter), pc);
        }
    }
}
