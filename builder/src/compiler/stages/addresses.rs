//! Addressing a variant's buffers by 32-bit offsets.
//!
//! An access is within its buffer, or it would be undefined, and a variant's buffers are below 4 GiB.
//! So the low word of the offset is all of it, however it was computed. AMD's instructions take
//! just that: a base in scalar registers, and a 32-bit offset.
//!
//! This comes after unrolling, so that accesses a constant apart can share one address.

use std::collections::{BTreeMap, HashMap};

use redwave_llvm::{AddressSpace, Function, Instruction, Module, Opcode::*, Value};

use crate::{
    Result,
    compiler::{
        analysis::{
            buffers::Buffers, control_flow::Predecessors, dominators::Dominators,
            prover::OFFSET_WINDOW,
        },
        low_words::LowWords,
        symbols,
        unit::{Backend, Unit},
    },
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let mut symbols = Vec::new();
    for (_, variant) in unit.variants() {
        let function = symbols::function(&unit.module, symbols.push_mut(symbols::of(variant)))?;
        rewrite(
            &unit.module,
            function,
            &Buffers::new(function, variant),
            unit.architecture,
        );
    }
    let passes = "adce,instsimplify";
    Ok(unit
        .module
        .run_passes_on(&symbols, passes, Some(&backend.machine))?)
}

fn rewrite<'m>(
    module: &'m Module,
    function: Function<'m>,
    buffers: &Buffers<'m>,
    architecture: Architecture,
) {
    let dominators = Dominators::new(function, &Predecessors::new(function));
    let (mut words, mut terms) = (LowWords::new(function, module.int32(0)), Terms::default());
    // The accesses that have an address of their own, by their buffer and their offset's variable part.
    let mut leaders: HashMap<_, Vec<(Instruction<'m>, Value<'m>, u32)>> = HashMap::new();
    for access in Vec::from_iter(
        dominators
            .blocks()
            .iter()
            .flat_map(|block| block.instructions()),
    ) {
        let Some((index, pointer)) = access
            .address_operand()
            .map(|index| (index, access.operands()[index]))
        else {
            continue;
        };
        let Some(derivation) = buffers
            .derivation(pointer)
            .filter(|it| !it.steps.is_empty())
        else {
            continue;
        };
        let (at, Sum { variable, constant }) = (access.before(), terms.of(pointer, 0));
        let leaders = leaders.entry((derivation.buffer, variable)).or_default();
        let shared = leaders
            .iter()
            .rev()
            .take(8)
            .find_map(|&(leader, address, offset)| {
                let distance = constant.wrapping_sub(offset) as i32;
                let is_near = i128::from(distance).abs() < OFFSET_WINDOW;
                (is_near && dominators.dominates(leader.block(), access.block()))
                    .then(|| at.offset(address, module.int64(i64::from(distance) as u64)))
            });
        let address = shared.unwrap_or_else(|| {
            // NVIDIA has an instruction that scales an index and adds it to an address.
            let unit = if architecture == Architecture::Nvptx {
                LowWords::unit(&derivation)
            } else {
                1
            };
            let address = words.pointer(at, pointer, derivation.buffer, unit);
            leaders.push((access, address, constant));
            address
        });
        let space = pointer.address_space().unwrap_or(AddressSpace::GLOBAL);
        access.set_operand(index, at.in_space(address, space));
    }
}

/// A number or an address modulo 2^32: a constant, and a factor for each of some values.
#[derive(Clone, Default)]
struct Sum {
    variable: BTreeMap<usize, u32>,
    constant: u32,
}

impl Sum {
    fn add_times(mut self, factor: u32, other: &Self) -> Self {
        for (&term, coefficient) in &other.variable {
            let sum = self
                .variable
                .remove(&term)
                .unwrap_or(0)
                .wrapping_add(coefficient.wrapping_mul(factor));
            self.variable.extend((sum != 0).then_some((term, sum)));
        }
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
        self
    }
}

#[derive(Default)]
struct Terms<'m>(HashMap<Value<'m>, Sum>);

impl<'m> Terms<'m> {
    fn of(&mut self, value: Value<'m>, depth: u32) -> Sum {
        if let Some(known) = self.0.get(&value) {
            return known.clone();
        }
        let sum = self.take_apart(value, depth).unwrap_or_else(|| Sum {
            variable: [(self.0.len(), 1)].into(),
            constant: 0,
        });
        self.0.insert(value, sum.clone());
        sum
    }

    fn take_apart(&mut self, value: Value<'m>, depth: u32) -> Option<Sum> {
        if let Some(constant) = value.as_integer() {
            return Some(Sum {
                constant: constant as u32,
                ..Sum::default()
            });
        }
        let instruction = value.as_instruction().filter(|_| depth < 32)?;
        let operands = instruction.operands();
        // A narrower number wraps at another modulus.
        let is_wide = |it: &Value<'_>| {
            it.address_space().is_some() || it.integer_bits().is_some_and(|bits| bits >= 32)
        };
        if !operands.iter().all(is_wide) {
            return None;
        }
        let mut of = |value| self.of(value, depth + 1);
        Some(match (instruction.opcode(), &operands[..]) {
            (_, &[a, b]) if instruction.is_sum() => of(a).add_times(1, &of(b)),
            (Sub, &[a, b]) => of(a).add_times(u32::MAX, &of(b)),
            (Mul, &[a, b]) => Sum::default().add_times(b.as_integer()? as u32, &of(a)),
            (Shl, &[a, b]) => Sum::default()
                .add_times(1_u32.checked_shl(b.as_integer()?.try_into().ok()?)?, &of(a)),
            (GetElementPtr, &[base, index]) => {
                of(base).add_times(instruction.stride()? as u32, &of(index))
            }
            (ZExt | SExt | Trunc | AddrSpaceCast, &[inner]) => of(inner),
            _ => return None,
        })
    }
}
