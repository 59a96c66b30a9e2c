KERNEL(256) add(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ sum, size_t len) {
    size_t i = size_t(block_x() * 256 + thread_x()) * 4, step = size_t(blocks_x() * 256) * 4;
    for (; i < (len & ~3ul); i += step)
        *(float4 *)(sum + i) = *(const float4 *)(a + i) + *(const float4 *)(b + i);
#pragma nounroll
    for (; i < len; i++)
        sum[i] = a[i] + b[i];
}
