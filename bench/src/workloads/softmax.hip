// For rows of up to 4,096 elements. Pitches are in elements.
KERNEL(256) softmax(const float *__restrict__ x, u32 x_pitch, float *__restrict__ y, u32 y_pitch, u32 width, u32 height) {
    SHARED float maxima[256 / WAVE], sums[256 / WAVE];
    constexpr float LEAST = -__builtin_inff(), LOG2_E = 1.44269504f;
    // As `f32::max` does, this passes over a signalling NaN too.
    auto max = [](float a, float b) { return __builtin_fmaximum_numf(a, b); };
    auto add = [](float a, float b) { return a + b; };
    auto pairwise = [](float4 run, auto combine) { return combine(combine(run.x, run.y), combine(run.z, run.w)); };

    for (u32 row = block_x(); row < height; row += blocks_x()) {
        const float *from = x + size_t(row) * x_pitch;
        float *to = y + size_t(row) * y_pitch;
        float4 held[4], partial;
        if (width % 4 == 0) {
            for (u32 run = 0; run < 4; run++) {
                u32 start = run * 1024 + thread_x() * 4;
                held[run] = start < width ? *(const float4 *)(from + start) : LEAST;
            }
        } else {
            for (u32 run = 0; run < 4; run++)
                for (u32 i = 0; i < 4; i++) {
                    u32 index = run * 1024 + thread_x() * 4 + i;
                    held[run][i] = index < width ? from[index] : LEAST;
                }
        }
        for (u32 run = 0; run < 4; run++)
            partial[run] = pairwise(held[run], max);
        float greatest = block_reduce(pairwise(partial, max), LEAST, max, maxima);
        for (u32 run = 0; run < 4; run++) {
            for (u32 i = 0; i < 4; i++)
                held[run][i] = __builtin_amdgcn_exp2f((held[run][i] - greatest) * LOG2_E);
            partial[run] = pairwise(held[run], add);
        }
        float scale = __builtin_amdgcn_rcpf(block_reduce(pairwise(partial, add), 0.f, add, sums));
        if (width % 4 == 0) {
            for (u32 run = 0; run < 4; run++)
                if (u32 start = run * 1024 + thread_x() * 4; start < width)
                    *(float4 *)(to + start) = held[run] * scale;
        } else {
            for (u32 run = 0; run < 4; run++)
                for (u32 i = 0; i < 4; i++)
                    if (u32 index = run * 1024 + thread_x() * 4 + i; index < width)
                        to[index] = held[run][i] * scale;
        }
    }
}
