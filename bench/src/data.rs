//! Making inputs and checking results, on all cores.

use std::fmt::Debug;

use anyhow::{Result, bail};
use fastrand::Rng;
use rayon::prelude::*;
use redwave::Pod;

/// `len` elements, the same for the same seed.
pub(crate) fn random<T: Pod + Send>(
    len: usize,
    seed: u64,
    element: impl Fn(&mut Rng) -> T + Sync,
) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    elements
        .par_chunks_mut(1 << 16)
        .enumerate()
        .for_each(|(index, chunk)| {
            let mut rng = Rng::with_seed(Rng::with_seed(seed << 32 | index as u64).u64(..));
            chunk.fill_with(|| element(&mut rng));
        });
    elements
}

/// Fails at the first element that `is_right`, given its index, refuses.
pub(crate) fn check_each<T: Copy + Debug + Sync>(
    results: &[T],
    is_right: impl Fn(usize, T) -> bool + Sync,
) -> Result<()> {
    let wrong = results
        .par_iter()
        .enumerate()
        .position_first(|(index, &result)| !is_right(index, result));
    match wrong {
        Some(index) => bail!("element {index} is wrong: {:?}", results[index]),
        None => Ok(()),
    }
}

/// A label such as `2^28 f32`, for a `len` that is a power of two.
pub(crate) fn power_of_two(len: usize, element: &str) -> String {
    format!("2^{} {element}", len.ilog2())
}
