//! What every algorithm's macro does: reading a declaration, and writing its kernels and its method.

use bytemuck::CheckedBitPattern;

/// A declaration's closure, with the values that it takes from the host. `Arguments` is a tuple.
pub trait Function<Arguments>: CheckedBitPattern {
    /// Its result.
    type Output;

    /// Calls it.
    fn call(self, arguments: Arguments) -> Self::Output;
}

/// Reads `name(values) = function, more`, declares the function as the type `__Function`, and calls
/// the macro `$then` with `@ [head] [the closure's parameter types] -> result; more`.
#[doc(hidden)]
#[macro_export]
macro_rules! __declare {
    (
        $then:ident $(#[$doc:meta])* $vis:vis $name:ident $(($($value:ident: $Value:ty),* $(,)?))?
        = |$($x:tt: $X:ty),+| -> $Output:ty $body:block $(, $($more:tt)*)?
    ) => {
        const _: () = {
            use $crate::__private::redwave_device;

            #[derive(Clone, Copy, redwave_device::prelude::CheckedBitPattern)]
            #[repr(C)]
            struct __Function {
                $($($value: $Value),*)?
            }

            impl $crate::__private::Function<($($X,)+)> for __Function {
                type Output = $Output;

                fn call(self, ($($x,)+): ($($X,)+)) -> $Output {
                    let Self { $($($value),*)? } = self;
                    $body
                }
            }

            $crate::$then! {
                @ [$(#[$doc])* $vis $name($($($value: $Value),*)?)] [$($X),+] -> $Output; $($($more)*)?
            }
        };
    };
    (
        $then:ident $(#[$doc:meta])* $vis:vis $name:ident $(($($values:tt)*))?
        = |$($x:tt: $X:ty),+| $body:expr $(, $($more:tt)*)?
    ) => {
        $crate::__declare! {
            $then $(#[$doc])* $vis $name $(($($values)*))? = |$($x: $X),+| -> bool { $body } $(, $($more)*)?
        }
    };
    ($then:ident $(#[$doc:meta])* $vis:vis $name:ident = $T:ty $(, $($more:tt)*)?) => {
        $crate::__declare! {
            $then $(#[$doc])* $vis $name = |element: $T| -> $T { element } $(, $($more)*)?
        }
    };
    ($then:ident $($other:tt)*) => {
        ::core::compile_error!(::core::concat!(
            "this does not fit any form of `", ::core::stringify!($then), "!`, which its documentation lists. ",
            "A declaration starts as `name = Type` or `name = |x: Type| -> Result { … }`"
        ));
    };
}

/// Compiles the instances in `$kernels`, and gives `Kernels` a method that passes them, the
/// declaration's function and its own parameters to the host function `$run` of the algorithm's file.
#[doc(hidden)]
#[macro_export]
#[allow(clippy::crate_in_macro_def, reason = "`Kernels` is the caller's")]
macro_rules! __method {
    (
        [$(#[$doc:meta])* $vis:vis $name:ident($($value:ident: $Value:ty),*)]
        $file:ident::$run:ident($($parameter:ident: $Parameter:ty),*)
        $kernels:tt
    ) => {
        const _: () = {
            use $crate::algorithm::$file as __file;

            redwave_device::instances!($name as __instances $kernels);

            #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
            impl crate::Kernels {
                $(#[$doc])*
                #[allow(clippy::too_many_arguments)]
                $vis fn $name(
                    &self,
                    stream: &$crate::__private::Stream,
                    $($parameter: $Parameter,)*
                    $($value: $Value),*
                ) -> $crate::Result {
                    __file::$run(&__instances(self), stream, __Function { $($value),* }, $($parameter),*)
                }
            }
        };
    };
}
