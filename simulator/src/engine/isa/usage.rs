//! The registers that an instruction reads and writes.

use super::*;

/// Register numbers, without those that are reached through an index in M0, and without the EXEC
/// that every vector instruction reads. A register that is written only in part counts as written.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub(crate) reads: Registers,
    pub(crate) writes: Registers,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers {
    pub(crate) scalar: Vec<Sgpr>,
    pub(crate) vector: Vec<Vgpr>,
}

impl Registers {
    fn pair(&mut self, Pair(low, high): Pair) {
        let real = |register: &Sgpr| ![Sgpr::ZERO, Sgpr::SINK].contains(register);
        self.scalar.extend([low, high].into_iter().filter(real));
    }

    fn operands<'a>(&mut self, operands: impl IntoIterator<Item = &'a Scalar>) {
        operands
            .into_iter()
            .for_each(|operand| self.pair(operand.registers));
    }

    fn scalars(&mut self, first: Sgpr, words: u8) {
        (0..words).for_each(|word| self.pair(Pair::source(first.plus(word), false)));
    }

    fn vectors(&mut self, first: Vgpr, words: u8) {
        self.vector
            .extend((0..words).map(|word| first.plus(word.into())));
    }

    fn place(&mut self, place: Place, words: u8) {
        match place {
            Place::Vector(first) => self.vectors(first, words),
            Place::Scalar(Scalar { registers, .. }) | Place::Mask(registers) => {
                self.pair(registers)
            }
            Place::LowerLanes(_) => {}
        }
    }
}

impl Usage {
    pub(in crate::engine) fn of(op: &Op) -> Self {
        let mut usage = Self::default();
        match op {
            Op::Nop | Op::Wait(_) | Op::End => {}
            Op::Scalar(alu) => usage.scalar_alu(alu),
            Op::SaveExec { alu, copy, .. } => {
                usage.scalar_alu(alu);
                usage.writes.pair(*copy);
            }
            Op::Branch { test, .. } => usage.reads.pair(*test),
            Op::Vector(_) | Op::Dual(_) | Op::Direct(_) => {
                (op.vector_parts().iter()).for_each(|alu| usage.vector_alu(alu));
            }
            Op::Lanes(op) => usage.lanes(op),
            Op::Matrix(matrix) => {
                for fragment in [&matrix.a, &matrix.b, &matrix.c] {
                    usage.reads.place(fragment.place, fragment.words);
                }
                usage.writes.vectors(matrix.result, matrix.c.words);
            }
            Op::ScalarLoad(load) => {
                usage.reads.operands([&load.base, &load.offset]);
                usage.reads.scalar.extend(load.limit);
                usage.writes.scalars(load.result, load.bytes.div_ceil(4));
            }
            Op::Memory(op) if op.into_shared.is_some() => {
                usage.address(op.address);
                usage.reads.operands(&op.into_shared);
            }
            Op::Memory(op) => {
                for (address, action) in [(op.address, op.action)].into_iter().chain(op.second) {
                    usage.address(address);
                    usage.action(action, op.bytes.div_ceil(4));
                }
            }
            Op::Control(control) => usage.control(control),
        }
        usage
    }

    fn scalar_alu(&mut self, alu: &ScalarAlu) {
        self.reads.operands(&alu.sources);
        self.writes.pair(alu.result);
        self.writes.scalars(alu.flag, 1);
    }

    fn vector_alu(&mut self, alu: &VectorAlu) {
        for source in alu.sources() {
            self.reads.place(source.place, 1 + u8::from(source.wide));
        }
        match alu.result {
            Destination::None => {}
            Destination::Word(result) | Destination::Field(result, ..) => {
                self.writes.vectors(result, 1)
            }
            Destination::Wide(result) => self.writes.vectors(result, 2),
            Destination::Scalar(result) => self.writes.pair(result),
        }
        alu.flags
            .into_iter()
            .flatten()
            .for_each(|flags| self.writes.pair(flags));
        self.reads.scalar.extend(alu.relative.map(|_| Sgpr::M0));
    }

    fn lanes(&mut self, op: &LaneOp) {
        let Self { reads, writes } = self;
        match op {
            LaneOp::Read {
                result,
                source,
                lane,
            } => {
                reads.vector.push(*source);
                reads.operands(lane);
                writes.pair(*result);
            }
            LaneOp::Write {
                result,
                value,
                lane,
            } => {
                reads.operands([value, lane]);
                writes.vector.push(*result);
            }
            LaneOp::Gather {
                result,
                source,
                route,
                ..
            } => {
                reads.vector.push(*source);
                match route {
                    Route::Fixed(_) => {}
                    Route::Address {
                        address: selector, ..
                    }
                    | Route::Row { selector, .. } => reads.vector.push(*selector),
                    Route::Nibbles { selectors, .. } => reads.operands(selectors),
                }
                writes.vector.push(*result);
            }
            LaneOp::Scatter {
                result,
                source,
                address,
                ..
            } => {
                reads.vector.extend([source, address]);
                writes.vector.push(*result);
            }
            LaneOp::SwapGroups { first, second, .. } => {
                reads.vector.extend([first, second]);
                writes.vector.extend([first, second]);
            }
        }
    }

    fn address(&mut self, address: Address) {
        let reads = &mut self.reads;
        match address {
            Address::Global { base, vector, wide } => {
                reads.pair(base.registers);
                reads.vectors(vector, 1 + u8::from(wide));
            }
            Address::Flat { vector, .. } => reads.vectors(vector, 2),
            Address::Shared { vector, .. } => reads.vectors(vector, 1),
            Address::Private { base, vector } => {
                reads.pair(base.registers);
                reads.vector.extend(vector);
            }
            Address::ByLane { base, .. } => reads.pair(base.registers),
            Address::Buffer(buffer) => {
                reads.scalars(buffer.descriptor, 4);
                reads.pair(buffer.scalar.registers);
                reads
                    .vector
                    .extend(buffer.index.into_iter().chain(buffer.vector));
            }
        }
    }

    fn action(&mut self, action: Action, words: u8) {
        match action {
            Action::Load { result, .. } => self.writes.vectors(result, words),
            Action::Store { data, .. } => self.reads.vectors(data, words),
            Action::Atomic {
                operation,
                data,
                result,
            } => {
                for &data in &data[..operation.sources.len() - 1] {
                    self.reads.vectors(data, words);
                }
                result
                    .into_iter()
                    .for_each(|result| self.writes.vectors(result, words));
            }
        }
    }

    fn control(&mut self, control: &Control) {
        let Self { reads, writes } = self;
        match control {
            Control::Barrier { first, .. } => writes.scalar.extend(first.then_some(Sgpr::SCC)),
            Control::Cache(_) | Control::Sleep | Control::Trap(_) | Control::Unsupported(_) => {}
            Control::Call { link, target } => {
                if let Target::Absolute(address) = target {
                    reads.pair(*address);
                }
                writes.pair(*link);
            }
            Control::GetMode { result, .. } => writes.scalars(*result, 1),
            Control::SetMode { value, .. } => reads.pair(value.registers),
            Control::Clock { result, .. } => writes.pair(*result),
            Control::Indexing { index, .. } => {
                reads.operands(index);
                writes.scalar.push(Sgpr::M0);
            }
            Control::MoveRelative {
                result,
                source,
                words,
                ..
            } => {
                reads.pair(source.registers);
                reads.scalar.push(Sgpr::M0);
                writes.scalars(*result, *words);
            }
        }
    }
}
