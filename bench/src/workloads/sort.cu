#include <cub/device/device_radix_sort.cuh>

// Its four passes end in the buffer in which they began.
int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    cub::DoubleBuffer<unsigned> keys((unsigned *)buffers[0], (unsigned *)buffers[1]);
    return with_storage([&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(storage, bytes, keys, int(sizes[0]), 0, 32, stream);
    });
}
