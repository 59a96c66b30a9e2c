//! What the builder needs of a kernel: per instance, a body to wrap and a description.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use redwave_abi::{MAX_BLOCK_THREADS, symbol};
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
    let (description, count) = (describe(kernel), kernel.parameters.len());
    let instances = kernel
        .instances
        .iter()
        .map(|instance| export(kernel, instance));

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

            const fn __redwave_describe #generics() -> ::redwave_device::__private::Description<#count> #where_clause {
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

/// An expression for the kernel's [`redwave_abi::Description`].
fn describe(kernel: &Kernel<'_>) -> TokenStream {
    let (fingerprint, contract) = (kernel.fingerprint, u64::from(kernel.contract));
    let axes = (0..3).map(|axis| {
        kernel
            .block
            .get(axis)
            .map_or(quote!(0), |size| quote!((#size) as u64))
    });
    let check = kernel.block.first().map(|first| {
        let (sizes, most) = (&kernel.block, u64::from(MAX_BLOCK_THREADS));
        let message = format!("a block has from 1 to {most} threads");
        quote_spanned! {first.span()=>
            ::core::assert!(::core::matches!(1 #(* (#sizes) as u64)*, 1..=#most), #message);
        }
    });
    let parameters = kernel.parameters.iter().map(|parameter| {
        let (kind, layout) = (parameter.recorded_kind(), parameter.layout());
        quote! {
            ::redwave_device::__private::ParameterDescription { kind: (#kind) as u64, size: #layout.0 as u64, align: #layout.1 as u64 }
        }
    });
    quote! {
        #check
        ::redwave_device::__private::Description { fingerprint: #fingerprint, block: [#(#axes),*], contract: #contract, parameters: [#(#parameters),*] }
    }
}

/// The crate's name in the symbols tells its kernels from those of its dependencies.
fn export(kernel: &Kernel<'_>, instance: &Instance) -> TokenStream {
    let (Instance { symbol, arguments }, on_gpu) = (instance, on_gpu());
    let names: String = kernel
        .parameters
        .iter()
        .map(|parameter| format!(".{}", parameter.name.unraw()))
        .collect();
    let (description, body, count) = (symbol!(description), symbol!(body), kernel.parameters.len());
    let crate_name = quote!(::core::env!("CARGO_CRATE_NAME"));
    quote! {
        const _: () = {
            #[cfg_attr(#on_gpu, unsafe(export_name = ::core::concat!(#description, #crate_name, ".", #symbol, #names)))]
            static DESCRIPTION: ::redwave_device::__private::Description<#count> = __redwave_describe::<#(#arguments),*>();

            #[cfg(#on_gpu)]
            #[unsafe(export_name = ::core::concat!(#body, #crate_name, ".", #symbol))]
            unsafe extern "C" fn body(arguments: *const *const u8) {
                unsafe { __redwave_unpack::<#(#arguments),*>(::redwave_device::__private::Arguments(arguments)) }
            }
        };
    }
}
