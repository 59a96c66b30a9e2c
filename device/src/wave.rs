//! The calling thread's wave (NVIDIA's warp): 32 or 64 threads with consecutive indices.
//!
//! A block's last wave is short if the block's size is not a multiple of [`size`]. All of a wave's
//! lanes must call the functions that exchange values together.

use bytemuck::Pod;

use crate::{
    block,
    operator::{Operator, Scan},
    sys, thread,
};

/// How many lanes a full wave has. It is a constant in the compiled kernel.
#[doc(alias = "warpSize")]
pub fn size() -> usize {
    sys::wave_size() as usize
}

/// The thread's index in its wave.
pub fn lane() -> usize {
    thread::index() % size()
}

/// The wave's index in its block.
pub fn index() -> usize {
    let index = sys::uniform((thread::index() / size()) as u32) as usize;
    // SAFETY: a thread's index is below the block's size.
    unsafe { core::hint::assert_unchecked(index < count()) };
    index
}

/// How many waves the block has.
pub fn count() -> usize {
    block::size().div_ceil(size())
}

pub(crate) fn last_lane() -> usize {
    if block::size().is_multiple_of(size()) {
        size() - 1
    } else {
        (block::size() - index() * size()).min(size()) - 1
    }
}

/// Every lane's vote, with lane `n`'s in bit `n`.
pub fn ballot(vote: bool) -> u64 {
    sys::ballot(vote)
}

/// Whether any lane votes `true`.
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every lane votes `true`.
pub fn all(vote: bool) -> bool {
    !any(!vote)
}

/// The value of the lane that this thread names, modulo [`size`]. A lane that a short wave lacks
/// gives an unspecified value.
///
/// ```
/// # use redwave_device::wave;
/// fn swap_with_neighbour(x: f32) -> f32 {
///     wave::shuffle(x, wave::lane() ^ 1)
/// }
/// ```
#[doc(alias = "__shfl")]
pub fn shuffle<T: Pod>(value: T, lane: usize) -> T {
    by_words(value, value, |word, _| {
        sys::shuffle(word, (lane % size()) as u32)
    })
}

/// As [`shuffle`], but faster, where the whole wave names the same lane. If it does not, the
/// value is that of a lane that one of them named.
pub fn broadcast<T: Pod>(value: T, lane: usize) -> T {
    by_words(value, value, |word, _| {
        sys::read_lane(word, (lane % size()) as u32)
    })
}

/// Combines the values of all lanes, and gives each lane the result.
pub fn reduce<T: Pod>(value: T, operator: impl Operator<T>) -> T {
    scan(value, operator).total
}

/// Combines the values of the lanes in order.
pub fn scan<T: Pod, O: Operator<T>>(value: T, _operator: O) -> Scan<T> {
    let mut inclusive = value;
    for step in 0..size().ilog2() {
        let before = by_words(inclusive, O::IDENTITY, |word, identity| {
            sys::scan_step(step, word, identity)
        });
        inclusive = O::combine(before, inclusive);
    }
    Scan {
        exclusive: by_words(inclusive, O::IDENTITY, |word, identity| {
            sys::previous_lane(word, identity)
        }),
        inclusive,
        total: broadcast(inclusive, last_lane()),
    }
}

/// Moves a value between lanes 32 bits at a time, with the matching bits of `other` at hand.
fn by_words<T: Pod>(mut value: T, other: T, exchange: impl Fn(u32, u32) -> u32) -> T {
    let (bytes, others) = (
        bytemuck::bytes_of_mut(&mut value),
        bytemuck::bytes_of(&other),
    );
    for start in (0..size_of::<T>().div_ceil(4)).map(|word| word * 4) {
        let len = (size_of::<T>() - start).min(4);
        let word_of = |bytes: &[u8]| {
            let mut word = [0; 4];
            word[..len].copy_from_slice(&bytes[start..start + len]);
            u32::from_le_bytes(word)
        };
        let word = exchange(word_of(bytes), word_of(others));
        bytes[start..start + len].copy_from_slice(&word.to_le_bytes()[..len]);
    }
    value
}
