//! The host's side of a kernel: a method of the crate's `Kernels`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, Ident, ext::IdentExt, parse_quote};

use crate::{
    device::parts_function,
    kernel::{Instance, Kernel, generic_arguments, on_gpu, upper_camel_case},
    parameter::{Parameter, local},
    spelling::Form,
};

pub(crate) fn launcher(kernel: &Kernel<'_>) -> TokenStream {
    let (name, on_gpu) = (&kernel.name, on_gpu());
    let mut generics = kernel.generics.clone();
    let (signature, instance_trait) = if generics.params.is_empty() {
        let constant = constant_name(&symbol(kernel, &kernel.instances[0]));
        (quote!(Self::#constant), TokenStream::new())
    } else {
        let trait_name = format_ident!("Has{}", upper_camel_case(name));
        let arguments = generic_arguments(&generics);
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: #trait_name<#arguments>));
        (
            quote!(<Self as #trait_name<#arguments>>::SIGNATURE),
            instance_trait(kernel, &trait_name),
        )
    };
    let module = quote!({
        let () = <Self as ::redwave::__private::Launchers>::DECLARED;
        Self::module(self)
    });
    let method = method(kernel, name, &generics, (&module, &signature));
    let signatures = signatures(kernel);

    quote! {
        #instance_trait

        #[cfg(not(#on_gpu))]
        #[allow(non_upper_case_globals, non_snake_case, unused_mut, clippy::all)]
        const _: () = {
            #signatures

            impl crate::Kernels {
                #method
            }
        };
    }
}

/// The method that launches a kernel, given expressions for its module and its signature.
pub(crate) fn method(
    kernel: &Kernel<'_>,
    name: &Ident,
    generics: &Generics,
    (module, signature): (&TokenStream, &TokenStream),
) -> TokenStream {
    let function = kernel.function;
    let (visibility, safety) = (&function.vis, &function.sig.safety);
    let documentation = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    let [stream, grid, launch] = ["stream", "grid", "launch"].map(local);
    let arguments = kernel
        .parameters
        .iter()
        .filter_map(|it| argument(it, &launch));
    let (inputs, pushes): (Vec<_>, Vec<_>) = arguments.unzip();
    let (generics, _, where_clause) = generics.split_for_impl();
    quote! {
        #(#documentation)*
        #visibility #safety fn #name #generics(&self, #stream: &::redwave::Stream, #grid: ::redwave::Grid, #(#inputs),*) -> ::redwave::Result<()> #where_clause {
            let mut #launch = ::redwave::__private::Launch::new(#module, #signature, #stream, #grid);
            #(#pushes)*
            unsafe { #launch.submit() }
        }
    }
}

/// The launcher's parameter, and the statements that hand it to the launch.
fn argument(parameter: &Parameter, launch: &Ident) -> Option<(TokenStream, TokenStream)> {
    let Parameter { name, element, .. } = parameter;
    if let Some(lending) = parameter.lending() {
        let (bound, push) = (
            &lending.bound,
            parameter.lend(&lending, &quote!(#name), launch),
        );
        return Some((quote!(mut #name: impl #bound), push));
    }
    Some(match parameter.form {
        Form::Shared => return None,
        Form::DynamicShared => (
            quote!(#name: usize),
            quote!(#launch.dynamic_shared::<#element>(#name);),
        ),
        // With a trait object, a bare `None` needs no annotation.
        Form::OptionalSlice => (
            quote!(#name: ::core::option::Option<&dyn ::redwave::arg::AnyRead<#element>>),
            quote!(#launch.optional(#name);),
        ),
        Form::Named => {
            let named = quote_spanned!(parameter.span=> <#element as ::redwave::arg::Parameter>);
            (
                quote_spanned!(parameter.span=> mut #name: #named::Argument<'_>),
                quote_spanned!(parameter.span=> #named::push(&mut #name, &mut #launch);),
            )
        }
        _ => (quote!(#name: #element), quote!(#launch.value(&#name);)),
    })
}

/// A constant per instance, which the builder's generated code lists for `load` to check.
fn signatures(kernel: &Kernel<'_>) -> TokenStream {
    let (parts, fingerprint) = (parts_function(kernel), kernel.fingerprint);
    let constants = kernel.instances.iter().map(|instance| {
        let arguments = &instance.arguments;
        signature(
            &symbol(kernel, instance),
            &quote!(__redwave_parts::<#(#arguments),*>()),
            &quote!(#fingerprint),
        )
    });
    quote! {
        #parts

        impl crate::Kernels {
            #(#constants)*
        }
    }
}

/// The bound by which a generic launcher takes only the listed instances.
fn instance_trait(kernel: &Kernel<'_>, trait_name: &Ident) -> TokenStream {
    let (name, visibility, on_gpu) = (&kernel.name, &kernel.function.vis, on_gpu());
    let parameters = kernel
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
        let (constant, arguments) = (
            constant_name(&symbol(kernel, instance)),
            &instance.arguments,
        );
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

/// The associated constant that has the signature of the kernel `symbol`.
pub(crate) fn signature(
    symbol: &str,
    parts: &TokenStream,
    fingerprint: &TokenStream,
) -> TokenStream {
    let constant = constant_name(symbol);
    quote! {
        pub(crate) const #constant: &'static ::redwave::__private::Signature = {
            const __REDWAVE_PARTS: redwave_device::__private::parts::Part = #parts;
            &::redwave::__private::Signature {
                name: #symbol,
                fingerprint: __REDWAVE_PARTS.fingerprint(#fingerprint),
                parameters: &__REDWAVE_PARTS.leaves::<{ __REDWAVE_PARTS.count() }>(),
            }
        };
    }
}

pub(crate) fn constant_name(symbol: &str) -> Ident {
    format_ident!("__signature_{symbol}")
}

fn symbol(kernel: &Kernel<'_>, instance: &Instance) -> String {
    format!("{}{}", kernel.name.unraw(), instance.suffix)
}
