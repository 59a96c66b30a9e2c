//! Instructions and modifiers that move data between lanes.

use std::array::from_fn;

use super::syntax::{Syntax, call, integer};
use super::{Lowered, Lowering, WORD, scalar_result, scalar_source};
use crate::engine::isa::{Dpp, Inactive, LaneOp, Route};
use crate::engine::processor::Family;

impl Lowering {
    /// `None` if `name` is none of these.
    pub(super) fn lanes(&self, name: &str, syntax: &mut Syntax) -> Lowered<Option<LaneOp>> {
        Ok(Some(match name {
            "v_readlane_b32" | "v_readfirstlane_b32" => LaneOp::Read {
                result: scalar_result(&syntax.operand()?, false)?,
                source: syntax.vector()?,
                lane: (name == "v_readlane_b32")
                    .then(|| scalar_source(syntax, WORD))
                    .transpose()?,
            },
            "v_writelane_b32" => LaneOp::Write {
                result: syntax.vector()?,
                value: scalar_source(syntax, WORD)?,
                lane: scalar_source(syntax, WORD)?,
            },
            "v_permlane16_b32"
            | "v_permlanex16_b32"
            | "v_permlane16_var_b32"
            | "v_permlanex16_var_b32" => {
                let (result, source, cross) =
                    (syntax.vector()?, syntax.vector()?, name.contains('x'));
                let route = if name.contains("var") {
                    Route::Row {
                        selector: syntax.vector()?,
                        cross,
                    }
                } else {
                    Route::Nibbles {
                        selectors: [scalar_source(syntax, WORD)?, scalar_source(syntax, WORD)?],
                        cross,
                    }
                };
                let inactive = match syntax.bits("op_sel", false)? {
                    [true, ..] => Inactive::Fetch,
                    [_, true, _] => Inactive::Zero,
                    _ => Inactive::Skip,
                };
                LaneOp::Gather {
                    result,
                    source,
                    route,
                    inactive,
                }
            }
            "v_permlane64_b32" => {
                let (result, source) = (syntax.vector()?, syntax.vector()?);
                // A wave of 32 is left as it is.
                let (source, flip) = if self.wave64 {
                    (source, 32)
                } else {
                    (result, 0)
                };
                LaneOp::Gather {
                    result,
                    source,
                    route: Route::Fixed(from_fn(|lane| lane as u8 ^ flip)),
                    inactive: Inactive::Fetch,
                }
            }
            "v_permlane16_swap_b32" | "v_permlane32_swap_b32" => LaneOp::SwapGroups {
                first: syntax.vector()?,
                second: syntax.vector()?,
                span: if name.contains("16") { 16 } else { 32 },
            },
            _ => return Ok(None),
        }))
    }

    /// The LDS instructions that use only its crossbar. `name` lacks the `ds_`.
    pub(super) fn crossbar(&self, name: &str, syntax: &mut Syntax) -> Lowered<Option<LaneOp>> {
        if name == "swizzle_b32" {
            let (result, source) = (syntax.vector()?, syntax.vector()?);
            let route = Route::Fixed(swizzle(syntax.modifier("offset").unwrap_or("0"))?);
            return Ok(Some(LaneOp::Gather {
                result,
                source,
                route,
                inactive: Inactive::Zero,
            }));
        }
        if !name.contains("permute") {
            return Ok(None);
        }
        let (result, address, source) = (syntax.vector()?, syntax.vector()?, syntax.vector()?);
        let offset = syntax.number("offset")?.unwrap_or(0) as u32;
        let span = if self.wave64 && matches!(self.processor.family, Family::Cdna | Family::Rdna4) {
            64
        } else {
            32
        };
        Ok(Some(match name {
            "permute_b32" => LaneOp::Scatter {
                result,
                source,
                address,
                offset,
                span,
            },
            _ => {
                let inactive = if name.contains("_fi") {
                    Inactive::Fetch
                } else {
                    Inactive::Zero
                };
                LaneOp::Gather {
                    result,
                    source,
                    route: Route::Address {
                        address,
                        offset,
                        span,
                    },
                    inactive,
                }
            }
        }))
    }
}

/// Gives the lane that a lane reads, from a DPP control's value and the lane's number.
type Control = fn(i64, i64) -> Option<i64>;

fn in_row(lane: i64, position: i64) -> Option<i64> {
    (0..16).contains(&position).then_some(lane & !15 | position)
}

const CONTROLS: [(&str, Control); 13] = [
    ("row_shl", |n, lane| in_row(lane, lane % 16 + n)),
    ("row_shr", |n, lane| in_row(lane, lane % 16 - n)),
    ("row_ror", |n, lane| in_row(lane, (lane - n) & 15)),
    ("row_share", |n, lane| in_row(lane, n)),
    ("row_newbcast", |n, lane| in_row(lane, n)),
    ("row_xmask", |n, lane| Some(lane ^ n)),
    ("row_mirror", |_, lane| Some(lane ^ 15)),
    ("row_half_mirror", |_, lane| Some(lane ^ 7)),
    ("row_bcast", |n, lane| (lane > n).then_some((lane & !n) - 1)),
    ("wave_shl", |_, lane| (lane < 63).then_some(lane + 1)),
    ("wave_shr", |_, lane| (lane > 0).then_some(lane - 1)),
    ("wave_rol", |_, lane| Some((lane + 1) & 63)),
    ("wave_ror", |_, lane| Some((lane - 1) & 63)),
];

pub(super) fn dpp(syntax: &mut Syntax) -> Lowered<Option<Box<Dpp>>> {
    if !syntax.mnemonic.ends_with("_dpp") {
        return Ok(None);
    }
    let pattern = [syntax.list("quad_perm")?, syntax.list("dpp8")?].concat();
    let from = if pattern.is_empty() {
        let named = CONTROLS
            .iter()
            .find_map(|(name, control)| Some((syntax.modifier(name)?, control)));
        let (value, control) =
            named.ok_or_else(|| format!("this DPP control of `{}`", syntax.mnemonic))?;
        let value = if value.is_empty() { 0 } else { integer(value)? };
        from_fn(|lane| control(value, lane as i64).map(|lane| lane as u8))
    } else {
        from_fn(|lane| {
            Some((lane - lane % pattern.len()) as u8 + pattern[lane % pattern.len()] as u8)
        })
    };
    let rows = syntax.number("row_mask")?.unwrap_or(15) as u64;
    let banks = syntax.number("bank_mask")?.unwrap_or(15) as u64;
    Ok(Some(Box::new(Dpp {
        slot: 0,
        from,
        enabled: (0..64)
            .map(|lane| (rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) << lane)
            .sum(),
        zero_invalid: syntax.flag("bound_ctrl") || pattern.len() == 8,
        fetch_inactive: syntax.flag("fi"),
    })))
}

/// The lane that each lane reads, for `ds_swizzle`'s offset as LLVM spells it.
fn swizzle(text: &str) -> Lowered<[u8; 64]> {
    let within_32 =
        |map: &dyn Fn(u8) -> u8| Ok(from_fn(|lane| lane as u8 & 32 | map(lane as u8 & 31) & 31));
    let Some((_, arguments)) = call(text) else {
        return match integer(text)? {
            0 => within_32(&|_| 0),
            _ => Err(format!("the swizzle `{text}`")),
        };
    };
    if let ["BITMASK_PERM", pattern] = arguments[..] {
        let bits = |set: &str| {
            pattern
                .trim_matches('"')
                .chars()
                .fold(0, |bits, c| bits << 1 | u8::from(set.contains(c)))
        };
        return within_32(&|lane| (lane & bits("pi")) ^ bits("1i"));
    }
    let numbers = arguments[1..]
        .iter()
        .map(|number| Ok(integer(number)? as u8))
        .collect::<Lowered<Vec<_>>>()?;
    match (arguments[0], &numbers[..]) {
        ("QUAD_PERM", [_, _, _, _]) => {
            within_32(&|lane| lane & !3 | numbers[usize::from(lane & 3)])
        }
        ("SWAP", [size]) => within_32(&|lane| lane ^ size),
        ("REVERSE", [size]) => within_32(&|lane| lane ^ (size - 1)),
        ("BROADCAST", [size, chosen]) => within_32(&|lane| lane & !(size - 1) | chosen),
        ("ROTATE", [0, by]) => within_32(&|lane| lane + by),
        ("ROTATE", [_, by]) => within_32(&|lane| lane + 32 - by),
        ("FFT", [mask]) => within_32(&|lane| {
            lane.reverse_bits() >> (3 + mask.count_ones()).min(7) & !mask | lane & mask
        }),
        _ => Err(format!("the swizzle `{text}`")),
    }
}
