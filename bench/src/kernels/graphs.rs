use redwave_device::prelude::*;

const EMPTY: u32 = u32::MAX;

#[kernel]
pub fn spmv_rows(rows: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Output<f32>) {
    for (row, y) in y {
        let mut sum = 0.0;
        for j in rows[row] as usize..rows[row + 1] as usize {
            sum += values[j] * x[columns[j] as usize];
        }
        *y = sum;
    }
}

#[kernel(block = 256)]
pub fn spmv_waves(
    rows: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: Output<f32, PerWave>,
) {
    for (row, y) in y {
        let mut sum = 0.0;
        for j in (rows[row] as usize + wave::lane()..rows[row + 1] as usize).step_by(wave::size()) {
            sum += values[j] * x[columns[j] as usize];
        }
        y.set(wave::reduce(sum, Sum));
    }
}

#[kernel]
pub fn page_rank(rows: &[u32], sources: &[u32], rank: &[f32], degree: &[u32], new: Output<f32>) {
    let base = 0.15 / new.len() as f32;
    for (node, new) in new {
        let mut sum = 0.0;
        for &source in &sources[rows[node] as usize..rows[node + 1] as usize] {
            sum += rank[source as usize] / degree[source as usize] as f32;
        }
        *new = base + 0.85 * sum;
    }
}

#[kernel(block = 256)]
pub fn bfs(
    rows: &[u32],
    columns: &[u32],
    frontier: &[u32],
    level: u32,
    distance: Atomics<u32>,
    next: Atomics<u32>,
    count: Atomics<u32>,
) {
    let i = thread::global_index();
    if i >= frontier.len() {
        return;
    }
    let v = frontier[i] as usize;
    for edge in rows[v]..rows[v + 1] {
        let w = columns[edge as usize];
        if distance[w as usize].compare_exchange(EMPTY, level).is_ok() {
            next[count[0].fetch_add(1) as usize].store(w);
        }
    }
}

#[kernel(block = 256)]
pub fn hash_insert(keys: &[u32], table: Atomics<u32>, counts: Atomics<u32>) {
    let i = thread::global_index();
    if i >= keys.len() {
        return;
    }
    let (key, mask) = (keys[i], table.len() - 1);
    let mut slot = (key.wrapping_mul(2654435761) >> 7) as usize & mask;
    loop {
        match table[slot].compare_exchange(EMPTY, key) {
            Ok(_) => break,
            Err(found) if found == key => break,
            Err(_) => slot = (slot + 1) & mask,
        }
    }
    counts[slot].fetch_add(1);
}

#[kernel(block = 256)]
pub fn compact(x: &[f32], limit: f32, count: Atomics<u32>, out: Atomics<f32>) {
    let i = thread::global_index();
    if i < x.len() && x[i] > limit {
        out[count[0].fetch_add(1) as usize].store(x[i]);
    }
}

#[kernel]
pub fn lower_bound(sorted: &[u32], keys: &[u32], found: Output<u32>) {
    for (i, found) in found {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < keys[i] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        *found = low as u32;
    }
}
