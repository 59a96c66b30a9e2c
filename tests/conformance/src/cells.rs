use redwave_device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    pub tag: u32,
}

/// Moves each element to its place in shared memory, and from there to that place in `y`.
#[kernel(block = 128, instances(u8, f16, [u8; 3], Particle, f64, [u64; 3]))]
pub fn scatter_twice<T: Pod>(x: &[T], places: &[u32], y: Cells<T>, tile: Shared<[T; 128]>) {
    let (own, place) = (thread::index(), places[thread::index()] as usize);
    let cells = block::sync(tile.fill(|_| T::zeroed()).then_cells());
    cells[place].set(x[own]);
    y[place].set(block::sync(cells)[own]);
}

/// Sorts each 256 keys in place. Without the barrier in its loop, it races.
#[kernel(block = 128, instances(true, false))]
pub fn bitonic<const WAITS: bool>(keys: Output<u32, Runs<2>>, mut tile: Shared<[u32; 256]>) {
    for mut pair in keys {
        let t = thread::index();
        let cells = block::sync(tile.store::<Runs<2>>(pair.load_or(u32::MAX)).then_cells());
        for size in (1..=8).map(|log| 1 << log) {
            for distance in (0..usize::ilog2(size)).rev().map(|log| 1 << log) {
                let i = 2 * t - t % distance;
                let is_falling = cells[i].get() > cells[i + distance].get(); // the read
                if is_falling == (i & size == 0) {
                    cells[i].swap(&cells[i + distance]); // the write
                }
                if WAITS {
                    block::sync(&cells);
                }
            }
        }
        let sorted = block::sync(cells);
        pair.store(sorted.load_tile::<Runs<2>>(0, 0));
        tile = block::sync(sorted);
    }
}

/// A cell may change between two waves' reads of it, so a barrier that depends on one is checked.
#[kernel(block = 128)]
pub fn count_to_a_cell(limit: Cells<u32>, out: Output<u32, PerBlock>) {
    let total = (0..limit[0].get())
        .map(|_| block::reduce(1_u32, Sum))
        .sum::<u32>();
    out.into_iter()
        .for_each(|(_, out)| out.update(|old| old + total));
}

/// Subtracts from each row its least element.
#[kernel(instances(1, 4))]
pub fn rebase_rows<const N: usize>(x: Output2d<u32, Rows<N>>) {
    for (y, mut row) in x {
        let least = block::reduce(
            row.elements().map(|(_, x)| *x).fold(u32::MAX, u32::min),
            Min,
        );
        for mut run in row.reborrow() {
            let items = run.load_or(least);
            run.store(items.map(|x| x - least));
        }
        for (column, x) in row.elements() {
            *x += (column * 1000 + y) as u32;
        }
    }
}

/// Counts the visits of the grid, of each block and of each wave to each index.
#[kernel]
pub fn visit_in_strides(start: usize, end: usize, visits: Atomics<u32>) {
    grid::stride(start..end).for_each(|i| _ = visits[i - start].fetch_add(1));
    block::stride(start..end).for_each(|i| _ = visits[i - start].fetch_add(1 << 8));
    wave::stride(start..end).for_each(|i| _ = visits[i - start].fetch_add(1 << 16));
}
