KERNEL heat_3d(IN(float) u, int nx, int ny, int nz, OUT(float) next, int n) {
    int i = X;
    if (i >= n) return;
    int x = i % nx, y = i / nx % ny, z = i / (nx * ny);
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        float around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
        next[i] = u[i] + 0.1f * (around - 6.f * u[i]);
    } else {
        next[i] = u[i];
    }
}

KERNEL stencil_in_tiles(IN(float) u, int ny, int nz, OUT(float) out, int nx, int rows) {
    __shared__ float s[340];
    int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x * 32, by = blockIdx.y * 8;
    int z = by / ny, y0 = by % ny, x = bx + tx, y = y0 + ty, c = (ty + 1) * 34 + tx + 1;
    auto at = [&](int x, int y, int z) {
        return x >= 0 && x < nx && y >= 0 && y < ny && z >= 0 && z < nz ? u[(z * ny + y) * nx + x] : 0.f;
    };
    for (int i = ty * 32 + tx; i < 340; i += 256)
        s[i] = at(bx + i % 34 - 1, y0 + i / 34 - 1, z);
    __syncthreads();
    if (x < nx && by + ty < rows)
        out[(by + ty) * nx + x] = s[c - 1] + s[c + 1] + s[c - 34] + s[c + 34] + at(x, y, z - 1) + at(x, y, z + 1) - 6.f * s[c];
}

KERNEL life(IN(u8) cells, int width, int height, OUT(u8) next, int n) {
    int i = X;
    if (i >= n) return;
    int x = i % width, y = i / width, down[] = {height - 1, 0, 1}, across[] = {width - 1, 0, 1};
    u8 alive = 0;
    for (int dy : down)
        for (int dx : across)
            alive += cells[(y + dy) % height * width + (x + dx) % width];
    next[i] = alive == 3 || alive - cells[i] == 3;
}

KERNEL gravity(IN(float) bodies, OUT(float) accelerations, int n) {
    int i = X;
    if (i >= n) return;
    float sum[3] = {};
    for (int j = 0; j < n; j++) {
        float d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] = bodies[4 * j + axis] - bodies[4 * i + axis];
        float squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01f;
        float pull = bodies[4 * j + 3] / (squared * sqrtf(squared));
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += d[axis] * pull;
    }
    for (int axis = 0; axis < 3; axis++)
        accelerations[3 * i + axis] = sum[axis];
}

KERNEL mandelbrot(int width, float step, int limit, OUT(int) counts, int len) {
    int i = X, n = 0;
    if (i >= len) return;
    float cx = i % width * step - 2.f, cy = i / width * step - 1.5f, x = 0, y = 0;
    while (n < limit && x * x + y * y < 4.f) {
        float next = x * x - y * y + cx;
        y = 2.f * x * y + cy;
        x = next;
        n++;
    }
    counts[i] = n;
}

__device__ float xoshiro(unsigned *s) {
    unsigned result = s[0] + s[3], t = s[1] << 9;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= t;
    s[3] = s[3] << 11 | s[3] >> 21;
    return (result >> 8) * (1.f / 16777216.f);
}

KERNEL monte_carlo(int n, OUT(unsigned) state, unsigned *hits, int len) {
    int i = X;
    unsigned mine = 0;
    if (i < len)
        for (int k = 0; k < n; k++) {
            float x = xoshiro(&state[4 * i]), y = xoshiro(&state[4 * i]);
            mine += x * x + y * y < 1.f;
        }
    atomicAdd(hits, mine);
}

KERNEL bin_particles(IN(float) positions, int side, unsigned *counts, int n) {
    int i = X;
    if (i >= n) return;
    int x = min(int(positions[2 * i] * side), side - 1), y = min(int(positions[2 * i + 1] * side), side - 1);
    atomicAdd(&counts[y * side + x], 1u);
}
