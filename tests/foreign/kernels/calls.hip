// Calls, jumps, tables, globals and traps.
#include "case.h"

struct Large { u64 words[6]; f32 scale; u8 tag; };

static NOINLINE Large reversed(Large large, u32 by) {
    Large result{{}, large.scale * 2, u8(large.tag + by)};
    FOR(k, 6) result.words[(k + by) % 6] = large.words[5 - k];
    return result;
}

EACH(struct_arguments) {
    auto [a, b, c] = t.inputs<u64>();
    Large large = reversed({{a, b, c, a + 1, b + 2, c + 3}, t.input<f32>(0), u8(a)}, t.in.noise[t.i] % 9);
    PUT(large.words[0], large.words[3], large.words[5], large.scale, large.tag);
}

static NOINLINE u32 tree(u32 depth, u32 seed) { return depth < 2 ? seed : tree(depth - 1, seed * 3) ^ tree(depth - 2, seed + 7) * 5; }
WAVEWISE(recursion) { PUT(tree(t.i % 7, t.in.noise[t.i])); }

static NOINLINE u32 doubled(u32 x) { return 2 * x; }
static NOINLINE u32 squared(u32 x) { return x * x; }
static NOINLINE u32 tail_call(u32 x) { return squared(x + 1); }
static DEVICE u32 (*const FUNCTIONS[])(u32) = {doubled, squared, tail_call};
EACH(function_pointers) { PUT(FUNCTIONS[t.in.noise[t.i] % 3](t.input<u32>(0))); }

struct Shape { u32 size; virtual u32 area() const { return size; } };
struct Square : Shape { u32 area() const override { return size * size; } };
static NOINLINE u32 area(const Shape& shape) { return shape.area(); }

WAVEWISE(virtual_methods) {
    Shape line;
    Square square;
    line.size = square.size = t.input<u32>(0);
    PUT(area(t.in.noise[t.i] % 2 ? line : square));
}

EACH(interpreter) {
    u32 accumulator = t.input<u32>(0);
    for (u32 program = t.in.noise[t.i]; program; program >>= 3) {
        switch (program % 8) {
        case 0: accumulator += 17; break;
        case 1: accumulator *= 3; [[fallthrough]];
        case 2: accumulator ^= program; break;
        case 3: continue;
        case 4: if (accumulator % 4 == 0) goto done; break;
        case 5: accumulator = doubled(accumulator); break;
        default: accumulator -= "lookup table"[accumulator % 12];
        }
        accumulator = accumulator << 1 | accumulator >> 31;
    }
done:
    PUT(accumulator);
}

EACH(irreducible_loop) {
    u32 value = t.in.noise[t.i] % 500 + 2, steps = 0;
    if (value % 2) goto odd;
even:
    value /= 2, ++steps;
    if (value % 2 == 0) goto even;
odd:
    if (value > 1) { value = 3 * value + 1; goto even; }
    PUT(steps);
}

CONSTANT f64 COEFFICIENTS[5] = {1, -0.5, 0.25, 1e-3, 7};
DEVICE i16 PRIMES[6] = {2, -3, 5, -7, 11, -13};
DEVICE i16* LAST_PRIME = PRIMES + 5;
EACH(tables_and_globals) { PUT(COEFFICIENTS[t.i % 5], i32(PRIMES[t.i % 6]), i32(LAST_PRIME[-i32(t.i % 4)])); }

WAVEWISE(sized_at_run_time) {
    u32 count = t.in.noise[t.i] % 9 + 1;
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__GFX10__)
    // LLVM 22 gives the wrong address where scratch is a buffer.
    u32 words[9];
#else
    u32* words = (u32*)__builtin_alloca(4 * count);
#endif
    FOR(k, count) words[k] = doubled(k + t.i);
    PUT(words[t.input<u32>(0) % count]);
}

#if ON_GPU
DEVICE u32 zeroed[64];
KERNEL(written_globals) {
    zeroed[threadIdx.x] += threadIdx.x;
    syncthreads();
    out.set(threadIdx.x, zeroed[63 - threadIdx.x]);
}

KERNEL(failed_assertion) {
    if (work[threadIdx.x] + threadIdx.x == 0) __builtin_trap();
    if (threadIdx.x == 0) out.set(0, 1);
}
#else
EXPECT(written_globals, {1}, {64}) { FOR(i, 64) out.set(i, 63 - i); }
EXPECT(failed_assertion, {1}, {32}, 0, true) { out.set(0, 0); }
#endif
