KERNEL(256) square(const float *__restrict__ x, float *__restrict__ squares, size_t len) {
    auto run = [&](size_t i) { *(float4 *)(squares + i) = *(const float4 *)(x + i) * *(const float4 *)(x + i); };
    element_wise(len, run, [&](size_t i) { squares[i] = x[i] * x[i]; });
}
