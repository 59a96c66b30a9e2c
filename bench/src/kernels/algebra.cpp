KERNEL vector_add(IN(float) a, IN(float) b, OUT(float) c, int n) {
    int i = X;
    if (i < n)
        c[i] = a[i] + b[i];
}

KERNEL transpose(IN(float) a, int rows, int columns, OUT(float) out, int n) {
    int i = X;
    if (i < n)
        out[i] = a[i % rows * columns + i / rows];
}

KERNEL matvec(IN(float) a, IN(float) x, OUT(float) y, int rows, int columns) {
    int i = X;
    if (i >= rows) return;
    float sum = -0.f;
    for (int j = 0; j < columns; j++)
        sum += a[i * columns + j] * x[j];
    y[i] = sum;
}

KERNEL naive_gemm(IN(float) a, IN(float) b, int k, OUT(float) c, int n, int m) {
    int x = X, y = Y;
    if (x >= n || y >= m) return;
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[y * k + i] * b[i * n + x];
    c[y * n + x] = sum;
}

KERNEL tiled_gemm(IN(float) a, IN(float) b, int k, OUT(float) c, int n, int m) {
    __shared__ float left[256], right[256];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 16 + tx, y = blockIdx.y * 16 + ty;
    float sum = 0;
    for (int start = 0; start < k; start += 16) {
        left[ty * 16 + tx] = a[y * k + start + tx];
        right[ty * 16 + tx] = b[(start + ty) * n + x];
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += left[ty * 16 + i] * right[i * 16 + tx];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

KERNEL fir(IN(float) signal, IN(float) taps, OUT(float) y, int n, int count) {
    int i = X;
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += taps[k] * signal[i + k];
    y[i] = sum;
}

KERNEL polynomial(IN(float) coefficients, IN(float) x, OUT(float) y, int n, int count) {
    int i = X;
    if (i >= n) return;
    float sum = 0;
    for (int k = count - 1; k >= 0; k--)
        sum = sum * x[i] + coefficients[k];
    y[i] = sum;
}

KERNEL path_lengths(IN(float) paths, int points, OUT(float) lengths, int n) {
    int i = X;
    if (i >= n) return;
    float sum = -0.f;
    for (int k = 0; k + 1 < points; k++)
        sum += fabsf(paths[i * points + k + 1] - paths[i * points + k]);
    lengths[i] = sum;
}

KERNEL sum_f64(IN(double) x, double *total, int n) {
    double sum = 0;
    for (int i = X; i < n; i += gridDim.x * blockDim.x)
        sum += x[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

// AMD's accurate functions are in ROCm's device libraries, which clang alone lacks.
#ifdef __NVCC__
KERNEL math_chain(IN(float) x, OUT(float) y, int n) {
    int i = X;
    if (i >= n) return;
    float value = x[i];
    for (int round = 0; round < 4; round++)
        value = tanhf(logf(expf(sinf(value) + 1.f) + 0.5f)) * 3.f;
    y[i] = value;
}
#endif
