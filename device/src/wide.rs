//! Reading and writing a run of elements in accesses of up to 16 bytes.

use bytemuck::Pod;

/// AMD's wide accesses work at any address. NVIDIA's must be aligned to their size.
const NEEDS_ALIGNMENT: bool = cfg!(target_arch = "nvptx64");

/// The alignment that the widest accesses to a whole `R` need.
const fn alignment<R>() -> usize {
    if NEEDS_ALIGNMENT {
        1 << (size_of::<R>() | 16).trailing_zeros()
    } else {
        1
    }
}

/// Whether a run at this address can be accessed with [`read`] and [`write`].
pub(crate) fn is_aligned<R>(run: *const R) -> bool {
    run.addr().is_multiple_of(alignment::<R>())
}

/// Evaluates `$access` with `$run` cast to a wrapper whose type tells the compiler its alignment.
macro_rules! as_aligned {
    (|$run:ident: $type:ty| $access:expr) => {
        as_aligned!(|$run: $type| $access, 2 4 8 16)
    };
    (|$run:ident: $type:ty| $access:expr, $($bytes:literal)*) => {
        match alignment::<$type>() {
            $($bytes => {
                #[repr(C, align($bytes))]
                struct Aligned<R>(R);
                let $run = $run as *mut Aligned<$type>;
                $access
            })*
            _ => {
                let $run = $run as *mut ($type,);
                $access
            }
        }
    };
}

/// # Safety
/// `run` must be [aligned](is_aligned), and valid for reading.
pub(crate) unsafe fn read<R: Pod>(run: *const R) -> R {
    // SAFETY: by the caller's promise.
    as_aligned!(|run: R| unsafe { (*run).0 })
}

/// # Safety
/// `run` must be [aligned](is_aligned), and valid for writing.
pub(crate) unsafe fn write<R: Pod>(run: *mut R, values: R) {
    // SAFETY: by the caller's promise.
    as_aligned!(|run: R| unsafe { (*run).0 = values })
}
