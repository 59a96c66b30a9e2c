KERNEL rms_norm(IN(float) x, IN(float) w, float eps, OUT(float) y, int n) {
    x += blockIdx.x * n;
    y += blockIdx.x * n;
    float squares = 0;
    for (int i = threadIdx.x; i < n; i += 256)
        squares += x[i] * x[i];
    float scale = 1.f / sqrtf(block_sum(squares) / n + eps);
    for (int i = threadIdx.x; i < n; i += 256)
        y[i] = x[i] * scale * w[i];
}

struct Q4 {
    half scale;
    u8 weights[16];
};

KERNEL matvec_q4(IN(Q4) w, IN(float) x, OUT(float) y, int rows, int groups) {
    int row = X / WAVE, lane = threadIdx.x % WAVE;
    if (row >= rows) return;
    float sum = 0;
    for (int group = lane; group < groups; group += WAVE) {
        const Q4 &q = w[row * groups + group];
        float part = 0;
        for (int j = 0; j < 16; j++) {
            part += ((q.weights[j] & 15) - 8) * x[group * 32 + j];
            part += ((q.weights[j] >> 4) - 8) * x[group * 32 + j + 16];
        }
        sum += part * float(q.scale);
    }
    sum = wave_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

KERNEL matvec_i8(IN(int) w, IN(int) x, IN(float) scale, OUT(float) y, int rows, int n) {
    int row = X / WAVE, lane = threadIdx.x % WAVE, sum = 0;
    if (row >= rows) return;
    for (int k = lane; k < n; k += WAVE)
        sum = dot4(w[row * n + k], x[k], sum);
    sum = wave_sum(sum);
    if (lane == 0)
        y[row] = sum * scale[row];
}

KERNEL conv2d(IN(float) x, IN(float) w, int channels, int side, int taps, OUT(float) y, int n) {
    int i = X, out_side = side - taps + 1;
    if (i >= n) return;
    int column = i % out_side, row = i / out_side % out_side, filter = i / (out_side * out_side);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int dy = 0; dy < taps; dy++)
            for (int dx = 0; dx < taps; dx++)
                sum += x[(c * side + row + dy) * side + column + dx] * w[((filter * channels + c) * taps + dy) * taps + dx];
    y[i] = sum;
}

KERNEL max_pool(IN(float) x, int width, OUT(float) y, int n) {
    int i = X;
    if (i >= n) return;
    int corner = i / (width / 2) * 2 * width + i % (width / 2) * 2;
    y[i] = fmaxf(fmaxf(x[corner], x[corner + 1]), fmaxf(x[corner + width], x[corner + width + 1]));
}

KERNEL embed(IN(float) table, IN(int) tokens, int width, OUT(float) out, int n) {
    int i = X;
    if (i < n)
        out[i] = table[tokens[i / width] * width + i % width];
}

KERNEL cross_entropy(IN(float) logits, IN(int) labels, int classes, OUT(float) loss, int n) {
    int i = X;
    if (i >= n) return;
    const float *row = logits + i * classes;
    float most = -INFINITY, sum = 0;
    for (int k = 0; k < classes; k++)
        most = fmaxf(most, row[k]);
    for (int k = 0; k < classes; k++)
        sum += expf(row[k] - most);
    loss[i] = logf(sum) + most - row[labels[i]];
}

KERNEL nearest_centre(IN(float) points, IN(float) centres, int dimensions, OUT(int) nearest, int n, int count) {
    int i = X, best = 0;
    if (i >= n) return;
    float least = INFINITY;
    for (int index = 0; index < count; index++) {
        float distance = 0;
        for (int k = 0; k < dimensions; k++) {
            float d = points[i * dimensions + k] - centres[index * dimensions + k];
            distance += d * d;
        }
        if (distance < least) {
            best = index;
            least = distance;
        }
    }
    nearest[i] = best;
}
