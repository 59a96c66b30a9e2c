//! LDS instructions.

use super::memory::transfer;
use super::syntax::Syntax;
use super::{Lowered, Lowering, operation, unknown};
use crate::engine::isa::{
    Action, Address, Direction, MemoryOp, Op, Scalar, Scope, Sgpr, Space, Vgpr,
};

/// CDNA's spellings, and RDNA's for the same.
const ALIASES: [(&str, &str); 7] = [
    ("2st64", "_2addr_stride64"),
    ("read2", "load_2addr"),
    ("write2", "store_2addr"),
    ("wrxchg2", "storexchg_2addr"),
    ("read", "load"),
    ("write", "store"),
    ("wrxchg", "storexchg"),
];

impl Lowering {
    /// `name` lacks the `ds_`.
    pub(super) fn shared(&self, name: &str, syntax: &mut Syntax) -> Lowered {
        if name == "nop" {
            return Ok(Op::Nop);
        }
        if let Some(op) = self.crossbar(name, syntax)? {
            return Ok(Op::Lanes(Box::new(op)));
        }
        let mut name = ALIASES.iter().fold(name.to_owned(), |name, (old, new)| {
            name.replacen(old, new, 1)
        });
        let [returns, two, strided, by_lane] =
            ["_rtn", "_2addr", "_stride64", "_addtid"].map(|infix| {
                let found = name.contains(infix);
                name = name.replacen(infix, "", 1);
                found
            });
        let (verb, format) = name.split_once('_').unwrap_or((&name, ""));
        let atomic = match verb {
            "load" | "store" => None,
            "storexchg" => Some(operation(&format!("swap_{format}"), syntax)?),
            "cmpst" | "cmpstore" => Some(operation(&format!("cmpswap_{format}"), syntax)?),
            _ => Some(operation(&name, syntax)?),
        };

        let result = (returns || verb == "load")
            .then(|| syntax.operand())
            .transpose()?;
        let vector = (!by_lane).then(|| syntax.vector()).transpose()?;
        let mut access = |index: u16, offset: &str| -> Lowered<(Address, Action, u8)> {
            let (mut action, bytes) = match (atomic, result) {
                (Some(operation), _) => {
                    let first = syntax.vector()?;
                    let second = if operation.sources.len() == 3 {
                        syntax.vector()?
                    } else {
                        first
                    };
                    // CDNA names the expected value first.
                    let data: [Vgpr; 2] = if verb == "cmpst" {
                        [second, first]
                    } else {
                        [first, second]
                    };
                    let result = result.map(|result| result.vector()).transpose()?;
                    Some((
                        Action::Atomic {
                            operation,
                            data,
                            result,
                        },
                        if operation.sources[0].is_wide() { 8 } else { 4 },
                    ))
                }
                (None, Some(result)) => transfer(format, Direction::Read, &result),
                (None, None) => transfer(format, Direction::Write, &syntax.operand()?),
            }
            .map_or_else(|| unknown(syntax), Ok)?;
            if let Action::Load { result, .. }
            | Action::Atomic {
                result: Some(result),
                ..
            } = &mut action
            {
                *result = result.plus(index * u16::from(bytes / 4));
            }
            let unit = if two {
                u32::from(bytes) << (6 * u32::from(strided))
            } else {
                1
            };
            let offset = syntax.number(offset)?.unwrap_or(0) as u32 * unit;
            let address = vector.map_or_else(
                || {
                    let base = Scalar {
                        constant: offset.into(),
                        ..Scalar::register(Sgpr::M0, false)
                    };
                    Address::ByLane {
                        space: Space::Shared,
                        base,
                    }
                },
                |vector| Address::Shared { vector, offset },
            );
            Ok((address, action, bytes))
        };
        let (address, action, bytes) = access(0, if two { "offset0" } else { "offset" })?;
        let second = two
            .then(|| access(1, "offset1"))
            .transpose()?
            .map(|(address, action, _)| (address, action));
        Ok(Op::Memory(Box::new(MemoryOp {
            address,
            action,
            bytes,
            second,
            into_shared: None,
            scope: Scope::Workgroup,
        })))
    }
}
