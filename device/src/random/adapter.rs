//! [`Philox`] for `rand` and the crates around it.

use core::convert::Infallible;

use rand_core::{SeedableRng, TryRng};

use super::Philox;

impl TryRng for Philox {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.double_word())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// The bytes are the seed and then the stream, each little-endian.
impl SeedableRng for Philox {
    type Seed = [u8; 16];

    fn from_seed(bytes: Self::Seed) -> Self {
        let both = u128::from_le_bytes(bytes);
        Self::new(both as u64, (both >> 64) as u64)
    }
}
