//! The kernel as a plain function, which host tests and other kernels may call.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, Ident, ext::IdentExt, parse_quote};

use crate::{
    kernel::{Kernel, on_gpu},
    spelling::Form,
};

/// The function as written. On the host, one that declares its block runs for each of its threads.
pub(crate) fn function(kernel: &Kernel<'_>) -> TokenStream {
    let original = kernel.function;
    // The host has no way to make these, so it cannot call the function at all.
    let needs_a_gpu = (kernel.parameters.iter()).any(|it| {
        matches!(
            it.form,
            Form::Atomics { .. } | Form::Shared | Form::DynamicShared
        )
    });
    if kernel.block.is_empty() || needs_a_gpu || original.sig.constness.is_some() {
        return original.to_token_stream();
    }

    // Hygienic, so that the body sees only its own copies.
    let hidden = |name: &Ident| {
        let mut name = name.clone();
        name.set_span(Span::mixed_site().located_at(name.span()));
        name
    };
    let names: Vec<_> = kernel
        .parameters
        .iter()
        .map(|it| hidden(&it.name))
        .collect();
    let mut on_host = original.clone();
    for (input, name) in on_host.sig.inputs.iter_mut().zip(&names) {
        if let FnArg::Typed(input) = input {
            input.attrs.clear();
            *input.pat = parse_quote!(#name);
        }
    }

    let threads = (kernel.parameters.iter().zip(&names))
        .filter_map(|(parameter, name)| parameter.least_threads(&quote!(#name)));
    let axes = (0..3).map(|axis| {
        kernel
            .block
            .get(axis)
            .map_or(quote!(1), |size| quote!((#size) as u32))
    });
    let (name, inputs, body) = (
        original.sig.ident.unraw().to_string(),
        &original.sig.inputs,
        &original.block,
    );
    let (thread, on_gpu) = (Ident::new("__redwave_thread", Span::mixed_site()), on_gpu());
    on_host.block.stmts = parse_quote! {
        let #thread = |#inputs| #body;
        #[allow(unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks)]
        redwave_device::__private::run_threads(
            #name,
            [#(#axes),*],
            0_usize #(.max(#threads))*,
            // As on a GPU, every thread gets a copy of each argument, and none has a destructor.
            || unsafe { #thread(#(::core::ptr::read(&#names)),*) },
        );
    };
    quote! {
        #[cfg(#on_gpu)]
        #original

        #[cfg(not(#on_gpu))]
        #on_host
    }
}
