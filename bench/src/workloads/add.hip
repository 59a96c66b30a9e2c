KERNEL(256) add(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ sum, size_t len) {
    auto run = [&](size_t i) { *(float4 *)(sum + i) = *(const float4 *)(a + i) + *(const float4 *)(b + i); };
    element_wise(len, run, [&](size_t i) { sum[i] = a[i] + b[i]; });
}
