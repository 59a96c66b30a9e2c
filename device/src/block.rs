//! The calling thread's block (AMD's workgroup).
//!
//! All of a block's threads must call [`barrier`], [`sync`], [`reduce`] and the scans together.

use bytemuck::Pod;

use crate::{
    grid::{self, Dim3},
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
    Dim3::from_fn(position_along)
}

/// The block's index, below [`grid::blocks`] whatever the grid's shape.
pub fn index() -> usize {
    let row = position_along(2) * grid::blocks_along(1) + position_along(1);
    row as usize * grid::blocks_along(0) as usize + position_along(0) as usize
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
    const { check_fits_scratch::<T>() };
    scan_threads(value, operator).total
}

/// Combines the values of the block's threads in the order of their indices. `T` may have up to
/// 16 bytes.
pub fn scan<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    const { check_fits_scratch::<T>() };
    scan_threads(value, operator)
}

/// As [`scan`] with one value for each wave, which is its last lane's. All of a wave's lanes get
/// the same result.
pub fn scan_waves<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    const { check_fits_scratch::<T>() };
    scan_last_lanes(value, operator)
}

/// Each public function calls this itself, so that the error points at its caller.
const fn check_fits_scratch<T>() {
    assert!(
        size_of::<T>() <= 16 && align_of::<T>() <= 16,
        "a block combines values of at most 16 bytes"
    );
}

fn scan_threads<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    let in_wave = wave::scan(value, operator);
    if wave::count() == 1 {
        return in_wave;
    }
    let waves = scan_last_lanes(in_wave.inclusive, operator);
    Scan {
        exclusive: O::combine(waves.exclusive, in_wave.exclusive),
        inclusive: O::combine(waves.exclusive, in_wave.inclusive),
        total: waves.total,
    }
}

/// `T` must have passed [`check_fits_scratch`].
fn scan_last_lanes<T: Pod, O: Operator<T>>(value: T, operator: O) -> Scan<T> {
    let (waves, own_wave) = (wave::count(), wave::index());
    let (mut exclusive, mut total) = (O::IDENTITY, wave::broadcast(value, wave::last_lane()));
    let own = total;
    if waves > 1 {
        let slots = sys::block_scratch((waves * size_of::<T>()) as u32).cast::<T>();
        if wave::lane() == wave::last_lane() {
            // SAFETY: the scratch has a slot per wave, and this is its wave's only writer.
            unsafe { slots.add(thread::index() / wave::size()).write(value) };
        }
        sys::shared_barrier();
        // SAFETY: every wave wrote its slot before the barrier.
        let value_of = |wave: usize| unsafe { slots.add(wave.min(waves - 1)).read() };

        if size().is_multiple_of(wave::size()) {
            // Every wave has a lane for each slot.
            let scan = wave::scan_first(waves, waves, value_of(wave::lane()), operator);
            total = scan.total;
            if own_wave > 0 {
                exclusive = wave::broadcast(scan.inclusive, own_wave - 1);
            }
        } else {
            total = value_of(0);
            for wave in 1..waves {
                if wave == own_wave {
                    exclusive = total;
                }
                total = O::combine(total, value_of(wave));
            }
        }
    }
    Scan {
        exclusive,
        inclusive: O::combine(exclusive, own),
        total,
    }
}
