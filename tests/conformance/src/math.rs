use redwave_device::prelude::*;

macro_rules! functions {
    ($names:ident, $function:ident<$type:ident: $bound:ident>($x:ident, $y:ident, $z:ident, $n:ident): $($name:ident $arguments:tt $(.$part:tt)?),*) => {
        pub const $names: &[&str] = &[$(stringify!($name)),*];

        /// Applies the function at this index of the list of names.
        #[allow(unused_variables, unused_assignments, reason = "not every list takes every argument")]
        pub fn $function<$type: $bound>(function: usize, [$x, $y, $z]: [$type; 3], $n: i32) -> $type {
            let mut index = 0;
            $(
                if function == index {
                    return $bound::$name $arguments $(.$part)?;
                }
                index += 1;
            )*
            $x
        }
    };
}

functions! { ACCURATE, accurate<T: Float>(x, y, z, n):
    floor(x), ceil(x), round(x), round_ties_even(x), trunc(x), fract(x), mul_add(x, y, z), div_euclid(x, y),
    rem_euclid(x, y), powi(x, n), powf(x, y), sqrt(x), rsqrt(x), cbrt(x), hypot(x, y), exp(x), exp2(x), exp_m1(x),
    ln(x), log(x, y), log2(x), log10(x), ln_1p(x), sin(x), cos(x), tan(x), sin_cos(x).0, sin_cos(x).1, asin(x), acos(x),
    atan(x), atan2(x, y), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x), error_function(x)
}

functions! { FAST, fast<T: FastFloat>(x, y, z, n):
    fast_exp(x), fast_exp2(x), fast_ln(x), fast_log2(x), fast_sin(x), fast_cos(x), fast_powf(x, y), fast_recip(x),
    fast_div(x, y), fast_sqrt(x), fast_rsqrt(x)
}

pub fn exponent(i: usize) -> i32 {
    (i % 41) as i32 - 20
}

#[kernel(block = 64, instances(f32, f64))]
pub fn accurate_math<T: Float + Pod>(function: usize, x: &[[T; 3]], out: Output<T, PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = accurate(function, x[i], exponent(i));
    }
}

#[kernel]
pub fn fast_math(function: usize, x: &[[f32; 3]], out: Output<f32, PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = fast(function, x[i], 0);
    }
}
