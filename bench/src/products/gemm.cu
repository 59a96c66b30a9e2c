#include <cublas_v2.h>

// `sizes` has the height and width of C, the length of the sum, the type of every matrix, and whether B is transposed.
int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    static cublasHandle_t handle;
    if (!handle) {
        if (int status = cublasCreate(&handle))
            return status;
        if (int status = cublasSetStream(handle, stream))
            return status;
    }
    const int m = sizes[0], n = sizes[1], k = sizes[2];
    const cudaDataType type = cudaDataType(sizes[3]);
    const float one = 1, zero = 0;
    // cuBLAS is column-major, so it gets B before A. `CUBLAS_COMPUTE_32F` does not use TF32.
    return cublasGemmEx(handle, sizes[4] ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, buffers[1], type,
                        sizes[4] ? k : n, buffers[0], type, k, &zero, buffers[2], type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
