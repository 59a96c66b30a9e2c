//! A function that `#[kernel]` has accepted.

use std::{env, path::Path};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use redwave_abi::KERNEL_NAMES;
use syn::{
    Expr, FnArg, GenericArgument, GenericParam, Generics, Ident, ItemFn, Pat, ReturnType,
    ext::IdentExt, spanned::Spanned,
};

use crate::{lifetimes, options::Options, parameter::Parameter};

pub(crate) struct Kernel<'a> {
    pub(crate) function: &'a ItemFn,
    /// The function's generic parameters, without its lifetimes.
    pub(crate) generics: Generics,
    /// Tells it from the functions of its name in other modules, alike in the host's build and the GPU's.
    pub(crate) key: String,
    /// The name of its launcher.
    pub(crate) name: Ident,
    pub(crate) block: Vec<Expr>,
    pub(crate) contract: bool,
    pub(crate) stack: Option<Expr>,
    pub(crate) min_blocks: Option<Expr>,
    pub(crate) parameters: Vec<Parameter>,
    /// A template has none.
    pub(crate) instances: Vec<Instance>,
    pub(crate) fingerprint: u64,
}

/// One kernel in the code object.
pub(crate) struct Instance {
    /// What follows the launcher's name in its symbol.
    pub(crate) suffix: String,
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
        if !signature.ident.to_string().is_ascii() {
            return refuse(&signature.ident, "a kernel's name must be ASCII");
        }

        let generics = lifetimes::removed(&signature.generics);
        let count = generics.params.len();
        if options.template && !options.instances.is_empty() {
            return refuse(
                &signature.ident,
                "a template lists no instances: each crate that uses it names its own",
            );
        }
        let instances = if count == 0 && options.instances.is_empty() && !options.template {
            vec![Vec::new()]
        } else {
            options.instances
        };
        if instances.is_empty() && !options.template {
            return refuse(
                &signature.generics,
                "list the instances to compile, as in `#[kernel(instances(f32, u32))]`",
            );
        }
        if let Some(instance) = instances.iter().find(|instance| instance.len() != count) {
            return refuse(
                &quote!(#(#instance)*),
                &format!("this kernel has {count} generic parameters"),
            );
        }

        let (block, stack, body) = (options.block, options.stack, &function.block);
        let min_blocks = options.min_blocks;
        let contract = options.contract.then(|| quote!(contract));
        let fingerprint =
            fingerprint(&quote!(#(#block)* #contract #stack #min_blocks #signature #body));
        let key = key(&signature.ident, fingerprint);
        let parameters = signature.inputs.iter().enumerate();
        Ok(Self {
            function,
            name: given_name(&key).unwrap_or_else(|| signature.ident.clone()),
            key,
            parameters: parameters
                .map(|(index, input)| parameter(index, input, &signature.generics))
                .collect::<syn::Result<_>>()?,
            generics,
            instances: instances.into_iter().map(Instance::new).collect(),
            fingerprint,
            block,
            contract: options.contract,
            min_blocks,
            stack,
        })
    }

    /// If it is a template, the name of the type that stands for it.
    pub(crate) fn template(&self) -> Option<Ident> {
        let name = &self.function.sig.ident;
        (self.instances.is_empty()).then(|| Ident::new(&upper_camel_case(name), name.span()))
    }
}

fn parameter(index: usize, input: &FnArg, generics: &Generics) -> syn::Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return Err(syn::Error::new_spanned(
            input,
            "a kernel cannot take `self`",
        ));
    };
    if let Some(condition) = input.attrs.iter().find(|it| it.path().is_ident("cfg")) {
        let message = "a kernel's parameters cannot be conditional";
        return Err(syn::Error::new_spanned(condition, message));
    }
    let name = match &*input.pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        pattern => format_ident!("argument_{index}", span = pattern.span()),
    };
    Parameter::new(name, &input.ty, generics)
}

/// A macro cannot know its module, so this goes by the function's text and its place. The two
/// builds spell the start of a path differently, so only the end counts.
fn key(name: &Ident, text: u64) -> String {
    let span = name.span().unwrap();
    let (path, line) = (span.file(), span.line());
    let mut path = Path::new(&path).iter().rev();
    let file = path
        .find(|it| *it != "mod.rs")
        .map(|it| it.to_string_lossy());
    format!("{:x}", fingerprint(&quote!(#text #file #line)))
}

/// The name that the build script has given a kernel, because another function has its own.
fn given_name(key: &str) -> Option<Ident> {
    let names = env::var(KERNEL_NAMES).ok()?;
    let mut pairs = names.split(',').filter_map(|pair| pair.split_once('='));
    syn::parse_str(pairs.find(|pair| pair.0 == key)?.1).ok()
}

impl Instance {
    /// `[f32; 4]` gives `_f32_4`.
    fn new(arguments: Vec<GenericArgument>) -> Self {
        let spelling = quote!(#(#arguments),*).to_string().replace('-', " neg ");
        let words = spelling
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        Self {
            suffix: words.flat_map(|word| ["_", word]).collect(),
            arguments,
        }
    }
}

/// Generic parameters, as arguments.
pub(crate) fn generic_arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        GenericParam::Const(parameter) => parameter.ident.to_token_stream(),
        GenericParam::Lifetime(parameter) => parameter.lifetime.to_token_stream(),
    });
    quote!(#(#names),*)
}

/// `vector_add` gives `VectorAdd`.
pub(crate) fn upper_camel_case(name: &Ident) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        String::from_iter(
            letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters),
        )
    };
    name.unraw()
        .to_string()
        .split('_')
        .map(capitalise)
        .collect()
}

/// FNV-1a, which unlike the standard library's hasher is the same in every release. White space
/// is left out because how tokens are spaced is not specified.
pub(crate) fn fingerprint(source: &TokenStream) -> u64 {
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
