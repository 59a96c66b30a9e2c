// Atomics in each kind of memory, and hand-offs between workgroups.
#include "case.h"

#define AGENT __HIP_MEMORY_SCOPE_AGENT
#define ATOMIC(operation, cell, value) __hip_atomic_##operation(cell, value, __ATOMIC_RELAXED, AGENT)
#define UPDATE(operation, k, portable) GPU(ATOMIC(operation, cells + k, value), cells[k] = portable)

// Operations whose order does not matter. Floats are small whole numbers.
template <class T> INLINE void accumulate(T* cells, u32 noise) {
    T value = __is_floating_point(T) ? T(i8(noise)) : T(i32(noise) * 0x10001l);
    UPDATE(fetch_add, 0, cells[0] + value), UPDATE(fetch_min, 1, min(cells[1], value)), UPDATE(fetch_max, 2, max(cells[2], value));
    UPDATE(fetch_sub, 3 + noise % 2, cells[3 + noise % 2] - value);
    if constexpr (!__is_floating_point(T)) {
        UPDATE(fetch_xor, 5, cells[5] ^ value);
        value &= value >> 3 & 0x55;
        UPDATE(fetch_or, 6, cells[6] | value);
    }
}

#define FOR_TYPES(action) action(u32, 0); action(i32, 1); action(u64, 2); action(i64, 3); action(f32, 4); action(f64, 5); action(i16, 6)
#define ACCUMULATE(T, k) accumulate((T*)(memory + 8 * k), noise)
constexpr u32 WORDS = 56;

#if ON_GPU
static NOINLINE void through_flat(u64* memory, u32 noise) { FOR_TYPES(ACCUMULATE); }

KERNEL(global_atomics) {
    u64* memory = out.slots;
    u32 noise = in.noise[global_index()];
    FOR_TYPES(ACCUMULATE);
}

template <bool flat> INLINE void in_shared(u64* memory, u32 noise, Results out) {
    if (threadIdx.x < WORDS) memory[threadIdx.x] = 0;
    syncthreads();
    if (flat) through_flat(threadIdx.x % 2 ? memory : out.slots + WORDS, noise);
    else { FOR_TYPES(ACCUMULATE); }
    syncthreads();
    if (threadIdx.x < WORDS) out.set(threadIdx.x, memory[threadIdx.x]);
}

KERNEL(shared_atomics) { SHARED u64 memory[WORDS]; in_shared<false>(memory, in.noise[threadIdx.x], out); }
KERNEL(flat_atomics) { SHARED u64 memory[WORDS]; in_shared<true>(memory, in.noise[threadIdx.x], out); }

KERNEL(returned_values) {
    u32 i = global_index(), *cell = work + i, expected = in.noise[i] & ~(i % 2);
    ATOMIC(exchange, cell, in.noise[i]);
    bool swapped = __hip_atomic_compare_exchange_strong(cell, &expected, i, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE, AGENT);
    out.set(3 * i, ATOMIC(fetch_and, cell, 7u) + swapped);
    __builtin_amdgcn_atomic_inc32(cell, 5, __ATOMIC_RELAXED, "agent");
    out.set(3 * i + 1, __builtin_amdgcn_atomic_dec32(cell, 3, __ATOMIC_RELAXED, "agent"));
    out.set(3 * i + 2, __hip_atomic_load(cell, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM));
}

KERNEL(tickets) { ATOMIC(fetch_add, out.at<u32>(ATOMIC(fetch_add, work, 1u)), 1u); }

KERNEL(last_block_sums) {
    if (threadIdx.x) return;
    work[1 + blockIdx.x] = in.noise[blockIdx.x];
    threadfence();
    if (ATOMIC(fetch_add, work, 1u) != 19) return;
    threadfence();
    u32 sum = 0;
    FOR(k, 20) sum += work[1 + k];
    out.set(0, sum);
}

KERNEL(chained_blocks) {
    if (threadIdx.x) return;
    u32 turn = ATOMIC(fetch_add, work, 1u);
    while (__hip_atomic_load(work + 1, __ATOMIC_ACQUIRE, AGENT) != turn) __builtin_amdgcn_s_sleep(1);
    out.set(turn, work[2] = work[2] * 3 + in.noise[turn]);
    __hip_atomic_store(work + 1, turn + 1, __ATOMIC_RELEASE, AGENT);
}

KERNEL(spin_lock) {
    if (threadIdx.x % 64) return;
    while (__hip_atomic_exchange(work, 1u, __ATOMIC_ACQUIRE, AGENT)) {}
    *out.at<u32>(0) += in.noise[global_index() / 64];
    __hip_atomic_store(work, 0u, __ATOMIC_RELEASE, AGENT);
}
#else
static void accumulated(const Inputs& in, Results out, u32 at, u32 first, u32 step) {
    u64 memory[WORDS] = {};
    for (u32 i = first; i < 192; i += step) {
        u32 noise = in.noise[i];
        FOR_TYPES(ACCUMULATE);
    }
    FOR(k, WORDS) out.set(at + k, memory[k]);
}

static u32 total(const Inputs& in, u32 count) { return count ? in.noise[count - 1] + total(in, count - 1) : 0; }

EXPECT(global_atomics, {3}, {64}) { accumulated(in, out, 0, 0, 1); }
EXPECT(shared_atomics, {1}, {192}) { accumulated(in, out, 0, 0, 1); }
EXPECT(flat_atomics, {1}, {192}) { accumulated(in, out, 0, 1, 2), accumulated(in, out, WORDS, 0, 2); }
EXPECT(returned_values, {2}, {96}) {
    FOR(i, 192) {
        bool swapped = !(in.noise[i] & i % 2);
        u32 held = swapped ? i : in.noise[i], raised = held % 8 >= 5 ? 0 : held % 8 + 1;
        out.set(3 * i, held + swapped), out.set(3 * i + 1, raised), out.set(3 * i + 2, raised == 0 || raised > 3 ? 3 : raised - 1);
    }
}
EXPECT(tickets, {5}, {100}) { FOR(i, 500) out.set(i, 1); }
EXPECT(last_block_sums, {20}, {64}) { out.set(0, total(in, 20)); }
EXPECT(chained_blocks, {12}, {64}) {
    u32 value = 0;
    FOR(turn, 12) out.set(turn, value = value * 3 + in.noise[turn]);
}
EXPECT(spin_lock, {6}, {256}) { out.set(0, total(in, 24)); }
#endif
