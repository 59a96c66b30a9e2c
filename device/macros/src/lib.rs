//! The procedural macros of `redwave-device`, which documents them.

mod device;
mod kernel;
mod launcher;
mod options;
mod parameter;
mod print;

use proc_macro::TokenStream;
use quote::ToTokens;

/// Re-exported by `redwave-device`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = syn::parse_macro_input!(item as syn::ItemFn);
    // The function stays after an error, so that its users give no further ones.
    let mut output = function.to_token_stream();
    match syn::parse(options).and_then(|options| kernel::Kernel::new(options, &function)) {
        Ok(kernel) => output.extend([device::entry_points(&kernel), launcher::launcher(&kernel)]),
        Err(error) => output.extend(error.into_compile_error()),
    }
    output.into()
}

/// Re-exported by `redwave-device`.
#[proc_macro]
pub fn println(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(print::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
