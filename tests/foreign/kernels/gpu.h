// What HIP's own headers would provide, and the GPU's half of case.h.
#pragma once

#define ON_GPU 1
#define GLOBAL __attribute__((global))
#define SHARED __attribute__((shared))
#define DEVICE __attribute__((device))
#define CONSTANT __attribute__((constant))

// The first expression on the processors named, and the second, which is portable, elsewhere and on the CPU.
#define GPU(special, portable) (special)
#if defined(__GFX9__)
#define CDNA(special, portable) (special)
#define RDNA(special, portable) (portable)
#else
#define CDNA(special, portable) (portable)
#define RDNA(special, portable) (special)
#endif
#if defined(__GFX11__) || defined(__GFX12__)
#define RDNA3(special, portable) (special)
#else
#define RDNA3(special, portable) (portable)
#endif
#if defined(__GFX12__)
#define RDNA4(special, portable) (special)
#else
#define RDNA4(special, portable) (portable)
#endif

struct Dim { u32 x, y, z; };
#define AXES(builtin) (Dim{builtin##_x(), builtin##_y(), builtin##_z()})
#define threadIdx AXES(__builtin_amdgcn_workitem_id)
#define blockIdx AXES(__builtin_amdgcn_workgroup_id)
#define blockDim AXES(__builtin_amdgcn_workgroup_size)
#define gridThreads AXES(__builtin_amdgcn_grid_size)

INLINE u32 global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
INLINE u32 lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
INLINE void threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

INLINE void syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

INLINE u64 ballot(bool vote) {
#if WAVE == 64
    return __builtin_amdgcn_ballot_w64(vote);
#else
    return __builtin_amdgcn_ballot_w32(vote);
#endif
}

template <class T> INLINE T shuffle(T value, u32 lane) {
    return bits<T>(__builtin_amdgcn_ds_bpermute(lane * 4, bits<i32>(value)));
}

struct Origin { u32 line; u8 position, ulps; };

// Each result has eight zeroed bytes of its own.
struct Results {
    u64* slots;
    template <class T> INLINE T* at(u32 index) const { return (T*)(slots + index); }
    template <class T> INLINE void set(u32 index, T value, Origin = {}) const { *at<T>(index) = value; }
};

// `work` is 64 KiB of zeros. Any further parameter k is the bytes at `in.noise[16 * k]`.
#define KERNEL(name, ...) \
    extern "C" GLOBAL void name(const Inputs& __restrict in, Results out, u32* work __VA_OPT__(, ) __VA_ARGS__)

#define BOTH_SIDES(name, blocks, threads, index)                              \
    static INLINE void name##_at(const Inputs& in, Results out, u32 index);   \
    KERNEL(name) { name##_at(in, out, threads == 1 ? blockIdx.x : global_index()); } \
    static INLINE void name##_at(const Inputs& in, Results out, u32 index)
