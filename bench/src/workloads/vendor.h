// Comes before each call of CUB or cuBLAS.
#include <cuda_runtime.h>

// Queues the work on `stream`, and returns 0 or the library's status.
extern "C" int run(cudaStream_t stream, void *const *buffers, const size_t *sizes);

// Calls `call(storage, bytes)` in CUB's two steps. The storage is kept, so only the warm-up allocates.
template <class Call> int with_storage(Call call) {
    static void *storage;
    static size_t capacity;
    size_t bytes = 0;
    if (int status = call(nullptr, bytes))
        return status;
    if (bytes > capacity) {
        cudaFree(storage);
        if (int status = cudaMalloc(&storage, capacity = bytes))
            return status;
    }
    return call(storage, bytes);
}
