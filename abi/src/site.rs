//! Sites: the places where a kernel can panic or print.

numbered! {
    /// What happens at a site.
    SiteKind {
        /// A panic.
        Panic = 0,
        /// A failed bounds check, whose values are the length and the index.
        Bounds = 1,
        /// A printed line.
        Print = 2,
    }
}

numbered! {
    /// What the text is that a kernel hands the builder for a site.
    SiteText {
        /// A panic's whole message.
        Message = 0,
        /// The template of a panic's `fmt::Arguments`.
        Template = 1,
        /// A panic's format string.
        PanicFormat = 2,
        /// The same, where the values are a length and an index.
        BoundsFormat = 3,
        /// A printed line's format string.
        PrintFormat = 4,
    }
}

impl SiteText {
    /// The kind of site that has such a text.
    pub const fn kind(self) -> SiteKind {
        match self {
            Self::Message | Self::Template | Self::PanicFormat => SiteKind::Panic,
            Self::BoundsFormat => SiteKind::Bounds,
            Self::PrintFormat => SiteKind::Print,
        }
    }
}

numbered! {
    /// The type of a value at a site. No type has the number 0, which ends a packed list.
    #[allow(missing_docs, reason = "each variant is the Rust type of that name")]
    ValueType {
        U8 = 1,
        U16 = 2,
        U32 = 3,
        U64 = 4,
        Usize = 5,
        I8 = 6,
        I16 = 7,
        I32 = 8,
        I64 = 9,
        Isize = 10,
        F32 = 11,
        F64 = 12,
        Bool = 13,
        Char = 14,
    }
}

impl ValueType {
    const BITS: usize = 4;

    /// This type as number `index` of a packed list. The list is the `|` of its members.
    pub const fn packed_at(self, index: usize) -> u64 {
        (self as u64) << (Self::BITS * index)
    }

    /// The types of a packed list, in order.
    pub fn unpack(list: u64) -> impl Iterator<Item = Self> {
        let shifts = (0..u64::BITS).step_by(Self::BITS);
        shifts.map_while(move |shift| Self::from_number(list >> shift & ((1 << Self::BITS) - 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LINE_VALUES;

    #[test]
    fn a_full_line_of_every_type_survives_packing() {
        let all = || (0..256).filter_map(ValueType::from_number);
        let types = || all().cycle().take(LINE_VALUES.max(all().count()));
        let packed = types().enumerate().map(|(index, it)| it.packed_at(index));
        assert!(ValueType::unpack(packed.fold(0, |list, it| list | it)).eq(types()));
    }
}
