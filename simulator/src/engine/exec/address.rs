//! Forms each lane's address.

use super::unsupported;
use crate::engine::finding::Checked;
use crate::engine::isa::{Address, Buffer, Pair, Space};
use crate::engine::wave::{LANES, Row, Scalars, lanes_of};

/// Flat addresses with these high words reach shared memory and scratch. No host pointer has them.
pub(crate) const SHARED_APERTURE: u64 = 0x1000 << 48;
pub(crate) const PRIVATE_APERTURE: u64 = 0x2000 << 48;

/// The bits of a buffer descriptor's second and fourth words that make it describe scratch memory.
pub(crate) const SWIZZLED: u32 = 1 << 31;
pub(crate) const ADDS_LANE: u32 = 1 << 23;

/// An address for each lane of a bank. Those in shared memory and scratch are offsets.
pub(crate) type Addresses = [u64; LANES];

/// Where one bank's lanes point.
pub(super) enum Targets {
    All(Space),
    /// The lanes in shared memory and in scratch. The rest are global.
    Flat {
        shared: u32,
        scratch: u32,
    },
    /// Global memory. The lanes at `limit` and beyond read 0 and write nothing.
    Buffer {
        limit: u64,
    },
}

/// One bank of a wave.
pub(super) struct Bank<'a> {
    pub(super) index: usize,
    pub(super) wave_size: usize,
    pub(super) rows: &'a [Row],
    pub(super) scalars: &'a Scalars,
}

#[inline(always)]
fn fill(addresses: &mut Addresses, address: impl Fn(usize) -> u64) {
    for (lane, slot) in addresses.iter_mut().enumerate() {
        *slot = address(lane);
    }
}

impl Bank<'_> {
    #[inline(always)]
    pub(super) fn addresses(&self, address: &Address, out: &mut Addresses) -> Checked<Targets> {
        let Self { rows, scalars, .. } = *self;
        let join =
            |low: &Row, high: &Row, lane: usize| u64::from(low[lane]) | u64::from(high[lane]) << 32;
        Ok(match *address {
            Address::Global { base, vector, wide } => {
                let (base, low) = (scalars.value(base), &rows[vector.row()]);
                if wide {
                    let high = &rows[vector.row() + 1];
                    fill(out, |lane| base.wrapping_add(join(low, high, lane)));
                } else {
                    fill(out, |lane| base.wrapping_add(low[lane].into()));
                }
                Targets::All(Space::Global)
            }
            Address::Shared { vector, offset } => {
                let row = &rows[vector.row()];
                fill(out, |lane| row[lane].wrapping_add(offset).into());
                Targets::All(Space::Shared)
            }
            Address::Scratch { base, vector } => {
                let (base, row) = (
                    scalars.value(base) as u32,
                    vector.map_or(&ZEROS, |vector| &rows[vector.row()]),
                );
                fill(out, |lane| row[lane].wrapping_add(base).into());
                Targets::All(Space::Scratch)
            }
            Address::ByLane { space, base } => {
                let base = scalars.value(base);
                fill(out, |lane| {
                    base.wrapping_add(4 * (LANES * self.index + lane) as u64)
                });
                Targets::All(space)
            }
            Address::Flat { vector, offset } => {
                let (low, high) = (&rows[vector.row()], &rows[vector.row() + 1]);
                fill(out, |lane| offset.wrapping_add(join(low, high, lane)));
                // The offset plays no part in choosing the aperture.
                let within = |aperture: u64| {
                    (0..LANES)
                        .map(|lane| u32::from(high[lane] == (aperture >> 32) as u32) << lane)
                        .sum::<u32>()
                };
                let (shared, scratch) = (within(SHARED_APERTURE), within(PRIVATE_APERTURE));
                lanes_of(shared | scratch).for_each(|lane| out[lane] &= 0xffff_ffff);
                Targets::Flat { shared, scratch }
            }
            Address::Buffer(ref buffer) => self.buffer(buffer, out)?,
        })
    }

    fn buffer(&self, buffer: &Buffer, out: &mut Addresses) -> Checked<Targets> {
        let Self { rows, scalars, .. } = *self;
        let [high, records, flags] = [1, 2, 3].map(|word| scalars[buffer.descriptor.plus(word)]);
        let base = scalars.pair(Pair::source(buffer.descriptor, true)) & ((1 << 48) - 1);
        let base = base + u64::from(scalars.value(buffer.scalar) as u32);
        let offsets = buffer.vector.map_or(&ZEROS, |vector| &rows[vector.row()]);
        let offset = |lane: usize| offsets[lane].wrapping_add(buffer.offset);
        if high & SWIZZLED != 0 && flags & ADDS_LANE != 0 && buffer.index.is_none() {
            // The base counts the bytes of all lanes, which the hardware interleaves.
            fill(out, |lane| {
                offset(lane)
                    .wrapping_add((base / self.wave_size as u64) as u32)
                    .into()
            });
            return Ok(Targets::All(Space::Scratch));
        }
        if high >> 16 != 0 || flags & ADDS_LANE != 0 || buffer.index.is_some() {
            return unsupported("a structured or swizzled buffer");
        }
        fill(out, |lane| base + u64::from(offset(lane)));
        Ok(Targets::Buffer {
            limit: base + u64::from(records),
        })
    }
}

static ZEROS: Row = Row::splat(0);
