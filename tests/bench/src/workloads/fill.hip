KERNEL(256) fill(float *__restrict__ out, size_t len, float value) {
    size_t i = size_t(block_x() * 256 + thread_x()) * 4, step = size_t(blocks_x() * 256) * 4;
    for (; i < (len & ~3ul); i += step)
        *(float4 *)(out + i) = value;
#pragma nounroll
    for (; i < len; i++)
        out[i] = value;
}
