//! Scalar arithmetic and scalar loads.

use super::syntax::Syntax;
use super::{
    ADDRESS, Lowered, Lowering, WORD, operation, scalar_result, scalar_source, uniform, unknown,
};
use crate::engine::isa::{Op, Pair, Scalar, ScalarAlu, ScalarLoad, Sgpr};
use crate::engine::ops::{Number, Operation};

impl Lowering {
    pub(super) fn scalar(&self, name: &str, syntax: &mut Syntax) -> Lowered {
        if let Some(op) = self.control(name, syntax)? {
            return Ok(op);
        }
        if let Some(format) = name
            .strip_prefix("s_load_")
            .or(name.strip_prefix("s_buffer_load_"))
        {
            return self.scalar_load(format, name.starts_with("s_buffer"), syntax);
        }
        if name.contains("_f16") || name.contains("_f32") {
            return Ok(Op::Vector(Box::new(
                self.uniform_alu(&name.replacen("s_", "v_", 1), syntax)?,
            )));
        }
        for (infix, save_old) in [("_saveexec", true), ("_wrexec", false)] {
            if name.contains(infix) {
                return save_exec(
                    operation(&name.replace(infix, ""), syntax)?,
                    save_old,
                    syntax,
                );
            }
        }
        let operation = match name.strip_prefix("s_cmp_").or(name.strip_prefix("s_cmpk_")) {
            Some(comparison) => operation(&format!("v_cmp_{comparison}"), syntax)?,
            None => operation(name, syntax)?,
        };
        let immediate = ["s_movk", "s_cmovk", "s_cmpk", "s_addk", "s_mulk"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        scalar_alu(operation, immediate, syntax).map(Op::Scalar)
    }

    fn scalar_load(&self, format: &str, buffer: bool, syntax: &mut Syntax) -> Lowered {
        let Some((bytes, signed)) = super::memory::data_format(format) else {
            return unknown(syntax);
        };
        let (result, base) = (syntax.operand()?.register()?, syntax.operand()?);
        let offset = match syntax.word()? {
            number if number.starts_with(['-', '0']) => {
                Scalar::constant(super::syntax::integer(number)? as u64)
            }
            register => uniform(&super::Operand::parse(register)?, WORD)?,
        };
        let constant = offset
            .constant
            .wrapping_add(syntax.number("offset")?.unwrap_or(0) as u64);
        Ok(Op::ScalarLoad(ScalarLoad {
            result,
            base: uniform(&base, ADDRESS)?,
            offset: Scalar { constant, ..offset },
            limit: buffer
                .then(|| base.register())
                .transpose()?
                .map(|descriptor| descriptor.plus(2)),
            bytes,
            signed,
            scope: self.scalar_scope(syntax)?,
        }))
    }
}

/// With `immediate`, the last operand is 16 bits that the operation's type extends.
fn scalar_alu(operation: &Operation, immediate: bool, syntax: &mut Syntax) -> Lowered<ScalarAlu> {
    let result = operation.result.map(|_| syntax.operand()).transpose()?;
    let mut sources = [Scalar::constant(0); 3];
    for (source, &kind) in sources.iter_mut().zip(operation.sources) {
        *source = match (syntax.remaining(), &result) {
            _ if kind.number == Number::Flag => Scalar::register(Sgpr::SCC, false),
            (0, Some(result)) => uniform(result, kind)?,
            (1, _) if immediate => {
                let bits = syntax.integer()? as u16;
                Scalar::constant(if syntax.mnemonic.ends_with("u32") {
                    bits.into()
                } else {
                    bits as i16 as u64
                })
            }
            _ => scalar_source(syntax, kind)?,
        };
    }
    let wide = operation.result.is_some_and(|kind| kind.is_wide());
    Ok(ScalarAlu {
        function: operation.lane,
        sources,
        result: result.map_or(Ok(Pair::SINK), |result| scalar_result(&result, wide))?,
        flag: if operation.flag {
            Sgpr::SCC
        } else {
            Sgpr::SINK
        },
    })
}

fn save_exec(operation: &Operation, save_old: bool, syntax: &mut Syntax) -> Lowered {
    let kind = operation.sources[0];
    let copy = scalar_result(&syntax.operand()?, kind.is_wide())?;
    let alu = ScalarAlu {
        function: operation.lane,
        sources: [
            scalar_source(syntax, kind)?,
            Scalar::register(Sgpr::EXEC, kind.is_wide()),
            Scalar::constant(0),
        ],
        result: Pair::result(Sgpr::EXEC, kind.is_wide()),
        flag: Sgpr::SCC,
    };
    Ok(Op::SaveExec {
        alu,
        copy,
        save_old,
    })
}
