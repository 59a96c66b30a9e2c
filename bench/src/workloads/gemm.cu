#include <cublas_v2.h>

// `sizes` has the matrices' side, and the bytes in an element of A or B.
int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {
    static cublasHandle_t handle;
    if (int status = handle ? 0 : cublasCreate(&handle))
        return status;
    if (int status = cublasSetStream(handle, stream))
        return status;
    const int n = sizes[0];
    const float one = 1, zero = 0;
    const cudaDataType input = sizes[1] == 2 ? CUDA_R_16F : CUDA_R_32F;
    // cuBLAS is column-major, so it gets B before A. `CUBLAS_COMPUTE_32F` does not use TF32.
    return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, buffers[1], input, n, buffers[0], input, n, &zero,
                        buffers[2], CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
