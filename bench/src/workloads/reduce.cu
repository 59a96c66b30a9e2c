#include <cub/device/device_reduce.cuh>

int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    return with_storage([&](void *storage, size_t &bytes) {
        return cub::DeviceReduce::Sum(storage, bytes, (const float *)buffers[0], (float *)buffers[1], int(sizes[0]), stream);
    });
}
