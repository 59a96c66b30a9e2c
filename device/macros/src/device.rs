//! What the builder needs of a kernel: per instance, a body to wrap and a description.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ext::IdentExt, spanned::Spanned};

use crate::{
    kernel::{Instance, Kernel, on_gpu},
    parameter::{Kind, Parameter},
};

/// The generic part compiles on the host too, so that a bad parameter is an error there as well.
pub(crate) fn entry_points(kernel: &Kernel<'_>) -> TokenStream {
    let signature = &kernel.function.sig;
    let (name, own_arguments) = (&signature.ident, kernel.own_arguments());
    let (generics, _, where_clause) = signature.generics.split_for_impl();

    let locals: Vec<_> = kernel
        .parameters
        .iter()
        .enumerate()
        .map(|(index, parameter)| {
            format_ident!(
                "parameter_{index}",
                span = Span::mixed_site().located_at(parameter.real_type.span())
            )
        })
        .collect();
    let real_types = kernel
        .parameters
        .iter()
        .map(|parameter| &parameter.real_type);
    let unpacked = kernel.parameters.iter().map(unpack);
    let (description, words) = describe(kernel);
    let instances = kernel
        .instances
        .iter()
        .map(|instance| export(kernel, instance, words));

    quote! {
        #[allow(dead_code, unused, clippy::all)]
        const _: () = {
            // Here each parameter's lifetime is abstract and unlike the others', so the kernel
            // can neither keep one nor confuse two.
            unsafe fn __redwave_call #generics(#(#locals: #real_types),*) #where_clause {
                unsafe { #name::<#own_arguments>(#(#locals),*) }
            }

            unsafe fn __redwave_unpack #generics(mut arguments: ::redwave_device::__private::Arguments) #where_clause {
                unsafe { __redwave_call::<#own_arguments>(#(#unpacked),*) }
            }

            const fn __redwave_describe #generics() -> [u64; #words] #where_clause {
                #description
            }

            #(#instances)*
        };
    }
}

fn unpack(parameter: &Parameter) -> TokenStream {
    let element = &parameter.element;
    let method = match parameter.kind {
        Kind::Value => quote!(value::<#element>),
        Kind::Slice => quote!(slice::<#element>),
        Kind::Output | Kind::OutputPerThread => quote!(output::<#element, _>),
        Kind::Atomics => quote!(atomics::<#element, _>),
        Kind::View2d => quote!(view_2d::<#element>),
        Kind::Output2d => quote!(output_2d::<#element, _>),
        Kind::Shared => quote!(shared),
        Kind::DynamicShared => quote!(dynamic_shared::<#element>),
    };
    quote!(arguments.#method())
}

/// The fingerprint, the block's three axes (0 if left out), and each parameter's kind, size and
/// alignment; and how many words that makes.
fn describe(kernel: &Kernel<'_>) -> (TokenStream, usize) {
    let fingerprint = kernel.fingerprint;
    let axes = (0..3).map(|axis| {
        kernel
            .block
            .get(axis)
            .map_or(quote!(0), |size| quote!((#size) as u64))
    });
    let check = kernel.block.first().map(|first| {
        let sizes = &kernel.block;
        quote_spanned! {first.span()=>
            ::core::assert!(::core::matches!(1 #(* (#sizes) as u64)*, 1..=1024), "a block has from 1 to 1024 threads");
        }
    });
    let parameters = kernel.parameters.iter().map(|parameter| {
        let (kind, layout) = (
            parameter.recorded_kind(|kind| (kind as u64).into_token_stream()),
            parameter.layout(),
        );
        quote!(#kind, #layout.0 as u64, #layout.1 as u64)
    });
    (
        quote!(#check [#fingerprint, #(#axes,)* #(#parameters,)*]),
        4 + 3 * kernel.parameters.len(),
    )
}

/// The crate's name in the symbols tells its kernels from those of its dependencies.
fn export(kernel: &Kernel<'_>, instance: &Instance, words: usize) -> TokenStream {
    let (Instance { symbol, arguments }, on_gpu) = (instance, on_gpu());
    let names: String = kernel
        .parameters
        .iter()
        .map(|parameter| format!(".{}", parameter.name.unraw()))
        .collect();
    let crate_name = quote!(::core::env!("CARGO_CRATE_NAME"));
    quote! {
        const _: () = {
            #[cfg_attr(#on_gpu, unsafe(export_name = ::core::concat!("__redwave_description.", #crate_name, ".", #symbol, #names)))]
            static DESCRIPTION: [u64; #words] = __redwave_describe::<#(#arguments),*>();

            #[cfg(#on_gpu)]
            #[unsafe(export_name = ::core::concat!("__redwave_body.", #crate_name, ".", #symbol))]
            unsafe extern "C" fn body(arguments: *const *const u8) {
                unsafe { __redwave_unpack::<#(#arguments),*>(::redwave_device::__private::Arguments(arguments)) }
            }
        };
    }
}
