use hsaco_loader::signature::{Site, SiteKind, ValueType};

fn render(format: &str, types: &[ValueType], values: &[u64]) -> String {
    Site::new(SiteKind::Print, "k", "f", 1, 1, format, types.to_vec()).render(values)
}

/// Compares `render` with `format!` for each style, under every combination of options listed here.
macro_rules! compare {
    ($kind:expr, $value:expr, $bits:expr, $($style:literal)*) => {$(
        compare!(@ $kind, $value, $bits, $style,
            "" "9" "<9" "^9" "*>9" "é^12" "}<7" "+" "-" "#" "09" "+#012" "<09" "0<9" ".0" ".3" "+14.2" "012.1" "0");
    )*};
    (@ $kind:expr, $value:expr, $bits:expr, $style:literal, $($options:literal)*) => {$(
        check(concat!("{:", $options, $style, "}"), $kind, $bits,
            format_args!(concat!("{:", $options, $style, "}"), $value));
    )*};
}

#[inline(never)]
fn check(format: &str, kind: ValueType, bits: u64, expected: std::fmt::Arguments<'_>) {
    assert_eq!(
        render(format, &[kind], &[bits]),
        expected.to_string(),
        "{format} of {kind:?} {bits:#x}"
    );
}

fn samples() -> impl Iterator<Item = u64> {
    let mut rng = fastrand::Rng::with_seed(3);
    let random = (0..40).map(move |_| rng.u64(..) >> rng.u32(..64));
    [0, 1, 125, 1000, 128, 1 << 31, 1 << 63, u64::MAX]
        .into_iter()
        .chain(random)
}

#[test]
fn integers_match_format() {
    for bits in samples() {
        compare!(ValueType::I8, bits as i8, bits, "" "x" "b");
        compare!(ValueType::I64, bits as i64, bits, "" "?" "X" "o" "e" "E" "x?");
        compare!(ValueType::U64, bits, bits, "" "e" "X?");
        let types = {
            use ValueType::*;
            [U8, U16, U32, Usize, I16, I32, Isize]
        };
        assert_eq!(
            render("{} {} {} {} {} {:x} {}", &types, &[bits; 7]),
            format!(
                "{} {} {} {bits} {} {:x} {}",
                bits as u8, bits as u16, bits as u32, bits as i16, bits as i32, bits as i64
            )
        );
    }
}

#[test]
fn floats_match_format() {
    let special = [
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.1,
        1e-7,
        1e21,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
        -f64::NAN,
    ];
    for value in special.into_iter().chain(samples().map(f64::from_bits)) {
        compare!(ValueType::F64, value, value.to_bits(), "" "?" "e" "E");
        compare!(ValueType::F32, value as f32, (value as f32).to_bits().into(), "" "?");
    }
}

#[test]
fn bools_and_chars_match_format() {
    for value in [false, true] {
        compare!(ValueType::Bool, value, value.into(), "" "?");
    }
    for value in ['a', 'ß', '\n', '\'', '🦀'] {
        compare!(ValueType::Char, value, value.into(), "" "?");
    }
}

#[test]
fn keeps_text_and_whatever_it_cannot_format() {
    let types = [ValueType::F32, ValueType::U8];
    assert_eq!(render("{{é}} {{{}}} { }", &types, &[0, 7]), "{é} {0} 7");
    assert_eq!(render("{:x} {} {}", &types, &[0, 7]), "{:x} 7 {}");
    assert_eq!(
        render("} {:99999999999} {:", &types, &[0, 7]),
        "} {:99999999999} {:"
    );
    assert_eq!(render("{:.65535e}", &types, &[0]), "{:.65535e}");
    assert_eq!(render("{}", &[ValueType::Char], &[0xd800]), "\u{fffd}");
}
