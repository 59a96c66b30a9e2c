//! A drop-in HIP library that runs AMD GPU code on the CPU.
//!
//! It exports the simulator's functions under HIP's names, and prints each finding on standard
//! error. Rust programs use `redwave-sim-core` instead, which exports no symbol.

use redwave_sim_core::hip::{
    self, Callback, Handle, HostFn, In, LaunchParams, Out, Pointer, Text, c_char,
};

macro_rules! export {
    (
        hip { $($name:ident $arguments:tt = $_body:path $(, $_effect:ident)?;)* }
        plain { $($plain:ident $inputs:tt -> $output:ty = $_plain_body:path;)* }
    ) => {
        $(export!($name $arguments -> u32);)*
        $(export!($plain $inputs -> $output);)*
    };
    ($name:ident($($argument:ident: $type:ty),*) -> $output:ty) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $output {
            hip::print_findings();
            // SAFETY: the caller's obligations are the same.
            unsafe { hip::$name($($argument),*) }
        }
    };
}

redwave_sim_core::c_functions!(export);
