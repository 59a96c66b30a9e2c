// `width` and `height` are the output's, and pitches are in elements.
KERNEL(128) transpose(const float *__restrict__ in, u32 in_pitch, float *__restrict__ out, u32 out_pitch, u32 width, u32 height) {
    for (u32 top = block_y() * 128; top < height; top += blocks_y() * 128) {
        for (u32 left = block_x() * 16; left < width; left += blocks_x() * 16) {
            u32 x = left + thread_x() * 4, y = top + thread_y() * 4;
            const float *from = in + size_t(x) * in_pitch + y;
            float *to = out + size_t(y) * out_pitch + x;
            if (x + 4 <= width && y + 4 <= height) {
                float4 rows[4];
                for (u32 i = 0; i < 4; i++)
                    rows[i] = *(const float4 *)(from + size_t(i) * in_pitch);
                for (u32 j = 0; j < 4; j++)
                    *(float4 *)(to + size_t(j) * out_pitch) = {rows[0][j], rows[1][j], rows[2][j], rows[3][j]};
            } else {
                for (u32 j = 0; j < 4 && y + j < height; j++)
                    for (u32 i = 0; i < 4 && x + i < width; i++)
                        to[size_t(j) * out_pitch + i] = from[size_t(i) * in_pitch + j];
            }
        }
    }
}
