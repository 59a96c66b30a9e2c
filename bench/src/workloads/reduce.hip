KERNEL(512) sum_blocks(const float *__restrict__ x, size_t len, float *__restrict__ totals) {
    SHARED float waves[512 / WAVE];
    float mine = 0;
    sweep<512>(x, len, [&](float element) { mine += element; });
    float total = block_reduce(mine, 0.f, [](float a, float b) { return a + b; }, waves);
    if (thread_x() == 0)
        totals[block_x()] = total;
}
