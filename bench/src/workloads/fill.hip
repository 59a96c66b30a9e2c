KERNEL(256) fill(float *__restrict__ out, size_t len, float value) {
    element_wise(len, [&](size_t i) { *(float4 *)(out + i) = value; }, [&](size_t i) { out[i] = value; });
}
