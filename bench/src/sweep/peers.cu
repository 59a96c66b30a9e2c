// The sweep's peers from CUB and Thrust, and plain kernels to check what PyTorch or a copy is the peer of.
// Each takes its buffers in the order of the variables at its start.
#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

struct Call {
    cudaStream_t stream;
    void *const *buffers;
    int len;
    // The number of segments, bins or columns, or a `k` or a level.
    size_t number;

    template <class T> T *next() { return (T *)*buffers++; }
    auto policy() { return thrust::cuda::par_nosync.on(stream); }
};

#define CUB(function, ...) \
    with_storage([&](void *storage, size_t &bytes) { return cub::function(storage, bytes, __VA_ARGS__, call.stream); })

template <class T> struct Square {
    __device__ T operator()(T x) const { return x * x; }
};

template <class T> struct Below {
    T limit;
    __device__ bool operator()(T x) const { return x < limit; }
};

// As `Element::at_level`.
template <class T> T at_level(u64 level) {
    if constexpr (std::is_integral_v<T>)
        return level >> (64 - 8 * sizeof(T));
    else
        return (level >> 11) / 0x1p53;
}

template <class T> int square(Call call) {
    T *x = call.next<T>(), *y = call.next<T>();
    thrust::transform(call.policy(), x, x + call.len, y, Square<T>());
    return cudaGetLastError();
}

template <class T> int add(Call call) {
    T *a = call.next<T>(), *b = call.next<T>(), *sums = call.next<T>();
    thrust::transform(call.policy(), a, a + call.len, b, sums, cuda::std::plus<T>());
    return cudaGetLastError();
}

template <class T> int sum(Call call) {
    T *x = call.next<T>(), *total = call.next<T>();
    return CUB(DeviceReduce::Sum, x, total, call.len);
}

template <class T> int sum_of_squares(Call call) {
    T *x = call.next<T>(), *total = call.next<T>();
    return CUB(DeviceReduce::TransformReduce, x, total, call.len, cuda::std::plus<T>(), Square<T>(), T(0));
}

template <class T> int arg_min(Call call) {
    T *x = call.next<T>(), *least = call.next<T>();
    u32 *index = call.next<u32>();
    return CUB(DeviceReduce::ArgMin, x, least, index, call.len);
}

template <class T> int segment_sums(Call call) {
    T *x = call.next<T>();
    int *offsets = call.next<int>();
    T *totals = call.next<T>();
    return CUB(DeviceSegmentedReduce::Sum, x, totals, call.number, offsets, offsets + 1);
}

template <class T, class V> int run_sums(Call call) {
    T *keys = call.next<T>(), *unique = call.next<T>();
    V *values = call.next<V>(), *totals = call.next<V>();
    u32 *count = call.next<u32>();
    return CUB(DeviceReduce::ReduceByKey, keys, unique, values, totals, count, cuda::std::plus<V>(), call.len);
}

template <class T> int run_lengths(Call call) {
    T *keys = call.next<T>(), *unique = call.next<T>();
    int *lengths = call.next<int>(), *count = call.next<int>();
    return CUB(DeviceRunLengthEncode::Encode, keys, unique, lengths, count, call.len);
}

template <class T> int inclusive(Call call) {
    T *x = call.next<T>(), *sums = call.next<T>();
    return CUB(DeviceScan::InclusiveSum, x, sums, call.len);
}

template <class T> int exclusive(Call call) {
    T *x = call.next<T>(), *sums = call.next<T>();
    return CUB(DeviceScan::ExclusiveSum, x, sums, call.len);
}

template <class T, class V> int scan_runs(Call call) {
    T *keys = call.next<T>();
    V *values = call.next<V>(), *sums = call.next<V>();
    return CUB(DeviceScan::InclusiveSumByKey, keys, values, sums, call.len, cuda::std::equal_to<>());
}

// CUB has no scan by offsets, so it gets each element's segment as a key of one byte, made beforehand.
template <class V> int scan_segments(Call call) { return scan_runs<u8, V>(call); }

// A sort of bytes has one pass, and ends in the spare buffer.
template <class T> int sort_keys(Call call) {
    T *keys = call.next<T>(), *spare = call.next<T>();
    cub::DoubleBuffer<T> both(keys, spare);
    int status = CUB(DeviceRadixSort::SortKeys, both, call.len, 0, 8 * sizeof(T));
    if (status || both.Current() == keys)
        return status;
    return cudaMemcpyAsync(keys, spare, call.len * sizeof(T), cudaMemcpyDeviceToDevice, call.stream);
}

template <class T, class V, bool FALLING = false> int sort_pairs(Call call) {
    T *keys = call.next<T>(), *spare_keys = call.next<T>();
    V *values = call.next<V>(), *spare_values = call.next<V>();
    cub::DoubleBuffer<T> both_keys(keys, spare_keys);
    cub::DoubleBuffer<V> both_values(values, spare_values);
    if constexpr (FALLING)
        return CUB(DeviceRadixSort::SortPairsDescending, both_keys, both_values, call.len, 0, 8 * sizeof(T));
    else
        return CUB(DeviceRadixSort::SortPairs, both_keys, both_values, call.len, 0, 8 * sizeof(T));
}

template <class T> int sort_segments(Call call) {
    T *unsorted = call.next<T>(), *sorted = call.next<T>();
    int *offsets = call.next<int>();
    return CUB(DeviceSegmentedSort::StableSortKeys, unsorted, sorted, call.len, call.number, offsets, offsets + 1);
}

template <class T> int merge_sort(Call call) {
    T *keys = call.next<T>();
    return CUB(DeviceMergeSort::StableSortKeys, keys, call.len, cuda::std::less<T>());
}

// The reference for top-k is a stable sort of everything.
template <class T> int top(Call call) {
    T *x = call.next<T>(), *sorted = call.next<T>();
    u32 *numbers = call.next<u32>(), *indices = call.next<u32>();
    thrust::sequence(call.policy(), numbers, numbers + call.len);
    return CUB(DeviceRadixSort::SortPairsDescending, x, sorted, numbers, indices, call.len, 0, 8 * sizeof(T));
}

template <class T> int select_below(Call call) {
    T *x = call.next<T>(), *selected = call.next<T>();
    u32 *count = call.next<u32>();
    return CUB(DeviceSelect::If, x, selected, count, call.len, Below<T>{at_level<T>(call.number)});
}

// CUB puts the rejected elements at the end of the one output, in reverse.
template <class T> int partition_below(Call call) {
    T *x = call.next<T>(), *both = call.next<T>();
    u32 *count = call.next<u32>();
    return CUB(DevicePartition::If, x, both, count, call.len, Below<T>{at_level<T>(call.number)});
}

template <class T> int unique(Call call) {
    T *x = call.next<T>(), *first = call.next<T>();
    u32 *count = call.next<u32>();
    return CUB(DeviceSelect::Unique, x, first, count, call.len);
}

template <class T> int lower_bound(Call call) {
    T *sorted = call.next<T>(), *needles = call.next<T>();
    thrust::lower_bound(call.policy(), sorted, sorted + call.len, needles, needles + call.len, call.next<u32>());
    return cudaGetLastError();
}

template <class T> int gather(Call call) {
    T *x = call.next<T>();
    u32 *indices = call.next<u32>();
    thrust::gather(call.policy(), indices, indices + call.len, x, call.next<T>());
    return cudaGetLastError();
}

template <class T> int scatter(Call call) {
    T *x = call.next<T>();
    u32 *indices = call.next<u32>();
    thrust::scatter(call.policy(), x, x + call.len, indices, call.next<T>());
    return cudaGetLastError();
}

// The range is an integer's whole type, and for floats 0 to 2, so that none rounds up to its end.
template <class T> int even(Call call) {
    using Level = std::conditional_t<std::is_integral_v<T>, int, T>;
    T *x = call.next<T>();
    u32 *counts = call.next<u32>();
    Level end = std::is_integral_v<T> ? 1 << 8 * (sizeof(T) % 4) : 2;
    return CUB(DeviceHistogram::HistogramEven, x, counts, int(call.number + 1), Level(0), end, call.len);
}

template <class T> int by_edges(Call call) {
    T *x = call.next<T>(), *edges = call.next<T>();
    u32 *counts = call.next<u32>();
    return CUB(DeviceHistogram::HistogramRange, x, counts, int(call.number + 1), edges, call.len);
}

template <class T> __global__ void transpose_elements(const T *x, T *y, size_t width, size_t height) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < width * height)
        y[i] = x[i % height * width + i / height];
}

template <class T> int transpose(Call call) {
    T *x = call.next<T>(), *y = call.next<T>();
    transpose_elements<<<call.len / 256 + 1, 256, 0, call.stream>>>(x, y, call.number, call.len / call.number);
    return cudaGetLastError();
}

// A warp takes a row. The inputs lie between 0 and 1, so no maximum need be subtracted.
template <class T> __global__ void softmax_rows(const T *x, T *y, size_t width) {
    x += blockIdx.x * width, y += blockIdx.x * width;
    double sum = 0;
    for (size_t i = threadIdx.x; i < width; i += 32)
        sum += expf(float(x[i]));
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    for (size_t i = threadIdx.x; i < width; i += 32)
        y[i] = T(float(expf(float(x[i])) / sum));
}

template <class T> int softmax(Call call) {
    T *x = call.next<T>(), *y = call.next<T>();
    softmax_rows<<<call.len / call.number, 32, 0, call.stream>>>(x, y, call.number);
    return cudaGetLastError();
}
