constexpr u32 THREADS = 256, RUNS = 16, TILE = THREADS * RUNS * 4;

DEVICE u32 look_back(u64 *cells, u32 end, const u32 *x) {
    for (u32 before = 0, patience = PATIENCE;;) {
        Word word = read(cells, 1, end, WAVE - lane());
        Lanes running = ballot(word.state == RUNNING_TOTAL);
        bool matters = running >> lane() <= 1, awaited = matters && word.state == 0;
        if (ballot(awaited)) {
            if (patience)
                patience--;
            else if (awaited) {
                u32 tile = end - (WAVE - lane()), total = 0;
#pragma nounroll
                for (u32 i = 0; i < TILE; i++)
                    total += x[size_t(tile) * TILE + i];
                stand_in(cells + tile, total);
            }
            continue;
        }
        before += __builtin_amdgcn_readlane(wave_sums(matters ? word.value : 0), WAVE - 1);
        if (running)
            return before;
        end -= WAVE;
    }
}

KERNEL(THREADS) scan(const u32 *__restrict__ x, u32 *__restrict__ sums, size_t len, u64 *__restrict__ cells) {
    SHARED u32 wave_totals[THREADS / WAVE], before_tile;
    size_t start = size_t(block_x()) * TILE;
    u32 valid = __builtin_elementwise_min(len - start, size_t(TILE)), first = (wave() * WAVE * RUNS + lane()) * 4;
    const u32 *from = x + start + first;
    u32 *to = sums + start + first;

    uint4 runs[RUNS];
    if (valid == TILE) {
#pragma unroll
        for (u32 run = 0; run < RUNS; run++)
            runs[run] = *(const uint4 *)(from + run * WAVE * 4);
    } else {
#pragma unroll
        for (u32 i = 0; i < RUNS * 4; i++) {
            u32 offset = i / 4 * WAVE * 4 + i % 4;
            runs[i / 4][i % 4] = first + offset < valid ? from[offset] : 0;
        }
    }

    u32 before_runs[RUNS], wave_total = 0;
#pragma unroll
    for (u32 run = 0; run < RUNS; run++) {
        for (u32 i = 1; i < 4; i++)
            runs[run][i] += runs[run][i - 1];
        u32 inclusive = wave_sums(runs[run][3]);
        before_runs[run] = wave_total + inclusive - runs[run][3];
        wave_total += __builtin_amdgcn_readlane(inclusive, WAVE - 1);
    }

    if (lane() == 0)
        wave_totals[wave()] = wave_total;
    syncthreads();
    u32 before = 0, total = 0;
    for (u32 other = 0; other < THREADS / WAVE; other++) {
        if (other == wave())
            before = total;
        total += wave_totals[other];
    }
    if (wave() == 0) {
        publish(cells + block_x(), TILE_TOTAL, total);
        u32 earlier = look_back(cells, block_x(), x);
        publish(cells + block_x(), RUNNING_TOTAL, earlier + total);
        before_tile = earlier;
    }
    syncthreads();
    before += before_tile;

#pragma unroll
    for (u32 run = 0; run < RUNS; run++)
        runs[run] += before + before_runs[run];
    if (valid == TILE) {
#pragma unroll
        for (u32 run = 0; run < RUNS; run++)
            *(uint4 *)(to + run * WAVE * 4) = runs[run];
    } else {
#pragma unroll
        for (u32 i = 0; i < RUNS * 4; i++)
            if (u32 offset = i / 4 * WAVE * 4 + i % 4; first + offset < valid)
                to[offset] = runs[i / 4][i % 4];
    }
}
