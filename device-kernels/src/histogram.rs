//! A histogram of bytes.
//!
//! Each block counts in shared memory, where every bin has a counter in each bank. A lane uses
//! only its own bank, so no two lanes ever wait for each other, whatever the data.

use redwave_device::prelude::*;

use crate::sweep;

const THREADS: usize = 1024;
const BINS: usize = 256;
const BANKS: usize = 32;

/// Adds to `counts`.
#[kernel(block = 1024)]
fn count_bytes(bytes: &[u8], counts: Atomics<u32>, counters: Shared<[u32; BINS * BANKS]>) {
    let bank = thread::index() % BANKS;
    let counters = block::sync(counters.fill(|_| 0).then_atomic());
    sweep::for_each::<u8, THREADS>(bytes, |byte| {
        counters.as_chunks::<BANKS>().0[usize::from(byte)][bank].fetch_add(1);
    });

    let counters = block::sync(counters);
    let bin = thread::index();
    if bin < BINS
        && let Some(count) = counts.get(bin)
    {
        // The XOR keeps the lanes in different banks at each step of the sum.
        count.fetch_add(
            (0..BANKS)
                .map(|step| counters[bin * BANKS + (bank ^ step)])
                .sum(),
        );
    }
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{DeviceWrite, Read},
    };

    use super::{BINS, THREADS};
    use crate::{Error, Kernels, Result, error::check_length, sweep::STEP_BYTES};

    /// As many as are resident at once. More would only add counters to clear and to add up.
    const BLOCKS_PER_MULTIPROCESSOR: usize = 2;

    impl Kernels {
        /// Sets each of the 256 `counts` to how many of `bytes` equal its index. There must be fewer than 2^32 bytes.
        pub fn histogram(
            &self,
            stream: &Stream,
            bytes: impl Read<u8>,
            mut counts: impl DeviceWrite<u32>,
        ) -> Result {
            check_length("counts", counts.len(), BINS)?;
            let (given, limit) = (bytes.len(), u32::MAX as usize);
            if given > limit {
                return Err(Error::TooLong {
                    argument: "bytes",
                    given,
                    limit,
                });
            }
            let most =
                stream.device().properties().multiprocessors as usize * BLOCKS_PER_MULTIPROCESSOR;
            let blocks = given.div_ceil(THREADS * STEP_BYTES).min(most);
            stream.fill(&mut counts, 0)?;
            Ok(self.count_bytes(stream, Grid::blocks(blocks), bytes, counts)?)
        }
    }
}
