//! Takes LLVM's text of an instruction apart. Whatever the lowering does not ask for is an error.

use std::collections::VecDeque;

use super::Lowered;
use crate::engine::isa::{PRIVATE_APERTURE, SHARED_APERTURE, Sgpr, Vgpr};

/// The modifiers that have no value, and so look like operands.
const FLAGS: [&str; 16] = [
    "clamp",
    "glc",
    "slc",
    "dlc",
    "scc",
    "sc0",
    "sc1",
    "nt",
    "nv",
    "offen",
    "idxen",
    "gds",
    "lds",
    "tfe",
    "row_mirror",
    "row_half_mirror",
];

/// An instruction's operands and modifiers that have not been taken yet.
pub(super) struct Syntax<'a> {
    pub(super) mnemonic: &'a str,
    operands: VecDeque<&'a str>,
    modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Syntax<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut depth = 0;
        let separator = |c: char| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            depth == 0 && (c == ',' || c.is_whitespace())
        };
        let mut words = text.split(separator).filter(|word| !word.is_empty());
        let mnemonic = words.next().unwrap_or_default();
        let mut syntax = Self {
            mnemonic,
            operands: VecDeque::new(),
            modifiers: Vec::new(),
        };
        for word in words {
            match word.split_once(':') {
                Some((name, value)) if !name.contains(['[', '(']) => {
                    syntax.modifiers.push((name, value))
                }
                None if FLAGS.contains(&word) => syntax.modifiers.push((word, "")),
                _ => syntax.operands.push_back(word),
            }
        }
        syntax
    }

    pub(super) fn remaining(&self) -> usize {
        self.operands.len()
    }

    pub(super) fn word(&mut self) -> Lowered<&'a str> {
        self.operands
            .pop_front()
            .ok_or_else(|| format!("`{}` with these operands", self.mnemonic))
    }

    pub(super) fn operand(&mut self) -> Lowered<Operand<'a>> {
        Operand::parse(self.word()?)
    }

    pub(super) fn integer(&mut self) -> Lowered<i64> {
        integer(self.word()?)
    }

    pub(super) fn vector(&mut self) -> Lowered<Vgpr> {
        self.operand()?.vector()
    }

    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub(super) fn modifier(&mut self, name: &str) -> Option<&'a str> {
        let index = self
            .modifiers
            .iter()
            .position(|modifier| modifier.0 == name)?;
        Some(self.modifiers.swap_remove(index).1)
    }

    pub(super) fn number(&mut self, name: &str) -> Lowered<Option<i64>> {
        self.modifier(name).map(integer).transpose()
    }

    /// A modifier such as `op_sel:[0,1]`; empty if it is absent.
    pub(super) fn list(&mut self, name: &str) -> Lowered<Vec<i64>> {
        let items = self
            .modifier(name)
            .into_iter()
            .flat_map(|list| list.trim_matches(['[', ']']).split(','));
        items.map(integer).collect()
    }

    /// A list of up to three bits, with `default` for those left out.
    pub(super) fn bits(&mut self, name: &str, default: bool) -> Lowered<[bool; 3]> {
        let list = self.list(name)?;
        Ok(std::array::from_fn(|i| {
            list.get(i).map_or(default, |bit| *bit != 0)
        }))
    }

    /// For an instruction whose operands change nothing but timing.
    pub(super) fn ignore_operands(&mut self) {
        self.operands.clear();
        self.modifiers.clear();
    }

    pub(super) fn finish(self) -> Lowered<()> {
        match (self.operands.front(), self.modifiers.first()) {
            (Some(operand), _) => Err(format!("the operand `{operand}` of `{}`", self.mnemonic)),
            (_, Some((modifier, _))) => {
                Err(format!("the modifier `{modifier}` of `{}`", self.mnemonic))
            }
            _ => Ok(()),
        }
    }
}

/// What an operand names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Vector(Vgpr),
    Scalar(Sgpr),
    /// `null` or `off`.
    Absent,
    /// An inline constant, which is sign-extended.
    Integer(i64),
    /// An inline constant, which takes the operand's format.
    Float(f64),
    /// Bits that follow the instruction.
    Literal(u64),
    /// A 64-bit constant that the hardware supplies.
    Aperture(u64),
}

/// An operand with its modifiers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand<'a> {
    pub(super) text: &'a str,
    pub(super) term: Term,
    /// How many registers it spans.
    pub(super) words: u8,
    pub(super) high_half: bool,
    pub(super) abs: bool,
    pub(super) neg: bool,
    pub(super) sign_extend: bool,
}

impl<'a> Operand<'a> {
    pub(super) fn parse(text: &'a str) -> Lowered<Self> {
        let mut rest = text;
        let mut strip = |before: &str, after: &str| {
            let inner = rest
                .strip_prefix(before)
                .and_then(|inner| inner.strip_suffix(after));
            rest = inner.unwrap_or(rest);
            inner.is_some()
        };
        let negative_number =
            text.starts_with('-') && text[1..].starts_with(|c: char| c.is_ascii_digit());
        let neg = strip("neg(", ")") || !negative_number && strip("-", "");
        let abs = strip("|", "|");
        let sign_extend = strip("sext(", ")");
        strip("lit(", ")");
        strip("", ".l");
        let high_half = strip("", ".h");
        let (term, words) = term(rest).ok_or_else(|| format!("the operand `{text}`"))?;
        Ok(Self {
            text,
            term,
            words,
            high_half,
            abs,
            neg,
            sign_extend,
        })
    }

    pub(super) fn refuse<T>(&self) -> Lowered<T> {
        Err(format!("the operand `{}` in this position", self.text))
    }

    pub(super) fn is_modified(&self) -> bool {
        self.abs || self.neg || self.sign_extend
    }

    pub(super) fn vector(&self) -> Lowered<Vgpr> {
        match self.term {
            Term::Vector(register) if !self.is_modified() => Ok(register),
            _ => self.refuse(),
        }
    }

    pub(super) fn optional_vector(&self) -> Lowered<Option<Vgpr>> {
        (self.term != Term::Absent)
            .then(|| self.vector())
            .transpose()
    }

    pub(super) fn register(&self) -> Lowered<Sgpr> {
        match self.term {
            Term::Scalar(register) => Ok(register),
            _ => self.refuse(),
        }
    }
}

fn term(text: &str) -> Option<(Term, u8)> {
    let special = |name: &str, first: Sgpr| match text.strip_prefix(name)? {
        "" => Some((Term::Scalar(first), 2)),
        "_lo" => Some((Term::Scalar(first), 1)),
        "_hi" => Some((Term::Scalar(first.plus(1)), 1)),
        _ => None,
    };
    let range = |prefix: &str| -> Option<(u8, u8)> {
        let numbers = text.strip_prefix(prefix)?.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
        Some((first, last.checked_sub(first)?.checked_add(1)?))
    };
    let vector = |prefix, base: Vgpr| {
        range(prefix).map(|(n, words)| (Term::Vector(base.plus(n.into())), words))
    };
    let scalar =
        |prefix, base: Sgpr| range(prefix).map(|(n, words)| (Term::Scalar(base.plus(n)), words));
    let single = match text {
        "null" | "off" => Term::Absent,
        "m0" => Term::Scalar(Sgpr::M0),
        "src_scc" => Term::Scalar(Sgpr::SCC),
        "src_shared_base" => Term::Aperture(SHARED_APERTURE),
        "src_shared_limit" => Term::Aperture(SHARED_APERTURE | 0xffff_ffff),
        "src_private_base" => Term::Aperture(PRIVATE_APERTURE),
        "src_private_limit" => Term::Aperture(PRIVATE_APERTURE | 0xffff_ffff),
        "0.15915494" | "0.15915494309189532" => Term::Float(f64::from_bits(0x3fc4_5f30_6dc9_c882)),
        _ if text.starts_with("0x") => Term::Literal(integer(text).ok()? as u64),
        _ if text.contains('.') => Term::Float(text.parse().ok()?),
        _ if !text.starts_with(char::is_alphabetic) => Term::Integer(integer(text).ok()?),
        _ => {
            return vector("v", Vgpr::V0)
                .or_else(|| scalar("s", Sgpr(0)))
                .or_else(|| vector("a", Vgpr::A0))
                .or_else(|| scalar("ttmp", Sgpr::TTMP))
                .or_else(|| special("vcc", Sgpr::VCC))
                .or_else(|| special("exec", Sgpr::EXEC))
                .or_else(|| special("flat_scratch", Sgpr::FLAT_SCRATCH));
        }
    };
    Some((single, 1))
}

pub(super) fn integer(text: &str) -> Lowered<i64> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = digits
        .strip_prefix("0x")
        .map_or((10, digits), |digits| (16, digits));
    let magnitude =
        u64::from_str_radix(digits, radix).map_err(|_| format!("the value `{text}`"))?;
    Ok((magnitude as i64).wrapping_mul(sign))
}

/// Splits `name(a, b)`.
pub(super) fn call(text: &str) -> Option<(&str, Vec<&str>)> {
    let (name, arguments) = text.strip_suffix(')')?.split_once('(')?;
    Some((name, arguments.split(',').map(str::trim).collect()))
}
