//! Vector arithmetic: operands, halves, SDWA and output modifiers.

use hsaco_loader::Generation;

use super::syntax::{Operand, Syntax, Term};
use super::{Lowered, Lowering, operation, scalar_result, uniform};
use crate::engine::cpu::VectorUnits;
use crate::engine::isa::{
    Destination, Field, Op, Pair, Place, Rest, Scalar, Select, Sgpr, Source, VectorAlu,
};
use crate::engine::ops::{Kind, Number, Operation};

impl Lowering {
    pub(super) fn vector(&self, name: &str, syntax: &mut Syntax) -> Lowered {
        if let Some(op) = self.lanes(name, syntax)? {
            return Ok(Op::Lanes(Box::new(op)));
        }
        let alu = match name {
            "v_nop" | "v_pipeflush" => return Ok(Op::Nop),
            "v_swap_b32" | "v_swap_b16" => return self.swap(name, syntax),
            _ if name.starts_with("v_pk_") => return self.packed(name, syntax),
            _ if name.starts_with("v_fma_mix") => self.mixed(name, syntax)?,
            _ if name.starts_with("v_dot") => self.dot(name, syntax)?,
            _ if name.starts_with("v_s_") => {
                self.uniform_alu(&name.replacen("v_s_", "v_", 1), syntax)?
            }
            _ if name.contains("_fp8") || name.contains("_bf8") => self.float8(name, syntax)?,
            _ if name.starts_with("v_movrel") => self.move_relative(name, syntax)?,
            _ => self.vector_alu(name, syntax)?,
        };
        Ok(Op::Vector(Box::new(alu)))
    }

    /// One side of a VOPD instruction.
    pub(super) fn dual_half(&self, text: &str) -> Lowered<VectorAlu> {
        let mut syntax = Syntax::new(text);
        let alu = self.vector_alu(&syntax.mnemonic.replacen("v_dual_", "v_", 1), &mut syntax)?;
        syntax.finish().map(|()| alu)
    }

    pub(super) fn vector_alu(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        let writes_exec = name.starts_with("v_cmpx_");
        let mut alu = start(
            &name
                .replacen("v_cmpx_", "v_cmp_", 1)
                .replacen("_legacy_f16", "_f16", 1)
                .replacen("_legacy_u16", "_u16", 1)
                .replacen("_legacy_i16", "_i16", 1),
            syntax,
        )?;
        let operation = alu.operation;
        let result = operation.result.map(|_| syntax.operand()).transpose()?;
        if operation.flag {
            let named = !writes_exec || self.is_cdna();
            let named = if named {
                scalar_result(&syntax.operand()?, self.wave64)?
            } else {
                Pair::SINK
            };
            alu.flags = Some([
                named,
                if writes_exec {
                    Pair::result(Sgpr::EXEC, self.wave64)
                } else {
                    Pair::SINK
                },
            ]);
        }

        // `op_sel` has an entry for each source, then one for the result.
        let halves = syntax.list("op_sel")?;
        let values = operation
            .sources
            .iter()
            .filter(|kind| kind.number != Number::Flag)
            .count();
        let high_result = result.is_some_and(|result| result.high_half)
            || halves.len() > values.min(syntax.remaining()) && halves.last() == Some(&1);
        for (index, &kind) in operation.sources.iter().enumerate() {
            alu.sources[index] = match (syntax.remaining(), result) {
                (0, _) if kind.number == Number::Flag => {
                    Source::plain(Place::Mask(self.mask(Sgpr::VCC)), false)
                }
                (0, _) if name.starts_with("v_mbcnt") => {
                    Source::plain(Place::LowerLanes(name.contains("hi").into()), false)
                }
                (0, _) if name.starts_with("v_bitop3") => Source::plain(
                    Place::Scalar(Scalar::constant(
                        syntax.number("bitop3")?.unwrap_or(0) as u64
                    )),
                    false,
                ),
                (0, Some(result)) => self.source(
                    &Operand {
                        high_half: high_result,
                        ..result
                    },
                    kind,
                )?,
                _ => {
                    let mut operand = syntax.operand()?;
                    operand.high_half |=
                        halves.get(index) == Some(&1) && kind.number != Number::Flag;
                    let mut source = self.source(
                        &Operand {
                            sign_extend: false,
                            ..operand
                        },
                        kind,
                    )?;
                    match sdwa_field(syntax, ["src0_sel", "src1_sel"].get(index).unwrap_or(&""))? {
                        Some(field) if operand.sign_extend => source.select = Select::Signed(field),
                        Some(field) => source.select = Select::Unsigned(field),
                        None => {}
                    }
                    source
                }
            };
        }

        if let (Some(result), Some(kind)) = (result, operation.result) {
            let register = result.vector()?;
            let rest = match syntax.modifier("dst_unused") {
                Some("UNUSED_PRESERVE") => Rest::Preserve,
                Some("UNUSED_SEXT") => Rest::SignExtend,
                _ => Rest::Zero,
            };
            alu.result = match sdwa_field(syntax, "dst_sel")? {
                Some(field) => Destination::Field(register, field, rest),
                None if kind.is_wide() => Destination::Wide(register),
                None if kind.is_half()
                    && (high_result || self.keeps_other_half(name, operation)) =>
                {
                    Destination::Field(register, Field::half(high_result), Rest::Preserve)
                }
                None if high_result => return Err(format!("the modifier `op_sel` of `{name}`")),
                None => Destination::Word(register),
            };
        }
        alu.dpp = super::lanes::dpp(syntax)?;
        if let Some(dpp) = &mut alu.dpp {
            dpp.slot = self.swaps_sources_before_dpp(name).into();
        }
        Ok(alu)
    }

    /// The guides do not say so, but on a card DPP moves the second source of these reversed
    /// operations (LLVM pull request 216835).
    fn swaps_sources_before_dpp(&self, name: &str) -> bool {
        let starts = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
        let subtracts = starts(&["v_subrev_", "v_subbrev_"]) && !starts(&["v_subrev_f"]);
        subtracts || self.is_cdna() && starts(&["v_lshlrev_", "v_lshrrev_", "v_ashrrev_"])
    }

    fn float8(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        let fnuz = format!("{name} fnuz");
        let is_fnuz =
            self.processor.generation == Generation::Cdna3 && Operation::named(&fnuz).is_some();
        let mut alu = self.vector_alu(if is_fnuz { &fnuz } else { name }, syntax)?;
        if let Some(byte) = syntax.number("byte_sel")? {
            alu.sources[0].select = Select::Unsigned(Field {
                shift: 8 * byte as u8,
                bits: 8,
            });
        }
        Ok(alu)
    }

    /// On CDNA, the 16-bit instructions that it inherited clear the high half of their result.
    fn keeps_other_half(&self, name: &str, operation: &Operation) -> bool {
        let inherited = name.contains("legacy")
            || ["v_mac", "v_madak", "v_madmk"]
                .iter()
                .any(|old| name.starts_with(old));
        !self.is_cdna()
            || matches!(name, "v_add_i16" | "v_sub_i16")
            || name.contains("8_f32")
            || operation.sources.len() >= 3 && !inherited
    }

    /// Float arithmetic on scalar registers.
    pub(super) fn uniform_alu(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        let mut alu = VectorAlu {
            uniform: true,
            rows: None,
            ..start(name, syntax)?
        };
        let result = alu.operation.result.map(|_| syntax.operand()).transpose()?;
        match &result {
            Some(result) => alu.result = Destination::Scalar(scalar_result(result, false)?),
            None => alu.flags = Some([Pair::result(Sgpr::SCC, false), Pair::SINK]),
        }
        for (source, &kind) in alu.sources.iter_mut().zip(alu.operation.sources) {
            let accumulator = result.filter(|_| syntax.remaining() == 0);
            *source = self.source(&accumulator.map_or_else(|| syntax.operand(), Ok)?, kind)?;
        }
        Ok(alu)
    }

    pub(super) fn source(&self, operand: &Operand, kind: Kind) -> Lowered<Source> {
        let place = match operand.term {
            _ if operand.sign_extend || operand.high_half && !kind.is_half() => {
                return operand.refuse();
            }
            Term::Absent if kind.number == Number::Flag => Place::Mask(Pair::ZERO),
            _ if kind.number == Number::Flag => Place::Mask(self.mask(operand.register()?)),
            Term::Vector(register) => Place::Vector(register),
            _ => Place::Scalar(uniform(operand, kind)?),
        };
        let sign = if kind.is_half() { 1 << 15 } else { 1 << 31 };
        Ok(Source {
            place,
            wide: kind.is_wide(),
            select: if operand.high_half {
                Select::Unsigned(Field::half(true))
            } else {
                Select::Whole
            },
            clear: if operand.abs { sign } else { 0 },
            flip: if operand.neg { sign } else { 0 },
        })
    }

    fn swap(&self, name: &str, syntax: &mut Syntax) -> Lowered {
        let (first, second) = (syntax.word()?, syntax.word()?);
        let width = &name["v_swap_".len()..];
        let copy = |to: &str, from: &str| self.dual_half(&format!("v_mov_{width} {to}, {from}"));
        Ok(Op::Dual(Box::new([
            copy(first, second)?,
            copy(second, first)?,
        ])))
    }

    fn move_relative(&self, name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
        let whole = Some(Field { shift: 0, bits: 32 });
        let relative = match name {
            "v_movrels_b32" => [whole, None],
            "v_movreld_b32" => [None, whole],
            "v_movrelsd_b32" => [whole, whole],
            _ => [0, 16].map(|shift| Some(Field { shift, bits: 10 })),
        };
        Ok(VectorAlu {
            relative: Some(relative),
            ..self.vector_alu("v_mov_b32", syntax)?
        })
    }
}

/// Finds the operation and applies the output modifiers. The operands are left to the caller.
pub(super) fn start(name: &str, syntax: &mut Syntax) -> Lowered<VectorAlu> {
    let mut operation = operation(name, syntax)?;
    let (mut clamp, mut scale) = (false, 0);
    if operation
        .result
        .is_some_and(|kind| kind.number == Number::Float && !kind.packed)
    {
        clamp = syntax.flag("clamp");
        let power = |factor: Option<i64>| factor.map_or(0, |factor| factor.trailing_zeros() as i8);
        scale = power(syntax.number("mul")?) - power(syntax.number("div")?);
    } else if let Some(saturating) = Operation::named(&format!("{name} clamp"))
        && syntax.flag("clamp")
    {
        operation = saturating;
    }
    Ok(VectorAlu {
        operation,
        rows: operation
            .rows
            .filter(|_| !clamp && scale == 0 && VectorUnits::detect().exist()),
        sources: [Source::plain(Place::Scalar(Scalar::constant(0)), false); 4],
        result: Destination::None,
        flags: None,
        float: operation.is_float(),
        uniform: false,
        clamp,
        scale,
        dpp: None,
        relative: None,
    })
}

/// `None` for the whole word.
fn sdwa_field(syntax: &mut Syntax, modifier: &str) -> Lowered<Option<Field>> {
    let (bits, index) = match syntax
        .modifier(modifier)
        .and_then(|name| name.split_once('_'))
    {
        None => return Ok(None),
        Some(("BYTE", index)) => (8, index),
        Some((_, index)) => (16, index),
    };
    Ok(Some(Field {
        shift: bits * super::syntax::integer(index)? as u8,
        bits,
    }))
}
