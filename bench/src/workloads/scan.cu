#include <cub/device/device_scan.cuh>

int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    return with_storage([&](void *storage, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(storage, bytes, (const unsigned *)buffers[0], (unsigned *)buffers[1], int(sizes[0]), stream);
    });
}
