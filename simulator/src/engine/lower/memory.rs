//! Global, flat, scratch and buffer instructions, and their cache bits.

use hsaco_loader::Generation;

use super::syntax::{Operand, Syntax};
use super::{ADDRESS, Lowered, Lowering, WORD, operation, scalar_source, unknown};
use crate::engine::isa::{
    Action, Address, Buffer, CacheOp, Control, Direction, MemoryOp, Op, Scalar, Scope, Sgpr, Space,
    Vgpr,
};
use crate::engine::ops::Kind;
use crate::engine::processor::Family;

impl Lowering {
    /// The mnemonic is `segment`, an underscore and `name`.
    pub(super) fn memory(&self, segment: &str, name: &str, syntax: &mut Syntax) -> Lowered {
        let (verb, format) = name.split_once('_').unwrap_or((name, ""));
        let direction = match verb {
            "load" => Direction::Read,
            "store" => Direction::Write,
            "atomic" => Direction::Atomic,
            _ => {
                return self
                    .cache(name, syntax)
                    .map(|op| Op::Control(Control::Cache(op)));
            }
        };
        let (scope, returns) = self.cache_bits(direction, syntax)?;
        let by_lane = format.starts_with("addtid_");
        if direction == Direction::Read && (format.starts_with("lds_") || syntax.flag("lds")) {
            return Self::direct_load(segment, format.trim_start_matches("lds_"), scope, syntax);
        }

        // A buffer instruction names its data first. The others name what they return, then the
        // address's VGPRs, then what they send.
        let buffer = segment == "buffer";
        let first = (buffer || returns || direction == Direction::Read)
            .then(|| syntax.operand())
            .transpose()?;
        let vector = if by_lane {
            Operand::parse("off")?
        } else {
            syntax.operand()?
        };
        let data = match first {
            Some(first) if buffer || direction == Direction::Read => first,
            _ => syntax.operand()?,
        };
        let (action, bytes) = if direction == Direction::Atomic {
            let operation = operation(&self.atomic_name(format), syntax)?;
            let words = 1 + u16::from(operation.sources[0].is_wide());
            let result = first
                .filter(|_| returns)
                .map(|result| result.vector())
                .transpose()?;
            let data = [data.vector()?, data.vector()?.plus(words)];
            (
                Action::Atomic {
                    operation,
                    data,
                    result,
                },
                4 * words as u8,
            )
        } else {
            transfer(format.trim_start_matches("addtid_"), direction, &data)
                .map_or_else(|| unknown(syntax), Ok)?
        };

        let offset = syntax.number("offset")?.unwrap_or(0) as u64;
        let address = if by_lane && segment == "global" {
            Address::ByLane {
                space: Space::Global,
                base: base(syntax, ADDRESS, offset)?,
            }
        } else {
            address(segment, &vector, offset, syntax)?
        };
        Ok(Op::Memory(Box::new(MemoryOp {
            address,
            action,
            bytes,
            second: None,
            into_shared: None,
            scope,
        })))
    }

    /// A load into shared memory at M0. Its offset applies to both addresses.
    fn direct_load(segment: &str, format: &str, scope: Scope, syntax: &mut Syntax) -> Lowered {
        let Some((bytes, signed)) = data_format(format) else {
            return unknown(syntax);
        };
        let (vector, offset) = (
            syntax.operand()?,
            syntax.number("offset")?.unwrap_or(0) as u64,
        );
        Ok(Op::Memory(Box::new(MemoryOp {
            address: address(segment, &vector, offset, syntax)?,
            action: Action::Load {
                result: Vgpr::RESULTS,
                signed,
                half: None,
            },
            bytes,
            second: None,
            into_shared: Some(Scalar {
                constant: offset,
                ..Scalar::register(Sgpr::M0, false)
            }),
            scope,
        })))
    }

    /// CDNA and RDNA2 leave the type out of most atomics' names.
    fn atomic_name(&self, name: &str) -> String {
        let (name, bits) = name
            .strip_suffix("_x2")
            .map_or((name, 32), |name| (name, 64));
        match name {
            "add_f32" if self.is_cdna() && !self.processor.has_scope_bits() => {
                "add_flushing_f32".into()
            }
            "csub" => "csub_u32".into(),
            "fmin" | "fmax" | "fcmpswap" => format!("{}_f{bits}", &name[1..]),
            "swap" | "cmpswap" | "and" | "or" | "xor" => format!("{name}_b{bits}"),
            "add" | "sub" | "inc" | "dec" => format!("{name}_u{bits}"),
            "smin" | "smax" => format!("{}_i{bits}", &name[1..]),
            "umin" | "umax" => format!("{}_u{bits}", &name[1..]),
            _ => name.into(),
        }
    }

    fn cache(&self, name: &str, syntax: &mut Syntax) -> Lowered<CacheOp> {
        let scope = match name {
            "gl0_inv" => Scope::Workgroup,
            "gl1_inv" | "wbinvl1" | "wbinvl1_vol" => Scope::Device,
            "invl2" | "wbl2" if self.processor.generation == Generation::Cdna2 => Scope::System,
            "inv" | "wb" | "wbinv" | "wbl2" => self.cache_bits(Direction::Read, syntax)?.0,
            _ => return unknown(syntax),
        };
        Ok(CacheOp {
            write_back: name.contains("wb"),
            invalidate: name.contains("inv"),
            scope,
        })
    }

    /// An access's scope, and whether it is an atomic that returns the old value.
    fn cache_bits(&self, direction: Direction, syntax: &mut Syntax) -> Lowered<(Scope, bool)> {
        let atomic = direction == Direction::Atomic;
        if self.processor.family == Family::Rdna4 {
            let returns = syntax
                .modifier("th")
                .is_some_and(|hint| hint.ends_with("RETURN"));
            syntax.flag("nv");
            let scope = match syntax.modifier("scope") {
                None | Some("SCOPE_CU") => Scope::Unit,
                Some("SCOPE_SE") => Scope::Workgroup,
                Some("SCOPE_DEV") => Scope::Device,
                Some("SCOPE_SYS") => Scope::System,
                Some(scope) => return Err(format!("the scope `{scope}`")),
            };
            return Ok((scope, returns));
        }
        // These only hint at how long to keep the line.
        for hint in ["slc", "dlc", "nt"] {
            syntax.flag(hint);
        }
        if self.processor.has_scope_bits() {
            let (low, high) = (syntax.flag("sc0"), syntax.flag("sc1"));
            let level = if atomic {
                2 + usize::from(high)
            } else {
                usize::from(low) + 2 * usize::from(high)
            };
            return Ok((
                [Scope::Unit, Scope::Workgroup, Scope::Device, Scope::System][level],
                atomic && low,
            ));
        }
        let (coherent, system) = (syntax.flag("glc"), syntax.flag("scc"));
        let scope = match direction {
            _ if system => Scope::System,
            Direction::Read if !coherent => Scope::Unit,
            _ => Scope::Device,
        };
        Ok((scope, atomic && coherent))
    }

    pub(super) fn scalar_scope(&self, syntax: &mut Syntax) -> Lowered<Scope> {
        if syntax.flag("glc") {
            Ok(Scope::Device)
        } else {
            Ok(self.cache_bits(Direction::Read, syntax)?.0)
        }
    }
}

/// The next operand plus `offset`.
fn base(syntax: &mut Syntax, kind: Kind, offset: u64) -> Lowered<Scalar> {
    Ok(Scalar {
        constant: offset,
        ..scalar_source(syntax, kind)?
    })
}

fn address(segment: &str, vector: &Operand, offset: u64, syntax: &mut Syntax) -> Lowered<Address> {
    Ok(match segment {
        "global" => Address::Global {
            base: base(syntax, ADDRESS, offset)?,
            vector: vector.vector()?,
            wide: vector.words == 2,
        },
        "scratch" => Address::Private {
            base: base(syntax, WORD, offset)?,
            vector: vector.optional_vector()?,
        },
        "flat" => Address::Flat {
            vector: vector.vector()?,
            offset,
        },
        _ => Address::Buffer(buffer_address(vector, offset as u32, syntax)?),
    })
}

fn buffer_address(vector: &Operand, offset: u32, syntax: &mut Syntax) -> Lowered<Buffer> {
    let (indexed, offset_in_vector) = (syntax.flag("idxen"), syntax.flag("offen"));
    let first: Option<Vgpr> = vector.optional_vector()?;
    let descriptor = syntax.operand()?.register()?;
    Ok(Buffer {
        descriptor,
        index: first.filter(|_| indexed),
        vector: first
            .filter(|_| offset_in_vector)
            .map(|first| first.plus(indexed.into())),
        offset,
        scalar: scalar_source(syntax, WORD)?,
    })
}

/// A load or a store and its size, from a format such as `b64`, `sshort` or `d16_hi_u8`.
pub(super) fn transfer(
    format: &str,
    direction: Direction,
    register: &Operand,
) -> Option<(Action, u8)> {
    let (halves, types): (Vec<&str>, Vec<&str>) = format
        .split('_')
        .partition(|word| matches!(*word, "d16" | "hi"));
    let (bytes, signed) = data_format(&types.join("_"))?;
    let half = (!halves.is_empty()).then_some(halves.len() == 2);
    let (data, high_half) = (
        register.vector().ok()?,
        half == Some(true) || register.high_half,
    );
    let action = match direction {
        Direction::Read => Action::Load {
            result: data,
            signed,
            half: half.map(|_| high_half),
        },
        _ => Action::Store { data, high_half },
    };
    Some((action, bytes))
}

/// The size in bytes, and whether a load extends the sign.
pub(super) fn data_format(format: &str) -> Option<(u8, bool)> {
    Some(match format {
        "byte" | "ubyte" | "sbyte" => (1, format == "sbyte"),
        "short" | "ushort" | "sshort" => (2, format == "sshort"),
        "dword" => (4, false),
        _ => match format.strip_prefix("dwordx") {
            Some(words) => (words.parse::<u8>().ok()?.checked_mul(4)?, false),
            None => {
                let bits: u16 = format.strip_prefix(['b', 'u', 'i'])?.parse().ok()?;
                (u8::try_from(bits / 8).ok()?, format.starts_with('i'))
            }
        },
    })
}
