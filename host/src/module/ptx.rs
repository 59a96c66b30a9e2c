//! Reads the kernels' parameter lists, which are all the metadata that PTX has.

use super::Argument;

/// Each `.entry` and its arguments, or `None` if `text` is not PTX.
pub(super) fn entries(text: &str) -> Option<Vec<(String, Vec<Argument>)>> {
    let code: Vec<_> = text
        .lines()
        .map(|line| line.split_once("//").map_or(line, |(code, _)| code))
        .collect();
    let code = code.join("\n");
    if !code.contains(".version") || code.contains('\0') {
        return None;
    }
    code.split(".entry")
        .skip(1)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map(entry)
        .collect()
}

fn entry(rest: &str) -> Option<(String, Vec<Argument>)> {
    let header = &rest[..rest.find(['{', ';'])?];
    let (name, list) = match header.split_once('(') {
        Some((name, list)) => (name, list.split_once(')')?.0),
        None => (header, ""),
    };
    let mut end = 0_u32;
    let arguments = list
        .split(',')
        .filter(|text| !text.trim().is_empty())
        .map(|text| {
            let (size, align, is_pointer) = parameter(text)?;
            let offset = end.checked_next_multiple_of(align)?;
            end = offset.checked_add(size)?;
            Some(Argument {
                offset,
                size,
                is_pointer: is_pointer.then_some(true),
            })
        });
    Some((
        name.split_whitespace().next()?.to_owned(),
        arguments.collect::<Option<_>>()?,
    ))
}

/// The size and alignment of, say, `.param .align 8 .b8 name[24]` or `.param .u64 .ptr .align 1 name`.
fn parameter(text: &str) -> Option<(u32, u32, bool)> {
    let (declaration, count) = match text.split_once('[') {
        Some((declaration, count)) => (declaration, count.split_once(']')?.0.trim().parse().ok()?),
        None => (text, 1),
    };
    let words: Vec<_> = declaration
        .split(|c: char| c == '.' || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .collect();
    let bits: u32 = words
        .iter()
        .find_map(|word| word.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok())?;
    // After `.ptr`, the alignment is that of what it points to.
    let own: Vec<_> = words
        .iter()
        .copied()
        .take_while(|&word| word != "ptr")
        .collect();
    let align = match own.windows(2).find(|pair| pair[0] == "align") {
        Some(pair) => pair[1].parse().ok()?,
        None => bits / 8,
    };
    Some((
        (bits / 8).checked_mul(count)?,
        align,
        own.len() < words.len(),
    ))
}

#[cfg(test)]
mod tests {
    use super::entries;

    #[test]
    fn parameters_are_laid_out_by_their_alignment() {
        let text = ".version 7.0\n// .entry hidden(\n.visible .entry mixed(\n.param .u64 .ptr.global.align 1 p0,\n\
                    .param .u8 p1, // note\n.param .align 16 .b8 p2[24],\n.param .f32 p3\n)\n.reqntid 64\n{ ret; }\n\
                    .entry bare { ret; }";
        let kernels = entries(text).unwrap();
        let layout: Vec<_> = kernels[0]
            .1
            .iter()
            .map(|argument| (argument.offset, argument.size, argument.is_pointer))
            .collect();
        assert_eq!(
            layout,
            [
                (0, 8, Some(true)),
                (8, 1, None),
                (16, 24, None),
                (40, 4, None)
            ]
        );
        assert_eq!(
            (kernels[0].0.as_str(), &kernels[1..]),
            ("mixed", &[("bare".to_owned(), vec![])][..])
        );
    }

    #[test]
    fn other_text_is_refused() {
        for text in [
            "",
            "hello",
            ".version 7.0 .entry cut(.param .u64",
            ".version 7.0 .entry k(.param .align 0 .b8 p[1]) {}",
        ] {
            assert_eq!(entries(text), None, "{text}");
        }
    }
}
