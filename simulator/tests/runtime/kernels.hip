// Kernels for the runtime's tests. They need no ROCm header.
#define KERNEL extern "C" __attribute__((global)) void

static __attribute__((device)) unsigned thread_index() {
    return __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
           __builtin_amdgcn_workitem_id_x();
}

__attribute__((device)) unsigned bias = 7;

KERNEL set(unsigned *to, unsigned value) { to[thread_index()] = value; }

KERNEL add(unsigned *to, const unsigned *from, unsigned char step) {
    to[thread_index()] = from[thread_index()] + step;
}

KERNEL read_bias(unsigned *to) { *to = bias; }

KERNEL nothing() {}

__attribute__((amdgpu_flat_work_group_size(1, 64))) KERNEL at_most_64() {}

KERNEL spin(volatile unsigned *flag) {
    while (*flag) {}
}

KERNEL trap() { __builtin_trap(); }
