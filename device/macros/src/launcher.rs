//! The host's side of a kernel: a method of the crate's `Kernels`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, ext::IdentExt, parse_quote};

use crate::{
    kernel::{Instance, Kernel, on_gpu},
    parameter::{Kind, Parameter},
};

pub(crate) fn launcher(kernel: &Kernel<'_>) -> TokenStream {
    let function = kernel.function;
    let (name, visibility, safety) = (&function.sig.ident, &function.vis, &function.sig.safety);
    let documentation = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    let (inputs, pushes): (Vec<_>, Vec<_>) = kernel.parameters.iter().filter_map(argument).unzip();
    let tilings = kernel.parameters.iter().filter_map(Parameter::tiling);
    // Hygienic, so that a parameter may have one of these names.
    let [stream, grid, launch] =
        ["stream", "grid", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
    let on_gpu = on_gpu();

    let mut generics = function.sig.generics.clone();
    let (signature, instance_trait) = if generics.params.is_empty() {
        let constant = constant_name(&kernel.instances[0]);
        (quote!(Self::#constant), TokenStream::new())
    } else {
        let (trait_name, arguments) = (trait_name(name), kernel.own_arguments());
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: #trait_name<#arguments>));
        (
            quote!(<Self as #trait_name<#arguments>>::SIGNATURE),
            instance_trait(kernel, &trait_name),
        )
    };
    let (generics, _, where_clause) = generics.split_for_impl();
    let signatures = signatures(kernel);

    quote! {
        #instance_trait

        #[cfg(not(#on_gpu))]
        #[allow(non_upper_case_globals, non_snake_case, unused_mut, clippy::all)]
        const _: () = {
            #signatures

            impl crate::Kernels {
                #(#documentation)*
                #visibility #safety fn #name #generics(&self, #stream: &::redwave::Stream, #grid: ::redwave::Grid, #(#inputs),*) -> ::redwave::Result<()> #where_clause {
                    let () = <Self as ::redwave::__private::Launchers>::DECLARED;
                    let #grid = ::redwave::__private::fit_grid(#grid, Self::module(self), #signature, &[#(#tilings),*]);
                    let mut #launch = ::redwave::__private::Launch::new(Self::module(self), #signature, #stream, #grid);
                    #(#launch.#pushes;)*
                    unsafe { #launch.submit() }
                }
            }
        };
    }
}

/// The launcher's parameter, and the call that hands it to the launch.
fn argument(parameter: &Parameter) -> Option<(TokenStream, TokenStream)> {
    let Parameter { name, element, .. } = parameter;
    let shared = |bound: TokenStream, push: TokenStream| {
        (
            quote!(#name: impl ::redwave::arg::#bound<#element>),
            quote!(#push(&#name)),
        )
    };
    let exclusive = |bound: TokenStream, push: TokenStream| {
        (
            quote!(mut #name: impl ::redwave::arg::#bound<#element>),
            quote!(#push(&mut #name)),
        )
    };
    Some(match parameter.kind {
        Kind::Shared => return None,
        Kind::Value => (quote!(#name: #element), quote!(value(&#name))),
        Kind::DynamicShared => (
            quote!(#name: usize),
            quote!(dynamic_shared::<#element>(#name)),
        ),
        Kind::Slice => shared(quote!(Read), quote!(read)),
        Kind::View2d => shared(quote!(Read2d), quote!(read_2d)),
        Kind::Atomics if parameter.device_scoped => {
            exclusive(quote!(DeviceWrite), quote!(device_write))
        }
        Kind::Output | Kind::OutputPerThread | Kind::Atomics => {
            exclusive(quote!(Write), quote!(write))
        }
        Kind::Output2d => exclusive(quote!(Write2d), quote!(write_2d)),
    })
}

/// A constant per instance, which the builder's generated code lists for `load` to check.
fn signatures(kernel: &Kernel<'_>) -> TokenStream {
    let (generics, _, where_clause) = kernel.function.sig.generics.split_for_impl();
    let (count, fingerprint) = (kernel.parameters.len(), kernel.fingerprint);
    let parameters = kernel.parameters.iter().map(|parameter| {
        let kind = parameter.recorded_kind();
        let layout = parameter.layout();
        quote!(::redwave::__private::Parameter { kind: #kind, size: #layout.0, align: #layout.1 })
    });
    let constants = kernel.instances.iter().map(|instance| {
        let (constant, Instance { symbol, arguments }) = (constant_name(instance), instance);
        quote! {
            pub(crate) const #constant: &'static ::redwave::__private::Signature = &::redwave::__private::Signature {
                name: #symbol,
                fingerprint: #fingerprint,
                parameters: &__redwave_parameters::<#(#arguments),*>(),
            };
        }
    });
    quote! {
        const fn __redwave_parameters #generics() -> [::redwave::__private::Parameter; #count] #where_clause {
            [#(#parameters),*]
        }

        impl crate::Kernels {
            #(#constants)*
        }
    }
}

/// The bound by which a generic launcher takes only the listed instances.
fn instance_trait(kernel: &Kernel<'_>, trait_name: &Ident) -> TokenStream {
    let (name, visibility, on_gpu) = (&kernel.function.sig.ident, &kernel.function.vis, on_gpu());
    let parameters = kernel
        .function
        .sig
        .generics
        .params
        .iter()
        .map(|parameter| match parameter {
            syn::GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
            other => quote!(#other),
        });
    let documentation = format!(
        "The generic arguments for which `Kernels` has an instance of `{name}`.\n\n# Safety\nOnly `#[kernel]` implements this."
    );
    let (message, note) = (
        format!("kernel `{name}` has no such instance"),
        "add it to the kernel's `instances(…)`",
    );
    let implementations = kernel.instances.iter().map(|instance| {
        let (constant, arguments) = (constant_name(instance), &instance.arguments);
        quote! {
            #[cfg(not(#on_gpu))]
            unsafe impl #trait_name<#(#arguments),*> for crate::Kernels {
                const SIGNATURE: &'static ::redwave::__private::Signature = Self::#constant;
            }
        }
    });
    quote! {
        #[cfg(not(#on_gpu))]
        #[doc = #documentation]
        #[allow(clippy::missing_safety_doc)]
        #[diagnostic::on_unimplemented(message = #message, note = #note)]
        #visibility unsafe trait #trait_name<#(#parameters),*> {
            #[doc(hidden)]
            const SIGNATURE: &'static ::redwave::__private::Signature;
        }

        #(#implementations)*
    }
}

fn constant_name(instance: &Instance) -> Ident {
    format_ident!("__signature_{}", instance.symbol)
}

/// `vector_add` has `HasVectorAdd`.
fn trait_name(kernel: &Ident) -> Ident {
    let capitalise = |word: &str| {
        word.get(..1)
            .map(|first| first.to_ascii_uppercase() + &word[1..])
    };
    format_ident!(
        "Has{}",
        kernel
            .unraw()
            .to_string()
            .split('_')
            .filter_map(capitalise)
            .collect::<String>()
    )
}
