//! The C functions, opened at run time, with integer codes and integer enums.
//!
//! Nothing here is checked. [`Runtime::hip`](crate::Runtime::hip) gives the table that the safe layer uses.

/// Declares a table of C functions that return a code, and how to fill it.
macro_rules! function_table {
    (
        $(#[$attribute:meta])*
        $table:ident
        required { $($name:ident($($parameter:ty),*);)* }
        optional { $($extra:ident($($extra_parameter:ty),*);)* }
    ) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        #[non_exhaustive]
        pub struct $table {
            $(
                #[doc = concat!("`", stringify!($name), "`.")]
                pub $name: unsafe extern "C" fn($($parameter),*) -> $crate::raw::Code,
            )*
            $(
                #[doc = concat!("`", stringify!($extra), "`, if the library has it.")]
                pub $extra: Option<unsafe extern "C" fn($($extra_parameter),*) -> $crate::raw::Code>,
            )*
            library: $crate::raw::Library,
        }

        impl $table {
            /// Looks the functions up in `library`.
            ///
            /// # Errors
            /// [`Error::MissingSymbol`](crate::Error::MissingSymbol) if a required one is absent.
            pub fn new(library: $crate::raw::Library) -> $crate::Result<Self> {
                Ok(Self {
                    $($name: {
                        let address = library.require(stringify!($name))?;
                        // SAFETY: whoever made the `Library` vouched that each name has its documented C type.
                        unsafe {
                            std::mem::transmute::<
                                *const std::ffi::c_void,
                                unsafe extern "C" fn($($parameter),*) -> $crate::raw::Code,
                            >(address)
                        }
                    },)*
                    $($extra: library.symbol(stringify!($extra)).map(|address| {
                        // SAFETY: as above.
                        unsafe {
                            std::mem::transmute::<
                                *const std::ffi::c_void,
                                unsafe extern "C" fn($($extra_parameter),*) -> $crate::raw::Code,
                            >(address)
                        }
                    }),)*
                    library,
                })
            }

            /// The library behind the table, in which any other symbol can be looked up.
            pub fn library(&self) -> &$crate::raw::Library {
                &self.library
            }
        }

        impl std::fmt::Debug for $table {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($table)).field(&self.library).finish()
            }
        }
    };
}

pub mod code;
#[cfg(feature = "nvidia")]
pub mod cuda;
pub mod hip;
mod library;
pub mod rccl;

pub use library::Library;

/// What a HIP or CUDA function returns. The values are in [`code`].
pub type Code = u32;
