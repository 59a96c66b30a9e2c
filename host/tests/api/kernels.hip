// Kernels that follow docs/abi.md without the builder's help. kernels.rs has their signatures.
#define KERNEL extern "C" __attribute__((global))
#define DEVICE __attribute__((device))
typedef unsigned int u32;
typedef unsigned long u64;

struct Control {
    u32 panicked;
    u64 claimed;
    u64 *mailbox;
    u64 lines;
};

static DEVICE u32 block() { return __builtin_amdgcn_workgroup_id_x(); }
static DEVICE u32 thread() { return __builtin_amdgcn_workitem_id_x(); }
static DEVICE u64 place() { return (u64)block() * __builtin_amdgcn_workgroup_size_x() + thread(); }

KERNEL void gather(Control *control, const u32 *from, u64 len, const u32 *indices, u64 count, u32 *to, u64 to_len) {
    u64 i = place();
    if (i >= count || i >= to_len)
        return;
    if (indices[i] < len) {
        to[i] = from[indices[i]];
    } else if (__atomic_exchange_n(&control->panicked, 1, __ATOMIC_RELAXED) == 0) {
        u64 *mailbox = control->mailbox;
        mailbox[1] = len;
        mailbox[2] = indices[i];
        ((u32 *)mailbox)[8] = block();
        ((u32 *)mailbox)[11] = thread();
        __atomic_store_n(mailbox, BOUNDS_SITE, __ATOMIC_RELEASE);
    }
}

KERNEL void greet(Control *control, u32 count) {
    if (place() >= count)
        return;
    u64 line = __atomic_fetch_add(&control->claimed, 1, __ATOMIC_RELAXED);
    if (line >= control->lines) {
        __atomic_store_n(&control->mailbox[7], 1, __ATOMIC_RELAXED);
        return;
    }
    control->mailbox[9 + 16 * line] = place();
    control->mailbox[8 + 16 * line] = PRINT_SITE;
}

struct __attribute__((aligned(16))) Wide {
    u64 parts[4];
};

KERNEL void mixed(Control *, unsigned char a, Wide b, unsigned short c, u32 first, u32 first_len, u32 second,
                  u32 second_len, u64 *to, u64 len) {
    to[0] = a + b.parts[0] + b.parts[1] + b.parts[2] + c;
    to[1] = first, to[2] = first_len, to[3] = second, to[4] = second_len;
}

// Declared with blocks of 8 by 4.
KERNEL void double_2d(Control *, const char *from, u32 width, u32 height, u32 pitch, char *to, u32 to_width,
                      u32 to_height, u32 to_pitch) {
    u64 x = block() * 8 + thread(), y = __builtin_amdgcn_workgroup_id_y() * 4 + __builtin_amdgcn_workitem_id_y();
    if (x < width && x < to_width && y < height && y < to_height)
        ((u32 *)(to + y * to_pitch))[x] = 2 * ((const u32 *)(from + y * pitch))[x];
}

// Declared with blocks of 64.
KERNEL void increment(Control *, u32 *to, u64 len) {
    if (place() < len)
        to[place()] += 1;
}

// One block, with a thread and a word of launch-sized shared memory for each element.
KERNEL void reverse(Control *, u32 offset, u32 words, u32 *to, u64 len) {
    extern __attribute__((shared)) u32 staged[];
    staged[offset / 4 + thread()] = to[place()];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    to[thread()] = staged[offset / 4 + words - 1 - thread()];
}

// Without a signature, as if from another project.
DEVICE u32 offsets[2] = {10, 20};

KERNEL void shift(u32 factor, const u32 *from, u32 *to, u64 len) {
    if (place() < len)
        to[place()] = factor * from[place()] + offsets[1];
}
