//! The calling thread's block (AMD's workgroup).
//!
//! All of a block's threads must call [`barrier`], [`sync`], [`reduce`] and the scans together, or
//! the kernel panics.

use bytemuck::Pod;
use redwave_abi::SHARED_ALIGN;

use crate::{
    grid::{self, Dim3, Indices},
    operator::{Operator, Scan},
    shared::Advance,
    sys, thread, wave,
};

pub(crate) fn size_along(axis: u32) -> u32 {
    match sys::declared_block_size(axis) {
        0 => sys::block_size(axis),
        size => size,
    }
}

pub(crate) fn position_along(axis: u32) -> u32 {
    if axis < sys::grid_axes() {
        sys::block_position(axis)
    } else {
        0
    }
}

/// How many threads the block has along each axis.
#[doc(alias = "blockDim")]
pub fn shape() -> Dim3 {
    Dim3::from_fn(size_along)
}

/// How many threads the block has.
pub fn size() -> usize {
    (size_along(0) * size_along(1) * size_along(2)) as usize
}

/// The block's position in the grid.
#[doc(alias = "blockIdx")]
pub fn position() -> Dim3 {
    Dim3::position(position_along)
}

/// The block's index, below [`grid::blocks`] whatever the grid's shape.
pub fn index() -> usize {
    let row = position_along(2) * grid::blocks_along(1) + position_along(1);
    row as usize * grid::blocks_along(0) as usize + position_along(0) as usize
}

/// The indices that fall to this thread when its block strides over `0..len`, or over a range.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn sum_of_squares(row: &[f32]) -> f32 {
///     block::reduce(block::stride(row.len()).map(|i| row[i] * row[i]).sum(), Sum)
/// }
/// # assert_eq!(sum_of_squares(&[1.0, 2.0]), 5.0);
/// ```
pub fn stride(indices: impl Indices) -> impl Iterator<Item = usize> {
    grid::every(indices, thread::index(), size())
}

/// Waits for the whole block. Every access to memory before it is seen by the block after it.
#[doc(alias = "__syncthreads")]
pub fn barrier() {
    sys::barrier();
}

/// Waits for the whole block, and moves one [`Shared`](crate::shared::Shared) array, or a tuple of
/// them, on to the next phase. It orders shared memory only, so global loads stay in flight.
pub fn sync<S: Advance>(shared: S) -> S::Next {
    sys::shared_barrier();
    // SAFETY: the whole block has just given up the same arrays at this barrier.
    unsafe { shared.advance() }
}

/// Combines the values of all the block's threads, and gives each thread the result.
///
/// ```
/// # use redwave_device::prelude::*;
/// let threads = block::reduce(1_u32, Sum);
/// assert_eq!(threads as usize, block::size());
/// ```
pub fn reduce<T: Pod>(value: T, operator: impl Operator<T>) -> T {
    scan_threads(value, operator).total
}

/// Combines the values of the block's threads in the order of their indices.
pub fn scan<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    scan_threads(value, operator)
}

/// As [`scan`] with one value for each wave, which is its last lane's. All of a wave's lanes get
/// the same result.
pub fn scan_waves<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    scan_last_lanes(value, operator)
}

fn scan_threads<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    sys::whole_block();
    let in_wave = wave::scan(value, operator);
    if wave::count() == 1 {
        return with_uniform_total::<T, O>(in_wave);
    }
    let waves = scan_last_lanes(in_wave.inclusive, operator);
    Scan {
        exclusive: O::combine(waves.exclusive, in_wave.exclusive),
        inclusive: O::combine(waves.exclusive, in_wave.inclusive),
        total: waves.total,
    }
}

fn scan_last_lanes<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    sys::whole_block();
    let (waves, own_wave) = (wave::count(), wave::index());
    let own = wave::read_lane(value, wave::last_lane());
    let (mut exclusive, mut total) = (O::IDENTITY, own);
    if waves > 1 {
        let is_last_lane = wave::lane() == wave::last_lane();
        let slot = is_last_lane.then(|| thread::index() / wave::size());
        // SAFETY: each wave has one last lane.
        let [of_lanes_wave] = unsafe { exchange(value, slot, [wave::lane()]) };
        let lanes = waves.min(wave::last_lane() + 1);
        let scan = wave::scan_first(lanes, waves, of_lanes_wave, operator);

        let short_wave = size() % wave::size();
        if short_wave == 0 || short_wave >= waves {
            total = scan.total;
            if own_wave > 0 {
                exclusive = wave::read_lane(scan.inclusive, own_wave - 1);
            }
        } else {
            // The last wave has too few lanes to scan the waves' totals, so the first wave's results
            // go to all of them through shared memory.
            let slot = Some(thread::index()).filter(|&index| index < waves);
            let wanted = [own_wave.saturating_sub(1), waves - 1];
            // SAFETY: the block has a thread of each index below the number of its waves.
            let [before, all] = unsafe { exchange(scan.inclusive, slot, wanted) };
            // This frees the slots here. Otherwise the builder would add a barrier for that to
            // the common path as well.
            sys::shared_barrier();
            total = all;
            if own_wave > 0 {
                exclusive = before;
            }
        }
    }
    with_uniform_total::<T, O>(Scan {
        exclusive,
        inclusive: O::combine(exclusive, own),
        total,
    })
}

/// Puts `value` in this thread's `slot`, if it has one, and gives the values of the `wanted` slots,
/// or of the last for one that is beyond it.
///
/// All is read before any operator runs, since that could start an exchange of its own.
///
/// # Safety
/// There is a slot for each wave. Exactly one thread must name each, and none any other.
unsafe fn exchange<T: Pod, const N: usize>(
    value: T,
    slot: Option<usize>,
    wanted: [usize; N],
) -> [T; N] {
    let waves = wave::count();
    let slots = sys::block_scratch(waves as u32, size_of::<T>() as u32).cast::<T>();
    let is_aligned = align_of::<T>() <= SHARED_ALIGN as usize;
    if let Some(slot) = slot {
        // SAFETY: there is memory for this slot, and this is its only writer.
        unsafe {
            match is_aligned {
                true => slots.add(slot).write(value),
                false => slots.add(slot).write_unaligned(value),
            }
        }
    }
    sys::shared_barrier();
    // SAFETY: every slot was written before the barrier.
    wanted.map(|slot| unsafe {
        match (slots.add(slot.min(waves - 1)), is_aligned) {
            (slot, true) => slot.read(),
            (slot, false) => slot.read_unaligned(),
        }
    })
}

/// Lets the builder prove that a branch on the total keeps the block together.
fn with_uniform_total<T: Pod, O: Operator<T>>(mut scan: Scan<T>) -> Scan<T> {
    if O::PURE.is_some() {
        // SAFETY: every wave has combined the same values, with a function of nothing else.
        let same = |word, _| unsafe { sys::same_in_block(word) };
        scan.total = wave::by_words(scan.total, scan.total, same);
    }
    scan
}
