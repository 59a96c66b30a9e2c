//! `bytemuck`'s derives, for a crate that does not depend on `bytemuck` itself.
//!
//! A derive cannot add `#[bytemuck(crate = …)]` to its input. So each of these declares a twin of
//! the type, has `bytemuck`'s own derive check that, and gives the type what the twin has.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Field, parse_quote};

pub(crate) fn pod(input: DeriveInput) -> syn::Result<TokenStream> {
    Ok(like_twin(&input, &[quote!(Pod), quote!(Zeroable)]))
}

pub(crate) fn zeroable(input: DeriveInput) -> syn::Result<TokenStream> {
    Ok(like_twin(&input, &[quote!(Zeroable)]))
}

/// Implements the first of `traits`, all of which the twin derives.
fn like_twin(input: &DeriveInput, traits: &[TokenStream]) -> TokenStream {
    let mut twin = input.clone();
    (twin.ident, twin.vis) = (
        syn::Ident::new("__Twin", input.ident.span()),
        parse_quote!(pub),
    );
    // The attributes of other derives would mean nothing on the twin.
    let is_zeroable = traits.len() == 1;
    twin.attrs
        .retain(|it| it.path().is_ident("repr") || is_zeroable && it.path().is_ident("zeroable"));
    let clear = |field: &mut Field| field.attrs.clear();
    match &mut twin.data {
        Data::Struct(data) => data.fields.iter_mut().for_each(clear),
        Data::Union(data) => data.fields.named.iter_mut().for_each(clear),
        Data::Enum(data) => data.variants.iter_mut().for_each(|variant| {
            variant.attrs.clear();
            variant.fields.iter_mut().for_each(clear);
        }),
    }
    let copy = (!is_zeroable).then(|| quote!(::core::clone::Clone, ::core::marker::Copy,));

    let (name, first, mut generics) = (&input.ident, &traits[0], input.generics.clone());
    let (_, arguments, _) = input.generics.split_for_impl();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(__Twin #arguments: redwave_device::bytemuck::#first));
    if !is_zeroable && !input.generics.params.is_empty() {
        predicates.push(
            parse_quote!(Self: redwave_device::bytemuck::Zeroable + ::core::marker::Copy + 'static),
        );
    }
    let (generics, _, where_clause) = generics.split_for_impl();
    quote! {
        #[allow(warnings, dead_code, missing_docs, private_bounds, private_interfaces, unreachable_pub, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            #[derive(#copy #(redwave_device::bytemuck::#traits),*)]
            #[bytemuck(crate = "redwave_device::bytemuck")]
            #twin

            #[automatically_derived]
            unsafe impl #generics redwave_device::bytemuck::#first for #name #arguments #where_clause {}
        };
    }
}
