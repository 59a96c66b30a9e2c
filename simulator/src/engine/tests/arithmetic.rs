//! The operations, against the CPU.

use std::collections::HashSet;

use fastrand::Rng;
use half::f16;

use crate::engine::cpu::VectorUnits;
use crate::engine::ops::rounding::{Rounding, fused};
use crate::engine::ops::value::Float;
use crate::engine::ops::{Number, Operands, Operation, all};
use crate::engine::row::{Row, lanes_of};

/// Any float, with the ends of the exponent's range and of the fraction's made likely.
fn float<F: Float>(random: &mut Rng) -> F {
    let top = F::INFINITE >> F::FRACTION;
    let near = random.u64(..=top / 8).min(random.u64(..=top / 8));
    let exponent = [random.u64(..=top), near, top - near, top / 2 + near, 0][random.usize(..5)];
    let ones = (1 << F::FRACTION) - 1;
    let fraction = [
        random.u64(..=ones),
        random.u64(..=ones) >> random.u32(..F::FRACTION),
        0,
        ones,
    ][random.usize(..4)];
    F::from_lane(random.u64(..) & F::SIGN | exponent << F::FRACTION | fraction)
}

fn same<F: Float>(a: F, b: F) -> bool {
    a.into_lane() == b.into_lane() || a.unordered() && b.unordered()
}

/// LLVM's expansion of a division. `f32` refines the quotient twice, and `f64` the reciprocal.
fn divide<F: Float>(dividend: F, divisor: F) -> F {
    let apply = |name: &str, sources: [F; 3], flag: bool| {
        let operation = Operation::named(&format!("v_{name}_f{}", F::KIND.bits)).unwrap();
        let [a, b, c] = sources.map(F::into_lane);
        let (value, flag) = (operation.lane)(a, b, c, flag.into());
        (F::from_lane(value), flag)
    };
    let fma = |a, b, c| apply("fma", [a, b, c], false).0;
    let (below, _) = apply("div_scale", [divisor, divisor, dividend], false);
    let (above, scaled) = apply("div_scale", [dividend, divisor, dividend], false);
    let refined = |reciprocal| {
        fma(
            fma(-below, reciprocal, F::narrow(1.0)),
            reciprocal,
            reciprocal,
        )
    };
    let mut reciprocal = refined(apply("rcp", [below; 3], false).0);
    if F::KIND.is_wide() {
        reciprocal = refined(reciprocal);
    }
    let mut quotient = apply("mul", [above, reciprocal, above], false).0;
    if !F::KIND.is_wide() {
        quotient = fma(fma(-below, quotient, above), reciprocal, quotient);
    }
    let (quotient, _) = apply(
        "div_fmas",
        [fma(-below, quotient, above), reciprocal, quotient],
        scaled,
    );
    apply("div_fixup", [quotient, divisor, dividend], false).0
}

#[test]
fn the_division_sequence_gives_the_ieee_quotient() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..200_000 {
        let (a, b): (f32, f32) = (float(random), float(random));
        assert!(
            same(divide(a, b), a / b),
            "{a:e} / {b:e} gave {:e}",
            divide(a, b)
        );
        let (a, b): (f64, f64) = (float(random), float(random));
        assert!(
            same(divide(a, b), a / b),
            "{a:e} / {b:e} gave {:e}",
            divide(a, b)
        );
    }
}

#[test]
fn exact_fma_rounds_to_nearest_as_the_cpu_does() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..200_000 {
        let [a, b, c]: [f64; 3] = std::array::from_fn(|_| float(random));
        for c in [c, -(a * b)] {
            assert!(
                same(fused(a, b, c, 0, Rounding::Nearest), a.mul_add(b, c)),
                "{a:e} {b:e} {c:e}"
            );
        }
        let [a, b, c]: [f16; 3] = std::array::from_fn(|_| float(random));
        let (bits, _) = (Operation::named("v_fma_f16").unwrap().lane)(
            a.to_bits().into(),
            b.to_bits().into(),
            c.to_bits().into(),
            0,
        );
        assert!(
            same(
                fused(a.widen(), b.widen(), c.widen(), 0, Rounding::Nearest),
                f16::from_bits(bits as u16)
            ),
            "{a} {b} {c}"
        );
    }
}

#[test]
fn directed_rounding_brackets_the_exact_product() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..200_000 {
        let (a, b) = (float::<f32>(random).widen(), float::<f32>(random).widen());
        let (exact, rounded) = (a * b, |rounding| fused::<f32>(a, b, -0.0, 0, rounding));
        if exact.is_finite() {
            let (down, up) = (rounded(Rounding::Down), rounded(Rounding::Up));
            assert!(
                down.widen() <= exact && exact < down.next_up().widen(),
                "{a:e} {b:e}"
            );
            assert!(
                up.next_down().widen() < exact && exact <= up.widen(),
                "{a:e} {b:e}"
            );
            assert_eq!(rounded(Rounding::Zero), if exact < 0.0 { up } else { down });
        }
    }
}

#[test]
fn the_segments_of_two_over_pi_sum_to_it() {
    let segment = |angle: f64, index| {
        f64::from_bits(
            (Operation::named("v_trig_preop_f64").unwrap().lane)(angle.to_bits(), index, 0, 0).0,
        )
    };
    assert_eq!(
        segment(1.0, 0) + segment(1.0, 1),
        std::f64::consts::FRAC_2_PI
    );

    // Payne and Hanek's reduction, for an angle whose leading bits of 2/π are left out.
    let angle = 2f64.powi(900);
    let quarters: f64 = (0..3)
        .map(|index| angle * segment(angle, index) % 4.0)
        .sum();
    assert!(((quarters * std::f64::consts::FRAC_PI_2).sin() - angle.sin()).abs() < 1e-14);
}

#[test]
fn no_two_operations_share_a_name() {
    let mut seen = HashSet::new();
    all().for_each(|(name, _)| assert!(seen.insert(name), "{name}"));
}

#[test]
fn whole_rows_agree_with_single_lanes() {
    let random = &mut Rng::with_seed(4);
    let operands = Operands {
        sources: [[0, 1], [2, 3], [4, 5], [6, 7]],
        result: 8,
    };
    for (name, operation) in all() {
        let Some(function) = operation.rows.filter(|_| VectorUnits::detect().exist()) else {
            continue;
        };
        for _ in 0..20 {
            let mut file = [Row::default(); 10];
            file.iter_mut()
                .flat_map(|row| row.iter_mut())
                .for_each(|word| *word = float::<f32>(random).to_bits());
            let mask = random.u32(..);
            // SAFETY: the vector units exist.
            let flags = unsafe { function(&mut file, &operands, mask) };
            for lane in lanes_of(u32::MAX) {
                let join =
                    |row: usize| u64::from(file[row][lane]) | u64::from(file[row + 1][lane]) << 32;
                let read = |slot: usize| match operation.sources.get(slot) {
                    Some(kind) if kind.number == Number::Flag => u64::from(mask >> lane & 1),
                    _ => join(2 * slot),
                };
                let (value, flag) = (operation.lane)(read(0), read(1), read(2), read(3));
                assert_eq!(flag, flags >> lane & 1 == 1, "{name}");
                if let Some(kind) = operation.result {
                    let both_nan = kind.decode(value).is_nan() && kind.decode(join(8)).is_nan();
                    assert!(
                        both_nan || (value ^ join(8)) << (64 - kind.bits) == 0,
                        "{name}"
                    );
                }
            }
        }
    }
}
