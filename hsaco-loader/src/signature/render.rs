//! Rust's format strings, interpreted at run time. `format!` writes the digits, and this file pads them.

use std::fmt::{Debug, Display, LowerExp};
use std::iter::repeat_n;

use super::ValueType;

pub(super) fn render(format: &str, types: &[ValueType], values: &[u64]) -> String {
    let mut values = types.iter().zip(values);
    let mut output = String::new();
    let mut rest = format;
    while let Some(start) = rest.find(['{', '}']) {
        output.push_str(&rest[..start]);
        rest = &rest[start..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            output.push_str(&rest[..1]);
            rest = &rest[2..];
        } else if let Some((spec, after)) = Spec::parse(rest) {
            let text = values
                .next()
                .and_then(|(&kind, &bits)| spec.format(kind, bits));
            output.push_str(text.as_deref().unwrap_or(&rest[..rest.len() - after.len()]));
            rest = after;
        } else {
            output.push_str(&rest[..1]);
            rest = &rest[1..];
        }
    }
    output + rest
}

/// One placeholder: `{:[[fill]align][sign][#][0][width][.precision][style]}`.
#[derive(Default)]
struct Spec<'a> {
    fill: Option<char>,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    style: &'a str,
}

impl<'a> Spec<'a> {
    /// Reads the placeholder at the start of `text`, and returns what follows it.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let mut spec = Self::default();
        let mut rest = text.strip_prefix('{')?.trim_start();
        if eat(&mut rest, ':') {
            let mut chars = rest.chars();
            (spec.fill, spec.align) = match (chars.next(), chars.next()) {
                (fill, align @ Some('<' | '^' | '>')) => (fill, align),
                (align @ Some('<' | '^' | '>'), _) => (None, align),
                _ => (None, None),
            };
            rest = &rest[spec
                .fill
                .into_iter()
                .chain(spec.align)
                .map(char::len_utf8)
                .sum()..];
            spec.plus = !eat(&mut rest, '-') && eat(&mut rest, '+');
            spec.alternate = eat(&mut rest, '#');
            spec.zero = eat(&mut rest, '0');
            spec.width = eat_count(&mut rest).unwrap_or(0);
            if eat(&mut rest, '.') {
                spec.precision = eat_count(&mut rest);
            }
            let after = rest.trim_start_matches(['x', 'X', 'b', 'o', 'e', 'E', '?']);
            (spec.style, rest) = rest.split_at(rest.len() - after.len());
        }
        Some((spec, rest.trim_start().strip_prefix('}')?))
    }

    fn format(&self, kind: ValueType, bits: u64) -> Option<String> {
        match kind {
            ValueType::U8 => self.integer((bits as u8).into(), 8),
            ValueType::U16 => self.integer((bits as u16).into(), 16),
            ValueType::U32 => self.integer((bits as u32).into(), 32),
            ValueType::U64 | ValueType::Usize => self.integer(bits.into(), 64),
            ValueType::I8 => self.integer((bits as i8).into(), 8),
            ValueType::I16 => self.integer((bits as i16).into(), 16),
            ValueType::I32 => self.integer((bits as i32).into(), 32),
            ValueType::I64 | ValueType::Isize => self.integer((bits as i64).into(), 64),
            ValueType::F32 => self.decimal(f32::from_bits(bits as u32)),
            ValueType::F64 => self.decimal(f64::from_bits(bits)),
            ValueType::Bool => self.text(if bits == 0 { "false" } else { "true" }),
            ValueType::Char => {
                let value = char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                // `Debug` for `char` ignores the width.
                if self.is_debug() {
                    Some(format!("{value:?}"))
                } else {
                    self.text(&value.to_string())
                }
            }
        }
    }

    fn is_debug(&self) -> bool {
        matches!(self.style, "?" | "x?" | "X?")
    }

    fn integer(&self, value: i128, width: u32) -> Option<String> {
        let bits = value as u64 & u64::MAX >> (64 - width);
        let (prefix, digits) = match self.style {
            "x" | "x?" => ("0x", format!("{bits:x}")),
            "X" | "X?" => ("0x", format!("{bits:X}")),
            "o" => ("0o", format!("{bits:o}")),
            "b" => ("0b", format!("{bits:b}")),
            _ => return self.decimal(value),
        };
        Some(self.number(if self.alternate { prefix } else { "" }, &digits))
    }

    fn decimal(&self, value: impl Display + Debug + LowerExp) -> Option<String> {
        let digits = match (self.style, self.precision) {
            ("", None) => format!("{value}"),
            ("", Some(precision)) => format!("{value:.precision$}"),
            ("e" | "E", None) => format!("{value:e}").replace('e', self.style),
            // `format!` panics on the one precision whose count of digits does not fit its counter.
            ("e" | "E", Some(precision)) if precision < u16::MAX.into() => {
                format!("{value:.precision$e}").replace('e', self.style)
            }
            (_, None) if self.is_debug() => format!("{value:?}"),
            (_, Some(precision)) if self.is_debug() => format!("{value:.precision$?}"),
            _ => return None,
        };
        Some(self.number("", &digits))
    }

    fn number(&self, prefix: &str, digits: &str) -> String {
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.plus && digits != "NaN" => ("+", digits),
            None => ("", digits),
        };
        if self.zero {
            let width = self.width.saturating_sub(sign.len() + prefix.len());
            format!("{sign}{prefix}{digits:0>width$}")
        } else {
            self.pad(&format!("{sign}{prefix}{digits}"), '>')
        }
    }

    fn text(&self, text: &str) -> Option<String> {
        let text: String = text
            .chars()
            .take(self.precision.unwrap_or(usize::MAX))
            .collect();
        (self.style.is_empty() || self.is_debug()).then(|| self.pad(&text, '<'))
    }

    fn pad(&self, text: &str, default_align: char) -> String {
        let padding = self.width.saturating_sub(text.chars().count());
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => padding / 2,
            _ => padding,
        };
        let fill = self.fill.unwrap_or(' ');
        repeat_n(fill, before)
            .chain(text.chars())
            .chain(repeat_n(fill, padding - before))
            .collect()
    }
}

fn eat(rest: &mut &str, expected: char) -> bool {
    rest.strip_prefix(expected)
        .map(|after| *rest = after)
        .is_some()
}

/// Reads a width or a precision. Like Rust's own, it must fit in 16 bits.
fn eat_count(rest: &mut &str) -> Option<usize> {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: u16 = rest[..rest.len() - after.len()].parse().ok()?;
    *rest = after;
    Some(count.into())
}
