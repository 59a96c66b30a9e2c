//! A function that `#[kernel]` has accepted.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, GenericArgument, GenericParam, ItemFn, ReturnType, ext::IdentExt};

use crate::{options::Options, parameter::Parameter};

pub(crate) struct Kernel<'a> {
    pub(crate) function: &'a ItemFn,
    pub(crate) block: Vec<Expr>,
    pub(crate) contract: bool,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) fingerprint: u64,
}

/// One kernel in the code object.
pub(crate) struct Instance {
    pub(crate) symbol: String,
    pub(crate) arguments: Vec<GenericArgument>,
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(options: Options, function: &'a ItemFn) -> syn::Result<Self> {
        let signature = &function.sig;
        let refuse =
            |tokens: &dyn ToTokens, message: &str| Err(syn::Error::new_spanned(tokens, message));
        if let ReturnType::Type(_, result) = &signature.output {
            return refuse(
                result,
                "a kernel returns nothing: write its results to an `Output`",
            );
        }
        if let Some(keyword) = &signature.asyncness {
            return refuse(keyword, "a kernel cannot be `async`");
        }
        if let Some(lifetime) = signature.generics.lifetimes().next() {
            return refuse(
                lifetime,
                "a kernel cannot name lifetimes: each parameter has one of its own",
            );
        }
        let name = signature.ident.unraw().to_string();
        if !name.is_ascii() {
            return refuse(&signature.ident, "a kernel's name must be ASCII");
        }

        let generics = signature.generics.params.len();
        let instances = if generics == 0 && options.instances.is_empty() {
            vec![Vec::new()]
        } else {
            options.instances
        };
        if instances.is_empty() {
            return refuse(
                &signature.generics,
                "list the instances to compile, as in `#[kernel(instances(f32, u32))]`",
            );
        }
        if let Some(instance) = instances.iter().find(|instance| instance.len() != generics) {
            return refuse(
                &quote!(#(#instance)*),
                &format!("this kernel has {generics} generic parameters"),
            );
        }

        let block = options.block;
        Ok(Self {
            function,
            parameters: signature
                .inputs
                .iter()
                .enumerate()
                .map(|(index, input)| Parameter::new(index, input))
                .collect::<syn::Result<_>>()?,
            instances: instances
                .into_iter()
                .map(|arguments| Instance::new(&name, arguments))
                .collect(),
            fingerprint: fingerprint(&{
                let body = &function.block;
                let contract = options.contract.then(|| quote!(contract));
                quote!(#(#block)* #contract #signature #body)
            }),
            block,
            contract: options.contract,
        })
    }

    /// The kernel's generic parameters, as arguments.
    pub(crate) fn own_arguments(&self) -> TokenStream {
        let names = self
            .function
            .sig
            .generics
            .params
            .iter()
            .map(|parameter| match parameter {
                GenericParam::Type(parameter) => &parameter.ident,
                GenericParam::Const(parameter) => &parameter.ident,
                GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
            });
        quote!(#(#names),*)
    }
}

impl Instance {
    /// `sum` with `[f32; 4]` becomes `sum_f32_4`.
    fn new(name: &str, arguments: Vec<GenericArgument>) -> Self {
        let spelling = quote!(#(#arguments),*).to_string().replace('-', " neg ");
        let words = spelling
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        Self {
            symbol: [name]
                .into_iter()
                .chain(words)
                .collect::<Vec<_>>()
                .join("_"),
            arguments,
        }
    }
}

/// FNV-1a, which unlike the standard library's hasher is the same in every release. White space
/// is left out because how tokens are spaced is not specified.
fn fingerprint(source: &TokenStream) -> u64 {
    let text = source.to_string();
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// The `cfg` predicate of the targets that kernels run on.
pub(crate) fn on_gpu() -> TokenStream {
    quote!(any(target_arch = "amdgpu", target_arch = "nvptx64"))
}
