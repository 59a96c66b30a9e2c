//! Random numbers.

use core::array;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use redwave_device::random::Philox;

use crate::Words;

pub(crate) fn rand_distributions(input: &Words) -> Words {
    let mut rng = Xoshiro256PlusPlus::from_seed(input.first());
    let mut deck: [u8; 16] = array::from_fn(|i| i as u8);
    deck.shuffle(&mut rng);
    let [low, high]: [u64; 2] = bytemuck::cast(deck);
    Words::of([
        low,
        high,
        rng.random::<f64>().to_bits(),
        rng.random_range(-1.5_f32..2.5).to_bits().into(),
        rng.random_range(0..=input.first::<u64>()),
        rng.random_range(-100_i8..100) as u64,
        rng.random::<char>().into(),
        rng.random_bool(0.3).into(),
    ])
}

/// Seeding this generator is recursive, in case the seed turns out to be all zeros.
pub(crate) fn rand_xoshiro_seeding(input: &Words) -> Words {
    let mut rng = rand_xoshiro::Xoshiro128StarStar::seed_from_u64(input.first());
    let mut from_zeros = rand_xoshiro::Xoshiro128StarStar::from_seed([input.0[2] as u8 & 1; 16]);
    Words::of([rng.random::<u64>(), from_zeros.random()])
}

pub(crate) fn rand_philox(input: &Words) -> Words {
    let (mut rng, mut bytes) = (Philox::from_seed(input.first()), [0_u8; 7]);
    rng.fill(&mut bytes);
    Words::of([
        rng.random::<f64>().to_bits(),
        rng.random_range(1..=6),
        bytes[6].into(),
        Philox::seed_from_u64(input.first()).random(),
    ])
}
