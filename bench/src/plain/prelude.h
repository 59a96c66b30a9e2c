// Comes before the twins, which nvcc and clang both compile. clang gets no HIP headers, so this
// defines the little of them that the twins use.
#define KERNEL extern "C" __global__ void
#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__
typedef unsigned char u8;

#ifdef __NVCC__
#include <cuda_fp16.h>
constexpr int WAVE = 32;
template <class T> __device__ T shuffle_xor(T value, int mask) { return __shfl_xor_sync(~0u, value, mask); }
__device__ int dot4(int a, int b, int sum) { return __dp4a(a, b, sum); }
#else
#define __global__ __attribute__((global))
#define __device__ static inline __attribute__((device))
#define __shared__ __attribute__((shared))
#ifdef __GFX9__
constexpr int WAVE = 64;
#else
constexpr int WAVE = 32;
#endif
typedef _Float16 half;
struct dim3 { unsigned x, y, z; };
#define AXES(name) dim3{__builtin_amdgcn_##name##_x(), __builtin_amdgcn_##name##_y(), __builtin_amdgcn_##name##_z()}
#define threadIdx AXES(workitem_id)
#define blockIdx AXES(workgroup_id)
#define gridDim (*(const dim3 *)__builtin_amdgcn_implicitarg_ptr())
#define blockDim AXES(workgroup_size)
#define __brev __builtin_bitreverse32
#define sqrtf __builtin_sqrtf
#define fabsf __builtin_fabsf
#define fmaxf __builtin_fmaxf
#define expf __builtin_expf
#define logf __builtin_logf
#define INFINITY __builtin_inff()

__device__ int min(int a, int b) { return a < b ? a : b; }
__device__ int max(int a, int b) { return a > b ? a : b; }
__device__ void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
template <class T> __device__ T atomicAdd(T *address, T value) {
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
__device__ unsigned atomicCAS(unsigned *address, unsigned old, unsigned value) {
    __hip_atomic_compare_exchange_strong(address, &old, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return old;
}
template <class T> __device__ T shuffle_xor(T value, int mask) {
    struct Words { int at[sizeof(T) / 4]; } words = __builtin_bit_cast(Words, value);
    for (int &word : words.at)
        word = __builtin_amdgcn_ds_bpermute((threadIdx.x % WAVE ^ mask) << 2, word);
    return __builtin_bit_cast(T, words);
}
__device__ int dot4(int a, int b, int sum) {
#ifdef __GFX9__
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#endif
}
#endif

#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)

template <class T> __device__ T wave_sum(T value) {
    for (int mask = WAVE / 2; mask > 0; mask /= 2)
        value += shuffle_xor(value, mask);
    return value;
}

// For blocks of 256 threads.
template <class T> __device__ T block_sum(T value) {
    __shared__ T totals[256 / WAVE];
    value = wave_sum(value);
    if (threadIdx.x % WAVE == 0)
        totals[threadIdx.x / WAVE] = value;
    __syncthreads();
    value = totals[0];
    for (int wave = 1; wave < 256 / WAVE; wave++)
        value += totals[wave];
    return value;
}
