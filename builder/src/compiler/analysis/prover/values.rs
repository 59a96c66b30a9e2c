//! Reading the IR's integers as polynomials.
//!
//! The IR's arithmetic wraps, and a polynomial's does not. So a value has two readings. Its
//! *modular* one is equal to it modulo 2^bits, and passes through sums and products with no proof.
//! Its *exact* one is equal to it, which takes a proof that the polynomial is within the type.

use redwave_llvm::{AddressSpace, Instruction, Opcode::*, Value};

use super::{
    Ask, Prover,
    Sign::{self, *},
    atoms::{Case, Meaning},
    facts::Scope,
    polynomial::Polynomial,
};
use crate::compiler::analysis::conditions::{Relation, comparison};

/// How many instructions deep a value is followed.
const MOST_DEPTH: u32 = 40;
/// A phi with more cases would make each proof too slow.
const MOST_CASES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    /// The sign is that of the arguments and unknowns in it.
    Modular(Sign),
    Exact(Sign),
}

/// The width of an integer or a global pointer that the prover can read.
pub(super) fn width(value: Value<'_>) -> Option<u32> {
    match value.address_space() {
        Some(space) => [AddressSpace::GENERIC, AddressSpace::GLOBAL]
            .contains(&space)
            .then_some(64),
        None => value.integer_bits().filter(|&bits| bits <= 64),
    }
}

fn is_reordered(value: Value<'_>) -> bool {
    let callee = value.as_instruction().and_then(|it| it.as_call()?.callee());
    let name = callee.map(|it| it.name()).unwrap_or_default();
    name.starts_with("llvm.bitreverse") || name.starts_with("llvm.bswap")
}

impl<'m> Prover<'_, 'm> {
    pub(super) fn modular(
        &mut self,
        value: Value<'m>,
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        let bits = width(value)?;
        if let Some(constant) = value.as_signed() {
            return Some(i128::from(constant).into());
        }
        self.remembered(value, Reading::Modular(sign), scope, |this| {
            this.depth += 1;
            let read = this.attempt(|this| {
                this.spend().filter(|()| this.depth < MOST_DEPTH)?;
                let input = this.input(value, sign);
                input.or_else(|| this.compute(value.as_instruction()?, sign, scope))
            });
            this.depth -= 1;
            Some(read.map_or_else(|| this.opaque(value, sign, scope), |it| it.wrapped(bits)))
        })
    }

    pub(super) fn exact(
        &mut self,
        value: Value<'m>,
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        self.exact_asking(value, sign, scope, Ask::OfSmallLaunch)
    }

    fn exact_asking(
        &mut self,
        value: Value<'m>,
        sign: Sign,
        scope: Scope,
        ask: Ask,
    ) -> Option<Polynomial> {
        let bits = value.integer_bits().and(width(value))?;
        if let Some((unsigned, signed)) = value.as_integer().zip(value.as_signed()) {
            return Some(
                if sign == Signed {
                    i128::from(signed)
                } else {
                    unsigned.into()
                }
                .into(),
            );
        }
        self.remembered(value, Reading::Exact(sign), scope, |this| {
            let read = this.attempt(|this| {
                let polynomial = this.modular(value, sign, scope)?;
                let (low, high) = sign.limits(bits);
                // Narrow types are chosen to wrap, and so is the low half of a 64-bit argument.
                let is_cut = polynomial.is_of_launch()
                    && bits < 64
                    && this.range(&polynomial).high >= 1 << 63;
                let ask = if bits < 32 || is_cut {
                    Ask::Nothing
                } else {
                    ask
                };
                if this.is_within(&polynomial, (low, high), scope, ask) {
                    return Some(polynomial);
                }
                // The launcher can wrap a number as the kernel does.
                let above = polynomial.plus(-low).filter(Polynomial::is_of_launch)?;
                (this.launch.remainder(&above, &(1 << bits).into())).plus(low)
            });
            Some(read.unwrap_or_else(|| this.opaque(value, sign, scope)))
        })
    }

    /// `value` as an atom. One that was read with the other sign stays that atom, if both agree.
    fn opaque(&mut self, value: Value<'m>, sign: Sign, scope: Scope) -> Polynomial {
        let other = if sign == Signed { Unsigned } else { Signed };
        let known = self
            .by_meaning
            .get(&Meaning::Unknown(value, other, Vec::new()));
        let limits = sign.limits(width(value).unwrap_or(64));
        (known.map(|&atom| Polynomial::from(atom)))
            .filter(|atom| {
                value.address_space().is_some() || self.is_within(atom, limits, scope, Ask::Nothing)
            })
            .unwrap_or_else(|| self.unknown(value, sign, Vec::new()))
    }

    fn compute(
        &mut self,
        instruction: Instruction<'m>,
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        let (value, operands) = (instruction.value(), instruction.operands());
        let bits = width(value)?;
        let power = |shift: Value<'_>| {
            shift
                .as_integer()
                .filter(|&it| it < bits.into())
                .map(|it| 1_i128 << it)
        };
        match (instruction.opcode(), &operands[..]) {
            (_, &[a, b]) if instruction.is_sum() => self.arithmetic(Add, [a, b], sign, scope),
            (opcode @ (Sub | Mul), &[a, b]) => self.arithmetic(opcode, [a, b], sign, scope),
            (Shl, &[a, shift]) => self.modular(a, sign, scope)?.times(power(shift)?),
            (Xor, &[a, ones]) if ones.as_signed() == Some(-1) => {
                self.modular(a, sign, scope)?.taken_from(-1)
            }
            (Trunc | AddrSpaceCast | PtrToInt | PtrToAddr, &[a]) => self.modular(a, sign, scope),
            (ZExt, &[a]) if a.integer_bits() == Some(1) => self.indicator(a, scope),
            (SExt, &[a]) if a.integer_bits() == Some(1) => self.indicator(a, scope)?.times(-1),
            (ZExt, &[a]) => self.exact(a, Unsigned, scope),
            (SExt, &[a]) => self.exact(a, Signed, scope),
            (GetElementPtr, &[base, index]) => {
                let index = self.modular(
                    Some(index).filter(|it| width(*it) == Some(64))?,
                    sign,
                    scope,
                )?;
                (self.modular(base, Unsigned, scope)?)
                    .add_times(instruction.stride()? as i128, &index)
            }
            // Nothing is known of reordered bits but how many of them a shift keeps.
            (LShr, &[a, shift]) if is_reordered(a) => {
                let limit = (1 << bits) / power(shift)? - 1;
                Some(self.unknown(value, Unsigned, vec![limit.into()]))
            }
            (opcode @ (LShr | AShr), &[a, shift]) => {
                let (divisor, sign) = (
                    power(shift)?,
                    if opcode == LShr { Unsigned } else { Signed },
                );
                let dividend = self.exact_asking(a, sign, scope, Ask::OfLargeLaunch)?;
                self.divide(&dividend, &divisor.into())
                    .map(|[quotient, _]| quotient)
            }
            (opcode @ (UDiv | SDiv | URem | SRem), &[a, b]) => {
                let sign = if matches!(opcode, UDiv | URem) {
                    Unsigned
                } else {
                    Signed
                };
                let dividend = self.exact_asking(a, sign, scope, Ask::OfLargeLaunch)?;
                let divisor = self.exact(b, sign, scope)?;
                // With a negative dividend, the IR rounds up.
                self.prove(&dividend, scope, Ask::OfSmallLaunch)?;
                self.prove(&divisor.plus(-1)?, scope, Ask::OfSmallLaunch)?;
                let [quotient, remainder] = self.divide(&dividend, &divisor)?;
                Some(if matches!(opcode, UDiv | SDiv) {
                    quotient
                } else {
                    remainder
                })
            }
            (And, &[a, b]) => self.masked(value, [a, b], sign, scope),
            (Or | Xor, &[a, b]) => {
                let limit = self
                    .exact_if_sure(a, scope)?
                    .add(&self.exact_if_sure(b, scope)?)?;
                (self.range(&limit).high < 1 << (bits - 1))
                    .then(|| self.unknown(value, Unsigned, vec![limit]))
            }
            (Select, &[condition, a, b]) => {
                let case = |(arm, taken)| {
                    let inner = self.assuming((condition, taken), scope);
                    self.case(arm, sign, inner, scope)
                };
                let cases = [(a, true), (b, false)]
                    .map(case)
                    .into_iter()
                    .collect::<Option<_>>()?;
                self.choice(Some(value), cases)
            }
            (Phi, _) if self.loops.contains_key(&instruction.block()) => {
                self.induction(instruction, sign, scope)
            }
            (Phi, _) => self.merged(instruction, sign),
            (ExtractValue, &[pair]) if instruction.extracted_field() == Some(0) => {
                let (opcode, _, operands) = overflowing(pair)?;
                self.arithmetic(opcode, operands, sign, scope)
            }
            (Call, _) => self.intrinsic(instruction, sign, scope),
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        opcode: redwave_llvm::Opcode,
        [a, b]: [Value<'m>; 2],
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        apply(
            opcode,
            &self.modular(a, sign, scope)?,
            &self.modular(b, sign, scope)?,
        )
    }

    /// The unsigned reading, without a precondition. Bitwise operations mostly work on hashes.
    fn exact_if_sure(&mut self, value: Value<'m>, scope: Scope) -> Option<Polynomial> {
        let (polynomial, needs) = self.tracked(|this| this.exact(value, Unsigned, scope));
        polynomial.filter(|_| needs.is_empty())
    }

    fn masked(
        &mut self,
        value: Value<'m>,
        [a, b]: [Value<'m>; 2],
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        let Some(mask) = b.as_signed().map(i128::from) else {
            // A mask such as `len - 1` bounds the result. The other operand is likely a hash.
            let mut limits = Vec::new();
            for operand in [a, b] {
                limits.extend(self.attempt(|this| {
                    this.exact(operand, Unsigned, scope)
                        .filter(Polynomial::is_of_launch)
                }));
            }
            return Some(self.unknown(value, Unsigned, limits));
        };
        // A run of ones from bit `low` up to bit `high` keeps `a % 2^high - a % 2^low`.
        let (low, high) = (mask & -mask, mask + (mask & -mask));
        let run = self.attempt(|this| {
            let whole = this.modular(a, sign, scope)?;
            let mut part =
                |modulus: i128| this.divide(&whole, &modulus.into()).map(|[_, rest]| rest);
            match (low, high) {
                (1.., 0) => whole.sub(&part(low)?),
                (1, 1..) if high.count_ones() == 1 => part(high),
                (2.., 1..) if high.count_ones() == 1 => {
                    let kept = part(high)?;
                    this.divide(&kept, &low.into())?[0].times(low)
                }
                _ => None,
            }
        });
        run.or_else(|| {
            Some(self.unknown(value, Unsigned, vec![i128::from(b.as_integer()?).into()]))
        })
    }

    /// 1 if the condition holds, and otherwise 0.
    fn indicator(&mut self, condition: Value<'m>, scope: Scope) -> Option<Polynomial> {
        // `div_ceil` adds this to the quotient, and `step_by` counts its rounds with that.
        let rounding = self.attempt(|this| {
            let (remainder, Relation::Unequal, zero) = comparison((condition, true))? else {
                return None;
            };
            let remainder =
                this.modular(Some(remainder).filter(|_| zero.is_zero())?, Unsigned, scope)?;
            let (dividend, divisor) = this.as_remainder(&remainder)?;
            let [up, _] = this.divide(&dividend.add(&divisor)?.plus(-1)?, &divisor)?;
            up.sub(&this.divide(&dividend, &divisor)?[0])
        });
        rounding.or_else(|| {
            let case = |holds: bool| {
                let inner = self.assuming((condition, holds), scope);
                let (value, facts) = (i128::from(holds).into(), self.facts_between(inner, scope));
                Case { value, facts }
            };
            let cases = [true, false].map(case).into();
            self.choice(Some(condition), cases)
        })
    }

    /// A phi that is not a loop's.
    fn merged(&mut self, phi: Instruction<'m>, sign: Sign) -> Option<Polynomial> {
        let (block, incoming) = (phi.block(), phi.incoming());
        let before = self.scope_of(
            self.dominators
                .immediate(block)
                .filter(|_| incoming.len() <= MOST_CASES)?,
        );
        let case = |(value, from)| {
            let inner = self.scope_of_edge(from, block);
            self.case(value, sign, inner, before)
        };
        let cases = incoming.into_iter().map(case).collect::<Option<_>>()?;
        self.choice(Some(phi.value()), cases)
    }

    fn case(&mut self, value: Value<'m>, sign: Sign, inner: Scope, outer: Scope) -> Option<Case> {
        Some(Case {
            value: self.modular(value, sign, inner)?,
            facts: self.facts_between(inner, outer),
        })
    }

    fn intrinsic(&mut self, call: Instruction<'m>, hint: Sign, scope: Scope) -> Option<Polynomial> {
        let (name, arguments) = (intrinsic_name(call.value())?, call.as_call()?.arguments());
        let sign = if name.starts_with('u') {
            Unsigned
        } else {
            Signed
        };
        let mut exact = |index: usize| self.exact(arguments[index], sign, scope);
        match name.as_str() {
            "umin" | "smin" | "umax" | "smax" | "usub.sat" | "uadd.sat" => {
                let (a, b) = (exact(0)?, exact(1)?);
                match &name[1..] {
                    "min" => self.min(&a, &b),
                    "max" => self.max(&a, &b),
                    "sub.sat" => self.max(&a.sub(&b)?, &0.into()),
                    _ => self.min(&a.add(&b)?, &sign.limits(width(call.value())?).1.into()),
                }
            }
            "abs" => {
                let a = exact(0)?;
                self.max(&a, &a.times(-1)?)
            }
            // `redwave-device` uses this only on values that the whole wave has.
            "amdgcn.readfirstlane" => self.modular(arguments[0], hint, scope),
            _ => None,
        }
    }

    /// A bound on the magnitude of a float, give or take its roundings, unless it is a NaN.
    pub(super) fn magnitude(
        &mut self,
        value: Value<'m>,
        scope: Scope,
        depth: u32,
    ) -> Option<Polynomial> {
        if let Some(constant) = value.as_float() {
            return (constant.abs() < 1e18).then(|| (constant.abs().ceil() as i128).into());
        }
        if let Some(input) = self.float_input(value) {
            return Some(input);
        }
        // An `f16` could overflow to infinity.
        let instruction = value.float_bits().and(value.as_instruction())?;
        let (depth, operands) = (depth.checked_sub(1)?, instruction.operands());
        let mut operand = |index: usize| self.magnitude(operands[index], scope, depth);
        match (instruction.opcode(), intrinsic_name(value).as_deref()) {
            (FAdd | FSub, _) | (_, Some("minnum" | "maxnum" | "minimumnum" | "maximumnum")) => {
                operand(0)?.add(&operand(1)?)
            }
            // No factor's bound is 0 unless all that it hides is finite.
            (FMul, _) => operand(0)?.plus(1)?.mul(&operand(1)?.plus(1)?),
            (Select, _) => operand(1)?.add(&operand(2)?),
            (FNeg | FPExt | FPTrunc, _) => operand(0),
            (
                _,
                Some("fabs" | "floor" | "ceil" | "trunc" | "roundeven" | "sqrt" | "canonicalize"),
            ) => operand(0),
            (FDiv, _) => {
                let dividend = operand(0)?;
                if !operands[1]
                    .as_float()
                    .is_some_and(|divisor| divisor.abs() >= 1.0)
                {
                    let divisor = self.converted(operands[1].as_instruction()?, scope)?;
                    self.prove(&divisor.plus(-1)?, scope, Ask::OfSmallLaunch)?;
                }
                Some(dividend)
            }
            _ => {
                let integer = self.converted(instruction, scope)?;
                self.max(&integer, &integer.times(-1)?)
            }
        }
    }

    /// The integer that an instruction makes a float of.
    fn converted(&mut self, instruction: Instruction<'m>, scope: Scope) -> Option<Polynomial> {
        let sign = match instruction.opcode() {
            UIToFP => Unsigned,
            SIToFP => Signed,
            _ => return None,
        };
        self.exact(instruction.operands()[0], sign, scope)
    }
}

/// The name of the intrinsic that makes `value`, without `llvm.` and its types.
pub(crate) fn intrinsic_name(value: Value<'_>) -> Option<String> {
    let symbol = value.as_instruction()?.as_call()?.callee()?.name();
    let is_type = |part: &&str| {
        part.ends_with(|it: char| it.is_ascii_digit()) && part.starts_with(['i', 'f', 'v', 'p'])
    };
    let parts = symbol.strip_prefix("llvm.")?.split('.');
    Some(Vec::from_iter(parts.take_while(|part| !is_type(part))).join("."))
}

/// The operation of an `llvm.*.with.overflow`.
pub(super) fn overflowing(pair: Value<'_>) -> Option<(redwave_llvm::Opcode, Sign, [Value<'_>; 2])> {
    let name = intrinsic_name(pair)?;
    let (sign, operation) = name.strip_suffix(".with.overflow")?.split_at(1);
    let opcode = [("add", Add), ("sub", Sub), ("mul", Mul)]
        .into_iter()
        .find(|it| it.0 == operation)?
        .1;
    let operands = pair
        .as_instruction()?
        .as_call()?
        .arguments()
        .try_into()
        .ok()?;
    Some((
        opcode,
        if sign == "u" { Unsigned } else { Signed },
        operands,
    ))
}

pub(super) fn apply(
    opcode: redwave_llvm::Opcode,
    a: &Polynomial,
    b: &Polynomial,
) -> Option<Polynomial> {
    match opcode {
        Add => a.add(b),
        Sub => a.sub(b),
        _ => a.mul(b),
    }
}
