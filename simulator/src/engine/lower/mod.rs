//! Turns LLVM's text of an instruction into an [`Op`].

mod control;
mod direct;
mod lanes;
mod matrix;
mod memory;
mod packed;
mod scalar;
mod shared;
mod syntax;
mod vector;

use std::collections::HashMap;

use self::syntax::{Operand, Syntax, Term};
use super::isa::{Class, Control, Op, Pair, Scalar, Sgpr};
use super::ops::{Kind, Number, Operation};
use super::processor::{Family, Processor};

/// The error names what is missing. It completes "the simulator does not implement ...".
type Lowered<T = Op> = Result<T, String>;

const WORD: Kind = Kind::new(Number::Unsigned, 32);
const ADDRESS: Kind = Kind::new(Number::Unsigned, 64);

/// Lowers the instructions of one processor at one wave size.
pub(super) struct Lowering {
    processor: Processor,
    wave64: bool,
    /// Matrix layouts, by mnemonic and the modifiers that change them.
    layouts: HashMap<(String, [usize; 4]), matrix::Layout>,
}

impl Lowering {
    pub(super) fn new(processor: Processor, wave_size: u32) -> Self {
        Self {
            processor,
            wave64: wave_size == 64,
            layouts: HashMap::new(),
        }
    }

    /// What cannot be lowered becomes a finding if it ever runs, so that one exotic kernel does not
    /// keep the rest of its module from loading.
    pub(super) fn lower(&mut self, text: &str) -> Op {
        match self.try_lower(text) {
            Ok(op) => direct::plan(op),
            Err(missing) => Op::Control(Control::Unsupported(missing.into())),
        }
    }

    fn try_lower(&mut self, text: &str) -> Lowered {
        if let Some((first, second)) = text.split_once("::") {
            return Ok(Op::Dual(Box::new([
                self.dual_half(first)?,
                self.dual_half(second)?,
            ])));
        }
        let mut syntax = Syntax::new(text);
        let name = without_encoding(syntax.mnemonic);
        let op = match name.split_once('_') {
            Some(("s", _)) => self.scalar(name, &mut syntax),
            Some(("v", _)) if class(name) == Class::Matrix => self.matrix(name, &mut syntax),
            Some(("v", _)) => self.vector(name, &mut syntax),
            Some(("ds", rest)) => self.shared(rest, &mut syntax),
            Some((segment @ ("global" | "flat" | "scratch" | "buffer"), rest)) => {
                self.memory(segment, rest, &mut syntax)
            }
            _ => unknown(&syntax),
        }?;
        syntax.finish()?;
        Ok(op)
    }

    fn is_cdna(&self) -> bool {
        self.processor.family == Family::Cdna
    }

    /// A lane mask that starts at `first`.
    fn mask(&self, first: Sgpr) -> Pair {
        Pair::source(first, self.wave64)
    }
}

/// The opcode of a mnemonic such as `v_add_f32_e64_dpp`.
pub(super) fn without_encoding(mnemonic: &str) -> &str {
    ["_dpp", "_sdwa", "_e32", "_e64"]
        .iter()
        .fold(mnemonic, |name, encoding| {
            name.strip_suffix(encoding).unwrap_or(name)
        })
}

/// The class that an instruction is counted in.
pub(super) fn class(text: &str) -> Class {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    if starts(&["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"]) {
        Class::Matrix
    } else if starts(&["v_"]) {
        Class::VectorAlu
    } else if starts(&["ds_"]) {
        Class::Shared
    } else if !starts(&["s_"]) {
        Class::VectorMemory
    } else if starts(&["s_load", "s_buffer_load"]) {
        Class::ScalarMemory
    } else if starts(&["s_branch", "s_cbranch", "s_call", "s_setpc", "s_swappc"]) {
        Class::Branch
    } else if starts(&control::HINTS)
        || starts(&[
            "s_wait",
            "s_barrier",
            "s_endpgm",
            "s_sendmsg",
            "s_sleep",
            "s_trap",
            "s_dcache",
        ])
    {
        Class::Other
    } else {
        Class::ScalarAlu
    }
}

fn unknown<T>(syntax: &Syntax) -> Lowered<T> {
    Err(format!("the instruction `{}`", syntax.mnemonic))
}

fn operation(name: &str, syntax: &Syntax) -> Lowered<&'static Operation> {
    Operation::named(name).map_or_else(|| unknown(syntax), Ok)
}

/// Reads an operand that is the same for all lanes, leaving its modifiers to the caller.
fn uniform(operand: &Operand, kind: Kind) -> Lowered<Scalar> {
    Ok(Scalar::constant(match operand.term {
        Term::Vector(_) => return operand.refuse(),
        Term::Scalar(first) => {
            return Ok(Scalar::register(first, kind.is_wide() && operand.words > 1));
        }
        Term::Absent => 0,
        Term::Aperture(address) => address,
        Term::Integer(value) => value as u64,
        Term::Float(value) if kind.is_integer() => {
            Kind::new(Number::Float, kind.bits.max(32)).encode(value)
        }
        Term::Float(value) => kind.encode(value),
        Term::Literal(bits) if !kind.is_wide() || bits >> 32 != 0 => bits,
        Term::Literal(bits) => match kind.number {
            Number::Unsigned => bits,
            Number::Signed => bits as i32 as u64,
            _ => bits << 32,
        },
    }))
}

/// The next operand, which must be uniform and unmodified.
fn scalar_source(syntax: &mut Syntax, kind: Kind) -> Lowered<Scalar> {
    let operand = syntax.operand()?;
    if operand.is_modified() {
        operand.refuse()
    } else {
        uniform(&operand, kind)
    }
}

fn scalar_result(operand: &Operand, wide: bool) -> Lowered<Pair> {
    match operand.term {
        Term::Absent => Ok(Pair::SINK),
        _ => Ok(Pair::result(operand.register()?, wide)),
    }
}
