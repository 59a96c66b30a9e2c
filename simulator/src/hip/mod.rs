//! HIP's C functions: each checks its arguments as HIP does, and then turns to the runtime.

mod control;
mod copy;
mod device;
mod event;
mod fill;
mod functions;
mod graph;
mod launch;
mod memory;
mod module;
mod properties;
mod status;
mod stream;
mod types;

pub use std::ffi::c_char;
use std::ffi::c_void;

pub use status::print_findings;
pub use types::{Callback, Handle, HostFn, In, LaunchParams, Out, Pointer, Text};

use crate::runtime::{Code, Locked, Result, Runtime, contain_panic, thread};

/// What a call does to the set of live handles.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Allocates,
    Releases,
}

/// Runs one HIP call and gives its `hipError_t`.
fn call(name: &str, effect: Option<Effect>, body: &dyn Fn(&mut Locked) -> Result) -> u32 {
    let result = contain_panic(|| {
        if thread::IS_WORKER.get() {
            return Err(Code::NotSupported.because("a host function or callback must not call HIP"));
        }
        let mut runtime = Runtime::lock()?;
        if !control::must_fail() {
            return body(&mut runtime);
        }
        if effect == Some(Effect::Releases) {
            body(&mut runtime)?;
        }
        let code = if effect == Some(Effect::Allocates) {
            Code::OutOfMemory
        } else {
            Code::Unknown
        };
        Err(code.because("the failure that `redwaveSimFailCall` asked for"))
    });
    status::conclude(name, result)
}

macro_rules! define {
    (
        hip { $($name:ident($($argument:ident: $type:ty),*) = $body:path $(, $effect:ident)?;)* }
        plain { $($plain:ident($($input:ident: $input_type:ty),*) -> $output:ty = $plain_body:path;)* }
    ) => {
        $(
            /// # Safety
            /// The arguments must be what HIP asks for.
            #[allow(non_snake_case, reason = "this is HIP's name")]
            pub unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
                let effect = None $(.or(Some(Effect::$effect)))?;
                call(stringify!($name), effect, &|runtime| $body(runtime, $($argument),*))
            }
        )*
        $(
            /// # Safety
            /// The arguments must be what HIP asks for.
            #[allow(non_snake_case, reason = "this is HIP's name")]
            pub unsafe extern "C" fn $plain($($input: $input_type),*) -> $output {
                $plain_body($($input),*)
            }
        )*

        pub(crate) fn symbol(name: &str) -> Option<*const c_void> {
            match name {
                $(stringify!($name) => Some($name as *const c_void),)*
                $(stringify!($plain) => Some($plain as *const c_void),)*
                _ => None,
            }
        }
    };
}

crate::c_functions!(define);
