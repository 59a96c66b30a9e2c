// Each .hip file is compiled twice: for a GPU, and as a CPU program that prints what its kernels must write.
//
//   EACH(name) { PUT(...); }   One body for both. It makes two kernels: `name`, with an input for each lane, and
//                              `name_scalar`, with one for each block, which the compiler gives to the scalar unit.
//   WAVEWISE(name) { ... }     As EACH, without the scalar kernel.
//   KERNEL(name) { ... }       Threads that cooperate, beside a sequential EXPECT(name, grid, block) { ... }.
#pragma once
#pragma clang force_cuda_host_device begin

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long;
using i64 = long;
using u128 = unsigned __int128;
using i128 = __int128;
using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class T, int n> using Vector = T __attribute__((ext_vector_type(n)));

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define FOR(i, end) for (u32 i = 0; i < (end); ++i)
#define UNROLLED(i, end) _Pragma("unroll") FOR(i, end)

template <class To, class From> INLINE To bits(From value) { return __builtin_bit_cast(To, value); }
template <class T> INLINE T min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T max(T a, T b) { return a > b ? a : b; }
template <class T> INLINE T clamp(T value, T low, T high) { return min(max(value, low), high); }

constexpr u32 N = 1024;
constexpr u32 NOISE = 4096;

// Every kernel's input. Rows 0 and 1 of each type start with all pairs of its edge values.
struct Inputs {
    u32 noise[NOISE];
    f32 unit[NOISE];  // Between -1 and 1.
    u64 words[3][N];
    f64 doubles[3][N];
    u32 ints[3][N];
    f32 floats[3][N];
    u16 shorts[3][N];
    f16 halves[3][N];
    u8 bytes[3][N];
};

#ifdef __HIP_DEVICE_COMPILE__
#include "gpu.h"
#else
#include "cpu.h"
#endif

template <class T> struct Three { T a, b, c; };

struct Thread {
    const Inputs& in;
    Results out;
    u32 i;
    u32 written = 0;

    template <class T> INLINE T input(u32 row) const {
        if constexpr (__is_same(T, f16)) return in.halves[row][i];
        else if constexpr (__is_same(T, f32)) return in.floats[row][i];
        else if constexpr (__is_same(T, f64)) return in.doubles[row][i];
        else if constexpr (sizeof(T) == 1) return in.bytes[row][i];
        else if constexpr (sizeof(T) == 2) return in.shorts[row][i];
        else if constexpr (sizeof(T) == 4) return in.ints[row][i];
        else if constexpr (sizeof(T) == 8) return in.words[row][i];
        else return (u128)in.words[row][i] << 64 | in.words[(row + 1) % 3][N - 1 - i];
    }
    template <class T> INLINE Three<T> inputs() const { return {input<T>(0), input<T>(1), input<T>(2)}; }

    template <class T> INLINE void put_one(Origin origin, T value) {
        if constexpr (requires { value[0]; }) {
            UNROLLED(k, __builtin_vectorelements(T)) put_one(origin, value[k]);
        } else if constexpr (sizeof(T) == 16) {
            put_one(origin, (u64)value);
            put_one(origin, (u64)(value >> 64));
        } else {
            out.set(written++ * N + i, value, origin);
        }
    }
    template <class... T> INLINE void put(u32 line, u8 ulps, T... values) {
        u8 position = 0;
        (put_one({line, position++, ulps}, values), ...);
    }
};

#define PUT(...) t.put(__LINE__, 0, __VA_ARGS__)
// For results that may be this many units in the last place from the CPU's.
#define PUT_NEAR(ulps, ...) t.put(__LINE__, ulps, __VA_ARGS__)

#define FOR_THREADS(name, body, blocks, threads, step)        \
    BOTH_SIDES(name, blocks, threads, index) {                \
        Thread t{in, out, index * step % N};                  \
        body(t);                                              \
    }
#define WAVEWISE(name)                                        \
    static INLINE void name##_body(Thread& t);                \
    FOR_THREADS(name, name##_body, N / 256, 256, 1)           \
    static INLINE void name##_body(Thread& t)
#define EACH(name)                                            \
    static INLINE void name##_body(Thread& t);                \
    FOR_THREADS(name##_scalar, name##_body, 200, 1, 37)       \
    WAVEWISE(name)
