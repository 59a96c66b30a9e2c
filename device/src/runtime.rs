//! What compiled Rust expects of its runtime libraries.

use redwave_abi::symbol;

/// Comparing slices calls `memcmp`.
#[unsafe(export_name = concat!(symbol!(stand_in), "memcmp"))]
unsafe extern "C" fn compare_bytes(left: *const u8, right: *const u8, len: usize) -> i32 {
    // SAFETY: as for `memcmp`, both have `len` bytes.
    let difference =
        |index: usize| unsafe { i32::from(*left.add(index)) - i32::from(*right.add(index)) };
    (0..len)
        .map(difference)
        .find(|&difference| difference != 0)
        .unwrap_or(0)
}

/// LLVM expands only the unchecked casts from floats to 128-bit integers.
macro_rules! saturating_casts {
    ($($intrinsic:literal: $float:ty => $integer:ty,)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!(symbol!(stand_in), "llvm.", $intrinsic, ".sat.i128.", stringify!($float)))]
            fn cast(x: $float) -> $integer {
                // The maximum rounds up, to a power of two or to infinity.
                if x >= <$integer>::MAX as $float {
                    <$integer>::MAX
                } else if x > <$integer>::MIN as $float {
                    // SAFETY: it is in range, and not NaN.
                    unsafe { x.to_int_unchecked() }
                } else if x.is_nan() {
                    0
                } else {
                    <$integer>::MIN
                }
            }
        };
    )*};
}

saturating_casts! {
    "fptosi": f32 => i128,
    "fptosi": f64 => i128,
    "fptoui": f32 => u128,
    "fptoui": f64 => u128,
}
