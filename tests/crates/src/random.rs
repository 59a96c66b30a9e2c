//! Random numbers.

use core::array;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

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
