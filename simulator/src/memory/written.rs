//! Which bytes of some memory have been written.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many bytes one word of bits describes.
pub(crate) const LINE: u64 = 64;

/// A bit for each byte. Bytes past the end count as written.
pub(crate) struct Written(Box<[AtomicU64]>);

/// A mask of `count` bits, from 1 to 64.
pub(crate) fn ones(count: u64) -> u64 {
    u64::MAX >> (LINE - count)
}

impl Written {
    /// For `len` bytes, none of them written.
    pub(crate) fn new(len: u64) -> Self {
        Self((0..len.div_ceil(LINE)).map(|_| 0.into()).collect())
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill_with(|| 0.into());
    }

    /// The bits of the [`LINE`] bytes from `offset`.
    pub(crate) fn get(&self, offset: u64) -> u64 {
        let line = |index: u64| {
            let bits = self.0.get(index as usize);
            bits.map_or(u64::MAX, |bits| bits.load(Relaxed))
        };
        match (offset / LINE, offset % LINE) {
            (index, 0) => line(index),
            (index, shift) => line(index) >> shift | line(index + 1) << (LINE - shift),
        }
    }

    /// Replaces the bits of the bytes that `mask` picks from the [`LINE`] at `offset`.
    pub(crate) fn set(&self, offset: u64, mask: u64, bits: u64) {
        let replace = |index: u64, mask: u64, bits: u64| {
            if let Some(line) = self.0.get(index as usize)
                && (line.load(Relaxed) ^ bits) & mask != 0
            {
                line.update(Relaxed, Relaxed, |old| old & !mask | bits & mask);
            }
        };
        let (index, shift) = (offset / LINE, offset % LINE);
        replace(index, mask << shift, bits << shift);
        if shift != 0 {
            replace(index + 1, mask >> (LINE - shift), bits >> (LINE - shift));
        }
    }

    /// Gives `len` bytes the state of those at an offset of `source`, or else marks them written.
    pub(crate) fn copy(&self, offset: u64, len: u64, source: Option<(&Self, u64)>) {
        for done in (0..len).step_by(LINE as usize) {
            let bits = source.map_or(u64::MAX, |(source, from)| source.get(from + done));
            self.set(offset + done, ones(LINE.min(len - done)), bits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Written;

    #[test]
    fn copies_agree_with_an_array_of_flags() {
        let mut random = fastrand::Rng::with_seed(1);
        let (bits, mut flags) = ([(); 2].map(|()| Written::new(320)), [[false; 320]; 2]);
        for step in 0..2000 {
            let (to, len) = (step % 2, random.usize(..150));
            let [offset, from] = [(); 2].map(|()| random.usize(..320 - len));
            let source = (random.u8(..8) != 0).then_some((&bits[1 - to], from as u64));
            bits[to].copy(offset as u64, len as u64, source);
            for byte in 0..len {
                flags[to][offset + byte] = source.is_none() || flags[1 - to][from + byte];
            }
            assert!((0..320).all(|byte| (bits[to].get(byte as u64) & 1 == 1) == flags[to][byte]));
        }
    }
}
