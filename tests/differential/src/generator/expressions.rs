//! Expressions, made by filling the holes of the grammar's forms.

use super::{Generator, Helper, Variable};
use crate::grammar;
use crate::types::{Type, pick};

impl Generator {
    pub(super) fn expression(&mut self, wanted: Type, depth: u32) -> String {
        let text = self.bare_expression(wanted, depth);
        // Rust would take a block in some places for a statement, or for a loop's body.
        if text.starts_with('{') {
            format!("({text})")
        } else {
            text
        }
    }

    fn bare_expression(&mut self, wanted: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(wanted);
        };
        if !self.regions.is_empty()
            && self.chance(self.mix.loads)
            && let Some(load) = self.load(wanted, depth)
        {
            return load;
        }
        if self.chance(self.mix.methods) {
            let forms = match wanted {
                Type::Bool => grammar::methods::BOOL,
                Type::Float(_) => grammar::methods::FLOAT,
                _ => grammar::methods::INTEGER,
            };
            let form = pick(&mut self.rng, forms);
            return format!("({})", self.fill(form, wanted, depth));
        }
        let helper = self
            .helpers
            .iter()
            .find(|helper| helper.result == wanted)
            .cloned();
        let forms = match (wanted, self.rng.u8(..100), helper) {
            (Type::Bool, ..) => grammar::BOOL,
            (_, 0..10, _) => return self.leaf(wanted),
            (
                _,
                10..18,
                Some(Helper {
                    name, parameters, ..
                }),
            ) => {
                let arguments: Vec<_> = parameters
                    .iter()
                    .map(|&each| self.expression(each, depth))
                    .collect();
                return format!("{name}({})", arguments.join(", "));
            }
            (_, 18..36, _) => grammar::ANY_NUMBER,
            (Type::Float(_), 36, _) => grammar::RARE_FLOAT,
            (Type::Float(_), ..) => grammar::FLOAT,
            _ => grammar::INTEGER,
        };
        let form = pick(&mut self.rng, forms);
        self.fill(form, wanted, depth)
    }

    pub(super) fn leaf(&mut self, wanted: Type) -> String {
        if self.chance(self.mix.shapes) {
            return self.shaped(wanted);
        }
        let exact = self
            .variable(|variable| variable.element == wanted)
            .filter(|_| self.rng.u8(..8) > 0);
        let Some(Variable { name, element, len }) = exact.or_else(|| self.variable(|_| true))
        else {
            return wanted.literal(&mut self.rng);
        };
        let index = self.variable(|variable| variable.len.is_none());
        let value = match (len, index) {
            (Some(len), Some(index)) => {
                format!("{name}[{}.bits() as u32 as usize % {len}]", index.name)
            }
            (Some(len), None) => format!("{name}[{}]", self.rng.usize(..len)),
            (None, _) => name,
        };
        self.convert(value, element, wanted)
    }

    pub(super) fn convert(&mut self, value: String, element: Type, wanted: Type) -> String {
        match (element, wanted) {
            _ if element == wanted => value,
            (_, Type::Bool) => format!("({value}.bits() & {} != 0)", 1 << self.rng.u8(..4)),
            // A cast would saturate most floats to the same few integers.
            (Type::Bool, _) | (Type::Float(_), Type::Signed(_) | Type::Unsigned(_)) => {
                format!("({value}.bits() as {wanted})")
            }
            (_, Type::Float(_)) if element.bits() == 128 => format!("({value} as i32 as {wanted})"),
            _ => format!("({value} as {wanted})"),
        }
    }

    /// Fills the holes of one of the grammar's forms.
    pub(super) fn fill(&mut self, form: &str, wanted: Type, depth: u32) -> String {
        let (integer, float, number) = (
            Type::integer(&mut self.rng),
            Type::float(&mut self.rng),
            self.number(),
        );
        let named = |name: &str| match name {
            "T" => wanted,
            "S" => Type::Signed(wanted.bits()),
            "U" => Type::Unsigned(wanted.bits()),
            "I" => integer,
            "F" => float,
            "N" => number,
            "bool" => Type::Bool,
            _ if name.starts_with('i') => Type::Signed(name[1..].parse().expect(name)),
            _ => Type::Unsigned(name[1..].parse().expect(name)),
        };
        let mut text = String::new();
        for (index, piece) in form.split(['«', '»']).enumerate() {
            text += &if index % 2 == 0 {
                piece.to_owned()
            } else if piece.contains(';') {
                pick(&mut self.rng, &piece.split(';').collect::<Vec<_>>()).to_owned()
            } else if let Some(name) = piece.strip_prefix('=') {
                named(name).literal(&mut self.rng)
            } else if let Some(name) = piece.strip_prefix(':') {
                named(name).to_string()
            } else if let Some(len) = piece.strip_prefix('@') {
                self.index(len.parse().expect(len))
            } else if let Some(len) = piece.strip_prefix('?') {
                self.stray_index(len.parse().expect(len))
            } else if let Some(number) = piece.strip_prefix('~') {
                self.moved_cursor(number.parse().expect(number))
            } else if let Some(bound) = piece.strip_prefix('#') {
                self.rng
                    .u32(..bound.parse().unwrap_or_else(|_| named(bound).bits()))
                    .to_string()
            } else {
                self.expression(named(piece), depth)
            };
        }
        text
    }
}
