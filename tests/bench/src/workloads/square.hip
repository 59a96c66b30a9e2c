KERNEL(256) square(const float *__restrict__ x, float *__restrict__ squares, size_t len) {
    size_t i = size_t(block_x() * 256 + thread_x()) * 4, step = size_t(blocks_x() * 256) * 4;
    for (; i < (len & ~3ul); i += step) {
        float4 run = *(const float4 *)(x + i);
        *(float4 *)(squares + i) = run * run;
    }
#pragma nounroll
    for (; i < len; i++)
        squares[i] = x[i] * x[i];
}
