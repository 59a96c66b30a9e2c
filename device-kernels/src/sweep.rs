//! Reading a whole slice once, at the speed of memory.

use core::array;

use redwave_device::{bytemuck, prelude::*};

/// The most that one instruction loads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C, align(16))]
struct Wide([u32; 4]);

/// How many loads a thread has in flight.
const LOADS: usize = 4;

/// How many bytes a thread reads in one step of a sweep.
#[cfg(not(gpu))]
pub(crate) const STEP_BYTES: usize = LOADS * size_of::<Wide>();

/// Shares `x` out among the grid's threads, and calls `visit` with each of this thread's elements.
/// Blocks must have `THREADS` threads, which is at least 16.
pub(crate) fn for_each<T: Pod, const THREADS: usize>(x: &[T], mut visit: impl FnMut(T)) {
    let (head, body, tail) = bytemuck::pod_align_to::<T, Wide>(x);
    let (tiles, _) = body.as_chunks::<THREADS>().0.as_chunks::<LOADS>();
    let rest = &body[tiles.len() * LOADS * THREADS..];
    let mut visit_wide = |wide: Wide| {
        bytemuck::cast_slice(&wide.0)
            .iter()
            .copied()
            .for_each(&mut visit)
    };

    let mut index = block::index();
    while let Some(tile) = tiles.get(index) {
        let loaded: [Wide; LOADS] = array::from_fn(|load| tile[load][thread::index()]);
        loaded.into_iter().for_each(&mut visit_wide);
        index += grid::blocks();
    }

    // The block that would have had the next tile takes what is left, and the unaligned ends.
    if index == tiles.len() {
        let mut index = thread::index();
        while let Some(&wide) = rest.get(index) {
            visit_wide(wide);
            index += THREADS;
        }
        for edge in [head, tail] {
            if let Some(&element) = edge.get(thread::index()) {
                visit(element);
            }
        }
    }
}
