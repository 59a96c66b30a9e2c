//! Chooses at run time whether to use the CPU's vector units.

/// Whether code that is built for the vector units can run here.
#[derive(Clone, Copy, Debug)]
pub(super) struct VectorUnits(bool);

/// Builds a function for the vector units.
macro_rules! for_vector_units {
    ($function:item) => {
        #[cfg_attr(
            target_arch = "x86_64",
            target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")
        )]
        $function
    };
}
pub(super) use for_vector_units;

impl VectorUnits {
    pub(super) fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            let vectors = has!("avx2") && has!("fma") && has!("f16c");
            Self(vectors && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt"))
        }
        #[cfg(not(target_arch = "x86_64"))]
        Self(true)
    }

    pub(super) fn exist(self) -> bool {
        self.0
    }

    /// Calls the better of two copies of `work`. It and what it calls must be `#[inline(always)]`
    /// to be built twice.
    #[inline(always)]
    pub(super) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        for_vector_units! {
            #[inline(never)]
            unsafe fn vectorised<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
        }
        #[inline(never)]
        fn baseline<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if self.0 {
            // SAFETY: `detect` found the features that it is built for.
            unsafe { vectorised(work) }
        } else {
            baseline(work)
        }
    }
}

/// Starts to bring the line at `address` into the cache. Any address will do.
#[inline(always)]
pub(super) fn prefetch(address: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address as usize));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
