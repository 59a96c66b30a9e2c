// What the generated functions share, on the GPU and on the CPU.

/// The bits of a value, with every NaN made the same: Rust leaves their signs and payloads open.
trait Bits: Copy {
    fn bits(self) -> u64;
}

macro_rules! narrow {
    ($($type:ty),*) => { $(impl Bits for $type { fn bits(self) -> u64 { self as u64 } })* };
}
narrow!(bool, u8, i8, u16, i16, u32, i32, u64, i64);

impl Bits for u128 {
    fn bits(self) -> u64 {
        (self as u64).wrapping_add(((self >> 64) as u64).rotate_left(23))
    }
}

impl Bits for i128 {
    fn bits(self) -> u64 {
        (self as u128).bits()
    }
}

impl Bits for f32 {
    fn bits(self) -> u64 {
        if self.is_nan() { 0x7fc0_0000 } else { self.to_bits().into() }
    }
}

impl Bits for f64 {
    fn bits(self) -> u64 {
        if self.is_nan() { 0x7ff8 << 48 } else { self.to_bits() }
    }
}

/// Replaces any NaN with the one that `bits` gives.
trait Quiet {
    fn quiet(self) -> Self;
}

impl Quiet for f32 {
    fn quiet(self) -> Self {
        Self::from_bits(self.bits() as u32)
    }
}

impl Quiet for f64 {
    fn quiet(self) -> Self {
        Self::from_bits(self.bits())
    }
}

/// Folds a value into a word of the result, so that no single wrong value can cancel out.
fn see(word: &mut u64, value: impl Bits) {
    *word = word.rotate_left(7).wrapping_add(value.bits());
}
