// Denormal and rounding modes, and the modifiers that fast math turns on. No input here is a NaN or infinite.
#include "case.h"

#if !ON_GPU
#include <fenv.h>
#endif

INLINE f32 flushed(f32 value) {
    return GPU(value, FLUSH && __builtin_fabsf(value) < 0x1p-126f ? __builtin_copysignf(0, value) : value);
}

// The sign of a zero is open under fast math.
template <class T> INLINE T unsigned_zero(T value) {
    volatile T stored = value;
    return (*(volatile u8*)((volatile u8*)&stored + sizeof(T) - 1) == 0x80 && stored == 0) ? T(0) : stored;
}

EACH(denormals) {
    auto tiny = [&](u32 row) { return bits<f32>(t.in.noise[row * N + t.i] & 0x80ffffff); };
    f32 a = flushed(tiny(0)), b = flushed(tiny(1)), scale = t.in.unit[t.i] * 4;
    PUT(unsigned_zero(flushed(a + b)), unsigned_zero(flushed(a * scale)), unsigned_zero(flushed(__builtin_fmaf(a, scale, b))));
    PUT(a < b, a == 0, unsigned_zero(f64(a)), unsigned_zero(flushed(f32(f64(scale) * 0x1.0000001p-127))));
    PUT(unsigned_zero(flushed(__builtin_ldexpf(scale, -120 - i32(t.i % 16)))), unsigned_zero(__builtin_floorf(a)));
    // The other formats keep their denormals.
    f16 half = bits<f16>(u16(t.in.noise[t.i] & 0x87ff));
    f64 wide = bits<f64>(t.in.words[2][t.i] & 0x801fffffffffffff);
    PUT(unsigned_zero(f16(half * f16(0.75))), unsigned_zero(wide * 0.75), unsigned_zero(f32(half)));
}

// With denormals flushed, the division sequence switches them on and off again.
EACH(division_between_flushes) {
    f32 a = t.in.unit[t.i] * 0x1p-100f, b = t.in.unit[N + t.i] * 0x1p20f + 0x1p21f, quotient = a / b;
    PUT_NEAR(3, unsigned_zero(flushed(quotient)));
    PUT(unsigned_zero(flushed(a * 0x1p-25f)));
}

// Sixteenths, so that no reordering or fusing can change a result.
template <class T> INLINE void modifiers(Thread& t) {
    T a = T(t.input<i8>(0) / 8) / 16, b = T(t.input<i8>(1) / 8) / 16, c = T(t.input<i8>(2) / 8) / 16;
    auto unit = [](T value) { return __builtin_elementwise_min(__builtin_elementwise_max(value, T(0)), T(1)); };
    auto magnitude = [](T value) { return __builtin_elementwise_abs(value); };
    PUT(unsigned_zero<T>((a + b) * T(2)), unsigned_zero<T>((a - c) * T(4)), unsigned_zero<T>((magnitude(b) + c) * T(0.5)));
    PUT(unsigned_zero(unit(a * b + c)), unsigned_zero(unit((b + c) * T(2))), unsigned_zero<T>(-magnitude(a) * -b - c));
    PUT(unsigned_zero(clamp(c, min(a, b), max(a, b))), unsigned_zero(max(max(a, -b), magnitude(c))));
}

EACH(output_modifiers) { modifiers<f16>(t), modifiers<f32>(t), modifiers<f64>(t); }

EACH(fast_division) {
    f32 a = t.in.unit[t.i] + 2, b = t.in.unit[N + t.i] + 3;
    PUT_NEAR(3, a / b, 1 / __builtin_sqrtf(b), f64(a) / f64(b), __builtin_sqrt(a), f16(f16(a) / f16(b)));
}

#if ON_GPU
// Assembly, because the compiler moves arithmetic across a change of mode.
#define ROUNDED(mode, opcode, portable)                                                                           \
    asm("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), %3\n s_nop 2\n" opcode " %0, %1, %2\n"                      \
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 0\n s_nop 2" : "=v"(result) : "v"(a), "v"(b), "n"(mode * 5))
#else
#define ROUNDED(mode, opcode, portable)                                            \
    fesetround(mode == 1 ? FE_UPWARD : mode == 2 ? FE_DOWNWARD : FE_TOWARDZERO);   \
    *(volatile decltype(result)*)&result = portable;                               \
    fesetround(FE_TONEAREST)
#endif

template <u32 mode> INLINE void rounding(Thread& t) {
    {
        volatile f32 a = t.in.unit[t.i] * 1000, b = t.in.unit[N + t.i];
        f32 result;
        ROUNDED(mode, "v_add_f32", a + b);
        PUT(result);
        ROUNDED(mode, "v_mul_f32", a * b);
        PUT(result);
    }
    volatile f64 a = t.in.unit[t.i] * 0.1, b = t.in.unit[N + t.i] * 77.7;
    f64 result;
    ROUNDED(mode, "v_mul_f64", a * b);
    PUT(result);
}

WAVEWISE(directed_rounding) { rounding<1>(t), rounding<2>(t), rounding<3>(t); }
