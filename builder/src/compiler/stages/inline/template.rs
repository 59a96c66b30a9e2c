//! The templates of `core::fmt::Arguments`, as the pinned toolchain encodes them.

use std::fmt::Write;

pub(super) enum Piece {
    Text(String),
    /// The index of the argument to show, and what stood between the colon and the type in the source.
    Placeholder(usize, Options),
}

#[derive(Default)]
pub(super) struct Options {
    flags: Option<u32>,
    width: Option<u16>,
    precision: Option<u16>,
}

pub(super) fn parse(mut template: &[u8]) -> Option<Vec<Piece>> {
    let (mut pieces, mut next) = (Vec::new(), 0);
    let rest = &mut template;
    loop {
        let len = match *rest.split_off_first()? {
            0 => return Some(pieces),
            len @ ..0x80 => len.into(),
            0x80 => u16::from_le_bytes(take(rest)?),
            // The low bits say which fields follow, and which of those are given at run time.
            present => {
                let has = |bit: u8| present >> bit & 1 == 1;
                let flags = if has(0) {
                    Some(u32::from_le_bytes(take(rest)?))
                } else {
                    None
                };
                let mut field = |bit| match has(bit) {
                    true => take(rest).map(u16::from_le_bytes).map(Some),
                    false => Some(None),
                };
                let (width, precision, index) = (field(1)?, field(2)?, field(3)?);
                let is_flagged = |bit: u32| flags.is_some_and(|flags| flags >> bit & 1 == 1);
                let options = Options {
                    flags,
                    width: width.filter(|_| !has(4)),
                    precision: precision
                        .or(is_flagged(28).then_some(0))
                        .filter(|_| !has(5)),
                };
                let index = index.map_or(next, usize::from);
                pieces.push(Piece::Placeholder(index, options));
                next = index + 1;
                continue;
            }
        };
        let text = rest.split_off(..usize::from(len))?;
        pieces.push(Piece::Text(String::from_utf8(text.to_vec()).ok()?));
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.first_chunk().copied()
}

impl Options {
    /// The placeholder of a format string, for a type such as `x` or `?`.
    pub(super) fn spell(&self, format_type: &str) -> String {
        let flags = self.flags.unwrap_or(3 << 29);
        let flag = |bit: u32, text| if flags >> bit & 1 == 1 { text } else { "" };
        let mut options = String::new();
        if let Some(align) = ['<', '>', '^'].get((flags >> 29 & 3) as usize) {
            options.extend(
                char::from_u32(flags & 0x1f_ffff)
                    .into_iter()
                    .chain([*align]),
            );
        }
        options.extend([flag(21, "+"), flag(23, "#"), flag(24, "0")]);
        let _ = self.width.map(|width| write!(options, "{width}"));
        let _ = self
            .precision
            .map(|precision| write!(options, ".{precision}"));
        options.extend([flag(25, "x"), flag(26, "X"), format_type]);
        match options.is_empty() {
            true => "{}".to_owned(),
            false => format!("{{:{options}}}"),
        }
    }
}
