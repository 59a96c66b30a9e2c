//! `#[derive(Parameter)]`: a struct whose fields are passed as parameters of their own.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Field, Fields, Generics, Ident, ext::IdentExt, parse_quote};

use crate::{
    kernel::{generic_arguments, on_gpu, upper_camel_case},
    lifetimes,
    parameter::{Parameter, local, parts},
    spelling::{Form, has_lifetime},
};

struct Struct<'a> {
    input: &'a DeriveInput,
    /// Its generic parameters, without the lifetimes.
    generics: Generics,
    fields: Vec<&'a Field>,
    parameters: Vec<Parameter>,
}

/// A field of the host's struct.
struct Argument {
    /// The type parameter that stands for it.
    generic: Ident,
    /// What that is if the struct owns its buffers.
    owned: Option<TokenStream>,
    /// What the parameter must be, with the bound on it if it stays generic.
    accepted: (TokenStream, Option<TokenStream>),
    push: TokenStream,
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(syn::DataStruct {
        fields: fields @ Fields::Named(_),
        ..
    }) = &input.data
    else {
        let message =
            "`Parameter` is for a struct with named fields; an enum derives `CheckedBitPattern`";
        return Err(syn::Error::new_spanned(&input.ident, message));
    };
    let parameter = |field: &Field| {
        let name = field.ident.clone().expect("the fields are named");
        let parameter = Parameter::new(name, &field.ty, &input.generics)?;
        if matches!(parameter.form, Form::Shared | Form::DynamicShared) {
            let message = "a `Shared` array must be a parameter of its own";
            return Err(syn::Error::new_spanned(&field.ty, message));
        }
        Ok(parameter)
    };
    let parsed = Struct {
        input: &input,
        generics: lifetimes::removed(&input.generics),
        fields: fields.iter().collect(),
        parameters: fields.iter().map(parameter).collect::<syn::Result<_>>()?,
    };
    Ok([parsed.device_side(), parsed.host_side()]
        .into_iter()
        .collect())
}

impl Struct<'_> {
    /// The struct's type, with `lifetime` for each of its own.
    fn borrowing(&self, lifetime: &TokenStream) -> TokenStream {
        let lifetimes = self.input.generics.lifetimes().map(|_| lifetime);
        let (name, arguments) = (&self.input.ident, generic_arguments(&self.generics));
        quote!(#name<#(#lifetimes,)* #arguments>)
    }

    fn device_side(&self) -> TokenStream {
        let (name, launch, arguments) = (&self.input.ident, quote!('__launch), local("arguments"));
        let (impl_generics, type_generics, where_clause) = self.input.generics.split_for_impl();
        let (borrowing, part, on_gpu) =
            (self.borrowing(&launch), parts(&self.parameters), on_gpu());
        let fields = self.parameters.iter().map(|parameter| {
            let (name, real_type) = (&parameter.name, parameter.real_type(&launch));
            let unpacked = parameter.unpack(&arguments);
            // The annotation keeps a field from outliving the launch, or being of a look-alike type.
            quote!(#name: ::core::convert::identity::<#real_type>(#unpacked))
        });
        let threads = self.parameters.iter().filter_map(|parameter| {
            let name = &parameter.name;
            parameter.least_threads(&quote!(self.#name))
        });
        quote! {
            #[automatically_derived]
            unsafe impl #impl_generics redwave_device::__private::Parameter for #name #type_generics #where_clause {
                type Borrowing<#launch> = #borrowing;
                const PART: redwave_device::__private::parts::Part = #part;

                #[allow(unused, clippy::all)]
                unsafe fn unpack<#launch>(mut #arguments: &mut redwave_device::__private::Arguments) -> #borrowing {
                    unsafe { #name { #(#fields),* } }
                }

                #[cfg(not(#on_gpu))]
                fn least_threads(&self) -> usize {
                    0_usize #(.max(#threads))*
                }
            }
        }
    }

    /// The struct that the launcher takes, which has a buffer in place of each slice or view.
    fn host_side(&self) -> TokenStream {
        let DeriveInput { ident, vis, .. } = self.input;
        let (name, launch) = (format_ident!("{}Argument", ident.unraw()), local("launch"));
        let arguments = Vec::from_iter(self.parameters.iter().map(|it| argument(it, &launch)));

        // A default cannot name the generic parameters of the user's struct.
        let has_defaults =
            self.generics.params.is_empty() && arguments.iter().all(|it| it.owned.is_some());
        let generics = arguments
            .iter()
            .map(|Argument { generic, owned, .. }| match has_defaults {
                true => quote!(#generic = #owned),
                false => quote!(#generic),
            });
        let fields =
            (self.fields.iter().zip(&arguments)).map(|(field, Argument { generic, .. })| {
                let (name, documentation) = (&field.ident, format!("See [`{ident}`]."));
                quote!(#[doc = #documentation] pub #name: #generic)
            });

        let mut bounded = self.generics.clone();
        for Argument {
            generic, accepted, ..
        } in &arguments
        {
            let bound = accepted.1.iter();
            (bounded.params)
                .extend(bound.map(|bound| -> syn::GenericParam { parse_quote!(#generic: #bound) }));
        }
        let (bounded, _, bounds) = bounded.split_for_impl();
        let (accepted, pushes) = (
            arguments.iter().map(|it| &it.accepted.0),
            arguments.iter().map(|it| &it.push),
        );
        let writes =
            (self.parameters.iter().filter_map(Parameter::lending)).any(|it| it.is_exclusive);
        let (fields_trait, exclusive) = match writes {
            true => (quote!(::redwave::arg::FieldsMut), Some(quote!(mut))),
            false => (quote!(::redwave::arg::Fields), None),
        };

        let (impl_generics, type_generics, where_clause) = self.input.generics.split_for_impl();
        let (unnamed, on_gpu) = (self.borrowing(&quote!('static)), on_gpu());
        let documentation = format!("What a launcher takes, by reference, for a [`{ident}`].");
        quote! {
            #[cfg(not(#on_gpu))]
            #[doc = #documentation]
            #[derive(Clone, Copy, Debug)]
            #vis struct #name<#(#generics),*> { #(#fields),* }

            #[cfg(not(#on_gpu))]
            #[automatically_derived]
            unsafe impl #bounded #fields_trait<#unnamed> for #name<#(#accepted),*> #bounds {
                #[allow(unused, clippy::all)]
                fn push<'__a>(&'__a #exclusive self, #launch: &mut ::redwave::__private::Launch<'__a>) {
                    #(#pushes)*
                }
            }

            #[cfg(not(#on_gpu))]
            #[automatically_derived]
            unsafe impl #impl_generics ::redwave::arg::Parameter for #ident #type_generics #where_clause {
                type Argument<'__a> = &'__a #exclusive dyn #fields_trait<#unnamed>;

                fn push<'__a>(argument: &'__a mut Self::Argument<'_>, #launch: &mut ::redwave::__private::Launch<'__a>) {
                    #fields_trait::push(&#exclusive **argument, #launch);
                }
            }
        }
    }
}

fn argument(parameter: &Parameter, launch: &Ident) -> Argument {
    let Parameter { name, element, .. } = parameter;
    let generic = format!("{}Field", upper_camel_case(name));
    let (generic, place) = (Ident::new(&generic, Span::mixed_site()), quote!(self.#name));
    let linear = quote!(::redwave::DeviceBuffer<#element>);
    let (owned, accepted, push) = match (&parameter.form, parameter.lending()) {
        (form, Some(lending)) => {
            let owned = match form {
                Form::View2d | Form::Output2d(_) => quote!(::redwave::PitchedBuffer<#element>),
                Form::ViewNd(rank) | Form::CellsNd(rank) | Form::OutputNd(rank, _) => {
                    quote!(::redwave::BufferNd<#element, #rank>)
                }
                _ => linear,
            };
            let push = parameter.lend(&lending, &place, launch);
            (Some(owned), (quote!(#generic), Some(lending.bound)), push)
        }
        (Form::OptionalSlice, _) => (
            Some(quote!(::core::option::Option<#linear>)),
            (
                quote!(::core::option::Option<#generic>),
                Some(quote!(::redwave::arg::Read<#element>)),
            ),
            quote!(#launch.optional::<#element>(#place.as_ref().map(|it| it as _));),
        ),
        // A struct cannot leave out the lifetime of another that it holds, and a value has none.
        _ if has_lifetime(element) => (
            None,
            (
                quote!(#generic),
                Some(quote!(::redwave::arg::Fields<#element>)),
            ),
            quote!(::redwave::arg::Fields::push(&#place, #launch);),
        ),
        _ => (
            Some(quote!(#element)),
            (quote!(#element), None),
            quote!(#launch.value(&#place);),
        ),
    };
    Argument {
        generic,
        owned,
        accepted,
        push,
    }
}
