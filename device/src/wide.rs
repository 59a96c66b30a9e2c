//! Reading and writing a run of elements in accesses of up to 16 bytes.

use core::hint::select_unpredictable;

use bytemuck::Pod;

/// AMD's wide accesses work at any address. NVIDIA's must be aligned to their size.
pub(crate) const NEEDS_ALIGNMENT: bool = cfg!(target_arch = "nvptx64");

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

/// As [`read`] at any address, by reading the aligned 16 bytes on both sides of each part.
///
/// # Safety
/// `run` must be valid for reading, and so must a whole `R` before it and one after it.
pub(crate) unsafe fn read_shifted<R: Pod>(run: *const R) -> R {
    if const { alignment::<R>() < 16 || align_of::<R>() >= 16 } {
        // SAFETY: by the caller's promise.
        return unsafe { run.read() };
    }
    // The mask tells the compiler when the shift is one of whole words.
    let shift = (run.addr() % 16) & !(align_of::<R>() - 1);
    let (first, mut values) = (run.wrapping_byte_sub(shift).cast::<[u32; 4]>(), R::zeroed());
    let parts = bytemuck::bytes_of_mut(&mut values).as_chunks_mut::<16>().0;
    for (index, part) in parts.iter_mut().enumerate() {
        // SAFETY: both are aligned, and within 16 bytes of the run.
        let [low, high] = [index, index + 1].map(|index| unsafe { read(first.add(index)) });
        *part = bytemuck::cast(realign(low, high, shift));
    }
    values
}

/// The 16 bytes from byte `shift` on, of `low` and then `high`. `shift` must be below 16.
pub fn realign([a, b, c, d]: [u32; 4], [e, f, g, h]: [u32; 4], shift: usize) -> [u32; 4] {
    let pick = |bit: usize, far, near| select_unpredictable(shift & bit != 0, far, near);
    let [a, b, c, d, e, f] =
        [(c, a), (d, b), (e, c), (f, d), (g, e), (h, f)].map(|(far, near)| pick(8, far, near));
    let [a, b, c, d, e] =
        [(b, a), (c, b), (d, c), (e, d), (f, e)].map(|(far, near)| pick(4, far, near));
    [(b, a), (c, b), (d, c), (e, d)]
        .map(|(high, low)| ((u64::from(high) << 32 | u64::from(low)) >> (shift % 4 * 8)) as u32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn realigning_picks_consecutive_bytes() {
        let bytes: [u8; 32] = core::array::from_fn(|index| index as u8);
        let [low, high] = bytemuck::cast(bytes);
        for shift in 0..16 {
            let picked = super::realign(low, high, shift);
            assert_eq!(bytemuck::bytes_of(&picked), &bytes[shift..][..16]);
        }
    }
}
