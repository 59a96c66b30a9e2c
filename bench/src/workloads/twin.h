// Comes before each twin, in place of HIP's headers, so that clang alone compiles them.
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long size_t;
typedef float float4 __attribute__((ext_vector_type(4)));
typedef u32 uint4 __attribute__((ext_vector_type(4)));

// `__global__` with `__launch_bounds__(threads)`.
#define KERNEL(threads) extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void
#define DEVICE static inline __attribute__((device, always_inline))
#define SHARED static __attribute__((shared))

#ifdef __GFX9__
constexpr u32 WAVE = 64;
#else
constexpr u32 WAVE = 32;
#endif

DEVICE u32 thread_x() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE u32 thread_y() { return __builtin_amdgcn_workitem_id_y(); }
DEVICE u32 block_x() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE u32 block_y() { return __builtin_amdgcn_workgroup_id_y(); }
// `gridDim`, which code object v5 passes as the first hidden arguments.
DEVICE u32 blocks_x() { return ((const u32 *)__builtin_amdgcn_implicitarg_ptr())[0]; }
DEVICE u32 blocks_y() { return ((const u32 *)__builtin_amdgcn_implicitarg_ptr())[1]; }

DEVICE void syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// The value of the lane that DPP's `CONTROL` names, or `other` outside the `ROWS` or without such a lane.
template <int CONTROL, int ROWS = 15, class T> DEVICE T dpp(T other, T value) {
    int moved = __builtin_amdgcn_update_dpp(__builtin_bit_cast(int, other), __builtin_bit_cast(int, value), CONTROL, ROWS, 15, false);
    return __builtin_bit_cast(T, moved);
}

// An inclusive scan of 32-bit values.
template <class T, class Combine> DEVICE T wave_scan(T value, T identity, Combine combine) {
    value = combine(dpp<0x111>(identity, value), value);
    value = combine(dpp<0x112>(identity, value), value);
    value = combine(dpp<0x114>(identity, value), value);
    value = combine(dpp<0x118>(identity, value), value);
#ifdef __GFX9__
    value = combine(dpp<0x142, 10>(identity, value), value);
    return combine(dpp<0x143, 12>(identity, value), value);
#else
    u32 bits = __builtin_bit_cast(u32, value);
    T other_row = __builtin_bit_cast(T, __builtin_amdgcn_permlanex16(bits, bits, -1, -1, false, false));
    return combine(dpp<0xe4, 10>(identity, other_row), value);
#endif
}

// Gives each thread the result. Every call in a kernel needs its own `totals`.
template <class T, u32 WAVES, class Combine> DEVICE T block_reduce(T value, T identity, Combine combine, T (&totals)[WAVES]) {
    value = wave_scan(value, identity, combine);
    if (thread_x() % WAVE == WAVE - 1)
        totals[thread_x() / WAVE] = value;
    syncthreads();
    value = totals[0];
    for (u32 wave = 1; wave < WAVES; wave++)
        value = combine(value, totals[wave]);
    return value;
}

// Calls `visit` with this thread's share of `x`, which it reads in four 16-byte loads at a time.
template <u32 THREADS, class T, class Visit> DEVICE void sweep(const T *__restrict__ x, size_t len, Visit visit) {
    constexpr u32 RUN = 16 / sizeof(T);
    struct alignas(16) Wide { T elements[RUN]; };
    size_t head = __builtin_elementwise_min(-size_t(x) % 16 / sizeof(T), len);
    size_t runs = (len - head) / RUN, tiles = runs / (4 * THREADS), tile = block_x();
    const uint4 *body = (const uint4 *)(x + head);
    auto visit_wide = [&](uint4 wide) {
        for (T element : __builtin_bit_cast(Wide, wide).elements)
            visit(element);
    };
    for (; tile < tiles; tile += blocks_x()) {
        uint4 loaded[4];
        for (u32 load = 0; load < 4; load++)
            loaded[load] = body[(tile * 4 + load) * THREADS + thread_x()];
#pragma unroll
        for (uint4 wide : loaded)
            visit_wide(wide);
    }
    if (tile == tiles) {
        for (size_t run = tiles * 4 * THREADS + thread_x(); run < runs; run += THREADS)
            visit_wide(body[run]);
        if (thread_x() < head)
            visit(x[thread_x()]);
        if (size_t index = head + runs * RUN + thread_x(); index < len)
            visit(x[index]);
    }
}

// Strides over `len` elements, with `run(i)` for four at a time and `element(i)` for the last few.
// A grid mostly covers them, so the first run comes before any loop is set up.
template <class Run, class Element> DEVICE void element_wise(size_t len, Run run, Element element) {
    size_t i = size_t(block_x() * 256 + thread_x()) * 4, step = size_t(blocks_x() * 256) * 4, whole = len & ~3ul;
    if (i < whole) {
        run(i);
        i += step;
    }
    if (i >= len)
        return;
    for (; i < whole; i += step)
        run(i);
#pragma nounroll
    for (; i < len; i++)
        element(i);
}
