//! Kernels whose instances other crates choose: `#[kernel(template)]` and `instances!`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{
    Field, FieldsNamed, Generics, Ident, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

use crate::{
    device,
    kernel::{Kernel, fingerprint, generic_arguments, on_gpu},
    launcher,
};

/// The type that stands for a template. On the host a value of it is a loaded instance.
pub(crate) fn handle(kernel: &Kernel<'_>, name: &Ident) -> TokenStream {
    let (visibility, on_gpu) = (&kernel.function.vis, on_gpu());
    let (generics, _, where_clause) = kernel.generics.split_for_impl();
    let arguments = generic_arguments(&kernel.generics);
    let types = kernel.generics.type_params().map(|it| &it.ident);
    let documentation = format!(
        "An instance of the kernel `{}`, which `instances!` makes.",
        kernel.function.sig.ident.unraw()
    );
    let method = launcher::method(
        kernel,
        &Ident::new("launch", Span::call_site()),
        &Generics::default(),
        (&quote!(self.0.module()), &quote!(self.0.signature())),
    );
    quote! {
        #[cfg(#on_gpu)]
        #[doc = #documentation]
        #[allow(clippy::all)]
        #visibility struct #name #generics(::core::marker::PhantomData<fn() -> (#(#types,)*)>) #where_clause;

        #[cfg(not(#on_gpu))]
        #[doc = #documentation]
        #visibility struct #name #generics(::redwave::__private::Instance<Self>) #where_clause;

        #[cfg(not(#on_gpu))]
        #[allow(unused_mut, clippy::all)]
        const _: () = {
            impl #generics ::core::convert::From<::redwave::__private::Instance<Self>> for #name<#arguments> #where_clause {
                fn from(instance: ::redwave::__private::Instance<Self>) -> Self {
                    Self(instance)
                }
            }

            impl #generics #name<#arguments> #where_clause {
                #method
            }
        };
    }
}

/// The input of `instances!`: `name { kernel: Template<…>, … }`, perhaps with `as function` after the name.
pub(crate) struct Instances {
    name: Ident,
    function: Ident,
    kernels: FieldsNamed,
}

impl Parse for Instances {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name: Ident = input.parse()?;
        let function = input.parse::<Option<Token![as]>>()?.map(|_| input.parse());
        Ok(Self {
            function: function.unwrap_or_else(|| Ok(name.clone()))?,
            name,
            kernels: input.parse()?,
        })
    }
}

pub(crate) fn instances(
    Instances {
        name,
        function,
        kernels,
    }: Instances,
) -> syn::Result<TokenStream> {
    if !name.to_string().is_ascii() {
        return Err(syn::Error::new(
            name.span(),
            "a kernel's name must be ASCII",
        ));
    }
    let (mut exports, mut signatures, mut loaded) = (Vec::new(), Vec::new(), Vec::new());
    for Field { ident, ty, .. } in &kernels.named {
        let suffix = ident.as_ref().map(Ident::unraw);
        let symbol = format!("{}_{}", name.unraw(), quote!(#suffix));
        let template = quote!(<#ty as redwave_device::__private::Template>);
        // The instance's text stands in for its generic arguments.
        let text = fingerprint(&quote!(#ty));
        let described = quote!(#template::DESCRIPTION.instance(#text));
        let (parts, constant) = (quote!(#template::PARTS), launcher::constant_name(&symbol));
        exports.push(device::export(
            &format!(".{text:x}.{symbol}."),
            &parts,
            &described,
            &quote!(#template::run),
        ));
        signatures.push(launcher::signature(
            &symbol,
            &parts,
            &quote!(#described.fingerprint),
        ));
        loaded.push(quote! {
            ::core::convert::From::from(unsafe {
                ::redwave::__private::Instance::<#ty>::new(crate::Kernels::module(kernels), crate::Kernels::#constant)
            })
        });
    }
    let (types, on_gpu) = (kernels.named.iter().map(|it| &it.ty), on_gpu());
    Ok(quote! {
        #(#exports)*

        #[cfg(not(#on_gpu))]
        #[allow(non_upper_case_globals, clippy::all)]
        impl crate::Kernels {
            #(#signatures)*
        }

        #[cfg(not(#on_gpu))]
        #[allow(unused_parens, clippy::all)]
        fn #function(kernels: &crate::Kernels) -> (#(#types),*) {
            let () = <crate::Kernels as ::redwave::__private::Launchers>::DECLARED;
            (#(#loaded),*)
        }
    })
}
