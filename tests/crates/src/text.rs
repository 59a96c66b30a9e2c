//! Numbers and bytes as text.

use core::fmt::{self, Write};

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::Words;

/// Each text has 48 bytes to itself.
fn of_texts<const N: usize>(texts: [&str; N]) -> Words {
    Words::of(texts.map(|text| {
        let mut bytes = [0; 48];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        bytes
    }))
}

pub(crate) fn itoa_digits(input: &Words) -> Words {
    let (mut buffers, shift) = ([itoa::Buffer::new(); 3], input.0[63]);
    let [byte, long, wide] = &mut buffers;
    of_texts([
        byte.format(input.first::<i8>()),
        long.format(input.first::<u64>() >> (shift % 64)),
        wide.format(input.first::<i128>() >> (shift % 128)),
    ])
}

pub(crate) fn ryu_digits(input: &Words) -> Words {
    let (mut single, mut double) = (ryu::Buffer::new(), ryu::Buffer::new());
    let (x, y) = if input.0[63].is_multiple_of(2) {
        (input.first::<f32>(), input.first::<f64>())
    } else {
        let [x] = input.moderate();
        (x, f64::from(x) * 1000.0)
    };
    of_texts([single.format(x), double.format(y)])
}

/// The text, and what it decodes to. In some threads one of its characters is changed first.
pub(crate) fn base64_round_trip(input: &Words) -> Words {
    let message = &input.message()[..input.message().len() % 90];
    let (mut text, mut decoded) = ([0; 128], [0; 128]);
    let len = STANDARD.encode_slice(message, &mut text).unwrap_or(0);
    if let Some(character) = text.get_mut(input.0[62] as usize % 256) {
        *character = input.0[61] as u8;
    }
    decoded[127] = STANDARD
        .decode_slice(&text[..len], &mut decoded)
        .map_or(u8::MAX, |len| len as u8);
    Words::of([text, decoded])
}

/// Slicing, searching and parsing a `str`.
pub(crate) fn strings(input: &Words) -> Words {
    let text = ["één, twee, 3", "-17 and 40000", "naïve café 255"][input.0[0] as usize % 3];
    let end = text.floor_char_boundary(input.0[1] as usize % 16);
    let numbers = text[..end]
        .split([' ', ','])
        .filter_map(|word| word.parse::<i16>().ok());
    Words::of([
        numbers.map(i32::from).sum::<i32>() as u32,
        text[end..]
            .trim_start()
            .chars()
            .rev()
            .fold(0, |all, it| all * 3 + u32::from(it)),
        text[end..].find('e').map_or(99, |at| at as u32),
        input.0[2],
    ])
}

struct Bytes([u8; 255], usize);

impl Write for Bytes {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let place = self
            .0
            .get_mut(self.1..self.1 + text.len())
            .ok_or(fmt::Error)?;
        place.copy_from_slice(text.as_bytes());
        self.1 += text.len();
        Ok(())
    }
}

impl Bytes {
    fn of(arguments: fmt::Arguments<'_>) -> Words {
        let mut bytes = Self([0; 255], 0);
        let is_whole = bytes.write_fmt(arguments).is_ok();
        let mut all = [is_whole.into(); 256];
        all[..255].copy_from_slice(&bytes.0);
        Words::of(all)
    }
}

pub(crate) fn formatted_integers(input: &Words) -> Words {
    let [a, b, width, ..] = input.0;
    Bytes::of(format_args!(
        "{a} {:+08} {b:#x} {:>1$}|",
        b as i16,
        width as usize % 300
    ))
}

#[cfg(feature = "formatted-floats")]
pub(crate) fn formatted_floats(input: &Words) -> Words {
    let ([x], any) = (input.moderate(), input.first::<f32>());
    Bytes::of(format_args!("{x:.3} {any}"))
}

/// A derived `Debug` calls `core`'s builders, which call back.
pub(crate) fn formatted_structs(input: &Words) -> Words {
    #[derive(Debug)]
    #[expect(dead_code, reason = "only `Debug` reads the fields")]
    struct Record(u8, Option<bool>);

    Bytes::of(format_args!(
        "{:#?}",
        Record(
            input.first(),
            input.0[1].checked_sub(1 << 31).map(|it| it % 2 == 0)
        )
    ))
}
