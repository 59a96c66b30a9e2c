//! Numbers and bytes as text.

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
