//! Hopper's `wgmma`, in which a group of four waves adds a product of 64 rows.
//!
//! It runs on its own, and its sums must be left alone from [`begin`] until they have been [held](hold) after a [`wait`].

use super::{Accumulator, Half, Left, Right, SIZE, Side, each, fragment::Words, panel::Raw};

unsafe extern "C" {
    #[link_name = redwave_abi::symbol!(primitive matrix_has_groups)]
    pub(super) safe fn exists() -> bool;
    /// Orders earlier uses of registers before the products. The whole block must call it.
    #[link_name = redwave_abi::symbol!(primitive matrix_begin_products)]
    pub(super) safe fn begin();
    /// Makes a batch of the products since [`begin`].
    #[link_name = redwave_abi::symbol!(primitive matrix_end_products)]
    pub(super) safe fn end();
    /// Waits for all batches, or all but the latest.
    #[link_name = redwave_abi::symbol!(primitive matrix_wait_for_products)]
    pub(super) safe fn wait(lags: bool);
    /// A bit for each lane that is running, found anew at each call.
    #[link_name = redwave_abi::symbol!(primitive matrix_active_lanes)]
    pub(super) safe fn active_lanes() -> u32;
    /// Keeps the compiler from moving a use of these eight sums across it.
    #[link_name = redwave_abi::symbol!(primitive matrix_hold)]
    safe fn hold_one(sums: &mut Accumulator);
    #[link_name = redwave_abi::symbol!(primitive matrix_shared_address)]
    safe fn shared_address(place: *mut u8) -> u32;
    #[link_name = redwave_abi::symbol!(primitive matrix_group_product)]
    fn of_panels(
        sums: *mut Accumulator,
        width: u32,
        is_brain: bool,
        a: u64,
        a_is_turned: bool,
        b: u64,
        b_is_turned: bool,
    );
    #[link_name = redwave_abi::symbol!(primitive matrix_group_product_of_words)]
    fn of_words(
        sums: *mut Accumulator,
        width: u32,
        is_brain: bool,
        a: &Words,
        b: u64,
        b_is_turned: bool,
    );
}

/// Makes a point in the program before which the first `count` accumulators are written, and after which they are read.
pub(super) fn hold(sums: &mut [Accumulator], count: usize) {
    each(count, |index| hold_one(&mut sums[index]));
}

/// Adds one step's product of 64 lines of `a`, from `line` on, and all of `b`.
///
/// # Safety
/// See [`add_words_product`]. The same holds for `a`, whose lines must exist.
pub(super) unsafe fn add_product<T: Half, const A: bool, const B: bool>(
    sums: &mut [Accumulator],
    (a, line): (Raw<Left, A>, usize),
    b: Raw<Right, B>,
    step: usize,
) {
    let (left, right) = (describe(a, line, step), describe(b, 0, step));
    // SAFETY: by the caller's promise.
    unsafe {
        of_panels(
            sums.as_mut_ptr(),
            b.lines as u32,
            T::IS_BRAIN,
            left,
            A,
            right,
            !B,
        )
    };
}

/// The same, where each wave has its 16 lines of `a` in registers.
///
/// # Safety
/// `b` must have 64, 128 or 256 lines, each with a column of `sums`, and a multiple of 64 steps, among them
/// these 16. It must be aligned to 1024, and valid for reading until the product has been waited for.
pub(super) unsafe fn add_words_product<T: Half, const B: bool>(
    sums: &mut [Accumulator],
    a: &Words,
    b: Raw<Right, B>,
    step: usize,
) {
    // SAFETY: by the caller's promise.
    unsafe {
        of_words(
            sums.as_mut_ptr(),
            b.lines as u32,
            T::IS_BRAIN,
            a,
            describe(b, 0, step),
            !B,
        )
    };
}

/// A matrix descriptor of PTX, for the part of a panel from `line` and from the fragments of `step` on.
fn describe<S: Side, const IS_TRANSPOSED: bool>(
    panel: Raw<S, IS_TRANSPOSED>,
    line: usize,
    step: usize,
) -> u64 {
    const ROW_BYTES: usize = 128;
    const SWIZZLE_OF_128_BYTES: u64 = 1 << 62;

    let (x, y) = match Raw::<S, IS_TRANSPOSED>::ROWS_ARE_LINES {
        true => (step * SIZE, line),
        false => (line, step * SIZE),
    };
    let column_bytes = panel.stored().1 * ROW_BYTES;
    let offset = x / 64 * column_bytes + y * ROW_BYTES + x % 64 * 2;
    // Its fields count units of 16 bytes: the address, and the distances to the next column and to the next eight rows.
    let low = shared_address(panel.first) % (1 << 18) / 16
        + (offset / 16 + ((column_bytes / 16) << 16)) as u32;
    SWIZZLE_OF_128_BYTES | (8 * ROW_BYTES as u64 / 16) << 32 | u64::from(low)
}
