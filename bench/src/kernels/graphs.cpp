constexpr unsigned EMPTY = ~0u;

KERNEL spmv_rows(IN(int) rows, IN(int) columns, IN(float) values, IN(float) x, OUT(float) y, int n) {
    int row = X;
    if (row >= n) return;
    float sum = 0;
    for (int j = rows[row]; j < rows[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}

KERNEL spmv_waves(IN(int) rows, IN(int) columns, IN(float) values, IN(float) x, OUT(float) y, int n) {
    int row = X / WAVE, lane = threadIdx.x % WAVE;
    if (row >= n) return;
    float sum = 0;
    for (int j = rows[row] + lane; j < rows[row + 1]; j += WAVE)
        sum += values[j] * x[columns[j]];
    sum = wave_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

KERNEL page_rank(IN(int) rows, IN(int) sources, IN(float) rank, IN(unsigned) degree, OUT(float) out, int n) {
    int node = X;
    if (node >= n) return;
    float sum = 0;
    for (int j = rows[node]; j < rows[node + 1]; j++)
        sum += rank[sources[j]] / degree[sources[j]];
    out[node] = 0.15f / n + 0.85f * sum;
}

KERNEL bfs(IN(int) rows, IN(int) columns, IN(int) frontier, unsigned level, unsigned *distance, OUT(int) next, unsigned *count, int n) {
    int i = X;
    if (i >= n) return;
    int v = frontier[i];
    for (int edge = rows[v]; edge < rows[v + 1]; edge++) {
        int w = columns[edge];
        if (atomicCAS(&distance[w], EMPTY, level) == EMPTY)
            next[atomicAdd(count, 1u)] = w;
    }
}

KERNEL hash_insert(IN(unsigned) keys, unsigned *table, unsigned *counts, int n, int slots) {
    int i = X, mask = slots - 1;
    if (i >= n) return;
    unsigned key = keys[i];
    int slot = (key * 2654435761u >> 7) & mask;
    for (;;) {
        unsigned found = atomicCAS(&table[slot], EMPTY, key);
        if (found == EMPTY || found == key) break;
        slot = (slot + 1) & mask;
    }
    atomicAdd(&counts[slot], 1u);
}

KERNEL compact(IN(float) x, float limit, unsigned *count, OUT(float) out, int n) {
    int i = X;
    if (i < n && x[i] > limit)
        out[atomicAdd(count, 1u)] = x[i];
}

KERNEL lower_bound(IN(unsigned) sorted, IN(unsigned) keys, OUT(int) found, int n, int len) {
    int i = X, low = 0, high = len;
    if (i >= n) return;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    found[i] = low;
}
