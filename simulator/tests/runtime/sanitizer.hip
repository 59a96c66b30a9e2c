// Planted faults with their clean twins, and correct kernels that could be mistaken for faulty.
// Each gets 4096 words of zeros, 4096 that nothing wrote, and 4096 of coherent pinned memory.
#define DEVICE static __attribute__((device, always_inline))
#define SHARED __attribute__((shared))
#define PARAMETERS unsigned *zeros, unsigned *fresh, unsigned *pinned
#define KERNEL(name) extern "C" __attribute__((global)) void name(PARAMETERS)
#define PAIR(name)                                                     \
    template <bool FAULT> DEVICE void name##_body(PARAMETERS);         \
    KERNEL(name) { name##_body<true>(zeros, fresh, pinned); }          \
    KERNEL(name##_twin) { name##_body<false>(zeros, fresh, pinned); }  \
    template <bool FAULT> DEVICE void name##_body(PARAMETERS)

#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define INDEX (BLOCK * THREADS + THREAD)
#define FENCE(order, scope) __builtin_amdgcn_fence(__ATOMIC_##order, scope)
#define LOAD(cell, order, scope) __hip_atomic_load(cell, __ATOMIC_##order, scope)
#define STORE(cell, value, order, scope) __hip_atomic_store(cell, value, __ATOMIC_##order, scope)
#define ADD(cell, value, scope) __hip_atomic_fetch_add(cell, value, __ATOMIC_RELAXED, scope)

enum { THREADS = 128, BLOCKS = 8, WORKGROUP = 3, AGENT = 4 };

DEVICE void barrier() {
    FENCE(RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    FENCE(ACQUIRE, "workgroup");
}

// Keeps the compiler from seeing through a value.
DEVICE unsigned opaque(unsigned value) {
    asm volatile("" : "+v"(value) : : "memory");
    return value;
}

PAIR(global_overrun) { zeros[3072 + INDEX + FAULT] = 1; }

PAIR(shared_overrun) {
    SHARED unsigned tile[THREADS];
    tile[THREAD] = BLOCK;
    barrier();
    zeros[INDEX] = tile[opaque(THREAD + FAULT)];
}

PAIR(scratch_overrun) {
    volatile unsigned own[64];
    own[opaque(FAULT ? 4096 : 63)] = 1;
}

PAIR(null_pointer) { (FAULT ? (unsigned *)(unsigned long)zeros[0] : fresh)[INDEX] = 1; }

PAIR(trap) {
    if (zeros[0] != FAULT) __builtin_trap();
}

PAIR(endless) {
    while (LOAD(zeros, RELAXED, AGENT) != FAULT) {}
}

PAIR(shared_read_too_soon) {
    SHARED unsigned tile[THREADS];
    tile[THREAD] = THREAD; // fills the tile
    if (!FAULT) barrier();
    zeros[INDEX] = tile[opaque(THREADS - 1 - THREAD)]; // reverses the tile
}

PAIR(shared_write_too_soon) {
    SHARED unsigned tile[THREADS];
    for (unsigned round = 0; round < opaque(2); round++) {
        tile[THREAD] = round; // refills the tile
        barrier();
        zeros[INDEX] += tile[THREADS - 1 - THREAD]; // sums the tile
        if (!FAULT) barrier();
    }
}

PAIR(shared_writes_collide) {
    SHARED unsigned tile[THREADS];
    tile[FAULT ? THREAD / 2 : THREAD] = THREAD; // collides
    barrier();
    zeros[INDEX] = tile[THREAD / 2];
}

PAIR(shared_count_too_soon) {
    SHARED unsigned count;
    if (THREAD == 0) count = 0; // clears the count
    if (!FAULT) barrier();
    ADD(&count, 1, WORKGROUP);
    barrier();
    zeros[INDEX] = count;
}

PAIR(blocks_write_one_word) {
    if (THREAD == 5) zeros[FAULT ? 3 : BLOCK] = BLOCK; // claims the word
}

PAIR(blocks_write_one_byte) {
    if (THREAD == 0) ((char *)zeros)[FAULT ? BLOCK / 2 : BLOCK] = BLOCK;
}

PAIR(block_reads_neighbour) {
    unsigned next = zeros[INDEX + (FAULT ? THREADS : 0)]; // looks ahead
    zeros[opaque(INDEX)] = next + 1; // updates in place
}

PAIR(waves_share_global) {
    zeros[INDEX] = THREAD;
    if (!FAULT) barrier();
    fresh[INDEX] = zeros[opaque(INDEX ^ 64)];
}

// Block 0 hands a word to block 1.
template <int SCOPE, int RELEASE, int ACQUIRE> DEVICE void hand_off(unsigned *zeros) {
    if (INDEX == 0) {
        zeros[100] = 7; // gives the word
        __hip_atomic_store(zeros, 1, RELEASE, SCOPE);
    } else if (INDEX == THREADS) {
        while (!__hip_atomic_load(zeros, ACQUIRE, SCOPE)) __builtin_amdgcn_s_sleep(1);
        zeros[200] = zeros[opaque(100)]; // takes the word
    }
}

PAIR(narrow_hand_off) { hand_off<FAULT ? WORKGROUP : AGENT, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE>(zeros); }

PAIR(no_release) { hand_off<AGENT, FAULT ? __ATOMIC_RELAXED : __ATOMIC_RELEASE, __ATOMIC_ACQUIRE>(zeros); }

PAIR(no_acquire) { hand_off<AGENT, __ATOMIC_RELEASE, FAULT ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE>(zeros); }

// The last block to finish reads what all threads of all blocks wrote.
PAIR(last_block) {
    SHARED bool last;
    fresh[INDEX] = INDEX;
    barrier();
    if (THREAD == 0) {
        FENCE(RELEASE, "agent");
        last = ADD(zeros, 1, AGENT) == BLOCKS - 1;
        if (!FAULT) FENCE(ACQUIRE, "agent");
    }
    barrier();
    for (unsigned block = 0; last && block < BLOCKS; block++)
        zeros[1 + THREAD] += fresh[block * THREADS + THREAD];
}

PAIR(unwritten_copy) { zeros[INDEX] = (FAULT ? fresh : zeros)[2000 + INDEX]; }

PAIR(unwritten_sum) {
    if (!FAULT || INDEX != 77) fresh[INDEX] = 1;
    zeros[INDEX] = fresh[opaque(INDEX)] + 1; // adds one
}

PAIR(unwritten_condition) {
    if ((FAULT ? fresh : zeros)[2000 + INDEX] == 1234) zeros[INDEX] = 1;
}

PAIR(unwritten_counter) { ADD(FAULT ? fresh : zeros, 1, AGENT); }

PAIR(unwritten_shared) {
    SHARED float tile[THREADS];
    if (!FAULT || THREAD != 9) tile[THREAD] = BLOCK;
    barrier();
    zeros[INDEX] = __builtin_fmaxf(tile[THREAD ^ 1], 2);
}

PAIR(unwritten_scratch) {
    volatile unsigned own[64];
    own[opaque(5)] = 1;
    zeros[INDEX] = own[opaque(5 + FAULT)];
}

PAIR(different_barriers) {
    if (__builtin_amdgcn_readfirstlane(FAULT ? THREAD / 64 : BLOCK % 2)) {
        zeros[INDEX] = 1;
        barrier();
        asm volatile("s_nop 1");
    } else {
        barrier();
        asm volatile("s_nop 2");
    }
}

PAIR(divergent_barrier) {
    if (FAULT ? THREAD % 2 : BLOCK % 2) barrier();
    zeros[INDEX] = 1;
}

PAIR(skipped_barrier) {
    if (FAULT ? THREAD / 64 : BLOCK % 2) barrier();
    zeros[INDEX] = 1;
}

PAIR(divergent_shuffle) {
    if (THREAD % 4 < 2) zeros[INDEX] = __builtin_amdgcn_ds_bpermute(4 * (THREAD ^ (1 + FAULT)), INDEX);
}

PAIR(divergent_dpp) {
    // Swaps the pairs of each four lanes, or the lanes of each pair.
    if (THREAD % 4 < 2) zeros[INDEX] = __builtin_amdgcn_update_dpp(0u, INDEX, FAULT ? 0x4e : 0xb1, 15, 15, false);
}

PAIR(divergent_broadcast) {
    if (THREAD % 32 < 16) zeros[INDEX] = __builtin_amdgcn_readlane(opaque(INDEX), FAULT ? 31 : 15);
}

// Makes this a module of Redwave's, which the last two faults are faults in.
KERNEL(signatures) {
    asm volatile(R"(.pushsection .redwave.signatures
                    .ascii "%{\"version\": 1, \"kernels\": [], \"sites\": []%}"
                    .popsection)" :);
}

#ifdef __GFX12__
#define WAIT_FOR_LOADS "s_wait_loadcnt %3"
#else
#define WAIT_FOR_LOADS "s_waitcnt vmcnt(%3)"
#endif

PAIR(missing_wait) {
    unsigned first, second;
    asm volatile("global_load_dword %0, %2, off\n global_load_dword %1, %2, off\n" WAIT_FOR_LOADS
                 "\n v_xor_b32 %0, %0, %0\n s_waitcnt vmcnt(0)"
                 : "=&v"(first), "=&v"(second) : "v"(zeros), "n"(1 + FAULT));
}

PAIR(float_atomic) {
    float *sum = (float *)(FAULT ? pinned : zeros) + BLOCK;
    asm volatile("global_atomic_add_f32 %0, %1, off" : : "v"(sum), "v"(1.0f));
}

KERNEL(look_back) {
    SHARED unsigned tile;
    if (THREAD == 0) tile = ADD(zeros, 1, AGENT);
    barrier();
    if (THREAD != 0) return;
    unsigned *states = zeros + 1, *totals = fresh, *prefixes = fresh + BLOCKS, sum = 0;
    totals[tile] = tile;
    STORE(states + tile, 1, RELEASE, AGENT);
    for (unsigned back = tile, state = 1; back-- && state == 1;) {
        while (!(state = LOAD(states + back, RELAXED, AGENT))) {}
        FENCE(ACQUIRE, "agent");
        sum += (state == 1 ? totals : prefixes)[back];
    }
    prefixes[tile] = sum + tile;
    STORE(states + tile, 2, RELEASE, AGENT);
}

template <int SCOPE> DEVICE void count_under_lock(unsigned *lock, unsigned *count) {
    if (THREAD % 64 != 0) return;
    while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, SCOPE)) {}
    *count += 1;
    STORE(lock, 0, RELEASE, SCOPE);
}

KERNEL(global_lock) { count_under_lock<AGENT>(zeros, zeros + 1); }

KERNEL(shared_lock) {
    SHARED unsigned cells[2];
    if (THREAD < 2) cells[THREAD] = 0;
    barrier();
    count_under_lock<WORKGROUP>(cells, cells + 1);
    barrier();
    zeros[INDEX] = cells[1];
}

// Each wave in turn spins on the other, so both orders come up.
KERNEL(shared_flag) {
    SHARED unsigned flag, word;
    if (THREAD == 0) flag = 0;
    barrier();
    if (THREAD == BLOCK % 2 * 64) {
        zeros[INDEX] = word = BLOCK;
        STORE(&flag, 1, RELEASE, WORKGROUP);
    } else if (THREAD % 64 == 0) {
        while (!LOAD(&flag, ACQUIRE, WORKGROUP)) __builtin_amdgcn_s_sleep(1);
        fresh[INDEX] = word + zeros[INDEX ^ 64];
    }
}

KERNEL(atomics) {
    STORE(zeros, 1, RELAXED, AGENT);
    ADD(zeros + 1, LOAD(zeros + 1, RELAXED, AGENT), AGENT);
    __hip_atomic_fetch_max((float *)zeros + 2, (float)THREAD, __ATOMIC_RELAXED, AGENT);
    // A byte whose neighbours nothing wrote.
    char *own = (char *)(fresh + INDEX);
    *own = 0;
    ADD(own, 1, AGENT);
}

struct Padded {
    char tag;
    unsigned short low;
    double value;
};

KERNEL(padding) {
    SHARED Padded tile[THREADS];
    Padded *items = (Padded *)fresh + BLOCK * 32, *copies = items + 32 * BLOCKS;
    if (THREAD < 32) items[THREAD].tag = items[THREAD].value = items[THREAD].low = 1;
    barrier();
    tile[THREAD] = items[THREAD % 32];
    barrier();
    Padded item = tile[THREAD ^ 64];
    if (THREAD < 32 && item.tag) copies[THREAD] = item;
}

KERNEL(speculation) {
    SHARED unsigned total;
    if (THREAD == BLOCK % 2 * 64) total = INDEX;
    // The load is outside the condition, as the compiler may put it.
    unsigned early = opaque(*(volatile unsigned *)&total);
    zeros[INDEX] = THREAD == BLOCK % 2 * 64 ? early : 5;
}

KERNEL(early_return) {
    SHARED unsigned tile[THREADS];
    tile[THREAD] = BLOCK;
    if (THREAD >= 40) return;
    barrier();
    zeros[INDEX] = tile[THREAD + 64];
}

// As Redwave lowers a panic: the wave sets a flag and ends, and the others end at their next barrier.
KERNEL(panic_flag) {
    SHARED unsigned flag, tile[THREADS];
    if (THREAD == 0) flag = 0;
    barrier();
    for (unsigned round = 0; round < opaque(4); round++) {
        if (round == 2 && THREAD / 64 == BLOCK % 2) {
            __hip_atomic_exchange(&flag, 1, __ATOMIC_RELEASE, WORKGROUP);
            return;
        }
        tile[THREAD] = round;
        barrier();
        if (LOAD(&flag, RELAXED, WORKGROUP)) return;
        zeros[INDEX] = tile[THREAD ^ 64];
        barrier();
        if (LOAD(&flag, RELAXED, WORKGROUP)) return;
    }
}

// The two sides of a hand-off between streams. The taker does not wait, since HIP may run it first.
PAIR(give) {
    if (INDEX != 0) return;
    zeros[100] = 7;
    __hip_atomic_store(zeros, 1, FAULT ? __ATOMIC_RELAXED : __ATOMIC_RELEASE, AGENT);
}

PAIR(take) {
    if (INDEX == 0 && __hip_atomic_load(zeros, FAULT ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE, AGENT))
        zeros[200] = zeros[opaque(100)];
}

KERNEL(take_too_soon) {
    unsigned early = opaque(zeros[100]);
    if (INDEX == 0 && LOAD(zeros, ACQUIRE, AGENT)) zeros[200] = early;
}

KERNEL(take_another_flag) {
    if (INDEX == 0 && !LOAD(zeros + 1, ACQUIRE, AGENT)) zeros[200] = zeros[opaque(100)];
}

KERNEL(await_flag) {
    while (INDEX == 0 && !LOAD(zeros, ACQUIRE, AGENT)) __builtin_amdgcn_s_sleep(1);
}

KERNEL(read_word) {
    if (INDEX == 0) zeros[200] = zeros[100];
}

#ifdef __GFX9__
PAIR(direct_load_too_soon) {
    SHARED unsigned tile[THREADS];
    auto *start = (__attribute__((address_space(3))) unsigned *)tile + (THREAD & 64);
    __builtin_amdgcn_load_to_lds(zeros + INDEX, start, 4, 0, 0);
    if (!FAULT) barrier();
    fresh[INDEX] = tile[opaque(THREAD ^ 64)];
}
#endif

KERNEL(write_fresh) { fresh[2000 + INDEX] = 1; }

KERNEL(write_even) { zeros[2 * INDEX] = 1; }

KERNEL(write_odd) { zeros[2 * INDEX + 1] = 1; }
