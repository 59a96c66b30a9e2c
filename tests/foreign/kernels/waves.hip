// Votes, shuffles, DPP and the other exchanges between lanes.
#include "case.h"

// A lane's view of its wave's inputs. The CPU looks up what the GPU must get from another lane.
struct Wave {
    const u32* values;
    u32 lane, own;
    INLINE Wave(Thread& t) : values(t.in.noise + t.i / WAVE * WAVE), lane(t.i % WAVE), own(t.in.noise[t.i]) {}
    INLINE u32 operator[](u32 other) const { return values[other]; }
    template <class Vote> INLINE u64 votes(Vote vote) const {
        u64 mask = 0;
        FOR(k, WAVE) mask |= u64(vote(values[k])) << k;
        return mask;
    }
};

WAVEWISE(votes) {
    Wave w(t);
    u64 odd = GPU(ballot(w.own & 1), w.votes([](u32 v) { return v & 1; }));
    PUT(odd, GPU(lane_id(), w.lane), GPU(__builtin_amdgcn_wavefrontsize(), WAVE));
    PUT(GPU(__builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 5)), __builtin_popcountl(odd & (1ul << w.lane) - 1) + 5u));
    PUT(GPU(ballot(w.own % 64 == 0), w.votes([](u32 v) { return v % 64 == 0; })) != 0);
    if (w.own % 3) {
        u64 active = GPU(ballot(true), w.votes([](u32 v) { return v % 3 != 0; }));
        PUT(active, GPU(ballot(w.own & 4), w.votes([](u32 v) { return v % 3 && v & 4; })));
        PUT(GPU((u32)__builtin_amdgcn_readfirstlane(w.own), w[__builtin_ctzl(active)]));
    }
}

// RDNA's wave64 permutes within each half, so these stay inside 32 lanes.
WAVEWISE(shuffles) {
    Wave w(t);
    u32 half = w.lane & 32, anywhere = half | w.own >> 27, above = half | (w.lane + 5) % 32, below = half | (w.lane + 27) % 32;
    PUT(GPU(shuffle(w.own, w.lane ^ 7), w[w.lane ^ 7]), GPU(shuffle(w.own, anywhere), w[anywhere]));
    PUT(GPU((u32)__builtin_amdgcn_ds_permute(above * 4, w.own), w[below]));
    PUT(CDNA(shuffle(w.own, w.own % WAVE), w[w.own % WAVE]));
    PUT(GPU((u32)__builtin_amdgcn_readlane(w.own, WAVE - 3), w[WAVE - 3]));
    PUT(GPU((u32)__builtin_amdgcn_readlane(w.own, blockIdx.x * 9), w[t.i / 256 * 9]));
}

WAVEWISE(swizzles) {
    Wave w(t);
    PUT(GPU((u32)__builtin_amdgcn_ds_swizzle(w.own, 0x801b), w[w.lane ^ 3]));
    PUT(GPU((u32)__builtin_amdgcn_ds_swizzle(w.own, 0x401f), w[w.lane ^ 16]));
    PUT(GPU((u32)__builtin_amdgcn_ds_swizzle(w.own, 0x18 | 5 << 5), w[w.lane & ~7 | 5]));
}

#define DPP(control, rows, banks, zero) __builtin_amdgcn_update_dpp(77u, w.own, control, rows, banks, zero)

WAVEWISE(dpp_rows) {
    Wave w(t);
    u32 row = w.lane & ~15, column = w.lane % 16;
    PUT(GPU(DPP(0xb1, 15, 15, false), w[w.lane ^ 1]), GPU(DPP(0xff, 15, 15, false), w[w.lane | 3]));
    PUT(GPU(DPP(0x103, 15, 15, false), column < 13 ? w[w.lane + 3] : 77), GPU(DPP(0x112, 15, 15, true), column >= 2 ? w[w.lane - 2] : 0));
    PUT(GPU(DPP(0x125, 15, 15, false), w[row + (column + 11) % 16]));
    PUT(GPU(DPP(0x140, 15, 15, false), w[w.lane ^ 15]), GPU(DPP(0x141, 15, 15, false), w[w.lane ^ 7]));
    PUT(GPU(DPP(0x140, 10, 6, false), row & 16 && column >= 4 && column < 12 ? w[w.lane ^ 15] : 77));
#if defined(__gfx906__) || defined(__gfx908__)
    PUT(w[row + 6]);
#else
    PUT(GPU(DPP(0x156, 15, 15, false), w[row + 6]));
#endif
    // The compiler folds these into the instruction that uses them.
    PUT(GPU(__builtin_amdgcn_update_dpp(0u, w.own, 0x111, 15, 15, true), column ? w[w.lane - 1] : 0) + w.own);
    f32 value = t.in.unit[t.i];
    PUT(value - GPU(__builtin_amdgcn_update_dpp(0.0f, value, 0x4e, 15, 15, true), t.in.unit[t.i ^ 2]));
    if (w[w.lane & ~3] % 2) PUT(GPU(DPP(0xb1, 15, 15, false), w[w.lane ^ 1]));
}

WAVEWISE(dpp_by_family) {
    Wave w(t);
    u32 row = w.lane & ~15, column = w.lane % 16;
    PUT(CDNA(DPP(0x130, 15, 15, false), w.lane + 1 < WAVE ? w[w.lane + 1] : 77), CDNA(DPP(0x134, 15, 15, false), w[(w.lane + 1) % WAVE]));
    PUT(CDNA(DPP(0x138, 15, 15, true), w.lane ? w[w.lane - 1] : 0), CDNA(DPP(0x13c, 15, 15, false), w[(w.lane + WAVE - 1) % WAVE]));
    PUT(CDNA(DPP(0x142, 10, 15, false), row & 16 ? w[row - 1] : 77), CDNA(DPP(0x143, 12, 15, false), row >= 32 ? w[31] : 77));
    PUT(RDNA(DPP(0x169, 15, 15, false), w[w.lane ^ 9]));
    PUT(RDNA(__builtin_amdgcn_mov_dpp8(w.own, 047031625), w[w.lane & ~7 | 047031625 >> w.lane % 8 * 3 & 7]));
    u32 chosen = 0x3f91a07c55e2b846 >> column * 4 & 15;
    PUT(RDNA(__builtin_amdgcn_permlane16(0, w.own, 0x55e2b846, 0x3f91a07c, false, false), w[row + chosen]));
    PUT(RDNA(__builtin_amdgcn_permlanex16(0, w.own, 0x55e2b846, 0x3f91a07c, false, false), w[(row ^ 16) + chosen]));
    PUT(RDNA4(__builtin_amdgcn_permlanex16_var(0, w.own, w.own >> 28, false, false), w[(row ^ 16) + (w.own >> 28)]));
    if (WAVE == 64) PUT(RDNA3(__builtin_amdgcn_permlane64(w.own), w[w.lane ^ 32]));
}

WAVEWISE(wave_reductions) {
    Wave w(t);
    u32 sum = 0, largest = 0, prefix = 0;
#if ON_GPU
    sum = __builtin_amdgcn_wave_reduce_add_u32(w.own, 0), largest = __builtin_amdgcn_wave_reduce_max_u32(w.own, 0);
    prefix = w.own;
    for (u32 step = 1; step < 32; step *= 2) {
        u32 other = shuffle(prefix, w.lane - step);
        if (w.lane % 32 >= step) prefix += other;
    }
#else
    FOR(k, WAVE) sum += w[k], largest = max(largest, w[k]);
    for (u32 k = w.lane & 32; k <= w.lane; ++k) prefix += w[k];
#endif
    PUT(sum, largest, prefix);
}

// The lanes with the same key find each other, one key at a time.
WAVEWISE(match_any) {
    Wave w(t);
    u32 key = w.own % 7;
    u64 peers = 0;
#if ON_GPU
    for (bool done = false; ballot(!done);) {
        u32 leader = __builtin_amdgcn_readlane(key, __builtin_ctzl(ballot(!done)));
        u64 same = ballot(key == leader);
        if (key == leader) peers = same, done = true;
    }
#else
    peers = w.votes([&](u32 v) { return v % 7 == key; });
#endif
    PUT(peers);
}

// One wave multiplies 16 by 16 matrices of small whole numbers, with the lane layouts that AMD publishes.
INLINE i32 element(const Inputs& in, u32 matrix, u32 row, u32 column) { return i8(in.noise[matrix * 256 + row * 16 + column]) / 8; }

#if ON_GPU
KERNEL(matrix_product) {
    if (threadIdx.x >= WAVE) return;
    constexpr u32 outputs = 256 / WAVE;
    u32 edge = lane_id() % 16, group = lane_id() / 16;
#if defined(__GFX11__)
    constexpr u32 depth = 16;
    auto row = [&](u32 k) { return k * (WAVE / 16) + group; };
#else
    constexpr u32 depth = outputs;
    auto row = [&](u32 k) { return RDNA(WAVE == 64 ? group % 2 * 8 + group / 2 * 4 : group * 8, group * 4) + k; };
#endif
    Vector<f16, depth> a, b;
    Vector<f32, outputs> c;
    UNROLLED(k, depth) a[k] = element(in, 0, edge, group * depth % 16 + k), b[k] = element(in, 1, group * depth % 16 + k, edge);
    UNROLLED(k, outputs) c[k] = element(in, 2, row(k), edge);
#if defined(__gfx906__) || defined(__GFX10__)
    // These have no matrix unit.
    UNROLLED(k, outputs) FOR(i, 16) c[k] += element(in, 0, row(k), i) * element(in, 1, i, edge);
#elif defined(__GFX9__)
    c = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);
#elif defined(__GFX11__) && WAVE == 32
    c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
#elif defined(__GFX11__)
    c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w64(a, b, c);
#elif WAVE == 32
    c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
#else
    c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12(a, b, c);
#endif
    UNROLLED(k, outputs) out.set(row(k) * 16 + edge, (i32)c[k]);
}
#else
EXPECT(matrix_product, {1}, {64}) {
    FOR(row, 16) FOR(column, 16) {
        i32 sum = element(in, 2, row, column);
        FOR(k, 16) sum += element(in, 0, row, k) * element(in, 1, k, column);
        out.set(row * 16 + column, sum);
    }
}
#endif
