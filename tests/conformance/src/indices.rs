use redwave_device::{grid::Dim3, prelude::*};

#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    /// The position in the block, the position in the grid, and the two indices.
    pub thread: [usize; 8],
    /// The position, the shape, the index and the size.
    pub block: [usize; 8],
    /// The shape, and the counts of blocks and threads.
    pub grid: [usize; 5],
    /// The size, the lane, the index and the count.
    pub wave: [usize; 4],
    /// How many indices below 1000 the thread strides over, and their sum.
    pub stride: [usize; 2],
}

fn join(a: Dim3, b: Dim3, c: usize, d: usize) -> [usize; 8] {
    [a.x, a.y, a.z, b.x, b.y, b.z, c, d]
}

fn report(out: Output<Place, PerThread>) {
    let blocks = grid::shape();
    let place = Place {
        thread: join(
            thread::position(),
            thread::global_position(),
            thread::index(),
            thread::global_index(),
        ),
        block: join(
            block::position(),
            block::shape(),
            block::index(),
            block::size(),
        ),
        grid: [
            blocks.x,
            blocks.y,
            blocks.z,
            grid::blocks(),
            grid::threads(),
        ],
        wave: [wave::size(), wave::lane(), wave::index(), wave::count()],
        stride: [grid::stride(1000).count(), grid::stride(1000).sum()],
    };
    if let Some((_, out)) = out.element() {
        *out = place;
    }
}

#[kernel]
pub fn place(out: Output<Place, PerThread>) {
    report(out);
}

#[kernel(block = N, instances(96))]
pub fn place_1d<const N: usize>(out: Output<Place, PerThread>) {
    report(out);
}

#[kernel(block = (16, 5))]
pub fn place_2d(out: Output<Place, PerThread>) {
    report(out);
}

#[kernel(block = (3, 1, 25))]
pub fn place_3d(out: Output<Place, PerThread>) {
    report(out);
}

#[kernel]
pub fn count_threads(count: Atomics<u64>) {
    count[0].fetch_add(1);
}

/// The grid's last thread gives its index, and the last index below `len` of its stride.
#[kernel]
pub fn last_indices(len: usize, out: Atomics<u64>) {
    if thread::global_index() + 1 == grid::threads() {
        out[0].store(thread::global_index() as u64);
        out[1].store(grid::stride(len).last().unwrap_or(0) as u64);
    }
}

/// What the builder does in 32 bits if it can prove that both numbers fit.
pub fn compare(a: u64, b: u64) -> [u64; 8] {
    [
        (a < b).into(),
        (a == b).into(),
        a.min(b),
        a.max(b),
        a.saturating_sub(b),
        a.count_ones().into(),
        a.trailing_zeros().into(),
        (b | 1 << 31).trailing_zeros().into(),
    ]
}

/// Both numbers fit 32 bits.
#[kernel(block = 64)]
pub fn compare_small(a: u32, b: u32, out: Output<[u64; 8], PerThread>) {
    if let Some((_, out)) = out.element() {
        let thread = thread::index() as u64;
        *out = compare(u64::from(a / 2) + thread, u64::from(b / 2) + 32);
    }
}

/// Both can be just too large for that.
#[kernel(block = 64)]
pub fn compare_large(a: u32, b: u32, out: Output<[u64; 8], PerThread>) {
    if let Some((_, out)) = out.element() {
        let thread = thread::index() as u64;
        *out = compare(u64::from(a) + thread, u64::from(b) + 32);
    }
}
