//! Kernels over types that differ between the host and the GPU. This file is compiled for both.

use redwave_device::prelude::*;

macro_rules! differing {
    ($($name:ident: $host:ty, $gpu:ty;)*) => {$(
        #[cfg(target_os = "linux")]
        pub(crate) type $name = $host;
        #[cfg(not(target_os = "linux"))]
        pub(crate) type $name = $gpu;
    )*};
}

differing! {
    MoreAligned: [u64; 2], Aligned16;
    FarMoreAligned: [Aligned16; 2], Aligned32;
    Longer: u32, u64;
    Word: [u32; 2], u64;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "redwave_device::bytemuck")]
#[repr(C, align(16))]
pub(crate) struct Aligned16([u64; 2]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "redwave_device::bytemuck")]
#[repr(C, align(32))]
pub(crate) struct Aligned32([u64; 4]);

#[kernel]
pub(crate) fn aligned_slice(_x: &[MoreAligned]) {}

#[kernel]
pub(crate) fn aligned_output(_x: Output<MoreAligned>) {}

#[kernel]
pub(crate) fn aligned_per_thread(_x: Output<MoreAligned, PerThread>) {}

#[kernel]
pub(crate) fn aligned_view(_x: View2d<MoreAligned>) {}

#[kernel]
pub(crate) fn aligned_plane(_x: Output2d<MoreAligned>) {}

#[kernel]
pub(crate) fn aligned_word(_x: &[Word]) {}

#[kernel]
pub(crate) fn aligned_value(_x: FarMoreAligned) {}

#[kernel]
pub(crate) fn longer_slice(_x: &[Longer]) {}

#[kernel]
pub(crate) fn longer_value(_x: Longer) {}

#[kernel]
pub(crate) fn longer_atomics(_x: Atomics<Longer>) {}

#[kernel]
pub(crate) fn longer_shared(_x: Shared<[Longer]>) {}

/// Here the differences do no harm. It gives the sum of its inputs, and of how far each is from
/// being aligned.
#[kernel(block = 1)]
pub(crate) fn harmless(
    odd: u8,
    value: MoreAligned,
    wide: &[u128],
    _bytes: Shared<[u8]>,
    fixed: Shared<[FarMoreAligned; 1]>,
    sized: Shared<[MoreAligned]>,
    out: Output<u128>,
) {
    use redwave_device::bytemuck::cast;

    fn misalignment<T>(place: &T) -> u128 {
        (core::hint::black_box(core::ptr::from_ref(place).addr()) % align_of::<T>()) as u128
    }
    let (fixed, sized) = block::sync((fixed.fill(|_| cast([value; 2])), sized.fill(|_| value)));
    let [first, _]: [u128; 2] = cast(fixed[0]);
    for (_, out) in out {
        *out = u128::from(odd) + wide[0] + first + cast::<_, u128>(sized[0]);
        *out += misalignment(&wide[0]) + misalignment(&fixed[0]) + misalignment(&sized[0]);
    }
}
