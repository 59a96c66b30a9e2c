// The CPU's half of case.h: a program that takes the wave size and whether f32 denormals are flushed, and prints
// the inputs and each kernel's launch and results. src/reference.rs reads that.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ON_GPU 0
#define DEVICE
#define CONSTANT
#define GPU(special, portable) (portable)
#define CDNA GPU
#define RDNA GPU
#define RDNA3 GPU
#define RDNA4 GPU

static u32 WAVE, FLUSH;

struct Origin { u32 line; u8 position, ulps; };
struct Expected { u64 bits; u32 line; u8 position, ulps; u16 float_bits; };

static Expected expected[1 << 18];

struct Dim { u32 x = 1, y = 1, z = 1; };
struct Launch { char name[48]; Dim grid, block; u32 shared_bytes, traps, results; };
static Launch launch;

struct Results {
    template <class T> void set(u32 index, T value, Origin origin = {__builtin_LINE()}) const {
        if (index >= sizeof expected / sizeof *expected) abort();
        expected[index] = {0, origin.line, origin.position, origin.ulps, __is_floating_point(T) ? u16(8 * sizeof(T)) : u16(0)};
        memcpy(&expected[index].bits, &value, sizeof value);
        launch.results = max(launch.results, index + 1);
    }
};

static struct Case {
    Launch launch;
    void (*expect)(const Inputs&, Results);
} cases[128], *last_case = cases;

// The arguments are the grid, the block, and optionally the dynamic shared bytes and whether the kernel traps.
#define EXPECT(name, ...)                                                               \
    static void name(const Inputs& in, Results out);                                    \
    static Case name##_case = *last_case++ = {{#name, __VA_ARGS__}, name};              \
    static void name(const Inputs& in, Results out)

#define BOTH_SIDES(name, blocks, threads, index)                                        \
    static void name##_at(const Inputs& in, Results out, u32 index);                    \
    EXPECT(name, {blocks}, {threads}) { FOR(i, blocks * threads) name##_at(in, out, i); } \
    static void name##_at(const Inputs& in, Results out, u32 index)

static u64 random_word() {
    static u64 state;
    u64 word = state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

template <class T, u32 count, class Random> static void fill(void* table, const T (&edges)[count], Random random) {
    FOR(row, 3) FOR(i, N) {
        u32 edge = row == 0 ? i % count : row == 1 ? i / count : random_word() % (2 * count);
        T value = i < count * count && edge < count ? edges[edge] : random();
        memcpy((T*)table + row * N + i, &value, sizeof value);
    }
}

template <class T> static void fill_integers(T (&table)[3][N]) {
    constexpr T width = 8 * sizeof(T), top = T(1) << (width - 1), half = T(1) << width / 2;
    const T edges[] = {0, 1, 2, 3, width - 1, width, T(-1), T(-2), top, top - 1, top + 1, half, half - 1, half / 2, T(-half)};
    fill(table, edges, [] { return T(T(random_word()) >> (random_word() % 2 ? 0 : random_word() % width)); });
}

// `T` is the unsigned type of the float's width. No NaN is signalling, since C leaves those open.
template <class T, int fraction> static void fill_floats(void* table) {
    constexpr T sign = T(1) << (8 * sizeof(T) - 1), unit = T(1) << fraction, infinite = sign - unit;
    constexpr T one = infinite / 2 & infinite;
    const T edges[] = {0, sign, 1, unit - 1, sign | unit / 2, unit, one, sign | one, one - 1, one + 1, one - unit,
                       one + unit / 2, sign | (one + unit + unit / 4), infinite - 1, sign | (infinite - unit), infinite,
                       sign | infinite, infinite | unit / 2};
    fill(table, edges, [] {
        T value = random_word();
        if (random_word() % 2) value = value & ~infinite | one + (random_word() % 22 - 7) * unit;
        return T((value & infinite) == infinite ? value | unit / 2 : value);
    });
}

int main(int, char** arguments) {
    WAVE = atoi(arguments[1]);
    FLUSH = atoi(arguments[2]);
    static Inputs in;
    FOR(i, NOISE) in.noise[i] = random_word(), in.unit[i] = (i32)random_word() / 256 * 0x1p-23f;
    fill_integers(in.bytes), fill_integers(in.shorts), fill_integers(in.ints), fill_integers(in.words);
    fill_floats<u16, 10>(in.halves), fill_floats<u32, 23>(in.floats), fill_floats<u64, 52>(in.doubles);
    u32 size = sizeof in;
    fwrite(&size, sizeof size, 1, stdout);
    fwrite(&in, size, 1, stdout);
    for (Case* each = cases; each < last_case; ++each) {
        launch = each->launch;
        each->expect(in, {});
        fwrite(&launch, sizeof launch, 1, stdout);
        fwrite(expected, sizeof *expected, launch.results, stdout);
        memset(expected, 0, sizeof *expected * launch.results);
    }
}
