//! Results that must be right to the last bit, and the formulas of the fast forms.

use std::hint::black_box;

use redwave_device::math::{FastFloat, Float};

use crate::{sample, special_pairs};

macro_rules! exact_tests {
    ($module:ident, $float:ident, $largest_power_of_ten:literal) => {
        mod $module {
            use super::*;

            #[track_caller]
            fn assert_same(ours: $float, expected: $float, name: &str, x: $float, y: $float) {
                assert!(
                    ours.to_bits() == expected.to_bits() || ours.is_nan() && expected.is_nan(),
                    "{name}({x:e}, {y:e}) is {ours:e}, not {expected:e}"
                );
            }

            #[test]
            fn exact_functions_match_std() {
                let mut rng = fastrand::Rng::with_seed(1);
                let mut next = || sample(&mut rng, $float::MANTISSA_DIGITS);
                for (x, y) in special_pairs().chain((0..50_000).map(|_| (next(), next()))) {
                    let (x, y) = (x as $float, y as $float);
                    let n = black_box(y as i32);
                    for (name, ours, expected) in [
                        ("floor", Float::floor(x), x.floor()),
                        ("ceil", Float::ceil(x), x.ceil()),
                        ("round", Float::round(x), x.round()),
                        (
                            "round_ties_even",
                            Float::round_ties_even(x),
                            x.round_ties_even(),
                        ),
                        ("trunc", Float::trunc(x), x.trunc()),
                        ("fract", Float::fract(x), x.fract()),
                        ("sqrt", Float::sqrt(x), x.sqrt()),
                        ("mul_add", Float::mul_add(x, y, -x), x.mul_add(y, -x)),
                        ("div_euclid", Float::div_euclid(x, y), x.div_euclid(y)),
                        ("rem_euclid", Float::rem_euclid(x, y), x.rem_euclid(y)),
                        ("powi", Float::powi(x, n), x.powi(n)),
                        ("sin_cos.0", Float::sin_cos(x).0, Float::sin(x)),
                        ("sin_cos.1", Float::sin_cos(x).1, Float::cos(x)),
                    ] {
                        assert_same(ours, expected, name, x, y);
                    }
                }
            }

            /// The bounds in ulp would let these be off by one.
            #[test]
            fn zeros_ones_and_infinities_match_std() {
                let is_special = |x: $float| x == 0.0 || !x.is_finite();
                for (x, y) in special_pairs() {
                    let (x, y) = (x as $float, y as $float);
                    let unary = [
                        ("cbrt", Float::cbrt(x), x.cbrt()),
                        ("exp", Float::exp(x), x.exp()),
                        ("exp2", Float::exp2(x), x.exp2()),
                        ("exp_m1", Float::exp_m1(x), x.exp_m1()),
                        ("ln", Float::ln(x), x.ln()),
                        ("log2", Float::log2(x), x.log2()),
                        ("log10", Float::log10(x), x.log10()),
                        ("ln_1p", Float::ln_1p(x), x.ln_1p()),
                        ("sin", Float::sin(x), x.sin()),
                        ("cos", Float::cos(x), x.cos()),
                        ("tan", Float::tan(x), x.tan()),
                        ("asin", Float::asin(x), x.asin()),
                        ("acos", Float::acos(x), x.acos()),
                        ("atan", Float::atan(x), x.atan()),
                        ("sinh", Float::sinh(x), x.sinh()),
                        ("cosh", Float::cosh(x), x.cosh()),
                        ("tanh", Float::tanh(x), x.tanh()),
                        ("asinh", Float::asinh(x), x.asinh()),
                        ("acosh", Float::acosh(x), x.acosh()),
                        ("atanh", Float::atanh(x), x.atanh()),
                    ];
                    for (name, ours, expected) in unary {
                        if is_special(x) || x.abs() == 1.0 && is_special(expected) {
                            assert_same(ours, expected, name, x, y);
                        }
                    }
                    if is_special(x) || is_special(y) || x.abs() == 1.0 && y.abs() == 1.0 {
                        assert_same(Float::powf(x, y), x.powf(y), "powf", x, y);
                        assert_same(Float::hypot(x, y), x.hypot(y), "hypot", x, y);
                        assert_same(Float::atan2(x, y), x.atan2(y), "atan2", x, y);
                    }
                }
                assert_eq!(Float::error_function($float::NEG_INFINITY), -1.0);
            }

            #[test]
            fn whole_results_are_exact() {
                let mut power = $float::from_bits(1);
                for n in $float::MIN_EXP - $float::MANTISSA_DIGITS as i32..$float::MAX_EXP {
                    let n = n as $float;
                    assert_eq!(
                        (Float::exp2(n), Float::powf(2.0, n), Float::log2(power)),
                        (power, power, n)
                    );
                    power *= 2.0;
                }
                for n in 0..=$largest_power_of_ten {
                    let (n, power) = (n as $float, 10_u128.pow(n) as $float);
                    assert_eq!((Float::log10(power), Float::powf(10.0, n)), (n, power));
                }
                for n in 1..=255_u8 {
                    let n = $float::from(n);
                    assert_eq!(
                        (Float::cbrt(-n * n * n), Float::hypot(3.0 * n, 4.0 * n)),
                        (-n, 5.0 * n)
                    );
                    assert_eq!(
                        [1.0, 2.0, 3.0].map(|y| Float::powf(-n, y)),
                        [-n, n * n, -n * n * n]
                    );
                    assert_eq!(Float::powf(n * n, 0.5), n);
                }
            }
        }
    };
}

exact_tests!(single, f32, 10);
exact_tests!(double, f64, 22);

#[test]
fn fast_forms_compute_their_functions() {
    let (x, y) = (1.7_f32, 2.9_f32);
    for (fast, expected) in [
        (x.fast_exp(), x.exp()),
        (x.fast_exp2(), x.exp2()),
        (x.fast_ln(), x.ln()),
        (x.fast_log2(), x.log2()),
        (x.fast_sin(), x.sin()),
        (x.fast_cos(), x.cos()),
        (x.fast_powf(y), x.powf(y)),
        (x.fast_recip(), x.recip()),
        (x.fast_div(y), x / y),
        (x.fast_sqrt(), x.sqrt()),
        (x.fast_rsqrt(), x.sqrt().recip()),
    ] {
        assert!(
            (fast / expected - 1.0).abs() < 1e-6,
            "{fast} is not {expected}"
        );
    }
}
