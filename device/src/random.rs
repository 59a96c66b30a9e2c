//! Random numbers that need no state in memory.
//!
//! ```
//! # use redwave_device::{prelude::*, random::Philox};
//! fn noise(seed: u64, y: Output<f32>) {
//!     for (i, y) in y {
//!         *y = Philox::new(seed, i as u64).normal();
//!     }
//! }
//! ```

#[cfg(feature = "rand_core")]
mod adapter;

use crate::math::Float;

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011). It is not for cryptography.
///
/// Each four words are a function of the seed, the stream and their position alone. Give each
/// element a stream of its own, and the numbers are the same on every GPU, in every launch's shape
/// and on the host. With the feature `rand_core` it is an `Rng` of that crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of the next block of four words.
    position: u64,
    /// The words of the last block that are still to come, at the front. Shifting them along keeps
    /// them in registers, where an index would not.
    words: [u32; 4],
    words_left: u32,
}

impl Philox {
    /// The start of one of a seed's 2^64 streams.
    pub const fn new(seed: u64, stream: u64) -> Self {
        Self::at(seed, stream, 0)
    }

    /// The same, after `position` blocks of four words.
    pub const fn at(seed: u64, stream: u64, position: u64) -> Self {
        Self {
            seed,
            stream,
            position,
            words: [0; 4],
            words_left: 0,
        }
    }

    /// The function itself: ten rounds on a counter, under a key.
    pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        for _ in 0..10 {
            let [a, b, c, d] = counter;
            let [first, second] = [u64::from(a) * 0xd251_1f53, u64::from(c) * 0xcd9e_8d57];
            let ([low_a, high_a], [low_c, high_c]) = (halves(first), halves(second));
            counter = [high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a];
            key = [
                key[0].wrapping_add(0x9e37_79b9),
                key[1].wrapping_add(0xbb67_ae85),
            ];
        }
        counter
    }

    /// The next 32 bits.
    pub fn word(&mut self) -> u32 {
        if self.words_left == 0 {
            let ([a, b], [c, d]) = (halves(self.position), halves(self.stream));
            self.words = Self::block([a, b, c, d], halves(self.seed));
            (self.position, self.words_left) = (self.position.wrapping_add(1), 4);
        }
        let [next, b, c, d] = self.words;
        (self.words, self.words_left) = ([b, c, d, 0], self.words_left - 1);
        next
    }

    /// An `f32` or an `f64` that is uniform in [0, 1).
    pub fn uniform<T: Sample>(&mut self) -> T {
        T::uniform(self)
    }

    /// An `f32` or an `f64` from the normal distribution of mean 0 and variance 1.
    pub fn normal<T: Sample>(&mut self) -> T {
        self.normal_pair()[0]
    }

    /// Two such numbers, independent of each other, for little more than the cost of one.
    pub fn normal_pair<T: Sample>(&mut self) -> [T; 2] {
        // Box and Muller's transform. Subtracting from 1 keeps the logarithm finite.
        let logarithm = (T::ONE - T::uniform(self)).ln();
        let (radius, angle) = ((-logarithm - logarithm).sqrt(), T::TAU * T::uniform(self));
        let (sine, cosine) = angle.sin_cos();
        [radius * cosine, radius * sine]
    }

    fn double_word(&mut self) -> u64 {
        u64::from(self.word()) | u64::from(self.word()) << 32
    }
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// A float that [`Philox`] can draw.
pub trait Sample: Float {
    #[doc(hidden)]
    const ONE: Self;
    #[doc(hidden)]
    const TAU: Self;
    #[doc(hidden)]
    fn uniform(generator: &mut Philox) -> Self;
}

impl Sample for f32 {
    const ONE: Self = 1.0;
    const TAU: Self = core::f32::consts::TAU;

    fn uniform(generator: &mut Philox) -> Self {
        (generator.word() >> 8) as f32 * (Self::EPSILON / 2.0)
    }
}

impl Sample for f64 {
    const ONE: Self = 1.0;
    const TAU: Self = core::f64::consts::TAU;

    fn uniform(generator: &mut Philox) -> Self {
        (generator.double_word() >> 11) as f64 * (Self::EPSILON / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers that the authors publish with Random123.
    #[test]
    fn it_gives_the_published_vectors() {
        let pi = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
        for (counter, key, answer) in [
            (
                [0; 4],
                [0; 2],
                [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
            ),
            (
                [!0; 4],
                [!0; 2],
                [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
            ),
            (
                pi,
                [0xa409_3822, 0x299f_31d0],
                [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
            ),
        ] {
            assert_eq!(Philox::block(counter, key), answer);
            let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
            let [position, stream] = [0, 2].map(|at| join(counter[at], counter[at + 1]));
            let mut generator = Philox::at(join(key[0], key[1]), stream, position);
            assert_eq!([(); 4].map(|()| generator.word()), answer);
        }
    }

    #[test]
    fn the_distributions_have_their_moments() {
        const COUNT: u32 = 200_000;
        let check = |draw: fn(&mut Philox) -> f64, expected: [f64; 4]| {
            let mut generator = Philox::new(1, 2);
            let drawn = std::vec::Vec::from_iter((0..COUNT).map(|_| draw(&mut generator)));
            for (power, expected) in (1..).zip(expected) {
                let moment = drawn.iter().map(|x| x.powi(power)).sum::<f64>() / f64::from(COUNT);
                assert!(
                    (moment - expected).abs() < 0.015 * f64::from(power),
                    "{power}: {moment}"
                );
            }
        };
        let (uniform, normal) = (
            [1.0 / 2.0, 1.0 / 3.0, 1.0 / 4.0, 1.0 / 5.0],
            [0.0, 1.0, 0.0, 3.0],
        );
        check(|it| it.uniform::<f32>().into(), uniform);
        check(Philox::uniform, uniform);
        check(|it| it.normal::<f32>().into(), normal);
        check(|it| it.normal_pair()[1], normal);
    }
}
