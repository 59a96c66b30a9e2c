//! What compiled Rust expects of a C library.

/// Comparing slices calls `memcmp`.
#[unsafe(export_name = "__redwave_replaces.memcmp")]
unsafe extern "C" fn compare_bytes(left: *const u8, right: *const u8, len: usize) -> i32 {
    // SAFETY: as for `memcmp`, both have `len` bytes.
    let difference =
        |index: usize| unsafe { i32::from(*left.add(index)) - i32::from(*right.add(index)) };
    (0..len)
        .map(difference)
        .find(|&difference| difference != 0)
        .unwrap_or(0)
}

/// LLVM computes NVIDIA's `%` through a rounded quotient, which is not exact as Rust's is.
#[cfg(target_arch = "nvptx64")]
#[unsafe(export_name = "__redwave_remainder_f32")]
extern "C" fn remainder_f32(x: f32, y: f32) -> f32 {
    libm::fmodf(x, y)
}

#[cfg(target_arch = "nvptx64")]
#[unsafe(export_name = "__redwave_remainder_f64")]
extern "C" fn remainder_f64(x: f64, y: f64) -> f64 {
    libm::fmod(x, y)
}
