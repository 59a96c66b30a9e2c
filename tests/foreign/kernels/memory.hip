// Shared, private, flat and buffer memory.
#include "case.h"

WAVEWISE(private_arrays) {
    u32 words[40];
    i16 shorts[24];
    u8 bytes[70];
    u32 seed = t.in.noise[t.i];
    FOR(k, 40) words[k] = seed * k;
    FOR(k, 24) shorts[k] = seed >> k;
    FOR(k, 70) bytes[k] = seed + k;
    FOR(k, 6) seed = seed * 69069 + 1, words[seed % 40] += shorts[seed % 24], bytes[seed % 70] ^= k, shorts[seed % 23] = -k;
    PUT(words[seed % 40], words[seed % 37], i32(shorts[seed % 19]), bytes[seed % 70], i32(i8(bytes[seed % 61])));
}

EACH(indexed_registers) {
    Vector<u32, 16> vector;
    UNROLLED(k, 16) vector[k] = t.in.noise[t.i + k];
    vector[t.input<u32>(0) % 16] = 5;
    PUT(vector[t.input<u32>(1) % 16], vector[t.input<u32>(2) % 16]);
}

// More live values than a block of 1024 threads has registers for.
WAVEWISE(spills) {
    u32 values[200], sum = 0;
    UNROLLED(k, 200) values[k] = ((const volatile u32*)t.in.noise)[t.i + k];
    u32 last = ((const volatile u32*)t.in.noise)[t.i + 200];
    UNROLLED(k, 200) sum = (sum ^ values[199 - k]) * last;
    PUT(sum);
}

EACH(unaligned_and_narrow_loads) {
    struct __attribute__((packed)) Record { u8 tag; u32 word; i16 small; u64 large; i8 sign; };
    const Record& record = ((const Record*)((const u8*)t.in.noise + 3))[t.i % 1000];
    PUT(record.tag, record.word, i32(record.small), record.large, i64(record.sign));
    PUT(bits<u32>(Vector<u16, 2>{t.in.shorts[0][t.i], t.in.shorts[2][t.i]}), bits<u32>(Vector<i16, 2>{7, i8(t.in.bytes[2][t.i])}));
    PUT(__builtin_nontemporal_load(t.in.noise + t.i), ((const Vector<u32, 3>*)t.in.noise)[t.i]);
}

#if ON_GPU
KERNEL(buffer_loads) {
    auto buffer = __builtin_amdgcn_make_buffer_rsrc((void*)in.noise, 0, 400, RDNA(0x31004000, 0x20000));
    out.set(threadIdx.x, __builtin_amdgcn_raw_buffer_load_b32(buffer, threadIdx.x * 4, 0, 0));
}

// On CDNA, each wave loads words, halves and a buffer's words straight into shared memory.
KERNEL(direct_loads) {
    SHARED u32 tile[3][132];
    u32 i = threadIdx.x;
#ifdef __GFX9__
    auto start = [&](u32 row) { return (__attribute__((address_space(3))) u32*)tile[row] + (i & 64); };
    auto buffer = __builtin_amdgcn_make_buffer_rsrc((void*)in.noise, 0, 400, 0x20000);
    __builtin_amdgcn_load_to_lds((void*)(in.noise + 3 * i), start(0), 4, 16, 0);
    __builtin_amdgcn_load_to_lds((void*)(in.shorts[2] + i), start(1), 2, 0, 0);
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, start(2), 4, 4 * i, 0, 0, 0);
#else
    tile[0][i + 4] = in.noise[3 * i + 4], tile[1][i] = in.shorts[2][i], tile[2][i] = i < 100 ? in.noise[i] : 0;
#endif
    syncthreads();
    FOR(row, 3) out.set(128 * row + i, tile[row][127 - i + (row ? 0 : 4)]);
}

KERNEL(padded_transpose) {
    SHARED u32 tile[16][17];
    tile[threadIdx.y][threadIdx.x] = in.noise[(blockIdx.y * 16 + threadIdx.y) * 64 + blockIdx.x * 16 + threadIdx.x];
    syncthreads();
    out.set((blockIdx.x * 16 + threadIdx.y) * 64 + blockIdx.y * 16 + threadIdx.x, tile[threadIdx.x][threadIdx.y]);
}

KERNEL(shared_widths) {
    SHARED i8 bytes[128];
    SHARED i16 shorts[128];
    SHARED u64 words[256];
    SHARED Vector<u32, 4> quads[128];
    u32 i = threadIdx.x, other = 127 - i;
    bytes[i] = in.noise[i] >> 16, shorts[i] = in.noise[i] >> 16, quads[i] = ((const Vector<u32, 4>*)in.noise)[i];
    words[i] = in.words[0][i], words[i + 128] = in.words[2][i];
    syncthreads();
    out.set(i, bytes[other] + shorts[other] + (words[other] ^ words[other + 128]) + (quads[other].x ^ quads[other].w));
}

KERNEL(dynamic_shared) {
    SHARED u16 fixed[5];
    extern SHARED f64 dynamic[];
    if (threadIdx.x < 5) fixed[threadIdx.x] = threadIdx.x * 3;
    for (u32 i = threadIdx.x; i < N; i += blockDim.x) dynamic[i] = in.unit[i];
    syncthreads();
    out.set(global_index(), dynamic[global_index() * 13 % N] + fixed[threadIdx.x % 5]);
}

static NOINLINE u32 bump(u32* somewhere, u32 by) { return *somewhere += by; }

KERNEL(flat_pointers) {
    SHARED u32 shared[64];
    u32 i = threadIdx.x, own = 300;
    shared[i] = 200, work[i] = 100;
    u32* pointer = in.noise[i] % 3 == 0 ? work + i : in.noise[i] % 3 == 1 ? shared + i : &own;
    bump(pointer, i);
    out.set(i, work[i] + shared[i] * 3 + own * 7 + __builtin_amdgcn_is_shared(pointer) + 2 * __builtin_amdgcn_is_private(pointer));
}
#else
EXPECT(buffer_loads, {1}, {128}) { FOR(i, 128) out.set(i, i < 100 ? in.noise[i] : 0); }
EXPECT(direct_loads, {1}, {128}) {
    FOR(i, 128) out.set(127 - i, in.noise[3 * i + 4]), out.set(255 - i, u32(in.shorts[2][i])), out.set(383 - i, i < 100 ? in.noise[i] : 0);
}
EXPECT(padded_transpose, {4, 4}, {16, 16}) { FOR(y, 64) FOR(x, 64) out.set(x * 64 + y, in.noise[y * 64 + x]); }
EXPECT(shared_widths, {1}, {128}) {
    FOR(i, 128) {
        u32 top = in.noise[i] >> 16;
        out.set(127 - i, i8(top) + i16(top) + (in.words[0][i] ^ in.words[2][i]) + (in.noise[4 * i] ^ in.noise[4 * i + 3]));
    }
}
EXPECT(dynamic_shared, {3}, {100}, N * 8) { FOR(i, 300) out.set(i, f64(in.unit[i * 13 % N]) + i % 100 % 5 * 3); }
EXPECT(flat_pointers, {1}, {64}) { FOR(i, 64) out.set(i, 2800 + i * ((2 << in.noise[i] % 3) - 1) + in.noise[i] % 3); }
#endif
