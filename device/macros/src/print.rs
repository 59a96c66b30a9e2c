//! `println!` for kernels.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use redwave_abi::LINE_VALUES;
use syn::{
    Expr, Ident, LitStr, Token,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};

pub(crate) struct Line {
    format: LitStr,
    arguments: Vec<(Option<Ident>, Expr)>,
}

impl Parse for Line {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let format = if input.is_empty() {
            LitStr::new("", Span::call_site())
        } else {
            input.parse()?
        };
        let mut arguments = Vec::new();
        while !input.is_empty() && input.parse::<Token![,]>().map(|_| !input.is_empty())? {
            let named = input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            let name = if named {
                Some(input.parse::<Ident>()?)
            } else {
                None
            };
            if named {
                input.parse::<Token![=]>()?;
            }
            arguments.push((name, input.parse()?));
        }
        Ok(Self { format, arguments })
    }
}

pub(crate) fn expand(
    Line {
        format,
        mut arguments,
    }: Line,
) -> syn::Result<TokenStream> {
    let error = |message: &str| syn::Error::new(format.span(), message);
    let (sequential, placeholders) = split(&format.value()).map_err(error)?;
    if placeholders.len() > LINE_VALUES {
        return Err(error(&format!(
            "a kernel prints at most {LINE_VALUES} values on a line"
        )));
    }

    let mut implicit = 0..;
    let mut order = Vec::new();
    for placeholder in &placeholders {
        let named = arguments
            .iter()
            .position(|(name, _)| name.as_ref().is_some_and(|name| name == placeholder));
        order.push(match (placeholder.parse::<usize>(), named) {
            _ if placeholder.is_empty() => implicit.next().unwrap_or_default(),
            (Ok(index), _) | (_, Some(index)) => index,
            _ => {
                let mut name: Ident =
                    syn::parse_str(placeholder).map_err(|_| error("invalid format string"))?;
                name.set_span(format.span());
                arguments.push((Some(name.clone()), syn::parse_quote!(#name)));
                arguments.len() - 1
            }
        });
    }
    if order.iter().any(|&index| index >= arguments.len()) {
        return Err(error(
            "the format string has more placeholders than there are arguments",
        ));
    }
    if let Some(unused) = (0..arguments.len()).find(|index| !order.contains(index)) {
        return Err(syn::Error::new_spanned(
            &arguments[unused].1,
            "argument never used",
        ));
    }

    let expressions = arguments.iter().map(|(_, expression)| expression);
    let locals: Vec<Ident> = expressions
        .clone()
        .enumerate()
        .map(|(index, expression)| {
            format_ident!(
                "value_{index}",
                span = Span::mixed_site().located_at(expression.span())
            )
        })
        .collect();
    let values: Vec<&Ident> = order.iter().map(|&index| &locals[index]).collect();
    let method = |method: TokenStream| -> Vec<TokenStream> {
        values.iter().map(|value| quote_spanned!(value.span()=> redwave_device::__private::Printable::#method(#value))).collect()
    };
    let (types, bits, indices) = (method(quote!(value_type)), method(quote!(bits)), 0_usize..);
    let sequential = LitStr::new(&sequential, format.span());
    Ok(quote! {
        match (#(&(#expressions),)*) {
            (#(#locals,)*) => redwave_device::__private::print(
                #sequential,
                0 #(| #types.packed_at(#indices))*,
                [#(#bits),*],
                ::core::format_args!(#sequential #(, #values)*),
            ),
        }
    })
}

/// The format with its placeholders' argument names taken out, and those names.
fn split(format: &str) -> Result<(String, Vec<String>), &'static str> {
    let (mut sequential, mut names, mut rest) = (String::new(), Vec::new(), format);
    while let Some((text, after)) = rest.split_once('{') {
        sequential.extend([text, "{"]);
        if let Some(after) = after.strip_prefix('{') {
            sequential.push('{');
            rest = after;
            continue;
        }
        let (placeholder, after) = after
            .split_once('}')
            .ok_or("a `{` in the format string is not closed")?;
        let (name, specification) =
            placeholder.split_at(placeholder.find(':').unwrap_or(placeholder.len()));
        let after_fill = specification
            .rsplit(['<', '^', '>'])
            .next()
            .unwrap_or_default();
        if after_fill.contains(['$', '*']) {
            return Err("a kernel prints with a constant width and precision");
        }
        names.push(name.trim().to_owned());
        sequential.extend([specification, "}"]);
        rest = after;
    }
    Ok((sequential + rest, names))
}
