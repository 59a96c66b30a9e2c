// Small whole programs.
#include "case.h"

WAVEWISE(mandelbrot) {
    f64 real = t.i % 32 / 12.0 - 2, imaginary = t.i / 32 / 14.0 - 1.1, x = 0, y = 0;
    u32 steps = 0;
    for (; steps < 40 && x * x + y * y < 4; ++steps) {
        f64 next = x * x - y * y + real;
        y = 2 * x * y + imaginary, x = next;
    }
    PUT(steps, x);
}

EACH(philox) {
    auto [a, b, c] = t.inputs<u32>();
    u32 d = t.i, key = 0xcafe;
    FOR(round, 10) {
        u64 first = u64(a) * 0xd2511f53, second = u64(c) * 0xcd9e8d57;
        a = second >> 32 ^ b ^ key, b = second, c = first >> 32 ^ d ^ ~key, d = first, key += 0x9e3779b9;
    }
    PUT(a, b, c, d);
}

WAVEWISE(gravity) {
    f32 force = 0;
    FOR(k, 24) {
        f32 dx = t.in.unit[2 * k] - t.in.unit[t.i], dy = t.in.unit[2 * k + 1] - t.in.unit[N + t.i], squared = dx * dx + dy * dy + 0.01f;
        force += dx / (squared * __builtin_sqrtf(squared));
    }
    PUT(force);
}

#if ON_GPU
KERNEL(tiled_matrix_product) {
    SHARED f32 a[16][16], b[16][16];
    u32 x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    f32 sum = 0;
    FOR(tile, 2) {
        a[y][x] = in.unit[row * 32 + tile * 16 + x], b[y][x] = in.unit[N + (tile * 16 + y) * 32 + column];
        syncthreads();
        FOR(k, 16) sum = __builtin_fmaf(a[y][k], b[k][x], sum);
        syncthreads();
    }
    out.set(row * 32 + column, sum);
}

KERNEL(bitonic_sort) {
    SHARED u32 keys[256];
    u32 i = threadIdx.x;
    keys[i] = in.noise[i];
    for (u32 run = 2; run <= 256; run *= 2) {
        for (u32 gap = run / 2; gap; gap /= 2) {
            syncthreads();
            if (i & gap) continue;
            u32 low = keys[i], high = keys[i + gap];
            if ((low > high) == !(i & run)) keys[i] = high, keys[i + gap] = low;
        }
    }
    syncthreads();
    out.set(i, keys[i]);
}

KERNEL(histogram) {
    SHARED u32 bins[64];
    if (threadIdx.x < 64) bins[threadIdx.x] = 0;
    syncthreads();
    for (u32 i = global_index(); i < NOISE; i += gridThreads.x) __atomic_fetch_add(bins + in.noise[i] % 64, 1, __ATOMIC_RELAXED);
    syncthreads();
    if (threadIdx.x < 64) __atomic_fetch_add(out.at<u32>(threadIdx.x), bins[threadIdx.x], __ATOMIC_RELAXED);
}

KERNEL(compaction) {
    SHARED u32 counts[256 / WAVE];
    u32 value = in.noise[threadIdx.x], wave = threadIdx.x / WAVE;
    u64 kept = ballot(value % 3 == 0);
    if (lane_id() == 0) counts[wave] = __builtin_popcountl(kept);
    syncthreads();
    u32 place = __builtin_popcountl(kept & (1ul << lane_id()) - 1);
    FOR(k, wave) place += counts[k];
    if (value % 3 == 0) out.set(place, value);
}
#else
EXPECT(tiled_matrix_product, {2, 2}, {16, 16}) {
    FOR(row, 32) FOR(column, 32) {
        f32 sum = 0;
        FOR(k, 32) sum = __builtin_fmaf(in.unit[row * 32 + k], in.unit[N + k * 32 + column], sum);
        out.set(row * 32 + column, sum);
    }
}
EXPECT(bitonic_sort, {1}, {256}) {
    FOR(i, 256) {
        u32 rank = 0;
        FOR(k, 256) rank += in.noise[k] < in.noise[i];
        out.set(rank, in.noise[i]);
    }
}
EXPECT(histogram, {3}, {128}) {
    u32 bins[64] = {};
    FOR(i, NOISE) ++bins[in.noise[i] % 64];
    FOR(k, 64) out.set(k, bins[k]);
}
EXPECT(compaction, {1}, {256}) {
    u32 place = 0;
    FOR(i, 256) if (in.noise[i] % 3 == 0) out.set(place++, in.noise[i]);
}
#endif
