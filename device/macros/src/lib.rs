//! The procedural macros of `redwave-device`, which documents them.
//!
//! Their output names that crate as `redwave_device`, with no leading `::`. Its prelude exports
//! that name, so a manifest may give the dependency another.

mod checked;
mod device;
mod fields;
mod function;
mod kernel;
mod launcher;
mod lifetimes;
mod options;
mod parameter;
mod plain_data;
mod print;
mod spelling;
mod template;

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
            match kernel.template() {
                Some(name) => template::handle(&kernel, &name),
                None => launcher::launcher(&kernel),
            },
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
pub fn instances(input: TokenStream) -> TokenStream {
    expand(input, template::instances)
}

/// Re-exported by `redwave-device`.
#[proc_macro]
pub fn println(input: TokenStream) -> TokenStream {
    expand(input, print::expand)
}

/// Re-exported by `redwave-device`.
#[proc_macro_derive(Parameter)]
pub fn parameter(input: TokenStream) -> TokenStream {
    expand(input, fields::derive)
}

/// Re-exported by `redwave-device`.
#[proc_macro_derive(Pod, attributes(bytemuck))]
pub fn pod(input: TokenStream) -> TokenStream {
    expand(input, plain_data::pod)
}

/// Re-exported by `redwave-device`.
#[proc_macro_derive(Zeroable, attributes(bytemuck, zeroable))]
pub fn zeroable(input: TokenStream) -> TokenStream {
    expand(input, plain_data::zeroable)
}

/// Re-exported by `redwave-device`.
#[proc_macro_derive(CheckedBitPattern, attributes(bytemuck))]
pub fn checked_bit_pattern(input: TokenStream) -> TokenStream {
    expand(input, checked::derive)
}

fn expand<T: syn::parse::Parse>(
    input: TokenStream,
    expansion: fn(T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let output = syn::parse(input).and_then(expansion);
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
