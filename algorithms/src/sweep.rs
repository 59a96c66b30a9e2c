//! Reading a whole slice once, in no particular order, at the speed of memory.

use core::array;

use bytemuck::Pod;
use redwave_device::{block, grid, thread, unroll};

use crate::{fold::Inputs, tile::Wide};

/// How many loads a thread has in flight.
const LOADS: usize = 4;
/// The same, where each is of one element.
const ITEMS: usize = 8;

/// How many blocks of `threads` a sweep over `len` elements can keep busy.
pub const fn blocks<T>(len: usize, threads: usize) -> usize {
    let per_thread = if is_word::<T>() {
        LOADS * size_of::<Wide>() / size_of::<T>()
    } else {
        ITEMS
    };
    len.div_ceil(threads * per_thread)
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
        unroll::<16>(|offset| {
            if let Some(&element) = elements.get(offset) {
                visit(first + offset, element);
            }
        });
    };

    let mut index = block::index();
    // Cut from `x` anew, the tiles are known to be in an input, which NVIDIA then reads by its faster path.
    if let Some(Ok(body)) = x
        .get(head.len()..)
        .and_then(|rest| rest.get(..size_of_val(tiles) / size_of::<T>()))
        .map(bytemuck::try_cast_slice::<T, [[Wide; THREADS]; LOADS]>)
    {
        while let Some(tile) = body.get(index) {
            let loaded: [Wide; LOADS] = array::from_fn(|load| tile[load][thread::index()]);
            unroll::<LOADS>(|load| visit_wide(index, load, loaded[load]));
            index += grid::blocks();
        }
    }

    // The block that would have had the next tile takes what is left, and the unaligned ends. It
    // loads all of that first, since a short slice's time is one wait for memory.
    if index == tiles.len() {
        let rest = &body[tiles.len() * LOADS * THREADS..];
        let position = |load: usize| load * THREADS + thread::index();
        let edge = match thread::index().checked_sub(head.len()) {
            None => thread::index(),
            Some(offset) => x.len() - tail.len() + offset,
        };
        let at_edge = x.get(edge).copied();
        if let Some(last) = rest.len().checked_sub(1) {
            // As arrays, or behind branches, LLVM would keep these in a register for each byte.
            let bits = |load: usize| {
                let [low, high]: [u64; 2] = bytemuck::cast(rest[position(load).min(last)]);
                (low, high)
            };
            const { assert!(LOADS == 4) };
            let (mut a, mut b, mut c, mut d) = (bits(0), bits(1), bits(2), bits(3));
            for load in 0..rest.len().div_ceil(THREADS) {
                if position(load) < rest.len() {
                    visit_wide(index, load, bytemuck::cast([a.0, a.1]));
                }
                // Moving the others up keeps them in registers, with one copy of `visit`.
                (a, b, c, d) = (b, c, d, a);
            }
        }
        if let Some(element) = at_edge {
            visit(edge, element);
        }
    }
}

/// The same with a load for each element.
fn by_elements<I: Inputs, const THREADS: usize>(inputs: I, mut visit: impl FnMut(usize, I::Item)) {
    let mut start = block::index() * THREADS * ITEMS;
    while let Some(tile) = inputs.part(start, THREADS * ITEMS) {
        let index = |k: usize| k * THREADS + thread::index();
        let items: [_; ITEMS] = array::from_fn(|k| tile.nearest(index(k)));
        unroll::<ITEMS>(|k| {
            if index(k) < tile.len() {
                visit(start + index(k), items[k]);
            }
        });
        start += grid::blocks() * THREADS * ITEMS;
    }
}
