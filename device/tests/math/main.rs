//! The math functions on the host, where they give the same bits as on a GPU.

mod accuracy;
mod exact;

/// Zeros, ones, halves, integers of both parities, the ends of both types' ranges, and what is not finite.
fn special_values() -> impl Iterator<Item = f64> + Clone {
    let f32_ends = [
        f32::from_bits(1),
        f32::MIN_POSITIVE,
        0.5_f32.next_down(),
        1_f32.next_down(),
        f32::MAX,
    ];
    let f64_ends = [
        f64::from_bits(1),
        f64::MIN_POSITIVE,
        0.5_f64.next_down(),
        1_f64.next_down(),
        f64::MAX,
    ];
    [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        3.0,
        8_388_609.0,
        4_503_599_627_370_497.0,
        f64::INFINITY,
        f64::NAN,
    ]
    .into_iter()
    .chain(f32_ends.map(f64::from))
    .chain(f64_ends)
    .flat_map(|value| [value, -value])
}

fn special_pairs() -> impl Iterator<Item = (f64, f64)> {
    special_values().flat_map(|x| special_values().map(move |y| (x, y)))
}

/// A value from a mixture that covers every exponent, and is dense where the algorithms change course.
fn sample(rng: &mut fastrand::Rng, bits: u32) -> f64 {
    let unit = rng.f64() * 2.0 - 1.0;
    match rng.u8(..8) {
        0 if bits == 24 => f32::from_bits(rng.u32(..)).into(),
        0 => f64::from_bits(rng.u64(..)),
        1 => unit,
        2 => unit * 2.0,
        3 => unit * 8.0,
        4 => unit * if bits == 24 { 160.0 } else { 1100.0 },
        5 => unit * 2_f64.powi(rng.i32(-60..60)),
        6 => (1.0 + unit * 2_f64.powi(-rng.i32(0..bits as i32))).copysign(rng.f64() - 0.25),
        _ => (unit * 2_f64.powi(rng.i32(1..44))).round() * std::f64::consts::FRAC_PI_2,
    }
}
