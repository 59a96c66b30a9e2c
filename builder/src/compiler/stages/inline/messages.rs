//! Making a formatted panic report its values.
//!
//! Formatting on the GPU would take thousands of instructions for each panic. So the builder reads
//! the `fmt::Arguments` instead: each argument is a pointer and a function, whose symbol names its
//! type. The scalars go to the host, with a format string in the signature data.

use redwave_abi::{PANIC_VALUES, SiteText, ValueType, symbol};
use redwave_llvm::{Attribute, Call, Function, Instruction, Module, Value};

use super::template::{self, Options, Piece};
use crate::compiler::{
    analysis::{control_flow::Predecessors, memory::known_word, source::escaped},
    symbols::{FORMAT, demangled},
};

/// What stands for a value that cannot be shown: `{}`, escaped.
const UNSHOWN: &str = "{{}}";
/// The places among the arguments of `symbol!(site)`, and of the first value among those of `symbol!(panic)`.
const KIND: usize = 4;
const TEMPLATE: usize = 5;
const TYPES: usize = 7;
const ARGUMENTS: usize = 8;
const FIRST_VALUE: usize = 2;
/// The bytes of one of `core`'s `Argument`s, and the offset of the one method in a vtable of its traits.
const ARGUMENT_BYTES: u64 = 16;
const FIRST_METHOD: u64 = 24;

pub(super) fn resolve<'m>(module: &'m Module, function: Function<'m>) {
    let is_formatted = |call: &Call<'m>| {
        call.is_to(symbol!(site))
            && call.arguments()[KIND].as_integer() == Some(SiteText::Template as u64)
            && !call.arguments()[ARGUMENTS].is_zero()
    };
    let sites = Vec::from_iter(function.calls().filter(is_formatted));
    let predecessors = (!sites.is_empty()).then(|| Predecessors::new(function));
    for (call, predecessors) in sites.into_iter().zip(predecessors.iter().cycle()) {
        let (site, arguments) = (call.instruction(), call.arguments());
        let mut message = Message {
            site,
            predecessors,
            format: String::new(),
            values: Vec::new(),
        };
        let is_known = message
            .template(arguments[TEMPLATE], arguments[ARGUMENTS])
            .is_some();
        if let [panic] = site.value().users()[..]
            && panic.as_call().is_some_and(|it| it.is_to(symbol!(panic)))
            && is_known
            && message.format != UNSHOWN
        {
            let mut types = 0;
            for (index, &(value_type, value)) in message.values.iter().enumerate() {
                panic.set_operand(FIRST_VALUE + index, value);
                types |= value_type.packed_at(index);
            }
            site.set_operand(TYPES, module.int64(types));
            call.add(Attribute::Text(FORMAT, &message.format));
        }
        // With these gone, the values can stay in registers and their formatters are dropped.
        for index in [TEMPLATE, ARGUMENTS] {
            site.set_operand(index, arguments[index].zero());
        }
    }
}

struct Message<'a, 'm> {
    site: Instruction<'m>,
    predecessors: &'a Predecessors<'m>,
    format: String,
    values: Vec<(ValueType, Value<'m>)>,
}

/// Each method appends to the message, unless it gives `None`.
impl<'m> Message<'_, 'm> {
    /// The two fields of an `Arguments`.
    fn template(&mut self, template: Value<'m>, arguments: Value<'m>) -> Option<()> {
        if let Some(tagged_len) = arguments.as_address().filter(|it| it & 1 == 1) {
            return self.text(template, tagged_len >> 1);
        }
        for piece in template::parse(&template.pointee_bytes()?)? {
            match piece {
                Piece::Text(text) => self.format += &escaped(&text),
                Piece::Placeholder(index, options) => {
                    let field =
                        |offset| self.word(arguments, ARGUMENT_BYTES * index as u64 + offset);
                    let shown = (field(0).zip(field(8)))
                        .and_then(|(place, formatter)| self.argument(place, formatter, &options));
                    if shown.is_none() {
                        self.format += UNSHOWN;
                    }
                }
            }
        }
        Some(())
    }

    /// What `formatter` would make of the value at `place`.
    fn argument(
        &mut self,
        mut place: Value<'m>,
        formatter: Value<'m>,
        options: &Options,
    ) -> Option<()> {
        let symbol = demangled(formatter.as_function()?);
        let (mut name, format_trait) = symbol
            .strip_prefix('<')?
            .strip_suffix(">::fmt")?
            .rsplit_once(" as core::fmt::")?;
        place.address_space()?;
        while let Some(referent) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
            if referent == "str" && format_trait == "Display" {
                return self.text(self.word(place, 0)?, self.word(place, 8)?.as_integer()?);
            } else if referent.strip_prefix("dyn core::fmt::") == Some(format_trait) {
                let method = self.word(self.word(place, 8)?, FIRST_METHOD)?;
                return self.argument(self.word(place, 0)?, method, options);
            }
            let known = self
                .word(place, 0)
                .filter(|it| it.address_space().is_some());
            (name, place) = (
                referent,
                known.unwrap_or_else(|| self.site.before().load(place, place, 1)),
            );
        }
        if name == "core::fmt::Arguments" {
            return self.template(self.word(place, 0)?, self.word(place, 8)?);
        }

        let ((value_type, bits), format_type) = (scalar(name)?, format_type(format_trait)?);
        (self.values.len() < PANIC_VALUES).then_some(())?;
        let (at, module) = (self.site.before(), place.module());
        let value = at.load(place, at.resize(module.int64(0), bits), bits / 8);
        let value = match name.rsplit_once("::") {
            Some((_, half)) => widened(at, value, half == "f16"),
            None => value,
        };
        self.values.push((value_type, at.resize(value, 64)));
        self.format += &options.spell(format_type);
        Some(())
    }

    fn text(&mut self, start: Value<'m>, len: u64) -> Option<()> {
        let bytes = if len == 0 {
            Vec::new()
        } else {
            start.pointee_bytes()?
        };
        self.format += &escaped(str::from_utf8(bytes.get(..len as usize)?).ok()?);
        Some(())
    }

    fn word(&self, pointer: Value<'m>, offset: u64) -> Option<Value<'m>> {
        known_word(self.site, self.predecessors, (pointer, offset))
    }
}

/// The bits of the `f32` that an `f16` or a `bf16` stands for.
fn widened<'m>(at: redwave_llvm::Before<'m>, bits: Value<'m>, is_f16: bool) -> Value<'m> {
    match is_f16 {
        true => at.widen_half(bits),
        false => at.with(redwave_llvm::Opcode::Shl, at.resize(bits, 32), 16),
    }
}

/// The type that the host formats a scalar as, and its width in memory.
fn scalar(name: &str) -> Option<(ValueType, u32)> {
    use ValueType::*;
    Some(match name {
        "bool" => (Bool, 8),
        "char" => (Char, 32),
        "u8" => (U8, 8),
        "u16" => (U16, 16),
        "u32" => (U32, 32),
        "u64" => (U64, 64),
        "usize" => (Usize, 64),
        "i8" => (I8, 8),
        "i16" => (I16, 16),
        "i32" => (I32, 32),
        "i64" => (I64, 64),
        "isize" => (Isize, 64),
        "f32" => (F32, 32),
        "f64" => (F64, 64),
        "redwave_device::float16::f16" | "redwave_device::float16::bf16" => (F32, 16),
        _ => return None,
    })
}

fn format_type(format_trait: &str) -> Option<&'static str> {
    Some(match format_trait {
        "Display" => "",
        "Debug" => "?",
        "LowerHex" => "x",
        "UpperHex" => "X",
        "Octal" => "o",
        "Binary" => "b",
        "LowerExp" => "e",
        "UpperExp" => "E",
        _ => return None,
    })
}
