//! The procedural macros of `redwave-device`, which documents them.

mod device;
mod function;
mod kernel;
mod launcher;
mod options;
mod parameter;
mod print;

use proc_macro::TokenStream;
use quote::quote;

/// Re-exported by `redwave-device`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = syn::parse_macro_input!(item as syn::ItemFn);
    let output = match syn::parse(options).and_then(|it| kernel::Kernel::new(it, &function)) {
        Ok(kernel) => [
            function::function(&kernel),
            device::entry_points(&kernel),
            launcher::launcher(&kernel),
        ]
        .into_iter()
        .collect(),
        // The function stays after an error, so that its users give no further ones.
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#function #error)
        }
    };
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
