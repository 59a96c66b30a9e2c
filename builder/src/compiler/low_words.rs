//! Computing the low 32 bits of 64-bit integers and of offsets into buffers.
//!
//! The low bits of a sum or a product depend only on those of its operands, so this needs no proof.
//! The wide instructions stay, for LLVM to delete once nothing uses them.

use std::collections::HashMap;

use redwave_llvm::{AddressSpace, Before, Function, Instruction, Opcode::*, Value};

use super::analysis::buffers::Derivation;

/// How deep a value is rebuilt. Beyond that it is truncated, so that the recursion has a limit.
const MOST_DEPTH: u32 = 200;

pub(super) struct LowWords<'m> {
    start: Before<'m>,
    integers: HashMap<Value<'m>, Value<'m>>,
    /// By pointer, and by the bytes that it counts in.
    offsets: HashMap<(Value<'m>, u64), Value<'m>>,
    zero: Value<'m>,
    depth: u32,
}

impl<'m> LowWords<'m> {
    /// `zero` is that constant, as an `i32`.
    pub(super) fn new(function: Function<'m>, zero: Value<'m>) -> Self {
        let first = function.instructions().find(|it| it.opcode() != Alloca);
        Self {
            start: first.expect("a function ends").before(),
            integers: HashMap::new(),
            offsets: HashMap::new(),
            zero,
            depth: 0,
        }
    }

    /// The low word of an integer of at least 32 bits. It can be used wherever the integer can.
    pub(super) fn of(&mut self, value: Value<'m>) -> Value<'m> {
        if value.integer_bits() == Some(32) {
            return value;
        }
        if let Some(&word) = self.integers.get(&value) {
            return word;
        }
        self.depth += 1;
        let word = match value.as_instruction() {
            Some(instruction) => self.rebuild(instruction),
            None => self.start.resize(value, 32),
        };
        self.depth -= 1;
        self.integers.insert(value, word);
        word
    }

    /// Some `i32`, to name that type by.
    pub(super) fn word(&self) -> Value<'m> {
        self.zero
    }

    fn rebuild(&mut self, instruction: Instruction<'m>) -> Value<'m> {
        let (value, at) = (instruction.value(), instruction.before());
        match (instruction.opcode(), &instruction.operands()[..]) {
            (opcode @ (ZExt | SExt), &[narrow]) if narrow.element_bits() <= 32 => {
                at.resize_as(narrow, 32, opcode == SExt)
            }
            _ if self.depth > MOST_DEPTH || value.integer_bits() != Some(64) => {
                instruction.after().resize(value, 32)
            }
            (_, &[a, b]) if instruction.is_sum() => self.binary(at, Add, [a, b]),
            (opcode @ (Sub | Mul | And | Or | Xor), &[a, b]) => self.binary(at, opcode, [a, b]),
            (Shl, &[a, b]) if b.as_integer().is_some_and(|shift| shift < 32) => {
                self.binary(at, Shl, [a, b])
            }
            (Select, &[condition, a, b]) => {
                let (a, b) = (self.of(a), self.of(b));
                at.select(condition, a, b)
            }
            (Phi, _) => {
                let phi = at.phi(self.zero);
                self.integers.insert(value, phi.value());
                for (incoming, from) in instruction.incoming() {
                    phi.add_incoming(self.of(incoming), from);
                }
                phi.value()
            }
            _ => instruction.after().resize(value, 32),
        }
    }

    fn binary(
        &mut self,
        at: Before<'m>,
        opcode: redwave_llvm::Opcode,
        [a, b]: [Value<'m>; 2],
    ) -> Value<'m> {
        let (a, b) = (self.of(a), self.of(b));
        at.binary(opcode, a, b)
    }

    /// The largest power of two, up to 16, that divides every offset on the way.
    pub(super) fn unit(derivation: &Derivation<'m>) -> u64 {
        let bytes = |step: &Instruction<'_>| {
            let (stride, index) = (step.stride()? as u64, step.operands()[1]);
            Some(stride.wrapping_mul(constant_factor(index).1))
        };
        1 << derivation
            .steps
            .iter()
            .filter_map(bytes)
            .fold(16, |all, it| all | it)
            .trailing_zeros()
    }

    /// The low word of a pointer's distance from the start of its buffer, in units of so many bytes.
    /// The pointer must have a derivation, and the unit must divide that one's [`unit`](Self::unit).
    pub(super) fn offset(&mut self, pointer: Value<'m>, unit: u64) -> Value<'m> {
        let Some(step) = pointer.as_instruction() else {
            return self.zero;
        };
        if let Some(&offset) = self.offsets.get(&(pointer, unit)) {
            return offset;
        }
        let (at, operands) = (step.before(), step.operands());
        let offset = match step.opcode() {
            GetElementPtr => {
                let (index, factor) = constant_factor(operands[1]);
                let scale = (step.stride().unwrap_or(0) as u64).wrapping_mul(factor) / unit;
                let index = index.map_or(self.zero.constant_like(1), |index| self.of(index));
                let base = self.offset(operands[0], unit);
                let scaled = match scale as u32 {
                    1 => index,
                    scale if scale.is_power_of_two() => at.with(Shl, index, scale.ilog2().into()),
                    _ => at.with(Mul, index, scale),
                };
                if base.is_zero() {
                    scaled
                } else {
                    at.binary(Add, base, scaled)
                }
            }
            Select => {
                let [a, b] = [1, 2].map(|arm| self.offset(operands[arm], unit));
                at.select(operands[0], a, b)
            }
            Phi => {
                let phi = at.phi(self.zero);
                self.offsets.insert((pointer, unit), phi.value());
                for (incoming, from) in step.incoming() {
                    phi.add_incoming(self.offset(incoming, unit), from);
                }
                phi.value()
            }
            _ => self.offset(operands[0], unit),
        };
        self.offsets.insert((pointer, unit), offset);
        offset
    }

    /// The same pointer, as its buffer's address and a 32-bit offset. It must be within the buffer.
    pub(super) fn pointer(
        &mut self,
        at: Before<'m>,
        pointer: Value<'m>,
        buffer: Value<'m>,
        unit: u64,
    ) -> Value<'m> {
        let offset = at.resize(self.offset(pointer, unit), 64);
        let bytes = if unit == 1 {
            offset
        } else {
            at.with(Shl, offset, unit.ilog2().into())
        };
        let space = pointer.address_space().unwrap_or(AddressSpace::GLOBAL);
        at.in_space(at.offset(buffer, bytes), space)
    }
}

/// An index as a variable, unless it has none, times a constant.
fn constant_factor(index: Value<'_>) -> (Option<Value<'_>>, u64) {
    if let Some(constant) = index.as_integer() {
        return (None, constant);
    }
    let scaled = index
        .as_instruction()
        .and_then(|it| match (it.opcode(), &it.operands()[..]) {
            (Shl, &[a, b]) => Some((
                Some(a),
                1_u64.checked_shl(b.as_integer()?.try_into().ok()?)?,
            )),
            (Mul, &[a, b]) => Some((Some(a), b.as_integer()?)),
            _ => None,
        });
    scaled.unwrap_or((Some(index), 1))
}
