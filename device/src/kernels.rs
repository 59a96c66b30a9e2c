//! The host's handle on a kernel crate.

/// Declares `Kernels` and `load` at the root of a kernel crate, whose build script must call
/// `redwave_build::embed()`.
///
/// `load(&device)` gives a `Kernels`, which has one launching method per [`kernel`](crate::kernel).
#[macro_export]
macro_rules! kernels {
    ($(@$unbuilt:ident)?) => {
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        pub use __redwave_kernels::{Kernels, load};

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        mod __redwave_kernels {
            use ::redwave::{Device, Module, Result, __private::Signature};

            type Embedded = (&'static [u8], &'static [&'static Signature]);
            $crate::__embedded!($($unbuilt)?);

            /// This crate's kernels, loaded on one device.
            #[derive(Clone, Debug)]
            pub struct Kernels(Module);

            // SAFETY: the field is private to this module, where only `from_image` sets it.
            unsafe impl ::redwave::__private::Launchers for Kernels {}

            /// Loads this crate's kernels on `device`.
            pub fn load(device: &Device) -> Result<Kernels> {
                // SAFETY: the builder made this bundle from the same source as the launchers.
                unsafe { Kernels::from_image(device, Kernels::bundle()) }
            }

            impl Kernels {
                /// The offload bundle that the build embedded.
                pub fn bundle() -> &'static [u8] {
                    embedded().0
                }

                /// Loads the kernels from another code object or bundle. One whose kernels do not
                /// have this crate's signatures and fingerprints is refused.
                ///
                /// # Safety
                /// The machine code in `image` must be what the builder makes of this crate.
                pub unsafe fn from_image(device: &Device, image: &[u8]) -> Result<Self> {
                    // SAFETY: by the caller's promise.
                    unsafe { ::redwave::__private::load(device, image, embedded().1) }.map(Self)
                }

                /// The module that holds the kernels and the crate's globals.
                pub fn module(&self) -> &Module {
                    &self.0
                }
            }
        }
    };
}

/// Defines `embedded()`. Samples that are compiled without a build script have an empty bundle.
#[doc(hidden)]
#[macro_export]
macro_rules! __embedded {
    () => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/redwave.rs"));
    };
    (unbuilt) => {
        fn embedded() -> Embedded {
            (&[], &[])
        }
    };
}
