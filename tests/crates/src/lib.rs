//! Other people's `no_std` crates, and `core`'s sorts, inside kernels.
//!
//! A case is a function from [`Words`] to [`Words`]. Its kernel calls it once in each thread, and the
//! suite calls it on the CPU.

#![no_std]

mod collections;
mod floats;
mod hashes;
mod random;
mod sorts;
mod text;
mod words;

use redwave_device::prelude::*;
pub use words::Words;

/// One function, for both sides.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[derive(Debug)]
pub struct Case {
    /// Its path in this crate.
    pub name: &'static str,
    /// The function itself.
    pub on_cpu: fn(&Words) -> Words,
    /// Queues it for each of the inputs.
    pub launch: fn(&Kernels, &redwave::Stream, &Buffer, &mut Buffer) -> redwave::Result<()>,
}

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
type Buffer = redwave::DeviceBuffer<Words>;

/// Declares a kernel for each function and for each length to sort, and lists them all.
macro_rules! cases {
    ($($module:ident::{$($(#[$only:meta])? $function:ident),* $(,)?};)* [$($length:literal)*]) => {
        $($(
            $(#[$only])?
            #[kernel(block = 64)]
            fn $function(inputs: &[Words], outputs: Output<Words, PerThread>) {
                if let Some((i, output)) = outputs.element() {
                    *output = $module::$function(&inputs[i]);
                }
            }
        )*)*

        #[kernel(block = 64, instances($($length),*))]
        fn sort<const N: usize>(inputs: &[Words], outputs: Output<Words, PerThread>) {
            if let Some((i, output)) = outputs.element() {
                *output = sorts::sort::<N>(&inputs[i]);
            }
        }

        /// Every case.
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        pub const CASES: &[Case] = &[
            $($($(#[$only])? cases!(@case concat!(stringify!($module), "::", stringify!($function)), $module::$function, Kernels::$function),)*)*
            $(cases!(@case concat!("sorts::length_", $length), sorts::sort::<$length>, Kernels::sort::<$length>),)*
        ];
    };
    (@case $name:expr, $on_cpu:expr, $launcher:expr) => {
        Case {
            name: $name,
            on_cpu: $on_cpu,
            launch: |kernels, stream, inputs, outputs| {
                $launcher(kernels, stream, redwave::Grid::covering(inputs.len()), inputs, outputs)
            },
        }
    };
}

cases! {
    collections::{heapless_queues};
    floats::{glam_transforms, libm_f32, libm_f64, nalgebra_decompositions, nalgebra_rotations, num_complex_arithmetic};
    hashes::{blake3_hash, chacha20_cipher, crc_checksums, sha2_256, siphasher_hashes, xxhash_3};
    random::{rand_distributions, rand_philox, rand_xoshiro_seeding};
    sorts::{by_comparison, by_key, of_any_length, select_nth};
    text::{base64_round_trip, #[cfg(feature = "formatted-floats")] formatted_floats, formatted_integers, formatted_structs, itoa_digits, ryu_digits, strings};
    // The lengths to sort. From 33 on, all take the same recursive code.
    [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24
     25 26 27 28 29 30 31 32 49]
}

redwave_device::kernels!();
