// Comes before each twin, in place of HIP's headers, so that clang alone compiles them.
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long size_t;
typedef float float4 __attribute__((ext_vector_type(4)));
typedef u32 uint4 __attribute__((ext_vector_type(4)));

// `__global__` with `__launch_bounds__(threads)`.
#define KERNEL(threads) extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void
#define DEVICE static inline __attribute__((device, always_inline))
#define SHARED static __attribute__((shared))

#ifdef __GFX9__
constexpr u32 WAVE = 64;
#else
constexpr u32 WAVE = 32;
#endif

DEVICE u32 thread_x() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE u32 thread_y() { return __builtin_amdgcn_workitem_id_y(); }
DEVICE u32 block_x() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE u32 block_y() { return __builtin_amdgcn_workgroup_id_y(); }
// `gridDim`, which code object v5 passes as the first hidden arguments.
DEVICE u32 blocks_x() { return ((const u32 *)__builtin_amdgcn_implicitarg_ptr())[0]; }
DEVICE u32 blocks_y() { return ((const u32 *)__builtin_amdgcn_implicitarg_ptr())[1]; }

DEVICE void syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
