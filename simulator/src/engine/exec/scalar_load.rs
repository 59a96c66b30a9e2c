//! Loads into scalar registers.

use super::vector::sign_extend;
use super::{Core, Running};
use crate::engine::finding::{Checked, Fault};
use crate::engine::isa::{Direction, ScalarLoad, Space};
use crate::engine::observer::Access;
use crate::engine::row::low_bits;
use crate::engine::row::{LANES, POISON};

impl Core<'_> {
    #[inline(always)]
    pub(super) fn scalar_load(
        &mut self,
        running: &mut Running,
        load: &ScalarLoad,
        pc: usize,
    ) -> Checked {
        self.order(Direction::Read, load.scope);
        let scalars = &running.wave.scalars;
        let (mut base, offset, size) = (
            scalars.value(load.base),
            scalars.value(load.offset),
            u64::from(load.bytes),
        );
        let (mut valid, mut filler) = (size, POISON);
        if let Some(limit) = load.limit {
            base &= (1 << 48) - 1;
            (valid, filler) = (
                size.min(u64::from(scalars[limit]).saturating_sub(offset)),
                0,
            );
        }
        let address = base.wrapping_add(offset) & !(size.min(4) - 1);
        if valid != 0
            && let Err(error) = self.regions.find(pc, address, valid, Direction::Read)
        {
            valid = self.widened(address, size, pc).ok_or(Fault::Global {
                direction: Direction::Read,
                address,
                bytes: size as u32,
                error,
            })?;
        }
        if let Some(observer) = &mut self.observer {
            let (space, direction, addresses) = (Space::Global, Direction::Read, &[address; LANES]);
            let access = Access {
                pc,
                space,
                direction,
                scope: load.scope,
                bytes: valid as u8,
                first_lane: None,
                lanes: 1,
                addresses,
                action: None,
                wave: running.wave,
            };
            observer.access(running.id, &access)?;
        }
        let scalars = &mut running.wave.scalars;
        let source = std::ptr::with_exposed_provenance::<u32>(address as usize);
        if valid == size && size >= 4 {
            for word in 0..load.bytes / 4 {
                // SAFETY: the words are aligned, and lie in memory that outlives the launch.
                scalars[load.result.plus(word)] =
                    unsafe { source.add(word.into()).read_volatile() };
            }
            return Ok(());
        }
        let mut words = [filler; 16];
        // SAFETY: as above for the `valid` bytes, and no load is larger than `words`.
        unsafe {
            source
                .cast::<u8>()
                .copy_to_nonoverlapping(words.as_mut_ptr().cast(), valid as usize)
        };
        if size < 4 {
            let bits = 8 * load.bytes;
            words[0] = if load.signed {
                sign_extend(words[0], bits)
            } else {
                words[0] & low_bits(bits)
            };
        }
        for (word, value) in (0..load.bytes.div_ceil(4)).zip(words) {
            scalars[load.result.plus(word)] = value;
        }
        Ok(())
    }

    /// LLVM widens an aligned scalar load to a word or to the next power of two, even past the end
    /// of the data. If this can be such a load, gives how many of its bytes exist.
    #[cold]
    fn widened(&mut self, address: u64, size: u64, pc: usize) -> Option<u64> {
        let least = if size == 4 { 1 } else { size / 2 + 1 };
        let region = self
            .regions
            .find(pc, address, least, Direction::Read)
            .ok()?;
        address
            .is_multiple_of(size)
            .then(|| size.min(region.base + region.len - address))
    }
}
