typedef _Float16 half;
template <u32 N> using halves = half __attribute__((ext_vector_type(N)));
template <u32 N> using floats = float __attribute__((ext_vector_type(N)));
typedef halves<4> Quad;

// How many quads of an operand a lane holds. The operands are swapped, so that it gets part of a row.
#if defined(__GFX11__)
constexpr u32 QUADS = 4;
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(b, a, c)
#elif defined(__GFX12__)
constexpr u32 QUADS = 2;
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(b, a, c)
#else
constexpr u32 QUADS = 1;
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(b, a, c, 0, 0, 0)
#endif
constexpr u32 SUMS = 256 / WAVE, ROWS = WAVE / 16;
typedef halves<4 * QUADS> Fragment;

// Quad `q` of each of a fragment's 16 rows of A, or columns of B, is in `quads[q]`.
struct alignas(16) Staged { Quad quads[4][16]; };
typedef Staged LeftPanel[8][2], RightPanel[2][8];

struct Matrix {
    const half *__restrict__ first;
    u32 pitch, width, height;

    // `N` elements of a row. Unless they are known to be `whole`, those beyond the matrix are zeros.
    template <u32 N> __attribute__((device)) halves<N> load(u32 x, u32 y, bool whole) const {
        const half *from = first + size_t(y) * pitch + x;
        halves<N> run = {};
        if (whole || (y < height && x + N <= width))
            __builtin_memcpy(&run, from, sizeof run);
        else if (y < height)
            for (u32 i = 0; i < N; i++)
                run[i] = x + i < width ? from[i] : half(0);
        return run;
    }
};

struct Pieces { halves<8> a[2]; Quad b[4]; };

DEVICE Pieces fetch(Matrix a, Matrix b, u32 left, u32 top, u32 k) {
    const u32 me = thread_x();
    Pieces pieces;
    auto load = [&](bool whole) __attribute__((always_inline)) {
#pragma unroll
        for (u32 i = 0; i < 2; i++)
            pieces.a[i] = a.load<8>(k + me % 4 * 8, top + i * 64 + me / 4, whole);
#pragma unroll
        for (u32 i = 0; i < 4; i++)
            pieces.b[i] = b.load<4>(left + me % 32 * 4, k + me / 32 * 4 + i, whole);
    };
    if (k + 32 <= a.width && top + 128 <= a.height && left + 128 <= b.width)
        load(true);
    else
        load(false);
    return pieces;
}

DEVICE void finish(const Pieces &pieces, LeftPanel &a, RightPanel &b) {
    const u32 me = thread_x();
#pragma unroll
    for (u32 i = 0; i < 2; i++) {
        Staged &staged = a[i * 4 + me / 64][me % 4 / 2];
        staged.quads[me % 2 * 2][me / 4 % 16 ^ me % 4 * 4] = pieces.a[i].lo;
        staged.quads[me % 2 * 2 + 1][me / 4 % 16 ^ me % 4 * 4] = pieces.a[i].hi;
    }
    Quad *columns = &b[me / 128][me % 32 / 4].quads[me / 32 % 4][me % 4 * 4];
#pragma unroll
    for (u32 i = 0; i < 4; i++)
        columns[i] = {pieces.b[0][i], pieces.b[1][i], pieces.b[2][i], pieces.b[3][i]};
    syncthreads();
}

template <bool LEFT> DEVICE Fragment read(const Staged &staged, u32 k) {
    const u32 lane = thread_x() % WAVE, line = QUADS == 4 && !LEFT ? lane % 2 * 8 + lane % 16 / 2 : lane % 16;
    Quad quads[QUADS];
#pragma unroll
    for (u32 i = 0; i < QUADS; i++) {
        const u32 q = lane / 16 * QUADS % 4 + i;
        quads[i] = staged.quads[q][LEFT ? line ^ (k * 2 + q / 2) * 4 : line];
    }
    return __builtin_bit_cast(Fragment, quads);
}

// C is `m` high and `n` wide, and pitches are in elements.
KERNEL(256) gemm(const half *__restrict__ a_first, const half *__restrict__ b_first, float *__restrict__ c, u32 a_pitch,
                 u32 b_pitch, u32 c_pitch, u32 m, u32 n, u32 depth) {
    SHARED LeftPanel even_a, odd_a;
    SHARED RightPanel even_b, odd_b;
    const Matrix a = {a_first, a_pitch, depth, m}, b = {b_first, b_pitch, n, depth};
    const u32 wave = __builtin_amdgcn_readfirstlane(thread_x() / WAVE), lane = thread_x() % WAVE;
    const u32 column = wave % 2 * 4, row = wave / 2 * ROWS;
    for (u32 top = block_y() * 128; top < m; top += blocks_y() * 128) {
        for (u32 left = block_x() * 128; left < n; left += blocks_x() * 128) {
            floats<SUMS> sums[ROWS * 4] = {};
            auto add_products = [&](const LeftPanel &a, const RightPanel &b) __attribute__((always_inline)) {
#pragma unroll
                for (u32 k = 0; k < 2; k++)
#pragma unroll
                    for (u32 i = 0; i < ROWS * 4; i++)
                        sums[i] = MULTIPLY(read<true>(a[row + i / 4][k], k), read<false>(b[k][column + i % 4], k), sums[i]);
            };
            finish(fetch(a, b, left, top, 0), even_a, even_b);
            u32 k = 0;
            do {
                Pieces next = fetch(a, b, left, top, k + 32);
                add_products(even_a, even_b);
                finish(next, odd_a, odd_b);
                next = fetch(a, b, left, top, k + 64);
                add_products(odd_a, odd_b);
                finish(next, even_a, even_b);
                k += 64;
            } while (k < depth);
            syncthreads();
            const u32 x = left + column * 16 + lane / 16 * SUMS, y = top + row * 16 + lane % 16;
            float *to = c + size_t(y) * c_pitch + x;
            if (left + 128 <= n && top + 128 <= m) {
#pragma unroll
                for (u32 i = 0; i < ROWS * 4; i++)
                    __builtin_memcpy(to + size_t(i / 4 * 16) * c_pitch + i % 4 * 16, &sums[i], sizeof sums[i]);
            } else {
#pragma unroll
                for (u32 i = 0; i < ROWS * 4; i++)
#pragma unroll
                    for (u32 j = 0; j < SUMS; j++)
                        if (x + i % 4 * 16 + j < n && y + i / 4 * 16 < m)
                            to[size_t(i / 4 * 16) * c_pitch + i % 4 * 16 + j] = sums[i][j];
            }
        }
    }
}
