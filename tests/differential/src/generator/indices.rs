//! Indices made from narrow, signed and wrapping integers, and from `bool`s.
//!
//! An index is a sum of terms whose ranges are known, moved up so that its least value is not
//! negative. It needs no final `%`, which would hide its shape from LLVM's passes on addresses.

use super::{Generator, Variable};
use crate::grammar::memory::STEP;
use crate::types::{Type, pick};

/// The form of an integer, with the least and the greatest value that it can have.
struct Term {
    text: String,
    least: i64,
    most: i64,
}

impl Term {
    fn new(text: String, least: i64, most: i64) -> Self {
        Self { text, least, most }
    }

    /// All the values of so many bits.
    fn of_bits(text: String, bits: u32, is_signed: bool) -> Self {
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        Self::new(text, least, least + (1 << bits) - 1)
    }

    fn span(&self) -> i64 {
        self.most - self.least + 1
    }
}

impl Generator {
    /// Declares the integers that most indices are made from.
    pub(super) fn cursors(&mut self) -> String {
        let cursor = |_| {
            let bits = pick(&mut self.rng, &[8, 8, 8, 8, 16, 16, 32, 32, 64]);
            let element = pick(&mut self.rng, &[Type::Signed, Type::Signed, Type::Unsigned])(bits);
            let text = self.input(element, self.uniform_percent / 2);
            self.cursors.extend(self.variables.last().cloned());
            text
        };
        (0..2).map(cursor).collect()
    }

    /// A cursor, often a small step away in its own type, where it may wrap.
    pub(super) fn moved_cursor(&mut self, number: usize) -> String {
        let Variable { name, element, .. } = self.cursors[number].clone();
        let step = pick(&mut self.rng, STEP).replace('$', &name);
        self.fill(&step, element, 0)
    }

    /// A `usize` below `len`. Half of them fill in an earlier one's form again, as the accesses of a
    /// stencil or of an unrolled loop do.
    pub(super) fn index(&mut self, len: i64) -> String {
        let form = match self.index_forms.get(&len) {
            Some(earlier) if self.rng.bool() => earlier.clone(),
            _ => {
                let wide = self.index_type(len);
                let sum = self.sum(len, wide);
                let spare = len - sum.span();
                let anywhere = self.rng.i64(0..=spare);
                moved(
                    &sum,
                    pick(&mut self.rng, &[0, 0, spare, anywhere]) - sum.least,
                    wide,
                )
            }
        };
        let index = self.fill(&form, Type::Bool, 0);
        self.index_forms.insert(len, form);
        index
    }

    /// A `usize` near the range below `len`, which may have wrapped round zero.
    pub(super) fn stray_index(&mut self, len: i64) -> String {
        let wide = self.index_type(len);
        let sum = self.sum(256.max(2 * len), wide);
        let bias = pick(&mut self.rng, &[0, 1, -1, len / 2, -sum.least]);
        self.fill(&moved(&sum, bias, wide), Type::Bool, 0)
    }

    /// A type that holds every number below `len`. The sum may wrap in it on the way.
    fn index_type(&mut self, len: i64) -> &'static str {
        let types = [
            "isize", "isize", "isize", "usize", "usize", "i32", "i32", "u32", "u16", "i16", "u8",
        ];
        let narrow = [1 << 16, 1 << 15, 1 << 8].map(|most| usize::from(len <= most));
        pick(&mut self.rng, &types[..8 + narrow.iter().sum::<usize>()])
    }

    /// An integer of type `wide` that spans at most `room` values.
    fn sum(&mut self, room: i64, wide: &str) -> Term {
        let stride = pick(&mut self.rng, &[1, 1, 1, 1, 1, 1, -1, 2, 3, 4, -2, 16_i64]);
        let term = self.term((room - 1) / stride.abs() + 1);
        let (text, ends) = (
            format!("({} as {wide})", term.text),
            [term.least * stride, term.most * stride],
        );
        let text = match stride {
            1 => text,
            _ => format!("{text}.wrapping_mul({stride}_i64 as {wide})"),
        };
        let first = Term::new(text, ends[0].min(ends[1]), ends[0].max(ends[1]));
        if first.span() == room || !self.chance(25) {
            return first;
        }
        let second = self.sum(room - first.span() + 1, wide);
        let (method, least, most) = match self.rng.u8(..3) {
            0 => ("sub", -second.most, -second.least),
            _ => ("add", second.least, second.most),
        };
        let text = format!("{}.wrapping_{method}({})", first.text, second.text);
        Term::new(text, first.least + least, first.most + most)
    }

    /// An integer of any type that spans at most `room` values.
    fn term(&mut self, room: i64) -> Term {
        if room == 1 || self.chance(4) {
            return Term::new("0".to_owned(), 0, 0);
        }
        if self.chance(12) {
            return self.term_of_bool(room);
        }
        let (value, element) = if self.chance(20) {
            let element = Type::integer(&mut self.rng);
            (format!("«{element}»"), element)
        } else {
            let number = self.rng.usize(..self.cursors.len());
            (format!("«~{number}»"), self.cursors[number].element)
        };
        let (width, is_signed) = (element.bits(), matches!(element, Type::Signed(_)));
        if room.ilog2() >= width && self.chance(80) {
            return Term::of_bits(value, width, is_signed);
        }
        let most_bits = room.ilog2().min(width - 1);
        let any_bits = self.rng.u32(1..=most_bits);
        let (bits, limit) = (
            pick(&mut self.rng, &[most_bits, any_bits]),
            self.rng.i64(1..=room.min(127)),
        );
        match self.rng.u8(..12) {
            0..4 if room >= 256 => {
                let (bits, is_signed) = (if room >= 1 << 16 { 16 } else { 8 }, self.chance(70));
                let narrow = if is_signed {
                    Type::Signed(bits)
                } else {
                    Type::Unsigned(bits)
                };
                Term::of_bits(format!("({value} as {narrow})"), bits, is_signed)
            }
            0 | 4 => Term::of_bits(format!("({value} >> {})", width - bits), bits, is_signed),
            1 | 5 => Term::of_bits(
                format!("({value} << {0} >> {0})", width - bits),
                bits,
                is_signed,
            ),
            2 | 6 if is_signed => {
                let most = (limit - 1) / 2;
                Term::new(format!("({value} % {})", most + 1), -most, most)
            }
            2 | 6 | 7 => Term::new(format!("{value}.rem_euclid({limit})"), 0, limit - 1),
            8 | 9 => {
                let least = if is_signed {
                    -self.rng.i64(0..limit)
                } else {
                    0
                };
                let most = least + limit - 1;
                Term::new(format!("{value}.max({least}).min({most})"), least, most)
            }
            10 if room > width.into() => {
                let method = pick(
                    &mut self.rng,
                    &["count_ones", "leading_zeros", "trailing_zeros"],
                );
                Term::new(format!("{value}.{method}()"), 0, width.into())
            }
            _ => Term::of_bits(format!("({value} & {})", (1_u32 << bits) - 1), bits, false),
        }
    }

    fn term_of_bool(&mut self, room: i64) -> Term {
        let conditions = [
            "«bool»",
            "(«N» «<;==;>=» «N»)",
            "(«I» «<;==;>» «=I»)",
            "(!«bool»)",
        ];
        let condition = pick(&mut self.rng, &conditions).to_owned();
        match self.rng.u8(..6) {
            0 => Term::new(format!("(-({condition} as i8))"), -1, 0),
            1 => Term::new(format!("({condition} as i32 - 1)"), -1, 0),
            2 => {
                let least = self.rng.i64(-3..=0);
                let most = least + self.rng.i64(1..room.min(100));
                Term::new(
                    format!("(if {condition} {{ {least}_i8 }} else {{ {most} }})"),
                    least,
                    most,
                )
            }
            3 if room > 2 => Term::new("(«I».cmp(&«I») as i8)".to_owned(), -1, 1),
            _ => Term::new(condition, 0, 1),
        }
    }
}

/// The form of `sum + bias` as a `usize`.
fn moved(sum: &Term, bias: i64, wide: &str) -> String {
    match bias {
        0 => format!("({} as usize)", sum.text),
        _ => format!("({}.wrapping_add({bias}_i64 as {wide}) as usize)", sum.text),
    }
}
