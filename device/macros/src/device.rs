//! What the builder needs of a kernel: per instance, a body to wrap and a description.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use redwave_abi::{DEFAULT_STACK_BYTES, MAX_BLOCK_THREADS, MAX_STACK_BYTES, symbol};
use syn::{ext::IdentExt, spanned::Spanned};

use crate::{
    kernel::{Instance, Kernel, generic_arguments, on_gpu},
    parameter::{local, parts},
};

/// The generic part compiles on the host too, so that a bad parameter is an error there as well.
pub(crate) fn entry_points(kernel: &Kernel<'_>) -> TokenStream {
    let (name, own_arguments) = (
        &kernel.function.sig.ident,
        generic_arguments(&kernel.generics),
    );
    let (generics, _, where_clause) = kernel.generics.split_for_impl();

    let locals = Vec::from_iter((kernel.parameters.iter().enumerate()).map(
        |(index, parameter)| {
            format_ident!(
                "parameter_{index}",
                span = Span::mixed_site().located_at(parameter.span)
            )
        },
    ));
    let (arguments, parameters) = (local("arguments"), &kernel.parameters);
    let real_types = parameters
        .iter()
        .map(|it| it.real_type(&quote_spanned!(it.span=> '_)));
    let unpacked = parameters.iter().map(|it| it.unpack(&arguments));
    let (description, parts) = (describe(kernel), parts_function(kernel));
    let instances = kernel
        .instances
        .iter()
        .map(|it| export_instance(kernel, it));
    let template = kernel.template().map(|template| {
        quote! {
            unsafe impl #generics redwave_device::__private::Template for #template<#own_arguments> #where_clause {
                const PARTS: redwave_device::__private::parts::Part = __redwave_parts::<#own_arguments>();
                const DESCRIPTION: redwave_device::__private::Description<0> = __redwave_describe::<#own_arguments>();

                unsafe fn run(#arguments: redwave_device::__private::Arguments) {
                    unsafe { __redwave_unpack::<#own_arguments>(#arguments) }
                }
            }
        }
    });

    quote! {
        #[allow(dead_code, unused, clippy::all)]
        const _: () = {
            // Here each parameter's lifetime is abstract and unlike the others', so the kernel
            // can neither keep one nor confuse two.
            unsafe fn __redwave_call #generics(#(#locals: #real_types),*) #where_clause {
                unsafe { #name::<#own_arguments>(#(#locals),*) }
            }

            unsafe fn __redwave_unpack #generics(mut #arguments: redwave_device::__private::Arguments) #where_clause {
                unsafe { __redwave_call::<#own_arguments>(#(#unpacked),*) }
            }

            #parts

            /// All but the parameters.
            const fn __redwave_describe #generics() -> redwave_device::__private::Description<0> #where_clause {
                #description
            }

            #(#instances)*
            #template
        };
    }
}

/// A function that gives the kernel's parameters as one `Part`.
pub(crate) fn parts_function(kernel: &Kernel<'_>) -> TokenStream {
    let (generics, _, where_clause) = kernel.generics.split_for_impl();
    let parts = parts(&kernel.parameters);
    quote! {
        const fn __redwave_parts #generics() -> redwave_device::__private::parts::Part #where_clause {
            #parts
        }
    }
}

/// An expression for the kernel's [`redwave_abi::Description`], without its parameters.
fn describe(kernel: &Kernel<'_>) -> TokenStream {
    let (fingerprint, contract) = (kernel.fingerprint, u64::from(kernel.contract));
    let axes = (0..3).map(|axis| {
        kernel
            .block
            .get(axis)
            .map_or(quote!(0), |size| quote!((#size) as u64))
    });
    let block_check = kernel.block.first().map(|first| {
        let (sizes, most) = (&kernel.block, u64::from(MAX_BLOCK_THREADS));
        let message = format!("a block has from 1 to {most} threads");
        quote_spanned! {first.span()=>
            ::core::assert!(::core::matches!(1 #(* (#sizes) as u64)*, 1..=#most), #message);
        }
    });
    let stack_check = kernel.stack.as_ref().map(|bytes| {
        let most = u64::from(MAX_STACK_BYTES);
        let message = format!("a stack has from 16 to {most} bytes");
        quote_spanned!(bytes.span()=> ::core::assert!(::core::matches!((#bytes) as u64, 16..=#most), #message);)
    });
    let stack =
        (kernel.stack.as_ref()).map_or(quote!(#DEFAULT_STACK_BYTES), |bytes| quote!(#bytes));
    let min_blocks = kernel
        .min_blocks
        .as_ref()
        .map_or(quote!(0), |count| quote!(#count));
    quote! {
        #block_check
        #stack_check
        redwave_device::__private::Description {
            fingerprint: #fingerprint, block: [#(#axes),*], contract: #contract, stack: (#stack) as u64,
            min_blocks: (#min_blocks) as u64, parameters: [],
        }
    }
}

fn export_instance(kernel: &Kernel<'_>, Instance { suffix, arguments }: &Instance) -> TokenStream {
    let function = kernel.function.sig.ident.unraw();
    export(
        &format!(".{}.{function}.{suffix}", kernel.key),
        &quote!(__redwave_parts::<#(#arguments),*>()),
        &quote!(__redwave_describe::<#(#arguments),*>()),
        &quote!(__redwave_unpack::<#(#arguments),*>),
    )
}

/// The two symbols by which the builder finds a kernel. `name` is `.key.function.instance`, and the
/// module's path before it tells a crate's kernels from each other and from those of its dependencies.
pub(crate) fn export(
    name: &str,
    parts: &TokenStream,
    described: &TokenStream,
    unpack: &TokenStream,
) -> TokenStream {
    let (description, body, on_gpu) = (symbol!(description), symbol!(body), on_gpu());
    quote! {
        const _: () = {
            const __REDWAVE_PARTS: redwave_device::__private::parts::Part = #parts;

            #[cfg_attr(#on_gpu, unsafe(export_name = ::core::concat!(#description, ::core::module_path!(), #name)))]
            static __REDWAVE_DESCRIPTION: redwave_device::__private::Description<{ __REDWAVE_PARTS.count() }> =
                #described.with(&__REDWAVE_PARTS);

            #[cfg(#on_gpu)]
            #[unsafe(export_name = ::core::concat!(#body, ::core::module_path!(), #name))]
            unsafe extern "C" fn __redwave_body(arguments: *const *const u8) {
                unsafe { #unpack(redwave_device::__private::Arguments(arguments)) }
            }
        };
    }
}
