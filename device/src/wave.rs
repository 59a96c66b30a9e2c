//! The calling thread's wave (NVIDIA's warp): 32 or 64 threads with consecutive indices.
//!
//! A block's last wave is short if the block's size is not a multiple of [`size`]. All of a wave's
//! lanes must call the functions that exchange values together, or the kernel panics.

use bytemuck::Pod;

use crate::{
    block,
    grid::{self, Indices},
    operator::{Operator, Scan},
    sys, thread, unroll,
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

/// The indices that fall to this lane when its wave strides over `0..len`, or over a range.
pub fn stride(indices: impl Indices) -> impl Iterator<Item = usize> {
    grid::every(indices, lane(), last_lane() + 1)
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

/// The lanes whose `value` has the same low `BITS` bits as this lane's, in the form of a [`ballot`].
/// Each bit costs about four instructions.
///
/// ```
/// # use redwave_device::wave;
/// /// Whether no earlier lane has this byte.
/// fn is_first_with(byte: u8) -> bool {
///     wave::count_before(wave::matching::<8>(byte.into())) == 0
/// }
/// # assert!(is_first_with(7));
/// ```
#[doc(alias = "__match_any_sync")]
pub fn matching<const BITS: usize>(value: u32) -> u64 {
    const { assert!(BITS <= 32, "a `u32` has 32 bits") };
    sys::whole_wave();
    let halves = |lanes: u64| [lanes as u32, (lanes >> 32) as u32];
    let mut different = [0; 2];
    unroll::<BITS>(|bit| {
        // This lane's vote on the bit, as a mask of 32 copies and as a `bool`. Either polarity works,
        // so each vendor gets the one that takes it fewest instructions.
        let (own, vote) = if cfg!(target_arch = "nvptx64") {
            let is_clear = value & 1 << bit == 0;
            (if is_clear { u32::MAX } else { 0 }, is_clear)
        } else {
            let own = sys::kept(((value << (31 - bit)).cast_signed() >> 31).cast_unsigned());
            (own, own != 0)
        };
        let [low, high] = halves(ballot(vote));
        different = [different[0] | low ^ own, different[1] | high ^ own];
    });
    let [low, high] = halves(u64::MAX >> (63 - last_lane()));
    let lanes = u64::from(high & !different[1]) << 32 | u64::from(low & !different[0]);
    // SAFETY: this lane is in the wave, and differs from itself in no bit.
    unsafe { core::hint::assert_unchecked(lanes != 0) };
    lanes
}

/// How many of `lanes`, in the form of a [`ballot`], come before this lane.
#[doc(alias = "mbcnt")]
pub fn count_before(lanes: u64) -> usize {
    sys::lanes_before(lanes) as usize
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
    sys::whole_wave();
    by_words(value, value, |word, _| {
        sys::shuffle(word, (lane % size()) as u32)
    })
}

/// As [`shuffle`], but faster, where the whole wave names the same lane. If it does not, the
/// value is that of a lane that one of them named.
pub fn broadcast<T: Pod>(value: T, lane: usize) -> T {
    // The builder counts on all lanes getting one value, which NVIDIA promises only of a lane that exists.
    read_lane(value, (lane % size()).min(last_lane()))
}

/// As [`broadcast`], of a lane that exists.
pub(crate) fn read_lane<T: Pod>(value: T, lane: usize) -> T {
    sys::whole_wave();
    by_words(value, value, |word, _| {
        sys::read_lane(word, (lane % size()) as u32)
    })
}

/// Combines the values of all lanes, and gives each lane the result.
pub fn reduce<T: Pod>(value: T, operator: impl Operator<T>) -> T {
    scan(value, operator).total
}

/// Combines the values of the lanes in order.
pub fn scan<T: Pod>(value: T, operator: impl Operator<T>) -> Scan<T> {
    scan_first(last_lane() + 1, size(), value, operator)
}

/// A scan over the first `lanes` lanes, of which there are at `most` so many.
pub(crate) fn scan_first<T: Pod, O: Operator<T>>(
    lanes: usize,
    most: usize,
    value: T,
    _operator: O,
) -> Scan<T> {
    sys::whole_wave();
    // If LLVM reassociated the last step with the caller's arithmetic, the lane move and the
    // operation would no longer fuse into one DPP instruction.
    let kept = |value: T| by_words(value, value, |word, _| sys::kept(word));
    let mut inclusive = value;
    for step in 0..size().ilog2() {
        if 1 << step >= most {
            break;
        }
        let before = by_words(inclusive, O::IDENTITY, |word, identity| {
            sys::scan_step(step, word, identity)
        });
        inclusive = O::combine(before, inclusive);
    }
    let inclusive = kept(inclusive);
    Scan {
        exclusive: O::undo(inclusive, value).unwrap_or_else(|| {
            by_words(inclusive, O::IDENTITY, |word, identity| {
                sys::previous_lane(word, identity)
            })
        }),
        inclusive,
        total: read_lane(inclusive, lanes - 1),
    }
}

/// Moves a value between lanes 32 bits at a time, with the matching bits of `other` at hand.
pub(crate) fn by_words<T: Pod>(mut value: T, other: T, exchange: impl Fn(u32, u32) -> u32) -> T {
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
