//! Branches, calls, waits, barriers and the hardware registers.

use super::syntax::{Syntax, call, integer};
use super::{ADDRESS, Lowered, Lowering, WORD, scalar_result, scalar_source};
use crate::engine::isa::{CacheOp, Control, Op, Pair, Scalar, Scope, Sgpr, Target, Wait};

/// The starts of the mnemonics that change only timing, or that only a debugger or profiler sees.
pub(super) const HINTS: [&str; 23] = [
    "s_nop",
    "s_delay_alu",
    "s_clause",
    "s_waitcnt_depctr",
    "s_wait_alu",
    "s_setprio",
    "s_version",
    "s_wakeup",
    "s_set_inst_prefetch_distance",
    "s_inst_prefetch",
    "s_prefetch_",
    "s_buffer_prefetch_",
    "s_icache_inv",
    "s_incperflevel",
    "s_decperflevel",
    "s_ttracedata",
    "s_waitcnt_expcnt",
    "s_wait_expcnt",
    "s_wait_samplecnt",
    "s_wait_bvhcnt",
    "s_wait_event",
    "s_atc_probe",
    "s_cbranch_cdbg",
];

impl Lowering {
    /// `None` if `name` is none of these.
    pub(super) fn control(&self, name: &str, syntax: &mut Syntax) -> Lowered<Option<Op>> {
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            syntax.ignore_operands();
            return Ok(Some(Op::Nop));
        }
        let scc = Pair::source(Sgpr::SCC, false);
        let mut branch = |test, if_zero| {
            Ok(Some(Op::Branch {
                test,
                if_zero,
                offset: displacement(syntax)?,
                target: 0,
            }))
        };
        let control = match &name[2..] {
            "endpgm" | "endpgm_saved" | "endpgm_ordered_ps_done" => {
                syntax.ignore_operands();
                return Ok(Some(Op::End));
            }
            "branch" => return branch(Pair::ZERO, true),
            "cbranch_scc0" => return branch(scc, true),
            "cbranch_scc1" => return branch(scc, false),
            "cbranch_vccz" => return branch(self.mask(Sgpr::VCC), true),
            "cbranch_vccnz" => return branch(self.mask(Sgpr::VCC), false),
            "cbranch_execz" => return branch(self.mask(Sgpr::EXEC), true),
            "cbranch_execnz" => return branch(self.mask(Sgpr::EXEC), false),
            wait if wait.starts_with("wait") => {
                return lower_wait(wait, syntax).map(|wait| wait.map(Op::Wait));
            }
            "sendmsg" => {
                return match syntax.word()? {
                    "sendmsg(MSG_DEALLOC_VGPRS)" => Ok(Some(Op::Nop)),
                    message => Err(format!("the message `{message}`")),
                };
            }

            "getpc_b64" => Control::Call {
                link: link(syntax)?,
                target: Target::Relative(0),
            },
            "call_b64" => Control::Call {
                link: link(syntax)?,
                target: Target::Relative(displacement(syntax)?),
            },
            "setpc_b64" => Control::Call {
                link: Pair::SINK,
                target: absolute(syntax)?,
            },
            "swappc_b64" => Control::Call {
                link: link(syntax)?,
                target: absolute(syntax)?,
            },

            "barrier" => Control::Barrier {
                signal: true,
                wait: true,
                first: false,
            },
            "barrier_signal" | "barrier_signal_isfirst" | "barrier_wait" => match syntax.word()? {
                "-1" | "0xffff" => {
                    let wait = name.ends_with("wait");
                    Control::Barrier {
                        signal: !wait,
                        wait,
                        first: name.ends_with("first"),
                    }
                }
                barrier => return Err(format!("the barrier `{barrier}`")),
            },
            "sleep" | "sleep_var" => {
                syntax.ignore_operands();
                Control::Sleep
            }
            // Code 3 is for a debugger, and does nothing without one.
            "trap" => match syntax.integer()? {
                3 => return Ok(Some(Op::Nop)),
                code => Control::Trap(code as u32),
            },
            "dcache_inv" | "dcache_inv_vol" | "gl1_inv" | "dcache_wb" | "dcache_wb_vol" => {
                let write_back = name.contains("wb");
                Control::Cache(CacheOp {
                    write_back,
                    invalidate: !write_back,
                    scope: Scope::Unit,
                })
            }

            "round_mode" => Control::SetMode {
                value: scalar_source(syntax, WORD)?,
                offset: 0,
                bits: 4,
            },
            "denorm_mode" => Control::SetMode {
                value: scalar_source(syntax, WORD)?,
                offset: 4,
                bits: 4,
            },
            "setreg_b32" | "setreg_imm32_b32" => match hardware_register(syntax)? {
                ("MODE", offset, bits) => Control::SetMode {
                    value: scalar_source(syntax, WORD)?,
                    offset,
                    bits,
                },
                // Each wave has private memory of its own here, so where that starts does not matter.
                ("FLAT_SCR_LO" | "FLAT_SCR_HI", ..) => {
                    syntax.ignore_operands();
                    return Ok(Some(Op::Nop));
                }
                (register, ..) => return Err(format!("writing the hardware register {register}")),
            },
            "getreg_b32" => get_register(syntax)?,
            "memtime" | "memrealtime" => Control::Clock {
                result: link(syntax)?,
                mask: u64::MAX,
            },
            "sendmsg_rtn_b32" | "sendmsg_rtn_b64" => {
                let result = scalar_result(&syntax.operand()?, name.ends_with("64"))?;
                match syntax.word()? {
                    "sendmsg(MSG_RTN_GET_REALTIME)" => Control::Clock {
                        result,
                        mask: u64::MAX,
                    },
                    message => return Err(format!("the message `{message}`")),
                }
            }

            "set_gpr_idx_on" => Control::Indexing {
                index: Some(scalar_source(syntax, WORD)?),
                operands: Some(indexed_operands(syntax)?),
                enable: Some(true),
            },
            "set_gpr_idx_off" => Control::Indexing {
                index: None,
                operands: None,
                enable: Some(false),
            },
            "set_gpr_idx_idx" => Control::Indexing {
                index: Some(scalar_source(syntax, WORD)?),
                operands: None,
                enable: None,
            },
            "set_gpr_idx_mode" => Control::Indexing {
                index: None,
                operands: Some(indexed_operands(syntax)?),
                enable: None,
            },
            "movrels_b32" | "movrels_b64" | "movreld_b32" | "movreld_b64" => {
                let wide = name.ends_with("64");
                let result = syntax.operand()?.register()?;
                let source: Scalar = scalar_source(syntax, if wide { ADDRESS } else { WORD })?;
                Control::MoveRelative {
                    result,
                    source,
                    words: 1 + u8::from(wide),
                    index_source: name.contains("rels"),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Op::Control(control)))
    }
}

fn displacement(syntax: &mut Syntax) -> Lowered<i32> {
    Ok(4 * i32::from(syntax.integer()? as i16))
}

fn link(syntax: &mut Syntax) -> Lowered<Pair> {
    scalar_result(&syntax.operand()?, true)
}

fn absolute(syntax: &mut Syntax) -> Lowered<Target> {
    Ok(Target::Absolute(Pair::source(
        syntax.operand()?.register()?,
        true,
    )))
}

fn lower_wait(name: &str, syntax: &mut Syntax) -> Lowered<Option<Wait>> {
    let mut wait = Wait::default();
    let mut set = |counter: &str, count: i64| {
        let count = Some(count as u8 & 63);
        match counter {
            "vmcnt" | "loadcnt" => wait.loads = count,
            "vscnt" | "storecnt" => wait.stores = count,
            "lgkmcnt" => (wait.shared, wait.scalar) = (count, count),
            "dscnt" => wait.shared = count,
            "kmcnt" => wait.scalar = count,
            "expcnt" => {}
            _ => return Err(format!("the counter `{counter}`")),
        }
        Ok(())
    };
    match name.split('_').collect::<Vec<_>>()[..] {
        ["waitcnt"] => {
            while syntax.remaining() > 0 {
                let word = syntax.word()?;
                let (counter, count) = call(word).ok_or_else(|| format!("the counter `{word}`"))?;
                set(counter, integer(count[0])?)?;
            }
        }
        ["waitcnt", counter] => match syntax.word()? {
            "null" => set(counter, syntax.integer()?)?,
            _ => return Err("a wait whose count is in a register".into()),
        },
        ["wait", "idle"] => ["loadcnt", "storecnt", "lgkmcnt"]
            .into_iter()
            .try_for_each(|counter| set(counter, 0))?,
        ["wait", counter] => set(counter, syntax.integer()?)?,
        ["wait", high, low] => {
            let counts = syntax.integer()?;
            set(high, counts >> 8)?;
            set(low, counts)?;
        }
        _ => return Ok(None),
    }
    Ok(Some(wait))
}

/// The name, first bit and width of `hwreg(HW_REG_MODE, 4, 2)`.
fn hardware_register<'a>(syntax: &mut Syntax<'a>) -> Lowered<(&'a str, u8, u8)> {
    let word = syntax.word()?;
    let (name, offset, bits) = match call(word).as_ref().map(|(_, arguments)| &arguments[..]) {
        Some(&[name]) => (name, 0, 32),
        Some(&[name, offset, bits]) => (name, integer(offset)? as u8, integer(bits)? as u8),
        _ => return Err(format!("the operand `{word}`")),
    };
    Ok((
        name.trim_start_matches("HW_REG_")
            .trim_start_matches("WAVE_"),
        offset,
        bits,
    ))
}

fn get_register(syntax: &mut Syntax) -> Lowered<Control> {
    let result = scalar_result(&syntax.operand()?, false)?;
    Ok(match hardware_register(syntax)? {
        ("MODE", offset, bits) => Control::GetMode {
            result: result.0,
            offset,
            bits,
        },
        ("SHADER_CYCLES" | "SHADER_CYCLES_LO", 0, bits) => Control::Clock {
            result,
            mask: (1 << bits) - 1,
        },
        ("SHADER_CYCLES_HI", 0, 32) => Control::Clock {
            result: Pair(Sgpr::SINK, result.0),
            mask: u64::MAX,
        },
        (register, ..) => return Err(format!("reading the hardware register {register}")),
    })
}

/// The bits of `gpr_idx(SRC0,DST)`.
fn indexed_operands(syntax: &mut Syntax) -> Lowered<u8> {
    let word = syntax.word()?;
    let (_, names) = call(word).ok_or_else(|| format!("the operand `{word}`"))?;
    Ok((0..)
        .zip(["SRC0", "SRC1", "SRC2", "DST"])
        .map(|(bit, name)| u8::from(names.contains(&name)) << bit)
        .sum())
}
