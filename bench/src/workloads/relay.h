// Decoupled look-back over sums of `u32`, as `redwave_device::relay` does it.
typedef unsigned long u64;
constexpr u32 TILE_TOTAL = 1, RUNNING_TOTAL = 2, PATIENCE = 1024;

DEVICE u32 lane() { return thread_x() % WAVE; }
DEVICE u32 wave() { return __builtin_amdgcn_readfirstlane(thread_x() / WAVE); }
DEVICE u32 wave_sums(u32 value) { return wave_scan(value, 0u, [](u32 a, u32 b) { return a + b; }); }

#ifdef __GFX9__
typedef u64 Lanes;
DEVICE Lanes ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
#else
typedef u32 Lanes;
DEVICE Lanes ballot(bool vote) { return __builtin_amdgcn_ballot_w32(vote); }
#endif

struct Word {
    u32 value, state;
};

DEVICE void publish(u64 *cell, u32 state, u32 value) {
    __hip_atomic_store(cell, u64(state) << 32 | value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE void stand_in(u64 *cell, u32 total) {
    __hip_atomic_fetch_max(cell, u64(TILE_TOTAL) << 32 | total, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE Word read(u64 *cells, size_t columns, u32 end, u32 back) {
    if (end < back)
        return {0, RUNNING_TOTAL};
    u64 word = __hip_atomic_load(cells + (end - back) * columns, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return {u32(word), u32(word >> 32)};
}

