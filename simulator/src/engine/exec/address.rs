//! Forms each lane's address.

use super::unsupported;
use crate::engine::finding::Checked;
use crate::engine::isa::{
    ADDS_LANE, Address, Buffer, PRIVATE_APERTURE, Pair, SHARED_APERTURE, SWIZZLED, Space,
};
use crate::engine::row::{Addresses, LANES, Row, lanes_of};
use crate::engine::wave::Scalars;

/// Where one bank's lanes point.
pub(super) enum Targets {
    All(Space),
    /// The lanes in shared and in private memory. The rest are global.
    Flat {
        shared: u32,
        private: u32,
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
            Address::Private { base, vector } => {
                let (base, row) = (
                    scalars.value(base) as u32,
                    vector.map_or(&ZEROS, |vector| &rows[vector.row()]),
                );
                fill(out, |lane| row[lane].wrapping_add(base).into());
                Targets::All(Space::Private)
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
                let (shared, private) = (within(SHARED_APERTURE), within(PRIVATE_APERTURE));
                lanes_of(shared | private).for_each(|lane| out[lane] &= 0xffff_ffff);
                Targets::Flat { shared, private }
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
            return Ok(Targets::All(Space::Private));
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
