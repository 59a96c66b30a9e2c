//! A kernel's parameters, told apart by how their types are spelt.
//!
//! The spelling only picks the launcher's signature. The entry point passes the real types of
//! `redwave-device`, so a look-alike type fails to compile.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
pub(crate) use redwave_abi::ParameterKind as Kind;
use syn::{FnArg, GenericArgument, Ident, Pat, PathArguments, Type, spanned::Spanned};

pub(crate) struct Parameter {
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
    /// The value's type, the element's, or a `Shared` array's.
    pub(crate) element: Type,
    /// The type that the kernel is called with, by its full path.
    pub(crate) real_type: TokenStream,
    /// Whether only the launching device's own memory will do.
    pub(crate) device_scoped: bool,
    /// An output's partition, if it is written out.
    partition: Option<Type>,
}

impl Parameter {
    pub(crate) fn new(index: usize, argument: &FnArg) -> syn::Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(syn::Error::new_spanned(
                argument,
                "a kernel cannot take `self`",
            ));
        };
        if let Some(condition) = argument
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
        {
            return Err(syn::Error::new_spanned(
                condition,
                "a kernel's parameters cannot be conditional",
            ));
        }
        let name = match &*argument.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            pattern => format_ident!("argument_{index}", span = pattern.span()),
        };
        let declared = ungrouped(&argument.ty);
        let (kind, element, real_type) = classify(declared)?;
        let device_scoped = kind == Kind::Atomics && !second_argument_is(declared, "System");
        let partition = name_and_arguments(declared)
            .1
            .get(1)
            .copied()
            .filter(|_| matches!(kind, Kind::Output | Kind::Output2d))
            .cloned();
        Ok(Self {
            partition,
            name,
            kind,
            element,
            real_type,
            device_scoped,
        })
    }

    /// An expression for the kind that the signature data records.
    /// The partition may be an alias or generic, so the compiler is asked about it.
    pub(crate) fn recorded_kind(&self) -> TokenStream {
        let spell = |kind: Kind| {
            let variant = format_ident!("{}", format!("{kind:?}"));
            quote!(::redwave_device::__private::ParameterKind::#variant)
        };
        let (usual, per_thread) = (spell(self.kind), spell(Kind::OutputPerThread));
        let rank: usize = if self.kind == Kind::Output2d { 2 } else { 1 };
        match &self.partition {
            Some(partition) => {
                quote!(if ::redwave_device::__private::is_per_thread::<#partition, #rank>() { #per_thread } else { #usual })
            }
            None => usual,
        }
    }

    /// For an output, an expression for how the launcher's argument is cut into tiles.
    pub(crate) fn tiling(&self) -> Option<TokenStream> {
        let Self { name, element, .. } = self;
        let size = |bound: TokenStream, method: TokenStream| quote!(::redwave::arg::#bound::<#element>::#method(&#name));
        let (rank, width, height) = match self.kind {
            Kind::Output => (1_usize, size(quote!(Read), quote!(len)), quote!(1)),
            Kind::Output2d => (
                2,
                size(quote!(Read2d), quote!(width)),
                size(quote!(Read2d), quote!(height)),
            ),
            _ => return None,
        };
        let partition = match &self.partition {
            Some(partition) => quote!(#partition),
            None => quote!(::redwave_device::output::Strided),
        };
        Some(quote! {
            ::redwave::__private::Tiling {
                extent: [#width, #height],
                axes: const { ::redwave_device::__private::tile_axes::<#partition, #rank>() },
                tile: ::redwave_device::__private::tile_size::<#element, #partition, #rank>,
            }
        })
    }

    /// An expression for the `(size, align)` that the signature data records.
    pub(crate) fn layout(&self) -> TokenStream {
        let element = &self.element;
        match self.kind {
            Kind::Value => quote!(::redwave_device::__private::value_layout::<#element>()),
            Kind::Shared => quote!(::redwave_device::__private::array_layout::<#element>()),
            _ => quote!(::redwave_device::__private::element_layout::<#element>()),
        }
    }
}

fn classify(declared: &Type) -> syn::Result<(Kind, Type, TokenStream)> {
    let error = |message: &str| Err(syn::Error::new_spanned(declared, message));
    let span = declared.span();
    match declared {
        Type::Reference(reference) if reference.mutability.is_some() => {
            return error(
                "every thread would hold this `&mut`: take `Output<T>`, which gives each its own elements",
            );
        }
        Type::Reference(reference) => {
            let Type::Slice(slice) = ungrouped(&reference.elem) else {
                return error(
                    "a kernel cannot borrow from the host: take the value itself, or a slice `&[T]`",
                );
            };
            let element = &slice.elem;
            return Ok((
                Kind::Slice,
                (**element).clone(),
                quote_spanned!(span=> &[#element]),
            ));
        }
        Type::ImplTrait(_) => {
            return error(
                "name this type as a generic parameter, and list the kernel's `instances(…)`",
            );
        }
        _ => {}
    }

    let device = quote_spanned!(span=> ::redwave_device);
    let (name, arguments) = name_and_arguments(declared);
    let (kind, path) = match (name.as_str(), arguments.as_slice()) {
        ("Output", [_, ..]) => (Kind::Output, quote!(#device::output::Output)),
        ("Output2d", [_, ..]) => (Kind::Output2d, quote!(#device::output::Output2d)),
        ("View2d", [_]) => (Kind::View2d, quote!(#device::View2d)),
        ("Atomics", [element, ..]) => {
            // The scope decides what memory the launcher accepts, so it too must be the real one.
            let scope = match arguments.len() {
                2 if second_argument_is(declared, "System") => quote!(System),
                2 if !second_argument_is(declared, "Device") => {
                    return error("the scope of a kernel's `Atomics` is `Device` or `System`");
                }
                _ => quote!(Device),
            };
            return Ok((
                Kind::Atomics,
                (*element).clone(),
                quote_spanned!(span=> #device::atomic::Atomics<'_, #element, #device::atomic::#scope>),
            ));
        }
        ("Shared", [array, ..]) => {
            let real_type = quote_spanned!(span=> #device::shared::Shared<'_, #array>);
            return Ok(match ungrouped(array) {
                Type::Slice(slice) => (Kind::DynamicShared, (*slice.elem).clone(), real_type),
                _ => (Kind::Shared, (*array).clone(), real_type),
            });
        }
        _ => return Ok((Kind::Value, declared.clone(), quote!(#declared))),
    };
    Ok((
        kind,
        arguments[0].clone(),
        quote_spanned!(span=> #path<'_, #(#arguments),*>),
    ))
}

/// A type that came through a `macro_rules!` variable is wrapped in an invisible group.
fn ungrouped(declared: &Type) -> &Type {
    match declared {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => declared,
    }
}

/// The last segment of a path type, and its type arguments.
fn name_and_arguments(declared: &Type) -> (String, Vec<&Type>) {
    let Type::Path(path) = ungrouped(declared) else {
        return Default::default();
    };
    let Some(segment) = path.path.segments.last() else {
        return Default::default();
    };
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else {
        return (segment.ident.to_string(), Vec::new());
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(argument) => Some(argument),
        _ => None,
    });
    (segment.ident.to_string(), types.collect())
}

fn second_argument_is(declared: &Type, name: &str) -> bool {
    name_and_arguments(declared)
        .1
        .get(1)
        .is_some_and(|second| name_and_arguments(second).0 == name)
}
