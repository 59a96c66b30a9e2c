//! Loading and storing a block's tile, at any offset and with a ragged end.
//!
//! [`Load::load_tile`](redwave_device::Load::load_tile) reads a slice in any layout. The stores
//! here take cells, so that a kernel can choose where its tile goes.

use core::array;

use bytemuck::{Pod, Zeroable};
use redwave_device::{
    __private::realign,
    block,
    cell::{self, Cell},
    thread, unroll, wave,
};

/// The most that one instruction moves.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Wide(pub [u32; 4]);

/// NVIDIA's wide accesses must be aligned to their size. AMD's work at any address.
pub(crate) const IS_NVIDIA: bool = cfg!(target_arch = "nvptx64");

/// How many elements make a run: 16 bytes of them, where they divide that.
pub const fn run_len<T>() -> usize {
    match checked_size::<T>() {
        size @ (1 | 2 | 4 | 8) => 16 / size,
        ..16 => 4,
        _ => 1,
    }
}

/// A thread holds several elements in registers, and a block a tile of them in shared memory.
pub(crate) const fn checked_size<T>() -> usize {
    assert!(
        matches!(size_of::<T>(), 1..=64),
        "an element has from 1 to 64 bytes: work on the indices of larger ones, and gather them"
    );
    size_of::<T>()
}

/// `Ord::clamp`, for constants.
pub(crate) const fn clamp(value: usize, least: usize, most: usize) -> usize {
    if value < least {
        least
    } else if value > most {
        most
    } else {
        value
    }
}

/// Where this thread's run `k` starts in a tile of [`Stripes<N, K>`](redwave_device::layout::Stripes).
/// The block must be whole waves.
pub fn stripe_start<const N: usize, const K: usize>(k: usize) -> usize {
    let wave = thread::index() / wave::size();
    ((wave * K + k) * wave::size() + wave::lane()) * N
}

/// This thread's items of a tile of `len` elements, a block's width apart. Those beyond the end are
/// copies of the last, so that no branch comes between the loads. `len` must not be 0.
pub fn load_striped<T: Pod, const N: usize>(len: usize, element: impl Fn(usize) -> T) -> [T; N] {
    let (mut items, last) = ([T::zeroed(); N], len.min(N * block::size()) as u32 - 1);
    unroll::<N>(|k| {
        let index = (k * block::size() + thread::index()) as u32;
        items[k] = element(index.min(last) as usize);
    });
    items
}

/// Stores this thread's items a block's width apart, as far as `tile` goes.
pub fn store_striped<T: Pod, const N: usize>(tile: &[Cell<T>], items: [T; N]) {
    let tile = &tile[..tile.len().min(N * block::size())];
    unroll::<N>(|k| {
        if let Some(cell) = tile.get(k * block::size() + thread::index()) {
            cell.set(items[k]);
        }
    });
}

/// Sets an element if that is `wanted`, and it exists.
pub(crate) fn put<T: Pod>(wanted: bool, cells: &[Cell<T>], index: u32, value: T) {
    if wanted & (index < cells.len().min(u32::MAX as usize) as u32)
        && let Some(cell) = cells.get(index as usize)
    {
        cell.set(value);
    }
}

/// Stores a run in as few accesses as its address allows.
pub fn store_run<T: Pod, const N: usize>(cells: &[Cell<T>; N], run: [T; N]) {
    match as_wide::<T, N>(cells) {
        Some(wides) => store_wide(wides, 0, run),
        // On AMD, the compiler joins these.
        None => unroll::<N>(|index| cells[index].set(run[index])),
    }
}

/// Stores this thread's runs of [`Stripes<N, K>`](redwave_device::layout::Stripes), as far as
/// `tile` goes. The block must be whole waves, whose lanes call this together.
pub fn store_stripes<T: Pod, const N: usize, const K: usize>(tile: &[Cell<T>], runs: [[T; N]; K]) {
    let start = stripe_start::<N, K>;
    if let Some(tile) = tile.get(..block::size() * N * K) {
        if let Some(wides) = as_wide::<T, N>(tile) {
            return unroll::<K>(|k| store_wide(wides, start(k) / N, runs[k]));
        }
        if const { IS_NVIDIA && size_of::<[T; N]>() == 16 && size_of::<T>() == align_of::<T>() } {
            return store_unaligned(tile, runs);
        }
        // Constant offsets from one address become part of each store.
        let (own, stripe) = (&tile[start(0)..], wave::size() * N);
        return unroll::<K>(|k| unroll::<N>(|i| own[k * stripe + i].set(runs[k][i])));
    }
    unroll::<K>(|k| {
        unroll::<N>(|i| {
            if let Some(cell) = tile.get(start(k) + i) {
                cell.set(runs[k][i]);
            }
        });
    });
}

/// The cells in units of 16 bytes, if that is what makes their runs of `N` move as such.
fn as_wide<T: Pod, const N: usize>(cells: &[Cell<T>]) -> Option<&[Cell<Wide>]> {
    cell::cast(cells).filter(|_| const { IS_NVIDIA && size_of::<[T; N]>().is_multiple_of(16) })
}

/// Stores the run that has `index` others before it.
fn store_wide<T: Pod, const N: usize>(wides: &[Cell<Wide>], index: usize, run: [T; N]) {
    let parts = bytemuck::bytes_of(&run).as_chunks::<16>().0;
    for (offset, &part) in parts.iter().enumerate() {
        wides[index * parts.len() + offset].set(bytemuck::cast(part));
    }
}

/// Each lane stores the aligned 16 bytes that straddle the start of its run, for which it gets the
/// run before from its neighbour. Stores of single elements would fill each sector of the cache
/// a little at a time, and take up to five times as long.
fn store_unaligned<T: Pod, const N: usize, const K: usize>(tile: &[Cell<T>], runs: [[T; N]; K]) {
    let (start, lane, last) = (stripe_start::<N, K>, wave::lane(), wave::size() - 1);
    // So many of a run's elements lie before a boundary.
    let head = tile.as_ptr().addr().wrapping_neg() % 16 / size_of::<T>();
    let Some(wides) = cell::cast::<T, Wide>(&tile[head..]) else {
        return;
    };
    let words: [[u32; 4]; K] = array::from_fn(|k| bytemuck::cast(runs[k]));
    unroll::<K>(|k| {
        let sent = if lane == last {
            words[k.saturating_sub(1)]
        } else {
            words[k]
        };
        let before = wave::shuffle(sent, lane + last);
        if (k > 0 || lane > 0)
            && let Some(wide) = wides.get((start(k) / N).wrapping_sub(1))
        {
            wide.set(Wide(realign(before, words[k], head * size_of::<T>())));
        }
    });
    unroll::<N>(|i| {
        if lane == 0 && i < head {
            tile[start(0) + i].set(runs[0][i]);
        }
        if lane == last && i >= head {
            tile[start(K - 1) + i].set(runs[K - 1][i]);
        }
    });
}
