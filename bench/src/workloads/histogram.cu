#include <cub/device/device_histogram.cuh>

int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    return with_storage([&](void *storage, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(storage, bytes, (const unsigned char *)buffers[0], (unsigned *)buffers[1],
                                                   257, 0, 256, int(sizes[0]), stream);
    });
}
