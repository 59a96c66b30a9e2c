//! A kernel's parameter, or a field of one, and the code that each side needs for it.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Generics, Ident, Type, ext::IdentExt, parse_quote, spanned::Spanned};

use crate::{
    lifetimes,
    spelling::{Form, classify},
};

pub(crate) struct Parameter {
    pub(crate) name: Ident,
    pub(crate) form: Form,
    /// The value's type, the element's, or a `Shared` array's.
    pub(crate) element: Type,
    /// Where its type is written, for errors to point at.
    pub(crate) span: Span,
}

/// How the host hands a buffer to a launch.
pub(crate) struct Lending {
    /// The trait of `redwave::arg` that the argument must have.
    pub(crate) bound: TokenStream,
    /// The method of `Launch` that takes it.
    method: TokenStream,
    pub(crate) is_exclusive: bool,
}

impl Parameter {
    /// `generics` are those of the function or the struct that declares it.
    pub(crate) fn new(name: Ident, declared: &Type, generics: &Generics) -> syn::Result<Self> {
        let unnamed = lifetimes::renamed(declared, generics, parse_quote!('static));
        let (form, element) = classify(&unnamed, generics)?;
        Ok(Self {
            name,
            form,
            element,
            span: declared.span(),
        })
    }

    /// The type that the kernel is called with, by its full path, where it borrows for `lifetime`.
    pub(crate) fn real_type(&self, lifetime: &TokenStream) -> TokenStream {
        let (element, device) = (&self.element, quote_spanned!(self.span=> redwave_device));
        let (path, more) = match &self.form {
            Form::Value => return quote!(#element),
            Form::Named => {
                return quote_spanned!(self.span=> <#element as #device::__private::Parameter>::Borrowing<#lifetime>);
            }
            Form::Slice => return quote_spanned!(self.span=> &#lifetime [#element]),
            Form::OptionalSlice => {
                return quote_spanned!(self.span=> ::core::option::Option<&#lifetime [#element]>);
            }
            Form::DynamicShared => {
                return quote_spanned!(self.span=> #device::shared::Shared<#lifetime, [#element]>);
            }
            Form::Output(partition) => (quote!(output::Output), quote!(#partition)),
            Form::Output2d(partition) => (quote!(output::Output2d), quote!(#partition)),
            Form::OutputNd(rank, partition) => {
                (quote!(output::OutputNd), quote!(#rank, #partition))
            }
            Form::View2d => (quote!(View2d), quote!()),
            Form::ViewNd(rank) => (quote!(ViewNd), quote!(#rank)),
            Form::Cells => (quote!(cell::Cells), quote!()),
            Form::CellsNd(rank) => (quote!(cell::CellsNd), quote!(#rank)),
            // The scope decides what memory the launcher accepts, so it too must be the real one.
            Form::Atomics { is_system_wide } => match is_system_wide {
                true => (quote!(atomic::Atomics), quote!(#device::atomic::System)),
                false => (quote!(atomic::Atomics), quote!(#device::atomic::Device)),
            },
            Form::Shared => (quote!(shared::Shared), quote!()),
        };
        quote_spanned!(self.span=> #device::#path<#lifetime, #element, #more>)
    }

    /// An expression that takes it from `arguments`, a mutable `Arguments`.
    pub(crate) fn unpack(&self, arguments: &Ident) -> TokenStream {
        let element = &self.element;
        let method = match &self.form {
            Form::Named => {
                return quote_spanned!(self.span=> <#element as redwave_device::__private::Parameter>::unpack(&mut #arguments));
            }
            Form::Value => quote!(value::<#element>),
            Form::Slice => quote!(slice::<#element>),
            Form::OptionalSlice => quote!(optional_slice::<#element>),
            Form::Output(_) => quote!(output::<#element, _>),
            Form::Output2d(_) => quote!(output_2d::<#element, _>),
            Form::OutputNd(rank, _) => quote!(output_nd::<#element, #rank, _>),
            Form::View2d => quote!(view_2d::<#element>),
            Form::ViewNd(_) | Form::CellsNd(_) => quote!(view_nd),
            Form::Cells => quote!(cells::<#element>),
            Form::Atomics { .. } => quote!(atomics::<#element, _>),
            Form::Shared => quote!(shared),
            Form::DynamicShared => quote!(dynamic_shared::<#element>),
        };
        quote!(#arguments.#method())
    }

    /// A constant expression for its name and its `Part`. That also checks its element's type.
    pub(crate) fn part(&self) -> TokenStream {
        let (element, name) = (&self.element, self.name.unraw().to_string());
        let parts = quote_spanned!(self.span=> redwave_device::__private::parts);
        let buffer = |kind: TokenStream| quote!(#parts::buffer::<#element>(#parts::Kind::#kind));
        let view = |kind: TokenStream, rank| {
            let (buffer, axes) = (buffer(kind), quote!(#parts::axes::<#rank>()));
            quote!(#parts::Part::Fields(&const { [("", #buffer), ("shape", #axes), ("strides", #axes)] }))
        };
        let partition = self.partition();
        let part = match &self.form {
            Form::Value => quote!(#parts::value::<#element>()),
            Form::Named => {
                quote_spanned!(self.span=> <#element as redwave_device::__private::Parameter>::PART)
            }
            Form::Slice => quote!(#parts::slice::<#element, _>()),
            Form::OptionalSlice => quote! {
                #parts::Part::Fields(&const { [("", #parts::slice::<#element, _>()), ("is_some", #parts::value::<u32>())] })
            },
            Form::Output(_) => quote!(#parts::output::<#element, #partition, _>()),
            Form::Output2d(_) => quote!(#parts::output_2d::<#element, #partition>()),
            Form::OutputNd(rank, _) => view(quote!(Output), rank),
            Form::View2d => buffer(quote!(View2d)),
            Form::ViewNd(rank) => view(quote!(Slice), rank),
            Form::Cells => buffer(quote!(Cells)),
            Form::CellsNd(rank) => view(quote!(Cells), rank),
            Form::Atomics { .. } => buffer(quote!(Atomics)),
            Form::Shared => quote!(#parts::shared::<#element>()),
            Form::DynamicShared => buffer(quote!(DynamicShared)),
        };
        quote!((#name, #part))
    }

    /// For a parameter that is one buffer, how the host lends it.
    pub(crate) fn lending(&self) -> Option<Lending> {
        let element = &self.element;
        let (bound, method, is_exclusive) = match &self.form {
            Form::Slice => (quote!(Read<#element>), quote!(read), false),
            Form::View2d => (quote!(Read2d<#element>), quote!(read_2d), false),
            Form::ViewNd(rank) => (quote!(ReadNd<#element, #rank>), quote!(read_nd), false),
            Form::Atomics {
                is_system_wide: false,
            } => (quote!(DeviceWrite<#element>), quote!(device_write), true),
            Form::Output(_) | Form::Cells | Form::Atomics { .. } => {
                (quote!(Write<#element>), quote!(write), true)
            }
            Form::Output2d(_) => (quote!(Write2d<#element>), quote!(write_2d), true),
            Form::OutputNd(rank, _) | Form::CellsNd(rank) => {
                (quote!(WriteNd<#element, #rank>), quote!(write_nd), true)
            }
            _ => return None,
        };
        Some(Lending {
            bound: quote!(::redwave::arg::#bound),
            method,
            is_exclusive,
        })
    }

    /// The statements that hand the buffer at `place` to `launch`, and tell it of an output's tiles.
    pub(crate) fn lend(
        &self,
        lending: &Lending,
        place: &TokenStream,
        launch: &Ident,
    ) -> TokenStream {
        let (Self { element, .. }, method, partition) = (self, &lending.method, self.partition());
        let private = quote!(redwave_device::__private);
        let size = |bound: TokenStream, method: TokenStream| quote!(::redwave::arg::#bound::#method(&#place));
        let tiled = |rank: usize, width: TokenStream, height: TokenStream| quote!(([#width, #height, 1], const { #private::tile_axes::<#partition, #rank>() }, #private::tile_size::<#element, #partition, #rank>));
        let tiling = match &self.form {
            Form::Output(_) => Some(tiled(
                1,
                size(quote!(Read::<#element>), quote!(len)),
                quote!(1),
            )),
            Form::Output2d(_) => {
                let [width, height] =
                    [quote!(width), quote!(height)].map(|it| size(quote!(Read2d::<#element>), it));
                Some(tiled(2, width, height))
            }
            Form::OutputNd(rank, _) => {
                let shape = size(quote!(ReadNd::<#element, #rank>), quote!(shape));
                Some(quote!(#private::tiling_nd::<#partition, #rank>(#shape)))
            }
            _ => None,
        };
        let (cover, exclusive) = (tiling.iter(), lending.is_exclusive.then(|| quote!(mut)));
        quote! {
            #(#launch.cover(|| { let (extent, axes, tile) = #cover; ::redwave::__private::Tiling { extent, axes, tile } });)*
            #launch.#method(&#exclusive #place);
        }
    }

    /// For one that may hold a `PerThread` output, how many threads the value at `place` needs.
    pub(crate) fn least_threads(&self, place: &TokenStream) -> Option<TokenStream> {
        match self.form {
            Form::Output(_) => Some(quote!(redwave_device::__private::least_threads(&#place))),
            Form::Named => {
                Some(quote!(redwave_device::__private::Parameter::least_threads(&#place)))
            }
            _ => None,
        }
    }

    fn partition(&self) -> TokenStream {
        match &self.form {
            Form::Output(Some(partition))
            | Form::Output2d(Some(partition))
            | Form::OutputNd(_, Some(partition)) => quote!(#partition),
            _ => quote!(redwave_device::output::Strided),
        }
    }
}

/// A constant expression for the `Part` that has all these as its fields.
pub(crate) fn parts(parameters: &[Parameter]) -> TokenStream {
    let parts = parameters.iter().map(Parameter::part);
    quote!(redwave_device::__private::parts::Part::Fields(&const { [#(#parts),*] }))
}

/// A variable that the user's code can neither see nor hide.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
