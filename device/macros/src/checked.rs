//! `#[derive(CheckedBitPattern)]`: an enum or a struct that has invalid bit patterns.
//!
//! `bytemuck`'s own derive works for an enum with fields only in a crate that depends on `bytemuck`.
//! This one also hashes the definition, which lets a kernel take a slice of the type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DataEnum, DeriveInput, Fields, Ident, Index, Meta, Token, punctuated::Punctuated};

use crate::kernel::fingerprint;

/// What one definition gives the implementation.
struct Checks {
    /// Types whose layouts are those of its parts.
    mirrors: TokenStream,
    /// Whether `bits` are valid.
    is_valid: TokenStream,
    /// Constants that decide that.
    words: Vec<TokenStream>,
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    let error = |message| Err(syn::Error::new_spanned(&input.ident, message));
    let mut hints = Vec::new();
    for attribute in input.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        hints.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    let has = |name| hints.iter().any(|hint| hint.path().is_ident(name));
    let mut names = hints.iter().filter_map(|hint| hint.path().get_ident());
    let integer = names.find(|name| name.to_string().starts_with(['u', 'i']));
    let checks = match &input.data {
        _ if !input.generics.params.is_empty() => {
            return error("`CheckedBitPattern` cannot be derived for a generic type");
        }
        Data::Struct(data) if has("C") || has("transparent") => Checks {
            mirrors: quote!(),
            is_valid: fields_are_valid(
                &data.fields,
                data.fields
                    .members()
                    .map(|it| quote!(::core::mem::offset_of!(Self, #it))),
            ),
            words: definitions(&data.fields).collect(),
        },
        Data::Enum(data) if has("C") || integer.is_some() => of_enum(data, has("C"), integer),
        Data::Union(_) => return error("`CheckedBitPattern` cannot be derived for a union"),
        _ => {
            return error("add `#[repr(C)]`, so that the host and the GPU lay this type out alike");
        }
    };
    let (name, hints) = (&input.ident, fingerprint(&quote!(#(#hints),*)));
    let Checks {
        mirrors,
        is_valid,
        words,
    } = checks;
    Ok(quote! {
        #[allow(dead_code, unused, non_camel_case_types, clippy::all)]
        const _: () = {
            #mirrors

            #[automatically_derived]
            unsafe impl redwave_device::bytemuck::CheckedBitPattern for #name {
                type Bits = redwave_device::__private::Bits<Self>;

                fn is_valid_bit_pattern(bits: &Self::Bits) -> bool {
                    unsafe { #is_valid }
                }
            }

            #[automatically_derived]
            unsafe impl redwave_device::__private::Defined for #name {
                const DEFINITION: u64 = redwave_device::__private::parts::hash(&[#hints, #(#words),*]);
            }
        };
    })
}

/// Rust's reference lays out a `repr(C)` enum as a tag and then a union, and any other as a union
/// of structs that each start with the tag.
fn of_enum(data: &DataEnum, is_c: bool, integer: Option<&Ident>) -> Checks {
    let tag = integer.map_or(quote!(::core::ffi::c_int), |integer| quote!(#integer));
    let representation = integer.map_or(quote!(C), |integer| quote!(#integer));
    let leading = if is_c { quote!(()) } else { tag.clone() };
    let start = if is_c {
        quote!(::core::mem::offset_of!(__Whole, 1))
    } else {
        quote!(0)
    };

    let (mut tags, mut mirrors, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let (mut cases, mut words) = (Vec::new(), Vec::new());
    for (number, variant) in data.variants.iter().enumerate() {
        let (name, types) = (
            format_ident!("__variant_{number}"),
            variant.fields.iter().map(|it| &it.ty),
        );
        let discriminant = variant
            .discriminant
            .iter()
            .map(|(_, discriminant)| discriminant);
        tags.push(quote!(#name #(= #discriminant)*));
        mirrors
            .push(quote!(#[derive(Clone, Copy)] #[repr(C)] struct #name(#leading, #(#types),*);));
        let offsets = (1..)
            .map(Index::from)
            .map(|index| quote!(#start + ::core::mem::offset_of!(#name, #index)));
        let (are_valid, count) = (
            fields_are_valid(&variant.fields, offsets),
            variant.fields.len() as u64,
        );
        cases.push(quote!(bits.field::<#tag>(0) == __Tag::#name as #tag && #are_valid));
        words.extend(
            [quote!(__Tag::#name as u64), quote!(#count)]
                .into_iter()
                .chain(definitions(&variant.fields)),
        );
        names.push(name);
    }
    Checks {
        mirrors: quote! {
            #[repr(#representation)] enum __Tag { #(#tags),* }
            const _: () = ::core::assert!(::core::mem::size_of::<__Tag>() == ::core::mem::size_of::<#tag>());
            #(#mirrors)*
            #[repr(C)] union __Payload { #(#names: #names),* }
            #[repr(C)] struct __Whole(#tag, __Payload);
        },
        is_valid: quote!(#(#cases)||*),
        words,
    }
}

fn fields_are_valid(fields: &Fields, offsets: impl Iterator<Item = TokenStream>) -> TokenStream {
    let checks = fields.iter().zip(offsets).map(|(field, offset)| {
        let field = &field.ty;
        quote!(<#field as redwave_device::bytemuck::CheckedBitPattern>::is_valid_bit_pattern(&bits.field(#offset)))
    });
    quote!(true #(&& #checks)*)
}

fn definitions(fields: &Fields) -> impl Iterator<Item = TokenStream> {
    let types = fields.iter().map(|field| &field.ty);
    types.map(|field| quote!(redwave_device::__private::parts::definition::<#field, _>()))
}
