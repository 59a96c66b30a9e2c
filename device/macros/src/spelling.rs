//! Telling a parameter's form from how its type is spelt.
//!
//! The spelling only picks the launcher's signature. The entry point passes the real types of
//! `redwave-device`, so a look-alike type fails to compile.

use syn::{GenericArgument, Generics, PathArguments, Type};

/// What a parameter is, apart from its element.
#[derive(Clone)]
pub(crate) enum Form {
    /// A type that can only be a value.
    Value,
    /// A type of the user's: a value, or a struct that derives `Parameter`. The compiler knows which.
    Named,
    Slice,
    OptionalSlice,
    /// With its partition, if that is written out.
    Output(Option<Type>),
    Output2d(Option<Type>),
    /// With its rank, and its partition.
    OutputNd(Box<GenericArgument>, Option<Type>),
    View2d,
    ViewNd(Box<GenericArgument>),
    Cells,
    CellsNd(Box<GenericArgument>),
    Atomics {
        is_system_wide: bool,
    },
    Shared,
    DynamicShared,
}

#[rustfmt::skip]
const SCALARS: [&str; 18] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
    "f16", "bf16", "f32", "f64", "bool", "char",
];

/// The form, and the type of the value, of the element, or of a `Shared` array.
pub(crate) fn classify(declared: &Type, generics: &Generics) -> syn::Result<(Form, Type)> {
    let declared = ungrouped(declared);
    let error = |message: &str| Err(syn::Error::new_spanned(declared, message));
    match declared {
        Type::Reference(reference) if reference.mutability.is_some() => {
            return error(
                "every thread would hold this `&mut`: take `Output<T>`, which gives each its own elements, or `Cells<T>`",
            );
        }
        Type::Reference(reference) => {
            return match ungrouped(&reference.elem) {
                Type::Slice(slice) => Ok((Form::Slice, (*slice.elem).clone())),
                _ => error(
                    "a kernel cannot borrow from the host: take the value itself, or a slice `&[T]`",
                ),
            };
        }
        Type::ImplTrait(_) => {
            return error(
                "name this type as a generic parameter, and list the kernel's `instances(…)`",
            );
        }
        _ => {}
    }

    let (name, arguments) = name_and_arguments(declared);
    let type_at = |index: usize| match arguments.get(index) {
        Some(GenericArgument::Type(argument)) => Some(argument.clone()),
        _ => None,
    };
    let is_generic = generics.type_params().any(|it| it.ident == name);
    let whole = match name.is_empty() || SCALARS.contains(&name.as_str()) || is_generic {
        true => (Form::Value, declared.clone()),
        false => (Form::Named, declared.clone()),
    };
    let Some(element) = type_at(0) else {
        return Ok(whole);
    };
    let form = match (name.as_str(), arguments.get(1).copied().cloned()) {
        ("Option", None) => {
            return match classify(&element, generics)? {
                (Form::Slice, element) => Ok((Form::OptionalSlice, element)),
                (Form::Value | Form::Named, _) => Ok(whole),
                _ => error("only a slice can be optional: pass an empty one of these instead"),
            };
        }
        ("Output", _) => Form::Output(type_at(1)),
        ("Output2d", _) => Form::Output2d(type_at(1)),
        ("OutputNd", Some(rank)) => Form::OutputNd(Box::new(rank), type_at(2)),
        ("View2d", None) => Form::View2d,
        ("ViewNd", Some(rank)) => Form::ViewNd(Box::new(rank)),
        ("Cells", None) => Form::Cells,
        ("CellsNd", Some(rank)) => Form::CellsNd(Box::new(rank)),
        ("Atomics", _) => match type_at(1)
            .map(|scope| name_and_arguments(&scope).0)
            .as_deref()
        {
            scope @ (None | Some("Device" | "System")) => Form::Atomics {
                is_system_wide: scope == Some("System"),
            },
            _ => return error("the scope of a kernel's `Atomics` is `Device` or `System`"),
        },
        ("Shared", _) => match ungrouped(&element) {
            Type::Slice(slice) => return Ok((Form::DynamicShared, (*slice.elem).clone())),
            _ => Form::Shared,
        },
        _ => return Ok(whole),
    };
    Ok((form, element))
}

/// Whether a path type names a lifetime.
pub(crate) fn has_lifetime(declared: &Type) -> bool {
    (last_segment(declared).1.iter()).any(|it| matches!(it, GenericArgument::Lifetime(_)))
}

/// A type that came through a `macro_rules!` variable is wrapped in an invisible group.
fn ungrouped(declared: &Type) -> &Type {
    match declared {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => declared,
    }
}

/// The name of a path type, and its arguments other than lifetimes.
fn name_and_arguments(declared: &Type) -> (String, Vec<&GenericArgument>) {
    let (name, mut arguments) = last_segment(declared);
    arguments.retain(|it| !matches!(it, GenericArgument::Lifetime(_)));
    (name, arguments)
}

fn last_segment(declared: &Type) -> (String, Vec<&GenericArgument>) {
    let segment = match ungrouped(declared) {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    segment.map_or_else(Default::default, |segment| match &segment.arguments {
        PathArguments::AngleBracketed(list) => {
            (segment.ident.to_string(), list.args.iter().collect())
        }
        _ => (segment.ident.to_string(), Vec::new()),
    })
}
