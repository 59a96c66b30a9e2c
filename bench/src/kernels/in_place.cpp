struct __attribute__((aligned(8))) Complex { float re, im; };

KERNEL fft_512(IN(Complex) x, IN(Complex) twiddles, OUT(Complex) y) {
    __shared__ Complex s[512];
    unsigned t = threadIdx.x, base = blockIdx.x * 512;
    for (unsigned i = t; i < 512; i += 256)
        s[i] = x[base + (__brev(i) >> 23)];
    __syncthreads();
    for (int stage = 0; stage < 9; stage++) {
        unsigned h = 1 << stage, i = 2 * t - (t & (h - 1));
        Complex a = s[i], b = s[i + h], w = twiddles[(t & (h - 1)) << (8 - stage)];
        Complex m = {b.re * w.re - b.im * w.im, b.re * w.im + b.im * w.re};
        s[i] = {a.re + m.re, a.im + m.im};
        s[i + h] = {a.re - m.re, a.im - m.im};
        __syncthreads();
    }
    y[base + 2 * t] = s[2 * t];
    y[base + 2 * t + 1] = s[2 * t + 1];
}

KERNEL bitonic_512(IN(unsigned) x, OUT(unsigned) y) {
    __shared__ unsigned a[512];
    unsigned t = threadIdx.x, base = blockIdx.x * 512;
    a[t] = x[base + t];
    a[t + 256] = x[base + t + 256];
    __syncthreads();
    for (unsigned k = 2; k <= 512; k *= 2)
        for (unsigned j = k / 2; j; j /= 2) {
            unsigned i = 2 * t - (t & (j - 1)), p = a[i], q = a[i + j];
            if ((p > q) == ((i & k) == 0)) {
                a[i] = q;
                a[i + j] = p;
            }
            __syncthreads();
        }
    y[base + 2 * t] = a[2 * t];
    y[base + 2 * t + 1] = a[2 * t + 1];
}

KERNEL stencil_3d(IN(float) u, OUT(float) out, unsigned nx, unsigned ny, unsigned nz) {
    __shared__ float s[340];
    unsigned tx = threadIdx.x, ty = threadIdx.y, x0 = blockIdx.x * 32, y0 = blockIdx.y * 8;
    unsigned x = x0 + tx, y = y0 + ty, z = blockIdx.z, c = (ty + 1) * 34 + tx + 1;
    auto at = [&](unsigned x, unsigned y, unsigned z) {
        return x < nx && y < ny && z < nz ? u[(z * ny + y) * nx + x] : 0.f;
    };
    for (unsigned i = ty * 32 + tx; i < 340; i += 256)
        s[i] = at(x0 + i % 34 - 1, y0 + i / 34 - 1, z);
    __syncthreads();
    if (x < nx && y < ny)
        out[(z * ny + y) * nx + x] = s[c - 1] + s[c + 1] + s[c - 34] + s[c + 34] + at(x, y, z - 1) + at(x, y, z + 1) - 6.f * s[c];
}

KERNEL red_black(IN(double) f, int nx, int ny, int colour, OUT(double) u) {
    int y = Y, x = 2 * X + ((y + colour) & 1);
    if (x >= 1 && x + 1 < nx && y >= 1 && y + 1 < ny) {
        int i = y * nx + x;
        u[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + f[i]);
    }
}

KERNEL rope(IN(float) angles, int half, int heads, OUT(float) q, int n) {
    int i = X;
    if (i >= n / 2) return;
    int head = i / half, j = i % half, k = head / heads * half + j, low = head * 2 * half + j;
    float c = angles[2 * k], s = angles[2 * k + 1], a = q[low], b = q[low + half];
    q[low] = a * c - b * s;
    q[low + half] = a * s + b * c;
}
