//! Reading a whole slice once, in no particular order, at the speed of memory.

use core::array;

use bytemuck::Pod;
use redwave_device::{block, grid, thread};

use crate::{fold::Inputs, tile::Wide};

/// How many loads a thread has in flight.
const LOADS: usize = 4;

/// How many blocks of `threads` a sweep over `len` elements can keep busy.
pub const fn blocks<T>(len: usize, threads: usize) -> usize {
    let per_load = if is_word::<T>() {
        size_of::<Wide>() / size_of::<T>()
    } else {
        2
    };
    len.div_ceil(threads * LOADS * per_load)
}

/// Whether every slice of `T` has whole elements in each aligned 16 bytes.
const fn is_word<T>() -> bool {
    size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8
}

/// Shares `x` out among the grid's threads, and calls `visit` with each of this thread's indices and
/// elements. Blocks must have `THREADS` threads, which is at least 32.
pub fn for_each<T: Pod, const THREADS: usize>(x: &[T], mut visit: impl FnMut(usize, T)) {
    if const { !is_word::<T>() } {
        return by_elements::<_, THREADS>((x,), |index, (element,)| visit(index, element));
    }
    let (head, body, tail) = bytemuck::pod_align_to::<T, Wide>(x);
    let (tiles, _) = body.as_chunks::<THREADS>().0.as_chunks::<LOADS>();
    let mut visit_wide = |tile: usize, load: usize, wide: Wide| {
        let elements: &[T] = bytemuck::cast_slice(core::slice::from_ref(&wide));
        let first =
            head.len() + ((tile * LOADS + load) * THREADS + thread::index()) * elements.len();
        for (offset, &element) in elements.iter().enumerate() {
            visit(first + offset, element);
        }
    };

    let mut index = block::index();
    while let Some(tile) = tiles.get(index) {
        let loaded: [Wide; LOADS] = array::from_fn(|load| tile[load][thread::index()]);
        for (load, wide) in loaded.into_iter().enumerate() {
            visit_wide(index, load, wide);
        }
        index += grid::blocks();
    }

    // The block that would have had the next tile takes what is left, and the unaligned ends. It
    // loads all of that first, since a short slice's time is one wait for memory.
    if index == tiles.len() {
        let rest = &body[tiles.len() * LOADS * THREADS..];
        let mut loaded: [Option<Wide>; LOADS] =
            array::from_fn(|load| rest.get(load * THREADS + thread::index()).copied());
        let edge = match thread::index().checked_sub(head.len()) {
            None => thread::index(),
            Some(offset) => x.len() - tail.len() + offset,
        };
        let at_edge = x.get(edge).copied();
        for load in 0..rest.len().div_ceil(THREADS) {
            if let Some(wide) = loaded[0] {
                visit_wide(index, load, wide);
            }
            // Moving the others up keeps them in registers, with one copy of `visit`.
            loaded = array::from_fn(|next| loaded[(next + 1) % LOADS]);
        }
        if let Some(element) = at_edge {
            visit(edge, element);
        }
    }
}

/// The same with a load for each element.
pub(crate) fn by_elements<I: Inputs, const THREADS: usize>(
    inputs: I,
    mut visit: impl FnMut(usize, I::Item),
) {
    const ITEMS: usize = 2 * LOADS;
    let mut start = block::index() * THREADS * ITEMS;
    while let Some(tile) = inputs.part(start, THREADS * ITEMS) {
        let index = |k: usize| k * THREADS + thread::index();
        let items: [_; ITEMS] = array::from_fn(|k| tile.nearest(index(k)));
        redwave_device::unroll::<ITEMS>(|k| {
            if index(k) < tile.len() {
                visit(start + index(k), items[k]);
            }
        });
        start += grid::blocks() * THREADS * ITEMS;
    }
}
