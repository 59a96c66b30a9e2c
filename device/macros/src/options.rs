//! What goes between the brackets of `#[kernel(…)]`.

use syn::{
    Expr, GenericArgument, Ident, Token, parenthesized,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
    token::Paren,
};

#[derive(Default)]
pub(crate) struct Options {
    /// The declared block size along each axis.
    pub(crate) block: Vec<Expr>,
    /// Whether `a * b + c` may round once.
    pub(crate) contract: bool,
    /// The bytes of stack for recursion.
    pub(crate) stack: Option<Expr>,
    /// How many blocks a multiprocessor should have the registers for.
    pub(crate) min_blocks: Option<Expr>,
    /// Whether other crates choose its instances.
    pub(crate) template: bool,
    /// The generic arguments of each instance.
    pub(crate) instances: Vec<Vec<GenericArgument>>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            if name == "block" && options.block.is_empty() {
                input.parse::<Token![=]>()?;
                options.block = match input.parse()? {
                    Expr::Tuple(axes) => axes.elems.into_iter().collect(),
                    size => vec![size],
                };
                if !(1..=3).contains(&options.block.len()) {
                    return Err(syn::Error::new(
                        name.span(),
                        "a block has one, two or three axes",
                    ));
                }
            } else if name == "instances" && options.instances.is_empty() {
                let list;
                parenthesized!(list in input);
                options.instances = list
                    .parse_terminated(parse_instance, Token![,])?
                    .into_iter()
                    .collect();
            } else if name == "contract" && !options.contract {
                options.contract = true;
            } else if name == "template" && !options.template {
                options.template = true;
            } else if name == "stack" && options.stack.is_none() {
                input.parse::<Token![=]>()?;
                options.stack = Some(input.parse()?);
            } else if name == "min_blocks" && options.min_blocks.is_none() {
                input.parse::<Token![=]>()?;
                options.min_blocks = Some(input.parse()?);
            } else {
                return Err(syn::Error::new(
                    name.span(),
                    "expected `block = …`, `min_blocks = …`, `instances(…)`, `template`, `stack = …` or `contract`, each at most once",
                ));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if let Some(count) = options
            .min_blocks
            .as_ref()
            .filter(|_| options.block.is_empty())
        {
            return Err(syn::Error::new_spanned(
                count,
                "`min_blocks` needs a declared `block`",
            ));
        }
        Ok(options)
    }
}

fn parse_instance(input: ParseStream<'_>) -> syn::Result<Vec<GenericArgument>> {
    if !input.peek(Paren) {
        return Ok(vec![input.parse()?]);
    }
    let arguments;
    parenthesized!(arguments in input);
    Ok(
        Punctuated::<GenericArgument, Token![,]>::parse_terminated(&arguments)?
            .into_iter()
            .collect(),
    )
}
