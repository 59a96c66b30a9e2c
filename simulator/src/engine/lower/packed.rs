//! Packed, mixed-precision and dot instructions, whose modifiers pick halves of each source.

use super::syntax::{Operand, Syntax, Term};
use super::vector::start;
use super::{Lowered, Lowering, lanes};
use crate::engine::isa::{
    Destination, Field, Op, Place, Rest, Scalar, Select, Sgpr, Source, VectorAlu,
};
use crate::engine::ops::{Kind, Number};

impl Lowering {
    /// A packed instruction is the plain one twice.
    pub(super) fn packed(&self, name: &str, syntax: &mut Syntax) -> Lowered {
        let template = start(&name.replacen("v_pk_", "v_", 1), syntax)?;
        let result = syntax.operand()?;
        let mut operands = (0..syntax.remaining())
            .map(|_| syntax.operand())
            .collect::<Lowered<Vec<_>>>()?;
        let mut selects = [
            syntax.bits("op_sel", false)?,
            syntax.bits("op_sel_hi", true)?,
        ];
        let negations = [syntax.bits("neg_lo", false)?, syntax.bits("neg_hi", false)?];
        if name == "v_pk_fmac_f16" {
            operands.push(result);
            // RDNA repeats an inline constant in both halves.
            selects[1][0] =
                self.is_cdna() || !matches!(operands[0].term, Term::Float(_) | Term::Integer(_));
        }
        let dpp = lanes::dpp(syntax)?;
        let part = |part: usize| {
            let mut alu = VectorAlu {
                dpp: dpp.clone(),
                ..template.clone()
            };
            for (index, &kind) in alu.operation.sources.iter().enumerate() {
                // `v_pk_mov_b32` takes each word from a source of its own.
                let (index_in_text, selects) = if name == "v_pk_mov_b32" {
                    (part, selects[0])
                } else {
                    (index, selects[part])
                };
                let operand = operands
                    .get(index_in_text)
                    .ok_or_else(|| format!("`{name}` with these operands"))?;
                let operand = Operand {
                    neg: negations[part][index_in_text],
                    ..*operand
                };
                alu.sources[index] = self.element(operand, kind, selects[index_in_text])?;
            }
            alu.result = match alu.operation.result {
                Some(kind) if kind.is_half() => {
                    Destination::Field(result.vector()?, Field::half(part == 1), Rest::Preserve)
                }
                _ => Destination::Word(result.vector()?.plus(part as u16)),
            };
            Ok::<_, String>(alu)
        };
        Ok(Op::Dual(Box::new([part(0)?, part(1)?])))
    }

    /// The low or the high element of a packed operand.
    fn element(&self, operand: Operand, kind: Kind, high: bool) -> Lowered<Source> {
        if kind.is_half() {
            return self.source(
                &Operand {
                    high_half: high,
                    ..operand
                },
                kind,
            );
        }
        let mut source = self.source(&operand, kind)?;
        source.place = match source.place {
            place if !high => place,
            Place::Vector(low) => Place::Vector(low.plus(1)),
            Place::Scalar(Scalar {
                registers,
                constant,
            }) if registers.0 == Sgpr::ZERO => Place::Scalar(Scalar::constant(constant >> 32)),
            _ => Place::Scalar(Scalar::register(operand.register()?.plus(1), false)),
        };
        Ok(source)
    }

    /// An `f32` FMA whose sources may be `f16`.
    pub(super) fn mixed(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        let mut alu = start(&name.replacen("_mix_", "_", 1), syntax)?;
        let result = syntax.vector()?;
        alu.result = match name {
            "v_fma_mix_f32" => Destination::Word(result),
            _ => Destination::Field(result, Field::half(name.contains("mixhi")), Rest::Preserve),
        };
        let (high, narrow) = (
            syntax.bits("op_sel", false)?,
            syntax.bits("op_sel_hi", false)?,
        );
        for index in 0..3 {
            let operand = syntax.operand()?;
            let mut source = self.source(&operand, Kind::new(Number::Float, 32))?;
            if narrow[index] {
                source.place = self.source(&operand, Kind::new(Number::Float, 16))?.place;
                source.select = Select::Widened(Field::half(high[index]));
            }
            alu.sources[index] = source;
        }
        alu.dpp = lanes::dpp(syntax)?;
        Ok(alu)
    }

    pub(super) fn dot(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        if matches!(name, "v_dot2_f16_f16" | "v_dot2_bf16_bf16") {
            return self.vector_alu(name, syntax);
        }
        if name.contains("_iu") {
            // `neg_lo` says which sources are signed.
            let [a, b, _] = syntax
                .bits("neg_lo", false)?
                .map(|signed| if signed { 'i' } else { 'u' });
            return self.vector_alu(&name.replacen("_iu", &format!("_{a}{b}"), 1), syntax);
        }
        if !name.starts_with("v_dot2_") {
            return self.vector_alu(name, syntax);
        }
        let (low, high) = (
            syntax.bits("op_sel", false)?,
            syntax.bits("op_sel_hi", true)?,
        );
        let (neg_low, neg_high) = (syntax.bits("neg_lo", false)?, syntax.bits("neg_hi", false)?);
        let mut alu = self.vector_alu(name, syntax)?;
        for (i, source) in alu.sources[..2].iter_mut().enumerate() {
            source.select = Select::Halves(Field::half(low[i]), Field::half(high[i]));
            source.flip = u32::from(neg_low[i]) << 15 | u32::from(neg_high[i]) << 31;
        }
        alu.sources[2].flip = u32::from(neg_low[2]) << 31;
        Ok(alu)
    }
}
