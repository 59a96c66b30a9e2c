//! A launch of a function with checks. The CPU's program includes this file too.

use std::fmt;

/// How many elements of each slice have memory behind them.
pub(crate) const DATA: usize = 1 << 14;

/// A function's `n`, `m`, `shift`, `scale` and `base`.
pub(crate) type Numbers = (u32, u32, i32, f32, usize);

/// What a function's kernel is like.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) block: [usize; 2],
    pub(crate) is_2d: bool,
    /// Whether a grid that is too small strides over the output.
    pub(crate) strides: bool,
    /// Whether it adds `base` to its indices.
    pub(crate) has_base: bool,
    /// Whether it has no loop or branch, so that a thread may take several elements.
    pub(crate) is_element_wise: bool,
}

pub(crate) struct Launch {
    pub(crate) numbers: Numbers,
    pub(crate) lens: [usize; 2],
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// The most blocks along x.
    pub(crate) blocks: usize,
    /// By how many elements the two slices and the output miss an aligned address.
    pub(crate) skew: [usize; 3],
}

impl Launch {
    /// The first index that has memory behind it. A slice can thus be longer than 2^32 at no cost.
    pub(crate) fn floor(&self) -> usize {
        self.numbers.4.saturating_sub(DATA / 4)
    }

    pub(crate) fn threads(&self, Shape { block, .. }: Shape) -> [usize; 2] {
        let blocks = self.width.div_ceil(block[0]).min(self.blocks);
        [blocks * block[0], self.height.next_multiple_of(block[1])]
    }
}

/// Thirteen numbers, for [`parse`](super::parse).
impl fmt::Display for Launch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            numbers: (n, m, shift, scale, base),
            lens: [a, b],
            width,
            height,
            blocks,
            skew: [p, q, r],
        } = *self;
        let (shift, scale) = (shift as u32, scale.to_bits());
        write!(
            out,
            "{n} {m} {shift} {scale} {base} {a} {b} {width} {height} {blocks} {p} {q} {r}"
        )
    }
}

/// The slices' elements from the floor on. The bytes are small, to serve as indices.
pub(crate) fn data() -> (Vec<u32>, Vec<u8>) {
    let word = |index: usize| digest([index as u64]);
    let bytes = (0..DATA).map(|index| (word(index + DATA) % 12) as u8);
    ((0..DATA).map(word).collect(), bytes.collect())
}

pub(crate) fn digest(words: impl IntoIterator<Item = u64>) -> u32 {
    let mix = |state: u64, word: u64| {
        let state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (state ^ state >> 29)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9)
            .rotate_left(27)
    };
    (words.into_iter().fold(1, mix) >> 11) as u32
}

/// The digest of a panic's place, of a failed index's length and index, and of the thread's position.
pub(crate) fn panic_digest(
    line: u32,
    column: u32,
    bounds: Option<(u64, u64)>,
    [x, y]: [usize; 2],
) -> u32 {
    let (len, index) = bounds.unwrap_or_default();
    digest([line.into(), column.into(), len, index, x as u64, y as u64])
}
