// IEEE arithmetic and conversions in every format, bit for bit, and the hardware's approximations.
#include "case.h"

#define each(function) __builtin_elementwise_##function

// The CPU has no fused f16 operation. This one rounds once, since f64 holds all that can decide the result.
INLINE f16 fused(f16 a, f16 b, f16 c) { return GPU(__builtin_fmaf16(a, b, c), f16(f64(a) * f64(b) + f64(c))); }
template <class T> INLINE T fused(T a, T b, T c) { return each(fma)(a, b, c); }

// C lets `fmin` and `fmax` return either zero, and adding zero hides which.
template <class T> INLINE void arithmetic(Thread& t) {
    auto [a, b, c] = t.inputs<T>();
    T zero = 0;
    PUT(a + b, a - b, a * b, T(a * b) + c, -each(abs)(a) * b, T(4) - a, a * T(0.15915494309189535), a + T(1000));
    PUT(fused(a, b, c), fused(T(-a), b, each(abs)(c)), fused(a, T(3.25), c), fused(a, b, T(-7)));
    PUT(each(min)(a, b) + zero, each(max)(each(max)(a, b), c) + zero, each(max)(each(min)(a, b), c) + zero);
    PUT(each(min)(each(max)(a + b, zero), T(1)) + zero, each(min)(each(max)(a * c, T(-2)), T(4)) + zero);
    PUT(each(floor)(a), each(ceil)(a), each(trunc)(a), each(rint)(a), each(round)(a), each(copysign)(a, b));
    PUT(a < b, a <= b, a == b, a != b, !(a > b), !(a >= c), __builtin_islessgreater(a, b), __builtin_isunordered(a, c));
    PUT(__builtin_isnan(a), __builtin_isinf(a), __builtin_isnormal(a), __builtin_isfpclass(a, 0x194), a > b ? -a : each(abs)(c));
}

EACH(arithmetic_f16) { arithmetic<f16>(t); }
EACH(arithmetic_f32) { arithmetic<f32>(t); }
EACH(arithmetic_f64) { arithmetic<f64>(t); }

template <class T> INLINE void division(Thread& t) {
    auto [a, b, c] = t.inputs<T>();
    PUT(a / b, c / a, b / c, T(1) / c, c / T(3), each(sqrt)(a), each(sqrt)(each(abs)(c)));
}

EACH(division_and_roots) { division<f16>(t), division<f32>(t), division<f64>(t); }

WAVEWISE(remainders) {
    PUT(__builtin_fmodf(t.input<f32>(0), t.input<f32>(1)), __builtin_fmod(t.input<f64>(0), t.input<f64>(1)));
}

template <class T> INLINE T either_nan(T a, T b, T otherwise) { return a != a || b != b ? a + b : otherwise; }

EACH(minimum_and_median) {
    auto [a, b, c] = t.inputs<f32>();
    auto [x, y, z] = t.inputs<f64>();
    PUT(GPU(each(minimum)(a, b), either_nan(a, b, a == b ? bits<f32>(bits<u32>(a) | bits<u32>(b)) : min(a, b))));
    PUT(GPU(each(maximum)(x, y), either_nan(x, y, x == y ? bits<f64>(bits<u64>(x) & bits<u64>(y)) : max(x, y))));
    if (a == a && b == b && c == c) PUT(GPU(__builtin_amdgcn_fmed3f(a, b, c), clamp(c, min(a, b), max(a, b))) + 0.0f);
}

EACH(exponents) {
    f32 a = t.input<f32>(0);
    f64 x = t.input<f64>(0);
    i32 n = t.input<i16>(1), exponent;
    PUT(__builtin_ldexpf(a, n % 300), __builtin_ldexp(x, n % 2200), __builtin_ldexpf(a, t.input<i32>(1)));
    PUT(GPU(__builtin_ldexpf16(t.input<f16>(0), n % 40), f16(__builtin_ldexp(t.input<f16>(0), n % 40))));
    if (!__builtin_isfinite(a) || !__builtin_isfinite(x)) return;
    PUT(__builtin_frexpf(a, &exponent));
    PUT(exponent);
    PUT(__builtin_frexp(x, &exponent));
    PUT(exponent);
    PUT(GPU(__builtin_amdgcn_fractf(a), min(a - __builtin_floorf(a), 0x1.fffffep-1f)));
}

template <class T> INLINE void from_integers(Thread& t) {
    u32 word = t.input<u32>(2);
    PUT(T(t.input<i8>(0)), T(t.input<u16>(0)), T(t.input<i16>(0)), T(u8(word >> 8)), T(word >> 24));
    PUT(T(t.input<u32>(0)), T(t.input<i32>(0)), T(t.input<u64>(0)), T(t.input<i64>(1)));
}

// C++ leaves a conversion that overflows undefined.
template <class Integer, class T> INLINE Integer truncated(T value) {
    f64 limit = f64(u128(1) << 8 * sizeof(Integer) - 1), low = Integer(-1) < 0 ? -limit : 0;
    return value >= low && value < low + 2 * limit ? Integer(value) : 42;
}

template <class T> INLINE void to_integers(Thread& t) {
    T a = t.input<T>(0), large = a * T(30000) * T(sizeof(T) > 2 ? 30000 : 1);
    PUT(truncated<u8>(a), truncated<i16>(a), truncated<u16>(a), truncated<i32>(each(floor)(a)), truncated<u32>(large));
    PUT(truncated<i64>(large), truncated<u64>(large));
}

EACH(integers_to_floats) { from_integers<f16>(t), from_integers<f32>(t), from_integers<f64>(t); }
EACH(floats_to_integers) { to_integers<f16>(t), to_integers<f32>(t), to_integers<f64>(t); }

WAVEWISE(conversions_128) {
    PUT(f64(t.input<i128>(0)), f32(t.input<u128>(1) >> 1), truncated<i128>(t.input<f64>(0) * 1e25));
}

EACH(between_formats) {
    auto [h, g, k] = t.inputs<f16>();
    auto [a, b, c] = t.inputs<f32>();
    f64 x = t.input<f64>(0);
    PUT(f32(h), f64(g), f16(a), f64(a), f32(x), f16(x), f32(-each(abs)(k)), f16(-b));
    PUT(fused(f32(h), f32(g), a), fused(a, -f32(k), b), f32(h) * c, f32(h) + f32(g));
}

INLINE f16 toward_zero(f32 value) {
    f16 nearest = value;
    return __builtin_fabsf(nearest) > __builtin_fabsf(value) ? bits<f16>(u16(bits<u16>(nearest) - 1)) : nearest;
}

EACH(packing) {
    auto [a, b, c] = t.inputs<f32>();
    auto [x, y, z] = t.inputs<i32>();
    using Halves = Vector<f16, 2>;
    using Shorts = Vector<i16, 2>;
    PUT(GPU(bits<Halves>(__builtin_amdgcn_cvt_pkrtz(a, b)), (Halves{toward_zero(a), toward_zero(b)})));
    PUT(GPU(__builtin_amdgcn_cvt_pk_i16(x, y), (Shorts{(i16)clamp(x, -32768, 32767), (i16)clamp(y, -32768, 32767)})));
    f32 unit = t.in.unit[t.i] * 1.25f;
    i16 norm = __builtin_rint(clamp(unit, -1.0f, 1.0f) * 32767.0);
    PUT(GPU(__builtin_amdgcn_cvt_pknorm_i16(unit, -unit), (Shorts{norm, i16(-norm)})));
    PUT(GPU(__builtin_amdgcn_cvt_pk_u8_f32(u8(x), 2, z), z & ~0xff0000u | u8(x) << 16));
}

template <class T> INLINE void packed(Thread& t) {
    using V = Vector<T, 2>;
    auto [x, y, z] = t.inputs<T>();
    V a{x, y}, b{y, z}, c{z, x};
    if (t.i % 2) a = ((const V*)(sizeof(T) == 2 ? (const void*)t.in.halves : t.in.floats))[t.i];
    PUT(a + b, a * b, a - c, a.yx * b, a * V(z), -a + V{1, 2}, a * T(0.5), a + T(100), V{-a.x, a.y} * b.yy);
    PUT(GPU(each(fma)(a, -b, c.yx), (V{fused(a.x, T(-b.x), c.y), fused(a.y, T(-b.y), c.x)})));
    PUT(each(min)(a, b) + T(0), each(min)(each(max)(a * c, V(0)), V(1)) + T(0));
}

EACH(packed_f16) { packed<f16>(t); }
EACH(packed_f32) { packed<f32>(t); }

INLINE f32 widened(u16 brain) { return bits<f32>(u32(brain) << 16); }
INLINE f32 rounded_to_bf16(f32 value) {
    u32 word = bits<u32>(value);
    return value != value ? value : widened(word + 0x7fff + (word >> 16 & 1) >> 16);
}

EACH(brain_floats) {
    auto [x, y, z] = t.inputs<f32>();
    f32 a = rounded_to_bf16(x), b = rounded_to_bf16(y);
    PUT(GPU(f32(__bf16(x)), a), GPU(f32(__bf16(__bf16(x) + __bf16(y))), rounded_to_bf16(a + b)));
    PUT(GPU(f32(__bf16(__bf16(x) * __bf16(y))), rounded_to_bf16(a * b)), GPU(__bf16(x) < __bf16(y), a < b));
}

// Whole numbers below 8 fit every 8-bit format, and 4 + 1/4 is a tie in the one with 3 bits of fraction.
WAVEWISE(eight_bit_floats) {
    f32 a = t.input<i8>(0) % 8, b = t.input<i8>(1) % 8 * 0x1p-9f;
    Vector<f32, 4> values{a, b, 4, a};
#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
    u32 word = __builtin_amdgcn_cvt_pk_fp8_f32(4.25f, a, __builtin_amdgcn_cvt_pk_fp8_f32(a, b, 0, false), true);
    values = {__builtin_amdgcn_cvt_f32_fp8(word, 0), __builtin_amdgcn_cvt_f32_fp8(word, 1), 0, 0};
    values.zw = __builtin_amdgcn_cvt_pk_f32_fp8(word, true);
    values.w = __builtin_amdgcn_cvt_f32_bf8(__builtin_amdgcn_cvt_pk_bf8_f32(0, values.w, word, true), 3);
#endif
    PUT(values);
}

// Small whole numbers, because the order of rounding in these sums is not published.
WAVEWISE(float_dot_products) {
    auto small = [&](u32 k) { return f32(i8(t.in.noise[t.i] >> 6 * k) / 4); };
    f32 a = small(0), b = small(1), c = small(2), d = small(3), sum = small(4) + a * c + b * d;
    using Halves = Vector<f16, 2>;
    using Brains = Vector<i16, 2>;
    auto brain = [](f32 value) { return i16(bits<u32>(value) >> 16); };
    PUT(GPU(__builtin_amdgcn_fdot2(Halves{f16(a), f16(b)}, Halves{f16(c), f16(d)}, small(4), false), sum) + 0.0f);
    PUT(GPU(__builtin_amdgcn_fdot2(Halves{f16(a), f16(b)}, Halves{f16(c), f16(d)}, small(4), true), clamp(sum, 0.0f, 1.0f)) + 0.0f);
    PUT(RDNA3(__builtin_amdgcn_fdot2_f16_f16(Halves{f16(a), f16(b)}, Halves{f16(c), f16(d)}, small(4)), f16(sum)) + f16(0));
    PUT(RDNA3(__builtin_amdgcn_fdot2_f32_bf16(Brains{brain(a), brain(b)}, Brains{brain(c), brain(d)}, small(4), false), sum) + 0.0f);
}

EACH(approximations) {
    f32 unit = t.in.unit[t.i], a = unit * 40, positive = a * a + 2, turns = 0.125f + unit / 16;
    constexpr f64 TAU = 6.283185307179586;
    PUT_NEAR(1, GPU(__builtin_amdgcn_rcpf(a), 1 / a), GPU(__builtin_amdgcn_sqrtf(positive), __builtin_sqrtf(positive)));
    PUT_NEAR(1, GPU(__builtin_amdgcn_rsqf(positive), f32(1 / __builtin_sqrt(positive))));
    PUT_NEAR(2, __builtin_exp2f(a * 4), __builtin_expf(a), __builtin_log2f(positive), __builtin_logf(t.input<f32>(0)), __builtin_log10f(positive));
    PUT_NEAR(8, GPU(__builtin_amdgcn_sinf(turns), f32(__builtin_sin(turns * TAU))), GPU(__builtin_amdgcn_cosf(turns), f32(__builtin_cos(turns * TAU))));
    f16 h = positive;
    PUT_NEAR(1, each(log2)(h), each(exp2)(f16(unit)), GPU(__builtin_amdgcn_rsqh(h), f16(1 / __builtin_sqrt(h))));
}
