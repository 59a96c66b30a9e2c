constexpr u32 DIGITS = 256, THREADS = 256, WAVES = THREADS / WAVE, KEYS = 22, TILE = THREADS * KEYS, BATCH = 4;

DEVICE u32 shared_add(u32 *counter, u32 value) {
    return __hip_atomic_fetch_add(counter, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

KERNEL(THREADS) count_digits(const u32 *__restrict__ keys, size_t len, u32 *__restrict__ counts) {
    SHARED u32 own[4][DIGITS];
    for (u32 place = 0; place < 4; place++)
        own[place][thread_x()] = 0;
    syncthreads();
    sweep<THREADS>(keys, len, [&](u32 key) {
        for (u32 place = 0; place < 4; place++)
            shared_add(&own[place][u8(key >> 8 * place)], 1);
    });
    syncthreads();
    for (u32 place = 0; place < 4; place++)
        __hip_atomic_fetch_add(counts + place * DIGITS + thread_x(), own[place][thread_x()], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE u32 claim_position(u32 *next, u32 digit) {
    Lanes peers = ~Lanes(0);
#pragma unroll
    for (u32 bit = 0; bit < 8; bit++) {
        bool clear = !(digit & 1 << bit);
        peers &= ~(ballot(clear) ^ -Lanes(clear));
    }
    u32 earlier = __builtin_amdgcn_mbcnt_lo(u32(peers), 0), first = 0;
    if (WAVE == 64)
        earlier = __builtin_amdgcn_mbcnt_hi(u64(peers) >> 32, earlier);
    if (earlier == 0)
        first = shared_add(next + digit, __builtin_popcountg(peers));
    return __builtin_amdgcn_ds_bpermute(__builtin_ctzg(peers) * 4, first) + earlier;
}

// `cells` is this thread's column.
DEVICE u32 look_back(u64 *cells, u32 end, const u32 *keys, u32 shift) {
    for (u32 before = 0, patience = PATIENCE;;) {
        Word words[BATCH];
        for (u32 back = 0; back < BATCH; back++)
            words[back] = read(cells, DIGITS, end, back + 1);
        bool open = true, done = false;
        for (Word word : words)
            if ((open &= !done & (word.state != 0))) {
                before += word.value;
                done = word.state == RUNNING_TOTAL;
                end--;
            }
        if (done)
            return before;
        if (!open && patience)
            patience--;
        else if (!open) {
            u32 count = 0;
#pragma nounroll
            for (u32 i = 0; i < TILE; i++)
                count += u8(keys[size_t(end - 1) * TILE + i] >> shift) == thread_x();
            stand_in(cells + size_t(end - 1) * DIGITS, count);
        }
    }
}

KERNEL(THREADS) sort_by_digit(const u32 *__restrict__ keys, u32 *__restrict__ sorted, u32 len, u32 shift,
                              const u32 *__restrict__ counts, u64 *__restrict__ cells) {
    SHARED u32 counters[WAVES][DIGITS], staged[TILE], shifts[DIGITS], wave_totals[WAVES][2];
    u32 digit = thread_x(), start = block_x() * TILE, first = start + wave() * WAVE * KEYS + lane();
    u32 count_in_all = counts[digit], own[KEYS];
    const u32 *from = keys + first;
    if (len - start >= TILE) {
#pragma unroll
        for (u32 round = 0; round < KEYS; round++)
            own[round] = from[round * WAVE];
    } else {
#pragma unroll
        for (u32 round = 0; round < KEYS; round++)
            own[round] = first + round * WAVE < len ? from[round * WAVE] : ~0u;
    }

    for (u32 other = 0; other < WAVES; other++)
        counters[other][digit] = 0;
    syncthreads();
    u32 *wave_counters = counters[wave()];
#pragma unroll
    for (u32 key : own)
        shared_add(wave_counters + u8(key >> shift), 1);
    syncthreads();

    u32 count = 0, before_wave[WAVES];
    for (u32 other = 0; other < WAVES; other++) {
        before_wave[other] = count;
        count += counters[other][digit];
    }
    u64 *cell = cells + size_t(block_x()) * DIGITS + digit;
    publish(cell, TILE_TOTAL, count);
    u32 start_in_all = wave_sums(count_in_all), start_in_tile = wave_sums(count);
    if (lane() == WAVE - 1)
        wave_totals[wave()][0] = start_in_all, wave_totals[wave()][1] = start_in_tile;
    syncthreads();
    start_in_all -= count_in_all, start_in_tile -= count;
    for (u32 other = 0; other < WAVES - 1; other++)
        if (other < wave())
            start_in_all += wave_totals[other][0], start_in_tile += wave_totals[other][1];
    for (u32 other = 0; other < WAVES; other++)
        counters[other][digit] = start_in_tile + before_wave[other];
    syncthreads();

#pragma unroll
    for (u32 key : own)
        staged[claim_position(wave_counters, u8(key >> shift))] = key;

    u32 before = look_back(cells + digit, block_x(), keys, shift);
    publish(cell, RUNNING_TOTAL, before + count);
    shifts[digit] = start_in_all + before - start_in_tile;
    syncthreads();

#pragma unroll
    for (u32 round = 0; round < KEYS; round++) {
        u32 position = round * THREADS + thread_x(), key = staged[position];
        if (u32 index = shifts[u8(key >> shift)] + position; index < len)
            sorted[index] = key;
    }
}
