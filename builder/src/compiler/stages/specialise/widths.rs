//! Working in 32 bits on the `usize`s that the launch keeps small.
//!
//! Only an operation whose low bits depend on its operands' high bits needs a proof, such as a
//! comparison or a division. The sums and products that feed it follow by themselves.

use hsaco_loader::signature::Site;
use redwave_llvm::{Function, Instruction, IntPredicate, Module, Opcode::*, Value};

use super::{Work, divisions::Reciprocal};
use crate::compiler::{
    analysis::{
        buffers::Buffers,
        conditions::Sign::{self, *},
        prover::{COUNT_LIMIT, Polynomial, Prover, intrinsic_name},
    },
    low_words::LowWords,
};

const PURPOSE: &str = "32-bit arithmetic";
const WORD: (Sign, i128) = (Unsigned, u32::MAX as i128);
const COUNT: (Sign, i128) = (Unsigned, COUNT_LIMIT - 1);
const INTEGER: (Sign, i128) = (Signed, COUNT_LIMIT - 1);

/// How an instruction is to be narrowed.
#[derive(Clone, Copy)]
enum Plan<'m> {
    /// Its operands, or for a phi its result, fit 32 bits with this sign.
    Fits(Sign),
    /// They fit as unsigned numbers, and it divides by a number that the launcher knows.
    Divides(Reciprocal<'m>),
    /// It converts a float whose magnitude is below 2^31.
    Converts,
    /// It is the lesser of a float's conversion, and the operand at this index, which fits.
    Caps(usize),
}

struct Planner<'a, 'm> {
    prover: Prover<'a, 'm>,
    divisors: &'a mut Vec<Polynomial>,
    /// The variant's own arguments.
    arguments: Vec<Value<'m>>,
}

pub(super) fn narrow<'m>(work: &mut Work, module: &'m Module, function: Function<'m>, _: &[Site]) {
    let Some(prover) = Prover::new(function, &work.signature, &mut work.launch) else {
        return;
    };
    let mut planner = Planner {
        prover,
        divisors: &mut work.divisors,
        arguments: function.parameters().split_off(work.first_argument),
    };
    let live = Vec::from_iter(
        planner
            .prover
            .blocks()
            .into_iter()
            .filter(|it| planner.prover.is_live(it)),
    );
    let instructions = Vec::from_iter(live.iter().flat_map(|block| block.instructions()));
    let plans = Vec::from_iter(
        instructions
            .iter()
            .filter_map(|&it| Some((it, planner.plan(it)?))),
    );

    let mut words = LowWords::new(function, module.int32(0));
    narrow_pointer_loops(
        &instructions,
        &Buffers::new(function, &work.signature),
        &mut words,
    );
    // A phi's low word is made from those of all that feeds it, which must be narrowed first.
    let (phis, others): (Vec<_>, Vec<_>) =
        plans.into_iter().partition(|(it, _)| it.opcode() == Phi);
    for (instruction, plan) in others.into_iter().chain(phis) {
        work.has_gained |= matches!(plan, Plan::Divides(_));
        let narrowed = rewrite(instruction, plan, &mut words);
        instruction.replace_with(narrowed);
    }
}

impl<'m> Planner<'_, 'm> {
    fn plan(&mut self, instruction: Instruction<'m>) -> Option<Plan<'m>> {
        let (value, block) = (instruction.value(), instruction.block());
        let operands =
            (instruction.as_call()).map_or_else(|| instruction.operands(), |call| call.arguments());
        let first = *operands.first()?;
        let name = intrinsic_name(value).unwrap_or_default();
        if matches!(instruction.opcode(), UDiv | URem | SDiv | SRem) {
            return self.plan_division(instruction);
        }
        if is_wide_conversion(value) {
            return (self.prover).relying(PURPOSE, |it| {
                it.float_fits(first, block).map(|()| Plan::Converts)
            });
        }
        if first.integer_bits() != Some(64) {
            return None;
        }
        let is_short_shift = || operands[1].as_integer().is_some_and(|shift| shift < 32);
        let mut fits = |values: &[Value<'m>], ranges: &[(Sign, i128)]| {
            let fit = |&range: &(Sign, i128)| {
                (self.prover).relying(PURPOSE, |it| {
                    it.fit(values, range, block, false).map(|()| range.0)
                })
            };
            ranges.iter().find_map(fit)
        };
        let sign = match (instruction.opcode(), name.as_str()) {
            (Phi, _) => fits(&[value], &[WORD, INTEGER]),
            (ICmp, _) | (Call, "umin" | "umax" | "smin" | "smax") => {
                fits(&operands, &[WORD, INTEGER])
            }
            (Call, "usub.sat") => fits(&operands, &[WORD]),
            // A conversion to 16 bits of float is rare enough to be left as it is.
            (UIToFP | SIToFP, _) if instruction.value().float_bits().is_none() => None,
            (UIToFP, _) => fits(&[first], &[WORD]),
            (SIToFP, _) => fits(&[first], &[WORD, INTEGER]),
            (LShr, _) if is_short_shift() => fits(&[first], &[WORD]),
            (AShr, _) if is_short_shift() => fits(&[first], &[INTEGER]),
            _ => None,
        };
        sign.map(Plan::Fits).or_else(|| {
            let is_capped = |cap: &usize| {
                let other = operands[1 - cap];
                is_wide_conversion(other)
                    && intrinsic_name(other).is_some_and(|it| it == "fptoui.sat")
            };
            let cap = (0..2).filter(|_| name == "umin").find(is_capped)?;
            let fit = |it: &mut Prover<'_, 'm>| it.fit(&[operands[cap]], WORD, block, true);
            self.prover.relying(PURPOSE, fit).map(|()| Plan::Caps(cap))
        })
    }

    fn plan_division(&mut self, division: Instruction<'m>) -> Option<Plan<'m>> {
        let (block, operands) = (division.block(), division.operands());
        let bits = division
            .value()
            .integer_bits()
            .filter(|bits| matches!(bits, 32 | 64))?;
        let sign = if matches!(division.opcode(), UDiv | URem) {
            Unsigned
        } else {
            Signed
        };
        let mut fits = |range| {
            (self.prover)
                .relying(PURPOSE, |it| it.fit(&operands, range, block, true))
                .is_some()
        };
        let is_constant = operands[1].as_integer().is_some();
        let is_word = (bits, sign) == (32, Unsigned);
        if is_word && is_constant {
            return None;
        }
        let is_small = fits(COUNT);
        if !(is_small || is_word || bits == 64 && fits(WORD)) {
            return None;
        }
        let divisor = |it: &mut Prover<'_, 'm>| {
            it.of_launch(operands[1], sign, block)
                .filter(|_| !is_constant)
        };
        let reciprocal = self.prover.relying(PURPOSE, divisor).and_then(|divisor| {
            let known = self.divisors.iter().position(|it| *it == divisor);
            let index = known.unwrap_or(self.divisors.len());
            let &[multiplier, shift] = self.arguments.as_chunks().0.get(index)?;
            self.divisors.extend(known.is_none().then_some(divisor));
            Some(Reciprocal {
                multiplier,
                shift,
                is_small,
            })
        });
        (reciprocal.map(Plan::Divides)).or((!is_word).then_some(Plan::Fits(Unsigned)))
    }
}

fn is_wide_conversion(value: Value<'_>) -> bool {
    value.integer_bits() == Some(64)
        && intrinsic_name(value).is_some_and(|it| it == "fptoui.sat" || it == "fptosi.sat")
}

/// Inserts the narrow form of the instruction, and gives what replaces it.
fn rewrite<'m>(
    instruction: Instruction<'m>,
    plan: Plan<'m>,
    words: &mut LowWords<'m>,
) -> Value<'m> {
    let (value, at, operands) = (
        instruction.value(),
        instruction.before(),
        instruction.operands(),
    );
    let word = words.word();
    let mut low = |index: usize| words.of(operands[index]);
    let convert = |conversion: Value<'m>| {
        let float = conversion
            .as_instruction()
            .map_or(conversion, |call| call.operands()[0]);
        let is_signed = intrinsic_name(conversion).is_some_and(|it| it == "fptosi.sat");
        let name = if is_signed {
            "llvm.fptosi.sat"
        } else {
            "llvm.fptoui.sat"
        };
        (
            at.intrinsic(name, &[word, float], &[float]),
            if is_signed { Signed } else { Unsigned },
        )
    };
    let (narrow, sign) = match (plan, instruction.opcode()) {
        (Plan::Converts, _) => convert(value),
        (Plan::Caps(cap), _) => {
            let other = operands[1 - cap];
            let converted = if is_wide_conversion(other) {
                convert(other).0
            } else {
                low(1 - cap)
            };
            (
                at.intrinsic("llvm.umin", &[word], &[converted, low(cap)]),
                Unsigned,
            )
        }
        (Plan::Divides(reciprocal), UDiv | SDiv) => (reciprocal.divide(at, low(0)), Unsigned),
        (Plan::Divides(reciprocal), _) => {
            let multiple = at.binary(Mul, reciprocal.divide(at, low(0)), low(1));
            (at.binary(Sub, low(0), multiple), Unsigned)
        }
        (Plan::Fits(sign), Phi) => (words.of(value), sign),
        (Plan::Fits(sign), ICmp) => {
            let predicate = instruction.int_predicate().unwrap_or(IntPredicate::Eq);
            let predicate = if sign == Signed {
                predicate
            } else {
                unsigned(predicate)
            };
            return at.compare(predicate, low(0), low(1));
        }
        (Plan::Fits(sign), UIToFP | SIToFP) => return at.to_float(low(0), value, sign == Signed),
        (Plan::Fits(sign), Call) => {
            let name = match (intrinsic_name(value).unwrap_or_default().as_str(), sign) {
                ("smin", Signed) => "llvm.smin",
                ("smax", Signed) => "llvm.smax",
                ("umin" | "smin", _) => "llvm.umin",
                ("umax" | "smax", _) => "llvm.umax",
                _ => "llvm.usub.sat",
            };
            (at.intrinsic(name, &[word], &[low(0), low(1)]), sign)
        }
        (Plan::Fits(sign), SDiv) => (at.binary(UDiv, low(0), low(1)), sign),
        (Plan::Fits(sign), SRem) => (at.binary(URem, low(0), low(1)), sign),
        (Plan::Fits(sign), opcode) => (at.binary(opcode, low(0), low(1)), sign),
    };
    (instruction.after()).resize_as(narrow, value.element_bits(), sign == Signed)
}

fn unsigned(predicate: IntPredicate) -> IntPredicate {
    match predicate {
        IntPredicate::Slt => IntPredicate::Ult,
        IntPredicate::Sle => IntPredicate::Ule,
        IntPredicate::Sgt => IntPredicate::Ugt,
        IntPredicate::Sge => IntPredicate::Uge,
        other => other,
    }
}

/// Makes a slice's iterator count in a 32-bit offset, in place of its two pointers.
fn narrow_pointer_loops<'m>(
    instructions: &[Instruction<'m>],
    buffers: &Buffers<'m>,
    words: &mut LowWords<'m>,
) {
    for &instruction in instructions {
        let (at, operands) = (instruction.before(), instruction.operands());
        if let Some(index) = instruction.address_operand()
            && let Some(derivation) = buffers.derivation(operands[index])
            && derivation.steps.iter().any(|step| step.opcode() == Phi)
        {
            let unit = LowWords::unit(&derivation);
            instruction.set_operand(
                index,
                words.pointer(at, operands[index], derivation.buffer, unit),
            );
        } else if let Some(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) = instruction.int_predicate()
            && let [Some(left), Some(right)] = [0, 1].map(|side| buffers.derivation(operands[side]))
            && left.buffer == right.buffer
            // Others could be any distance apart.
            && (left.steps.iter().chain(&right.steps)).all(|it| it.opcode() != GetElementPtr || it.is_in_bounds())
        {
            let unit = LowWords::unit(&left).min(LowWords::unit(&right));
            let [left, right] = [0, 1].map(|side| words.offset(operands[side], unit));
            instruction.replace_with(at.compare(predicate, left, right));
        }
    }
}
