//! Runs the [`Direct`] form of vector arithmetic.

use crate::engine::isa::{Direct, RowCall, Sgpr, Staged, Vgpr, Word};
use crate::engine::ops::Operands;
use crate::engine::row::{LANES, merge};
use crate::engine::wave::Wave;

impl Direct {
    #[inline(always)]
    pub(super) fn suits(&self, wave: &Wave) -> bool {
        !wave.indexing && (!self.float || wave.mode.is_plain())
    }

    #[inline(always)]
    pub(super) fn run(&self, wave: &mut Wave) {
        for call in &self.calls {
            let mut flags = u64::from(call.run::<0>(wave));
            if wave.banks.len() == 2 {
                flags |= u64::from(call.run::<1>(wave)) << LANES;
            }
            wave.scalars.set(call.flags[0], flags);
            wave.scalars.set(call.flags[1], flags);
        }
    }
}

impl RowCall {
    /// Returns the active lanes' flags.
    #[inline(always)]
    fn run<const BANK: u8>(&self, wave: &mut Wave) -> u32 {
        let (scalars, rows) = (&wave.scalars, &mut *wave.banks[usize::from(BANK)]);
        let active = scalars[Sgpr::EXEC.plus(BANK)];
        if active == 0 {
            return 0;
        }
        for &Staged {
            row,
            word,
            keep,
            flip,
        } in &self.staged
        {
            match word {
                Word::Scalar(register) => {
                    rows[usize::from(row)].fill(scalars[register] & keep ^ flip)
                }
                Word::Vector(register) => {
                    let source = rows[register.row()];
                    for (word, source) in rows[usize::from(row)].iter_mut().zip(source.iter()) {
                        *word = source & keep ^ flip;
                    }
                }
            }
        }
        let mask = scalars[if BANK == 0 { self.mask.0 } else { self.mask.1 }];
        if active == u32::MAX {
            // SAFETY: the lowering keeps a `RowFn` only if this CPU can run it.
            return unsafe { (self.function)(rows, &self.operands, mask) };
        }
        // SAFETY: as above.
        let flags = unsafe {
            (self.function)(
                rows,
                &Operands {
                    result: Vgpr::RESULTS.0,
                    ..self.operands
                },
                mask,
            )
        };
        for word in 0..usize::from(self.result_words) {
            let new = rows[Vgpr::RESULTS.row() + word];
            merge(
                &mut rows[usize::from(self.operands.result) + word],
                &new,
                active,
            );
        }
        flags & active
    }
}
