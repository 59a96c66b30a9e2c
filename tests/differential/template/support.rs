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

/// Up to `len` elements from `start` on. A short run keeps loops over it short.
fn window<T>(all: &[T], start: usize, len: u8) -> &[T] {
    let Some(rest) = all.get(start..) else { return &[] };
    rest.get(..len as usize).unwrap_or(rest)
}

fn window_mut<T>(all: &mut [T], start: usize, len: u8) -> &mut [T] {
    let Some(rest) = all.get_mut(start..) else { return &mut [] };
    let len = rest.len().min(len as usize);
    &mut rest[..len]
}

/// `len`, though the compiler cannot know that no input has this word.
fn unknown(len: usize, u: [u64; 4]) -> usize {
    if u[0] == 0x6a09_e667_f3bc_c908 { u[1] as usize } else { len }
}

/// How many lanes this thread's wave has.
fn lanes_in_wave() -> usize {
    if block::size() % wave::size() == 0 { return wave::size(); }
    (block::size() - wave::index() * wave::size()).clamp(1, wave::size())
}

/// The last value that is not zero. Unlike the library's operators, it is not commutative.
#[derive(Clone, Copy)]
struct Latest;

#[derive(Clone, Copy)]
struct Xor;

macro_rules! operators {
    ($($type:ty),*) => { $(
        impl Operator<$type> for Latest {
            const IDENTITY: $type = 0;
            fn combine(left: $type, right: $type) -> $type { if right == 0 { left } else { right } }
        }

        impl Operator<$type> for Xor {
            const IDENTITY: $type = 0;
            fn combine(left: $type, right: $type) -> $type { left ^ right }
        }
    )* };
}
operators!(u8, i8, u16, i16, u32, i32, u64, i64);

/// Composes the functions `|x| a * x + b`, each given as `[a, b]`.
#[derive(Clone, Copy)]
struct Affine;

impl Operator<[u32; 2]> for Affine {
    const IDENTITY: [u32; 2] = [1, 0];
    fn combine([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] { [c.wrapping_mul(a), c.wrapping_mul(b).wrapping_add(d)] }
}
