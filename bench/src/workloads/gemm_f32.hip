// Four rows of four elements, with zeros beyond the matrix.
DEVICE void load_square(float4 (&rows)[4], const float *__restrict__ matrix, u32 pitch, u32 width, u32 height, u32 x, u32 y) {
    const float *from = matrix + size_t(y) * pitch + x;
    if (x + 4 <= width && y + 4 <= height) {
#pragma unroll
        for (u32 i = 0; i < 4; i++)
            rows[i] = *(const float4 *)(from + size_t(i) * pitch);
    } else {
#pragma unroll
        for (u32 i = 0; i < 16; i++)
            rows[i / 4][i % 4] = x + i % 4 < width && y + i / 4 < height ? from[size_t(i / 4) * pitch + i % 4] : 0;
    }
}

// C is `m` high and `n` wide, and pitches are in elements.
KERNEL(256) gemm(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, u32 a_pitch, u32 b_pitch,
                 u32 c_pitch, u32 m, u32 n, u32 depth) {
    SHARED float4 a_panel[1024], b_panel[1024];
    const u32 me = thread_y() * 16 + thread_x();
    for (u32 top = block_y() * 128; top < m; top += blocks_y() * 128) {
        for (u32 left = block_x() * 128; left < n; left += blocks_x() * 128) {
            float sums[8][8] = {};
            float4 next_a[4], next_b[4];
            auto load = [&](u32 k) {
                load_square(next_a, a, a_pitch, depth, m, k + me % 8 * 4, top + me / 8 % 16 * 8 + me / 128 * 4);
                load_square(next_b, b, b_pitch, n, depth, left + me % 16 * 8 + me / 16 % 2 * 4, k + me / 32 * 4);
            };
            load(0);
            for (u32 k = 0; k < depth; k += 32) {
#pragma unroll
                for (u32 i = 0; i < 4; i++) {
                    a_panel[i * 256 + me] = {next_a[0][i], next_a[1][i], next_a[2][i], next_a[3][i]};
                    b_panel[i * 256 + me] = next_b[i];
                }
                syncthreads();
                if (k + 32 < depth)
                    load(k + 32);
#pragma unroll 4
                for (u32 step = 0; step < 32; step++) {
                    const u32 first = step % 4 * 256, square = step / 4;
#pragma unroll
                    for (u32 i = 0; i < 64; i++) {
                        const float4 column = a_panel[first + (i / 32 * 16 + thread_y()) * 8 + square];
                        const float4 row = b_panel[first + square * 32 + i / 4 % 2 * 16 + thread_x()];
                        sums[i / 8][i % 8] = __builtin_fmaf(column[i / 8 % 4], row[i % 4], sums[i / 8][i % 8]);
                    }
                }
                syncthreads();
            }
            const u32 x = left + thread_x() * 8, y = top + thread_y() * 8;
            float *to = c + size_t(y) * c_pitch + x;
            if (x + 8 <= n && y + 8 <= m) {
#pragma unroll
                for (u32 i = 0; i < 8; i++)
                    __builtin_memcpy(to + size_t(i) * c_pitch, sums[i], sizeof sums[i]);
            } else {
#pragma unroll
                for (u32 i = 0; i < 64; i++)
                    if (x + i % 8 < n && y + i / 8 < m)
                        to[size_t(i / 8) * c_pitch + i % 8] = sums[i / 8][i % 8];
            }
        }
    }
}
