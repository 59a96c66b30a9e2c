// What a launch gives a kernel: ids, sizes, the dispatch packet and arguments.
#include "case.h"

struct Mixed { u8 tag; f64 scale; i16 pair[2]; u32 table[9]; };

#if ON_GPU
KERNEL(three_dimensions) {
    u32 x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    out.set((z * gridThreads.y + y) * gridThreads.x + x, x | y << 8 | z << 16 | gridThreads.z << 24);
}

KERNEL(only_the_last_axis) { out.set(blockIdx.z * 70 + threadIdx.z, threadIdx.z + 1); }

static NOINLINE u32 position() { return (blockIdx.y * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
KERNEL(ids_in_a_callee) { out.set(position(), threadIdx.x + 1); }

KERNEL(dispatch_packet) {
    auto packet = (const u16*)__builtin_amdgcn_dispatch_ptr();
    out.set(threadIdx.x, packet[2 + threadIdx.x]);
}

KERNEL(largest_block) { out.set(global_index(), lane_id()); }

KERNEL(scalar_arguments, i8 a, u64 b, i16 c, f32 d, u8 e, Vector<u32, 4> f) {
    out.set(0, i32(a)), out.set(1, b), out.set(2, i32(c)), out.set(3, bits<u32>(d)), out.set(4, e), out.set(5, f.w);
}

KERNEL(struct_by_value, u8 first, Mixed mixed) {
    out.set(threadIdx.x, mixed.table[threadIdx.x] + mixed.tag + mixed.pair[1] + bits<u64>(mixed.scale) + first);
}
#else
template <class T> static T argument(const Inputs& in, u32 k) { return *(const T*)&in.noise[16 * k]; }

EXPECT(three_dimensions, {2, 3, 4}, {7, 5, 3}) { FOR(z, 12) FOR(y, 15) FOR(x, 14) out.set((z * 15 + y) * 14 + x, x | y << 8 | z << 16 | 12 << 24); }
EXPECT(only_the_last_axis, {1, 1, 3}, {1, 1, 70}) { FOR(i, 210) out.set(i, i % 70 + 1); }
EXPECT(ids_in_a_callee, {1, 3}, {9, 11}) { FOR(i, 297) out.set(i, i % 9 + 1); }
EXPECT(dispatch_packet, {1}, {3}) { out.set(0, 3), out.set(1, 1), out.set(2, 1); }
EXPECT(largest_block, {2}, {1024}) { FOR(i, 2048) out.set(i, i % WAVE); }
EXPECT(scalar_arguments, {1}, {1}) {
    out.set(0, i32(argument<i8>(in, 0))), out.set(1, argument<u64>(in, 1)), out.set(2, i32(argument<i16>(in, 2)));
    out.set(3, argument<u32>(in, 3)), out.set(4, argument<u8>(in, 4)), out.set(5, in.noise[16 * 5 + 3]);
}
EXPECT(struct_by_value, {1}, {9}) {
    Mixed mixed = argument<Mixed>(in, 1);
    FOR(i, 9) out.set(i, mixed.table[i] + mixed.tag + mixed.pair[1] + bits<u64>(mixed.scale) + argument<u8>(in, 0));
}
#endif
