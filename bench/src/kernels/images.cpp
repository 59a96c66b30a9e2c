KERNEL grayscale(IN(u8) rgb, OUT(u8) gray, int n) {
    int i = X;
    if (i < n)
        gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

KERNEL box_blur(IN(float) image, int width, int height, OUT(float) out, int n) {
    int i = X;
    if (i >= n) return;
    int x = i % width, y = i / width;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    out[i] = sum / 25.f;
}

KERNEL sobel(IN(float) image, OUT(float) out, int width, int height) {
    int x = X, y = Y;
    if (x >= width || y >= height) return;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        out[y * width + x] = 0;
        return;
    }
    auto at = [&](int y, int x) { return image[y * width + x]; };
    float gx = at(y - 1, x + 1) + 2 * at(y, x + 1) + at(y + 1, x + 1) - at(y - 1, x - 1) - 2 * at(y, x - 1) - at(y + 1, x - 1);
    float gy = at(y + 1, x - 1) + 2 * at(y + 1, x) + at(y + 1, x + 1) - at(y - 1, x - 1) - 2 * at(y - 1, x) - at(y - 1, x + 1);
    out[y * width + x] = sqrtf(gx * gx + gy * gy);
}

KERNEL resize(IN(float) image, int width, int height, float scale, OUT(float) out, int out_width, int out_height) {
    int x = X, y = Y;
    if (x >= out_width || y >= out_height) return;
    float fx = x * scale, fy = y * scale;
    int x0 = fx, y0 = fy, x1 = min(x0 + 1, width - 1), y1 = min(y0 + 1, height - 1);
    float tx = fx - x0, ty = fy - y0;
    float top = image[y0 * width + x0] * (1 - tx) + image[y0 * width + x1] * tx;
    float bottom = image[y1 * width + x0] * (1 - tx) + image[y1 * width + x1] * tx;
    out[y * out_width + x] = top * (1 - ty) + bottom * ty;
}

KERNEL blur_rows(IN(float) image, IN(float) weights, int width, OUT(float) out, int n, int taps) {
    int i = X, radius = taps / 2;
    if (i >= n) return;
    int x = i % width;
    float sum = 0;
    for (int d = -radius; d <= radius; d++)
        if (x + d >= 0 && x + d < width)
            sum += weights[d + radius] * image[i + d];
    out[i] = sum;
}

KERNEL count_levels(IN(u8) image, unsigned *bins, int n) {
    int i = X;
    if (i < n)
        atomicAdd(&bins[image[i]], 1u);
}

KERNEL nchw_to_nhwc(IN(float) x, int c, int h, int w, OUT(float) y, int len) {
    int i = X;
    if (i >= len) return;
    int ci = i % c, wi = i / c % w, hi = i / (c * w) % h, n = i / (c * w * h);
    y[i] = x[((n * c + ci) * h + hi) * w + wi];
}
