KERNEL(1024) count_bytes(const u8 *__restrict__ bytes, size_t len, u32 *__restrict__ counts) {
    SHARED u32 counters[256 * 32];
    u32 thread = thread_x(), bank = thread % 32;
    for (u32 round = 0; round < 8; round++)
        counters[round * 1024 + thread] = 0;
    syncthreads();
    sweep<1024>(bytes, len, [&](u8 byte) {
        __hip_atomic_fetch_add(&counters[byte * 32 + bank], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    });
    syncthreads();
    if (thread < 256) {
        u32 count = 0;
        for (u32 step = 0; step < 32; step++)
            count += counters[thread * 32 + (bank ^ step)];
        __hip_atomic_fetch_add(&counts[thread], count, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
}
