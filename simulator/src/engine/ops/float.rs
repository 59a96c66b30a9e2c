//! Float arithmetic. The scalar unit's float instructions are these under other names.

use std::f64::consts::TAU;

use half::f16;

use super::operation::Table;
use super::rounding::ldexp;
use super::value::Float;

/// The same operations for each format. `$F` is the type and `$f` ends the names.
macro_rules! common {
    ($speed:ident, $F:ty, $f:literal) => {
        operations! { $speed:
            [concat!("v_add_", $f)] |a: $F, b: $F| -> $F { a + b }
            [concat!("v_sub_", $f)] |a: $F, b: $F| -> $F { a - b }
            [concat!("v_subrev_", $f)] |a: $F, b: $F| -> $F { b - a }
            [concat!("v_mul_", $f)] |a: $F, b: $F| -> $F { a * b }
            [concat!("v_fma_", $f), concat!("v_fmac_", $f), concat!("v_fmaak_", $f), concat!("v_fmamk_", $f)]
                |a: $F, b: $F, c: $F| -> $F { a.fma(b, c) }
            [concat!("v_min_", $f)] |a: $F, b: $F| -> $F { min(a, b) }
            [concat!("v_max_", $f)] |a: $F, b: $F| -> $F { max(a, b) }
            [concat!("v_min_num_", $f)] |a: $F, b: $F| -> $F { min_num(a, b) }
            [concat!("v_max_num_", $f)] |a: $F, b: $F| -> $F { max_num(a, b) }
            [concat!("v_trunc_", $f)] |a: $F| -> $F { through_f64(a, f64::trunc) }
            [concat!("v_ceil_", $f)] |a: $F| -> $F { through_f64(a, f64::ceil) }
            [concat!("v_floor_", $f)] |a: $F| -> $F { through_f64(a, f64::floor) }
            [concat!("v_rndne_", $f)] |a: $F| -> $F { through_f64(a, f64::round_ties_even) }
        }
    };
}

macro_rules! rare {
    ($F:ty, $f:literal, $Exponent:ty, $exponent:literal) => {
        operations! { by_lane:
            [concat!("v_minimum_", $f)] |a: $F, b: $F| -> $F { minimum(a, b) }
            [concat!("v_maximum_", $f)] |a: $F, b: $F| -> $F { maximum(a, b) }
            [concat!("v_fract_", $f)] |a: $F| -> $F { fract(a) }
            [concat!("v_ldexp_", $f)] |a: $F, b: $Exponent| -> $F { ldexp(a, b.into()) }
            [concat!("v_frexp_mant_", $f)] |a: $F| -> $F { ldexp(a, -frexp_exponent(a)) }
            [concat!("v_frexp_exp_", $exponent, "_", $f)] |a: $F| -> $Exponent { frexp_exponent(a) as $Exponent }
        }
    };
}

/// The operations that `f64` lacks.
macro_rules! narrow {
    ($F:ty, $f:literal) => {
        operations! { by_lane:
            [concat!("v_min3_", $f)] |a: $F, b: $F, c: $F| -> $F { min(min(a, b), c) }
            [concat!("v_max3_", $f)] |a: $F, b: $F, c: $F| -> $F { max(max(a, b), c) }
            [concat!("v_minmax_", $f)] |a: $F, b: $F, c: $F| -> $F { max(min(a, b), c) }
            [concat!("v_maxmin_", $f)] |a: $F, b: $F, c: $F| -> $F { min(max(a, b), c) }
            [concat!("v_med3_", $f)] |a: $F, b: $F, c: $F| -> $F { median(a, b, c, min) }
            [concat!("v_min3_num_", $f)] |a: $F, b: $F, c: $F| -> $F { min_num(min_num(a, b), c) }
            [concat!("v_max3_num_", $f)] |a: $F, b: $F, c: $F| -> $F { max_num(max_num(a, b), c) }
            [concat!("v_minmax_num_", $f)] |a: $F, b: $F, c: $F| -> $F { max_num(min_num(a, b), c) }
            [concat!("v_maxmin_num_", $f)] |a: $F, b: $F, c: $F| -> $F { min_num(max_num(a, b), c) }
            [concat!("v_med3_num_", $f)] |a: $F, b: $F, c: $F| -> $F { median(a, b, c, min_num) }
            [concat!("v_minimum3_", $f)] |a: $F, b: $F, c: $F| -> $F { minimum(minimum(a, b), c) }
            [concat!("v_maximum3_", $f)] |a: $F, b: $F, c: $F| -> $F { maximum(maximum(a, b), c) }
            [concat!("v_minimummaximum_", $f)] |a: $F, b: $F, c: $F| -> $F { maximum(minimum(a, b), c) }
            [concat!("v_maximumminimum_", $f)] |a: $F, b: $F, c: $F| -> $F { minimum(maximum(a, b), c) }
            [concat!("v_sin_", $f)] |a: $F| -> $F { through_f64(a, sin_turns) }
            [concat!("v_cos_", $f)] |a: $F| -> $F { through_f64(a, |x| sin_turns(0.25 - (x - x.round()).abs())) }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    common!(by_lane, f16, "f16"),
    common!(vectorised, f32, "f32"),
    common!(vectorised, f64, "f64"),
    rare!(f16, "f16", i16, "i16"),
    rare!(f32, "f32", i32, "i32"),
    rare!(f64, "f64", i32, "i32"),
    narrow!(f16, "f16"),
    narrow!(f32, "f32"),
    // The hardware approximates these; here they are rounded correctly. As there, the `f32` forms
    // flush denormals in every mode.
    operations! { vectorised:
        ["v_rcp_f32", "v_rcp_iflag_f32"] |a: f32| -> f32 { (1.0 / a.flushed()).flushed() }
        ["v_sqrt_f32"] |a: f32| -> f32 { a.flushed().sqrt() }
        ["v_rsq_f32"] |a: f32| -> f32 { through_f64(a.flushed(), |x| 1.0 / x.sqrt()) }
        ["v_rcp_f64"] |a: f64| -> f64 { 1.0 / a }
        ["v_sqrt_f64"] |a: f64| -> f64 { a.sqrt() }
        ["v_rsq_f64"] |a: f64| -> f64 { 1.0 / a.sqrt() }
        ["v_mad_f32", "v_mac_f32", "v_madak_f32", "v_madmk_f32"] |a: f32, b: f32, c: f32| -> f32 { unfused(a, b, c) }
    },
    operations! { by_lane:
        ["v_exp_f32"] |a: f32| -> f32 { through_f64(a, f64::exp2).flushed() }
        ["v_log_f32"] |a: f32| -> f32 { through_f64(a.flushed(), f64::log2) }
        ["v_rcp_f16"] |a: f16| -> f16 { through_f64(a, f64::recip) }
        ["v_sqrt_f16"] |a: f16| -> f16 { through_f64(a, f64::sqrt) }
        ["v_rsq_f16"] |a: f16| -> f16 { through_f64(a, |x| 1.0 / x.sqrt()) }
        ["v_exp_f16"] |a: f16| -> f16 { through_f64(a, f64::exp2) }
        ["v_log_f16"] |a: f16| -> f16 { through_f64(a, f64::log2) }
        ["v_mad_f16", "v_mac_f16", "v_madak_f16", "v_madmk_f16"] |a: f16, b: f16, c: f16| -> f16 { unfused(a, b, c) }
        ["v_fma_mixlo_f16", "v_fma_mixhi_f16"] |a: f32, b: f32, c: f32| -> f16 { f16::from_f32(a.mul_add(b, c)) }

        // Direct3D 9's rule that zero times anything is zero.
        ["v_mul_dx9_zero_f32", "v_mul_legacy_f32"] |a: f32, b: f32| -> f32 { dx9_product(a, b) }
        ["v_fma_dx9_zero_f32", "v_fmac_dx9_zero_f32", "v_fma_legacy_f32", "v_fmac_legacy_f32"] |a: f32, b: f32, c: f32| -> f32 {
            if a == 0.0 || b == 0.0 { c } else { a.mul_add(b, c) }
        }
        ["v_mad_legacy_f32"] |a: f32, b: f32, c: f32| -> f32 { unfused(dx9_product(a.flushed(), b.flushed()), 1.0, c) }
        ["v_mullit_f32"] |a: f32, b: f32, c: f32| -> f32 { if b > f32::MIN && c > 0.0 { dx9_product(a, b) } else { f32::MIN } }

        ["v_cubeid_f32"] |x: f32, y: f32, z: f32| -> f32 { cube_face(x, y, z)[0] }
        ["v_cubesc_f32"] |x: f32, y: f32, z: f32| -> f32 { cube_face(x, y, z)[1] }
        ["v_cubetc_f32"] |x: f32, y: f32, z: f32| -> f32 { cube_face(x, y, z)[2] }
        ["v_cubema_f32"] |x: f32, y: f32, z: f32| -> f32 { 2.0 * cube_face(x, y, z)[3] }
    },
];

/// A fused multiply-add in any format.
trait Fma {
    fn fma(self, b: Self, c: Self) -> Self;
}

impl Fma for f16 {
    /// Whenever `f64` cannot hold the sum, the part it loses is too small to decide a rounding.
    fn fma(self, b: Self, c: Self) -> Self {
        Self::narrow(self.widen() * b.widen() + c.widen())
    }
}

impl Fma for f32 {
    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

impl Fma for f64 {
    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

#[inline(always)]
fn through_f64<F: Float>(value: F, function: impl Fn(f64) -> f64) -> F {
    F::narrow(function(value.widen()))
}

/// Rounds twice and has no denormals.
#[inline(always)]
fn unfused<F: Float + std::ops::Mul<Output = F> + std::ops::Add<Output = F>>(
    a: F,
    b: F,
    c: F,
) -> F {
    ((a.flushed() * b.flushed()).flushed() + c.flushed()).flushed()
}

fn dx9_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// Prefers a number to any NaN, and -0 to +0.
#[inline(always)]
pub(super) fn min_num<F: Float>(a: F, b: F) -> F {
    match (a.unordered(), b.unordered()) {
        (true, true) => a.quieted(),
        _ if a == b => F::from_lane(a.into_lane() | b.into_lane()),
        (_, b_is_nan) if a < b || b_is_nan => a,
        _ => b,
    }
}

#[inline(always)]
pub(super) fn max_num<F: Float>(a: F, b: F) -> F {
    -min_num(-a, -b)
}

/// IEEE 754-2008's form, which compute kernels have before RDNA4: a signalling NaN wins.
#[inline(always)]
fn min<F: Float>(a: F, b: F) -> F {
    match (a.signals(), b.signals()) {
        (true, _) => a.quieted(),
        (_, true) => b.quieted(),
        _ => min_num(a, b),
    }
}

#[inline(always)]
fn max<F: Float>(a: F, b: F) -> F {
    -min(-a, -b)
}

/// Any NaN wins.
fn minimum<F: Float>(a: F, b: F) -> F {
    match (a.unordered() && !b.signals(), b.unordered() && !a.signals()) {
        (true, _) => a.quieted(),
        (_, true) => b.quieted(),
        _ => min(a, b),
    }
}

fn maximum<F: Float>(a: F, b: F) -> F {
    -minimum(-a, -b)
}

fn median<F: Float>(a: F, b: F, c: F, min: fn(F, F) -> F) -> F {
    if a.unordered() || b.unordered() || c.unordered() {
        return min(min(a, b), c);
    }
    max_num(min_num(a, b), min_num(max_num(a, b), c))
}

/// Stays below 1 even when the exact result would round up to it.
fn fract<F: Float>(value: F) -> F {
    let (fraction, one) = (through_f64(value, |x| x - x.floor()), F::narrow(1.0));
    if fraction == one {
        F::from_lane(one.into_lane() - 1)
    } else {
        fraction
    }
}

/// The power of two that leaves a significand in [0.5, 1); 0 if there is none.
fn frexp_exponent<F: Float>(value: F) -> i32 {
    match value.magnitude() {
        magnitude if magnitude == 0 || magnitude >= F::INFINITE => 0,
        magnitude if value.exponent() == 0 => {
            magnitude.ilog2() as i32 + 2 - F::BIAS - F::FRACTION as i32
        }
        _ => value.exponent() + 1 - F::BIAS,
    }
}

/// The sine of `turns` whole circles, exact at the quarters.
fn sin_turns(turns: f64) -> f64 {
    let reduced = if turns.abs() <= 0.5 {
        turns
    } else {
        turns - turns.round()
    };
    let folded = if reduced.abs() > 0.25 {
        0.5f64.copysign(reduced) - reduced
    } else {
        reduced
    };
    (folded * TAU).sin()
}

/// The cube map face that a direction points at, the two coordinates on it, and the major axis.
fn cube_face(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 {
            [5.0, -x, -y, z]
        } else {
            [4.0, x, -y, z]
        }
    } else if y.abs() >= x.abs() {
        if y < 0.0 {
            [3.0, x, -z, y]
        } else {
            [2.0, x, z, y]
        }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}
