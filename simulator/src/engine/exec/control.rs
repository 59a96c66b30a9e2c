//! Calls, barriers, traps and the hardware registers.

use std::sync::atomic::{Ordering, fence};

use super::{Core, Stop, unsupported};
use crate::engine::finding::{Checked, Fault};
use crate::engine::isa::{Control, Pair, Sgpr, Target};
use crate::engine::row::low_bits;
use crate::engine::wave::Wave;

impl Core<'_> {
    /// The wave's `pc` is already past the instruction.
    pub(super) fn control(&mut self, wave: &mut Wave, control: &Control) -> Checked<Option<Stop>> {
        let scalars = &mut wave.scalars;
        match *control {
            Control::Barrier {
                signal,
                wait,
                first,
            } => {
                return Ok(Some(Stop::Barrier {
                    signal,
                    wait,
                    first,
                }));
            }
            Control::Cache(cache) => {
                self.polled |= cache.invalidate;
                fence(Ordering::SeqCst);
            }
            Control::Sleep => {
                self.polled = true;
                return Ok(Some(Stop::Yield));
            }
            Control::Call { link, target } => {
                let detail = &self.code.details[wave.pc - 1];
                let next = self.code.base + detail.address + u64::from(detail.len);
                let target = match target {
                    Target::Relative(offset) => next.wrapping_add_signed(offset.into()),
                    Target::Absolute(address) => scalars.pair(address),
                };
                let index = self.code.index_of(target.wrapping_sub(self.code.base));
                wave.pc = index.ok_or(Fault::WildJump(target))?;
                scalars.set(link, next);
            }
            Control::Trap(code) => return Err(Fault::Trap(code).into()),
            Control::GetMode {
                result,
                offset,
                bits,
            } => scalars[result] = wave.mode.0 >> offset & low_bits(bits),
            Control::SetMode {
                value,
                offset,
                bits,
            } => {
                let field = low_bits(bits) << offset;
                wave.mode.0 =
                    wave.mode.0 & !field | (scalars.value(value) as u32) << offset & field;
            }
            Control::Clock { result, mask } => scalars.set(result, self.clock & mask),
            Control::Indexing {
                index,
                operands,
                enable,
            } => {
                if let Some(index) = index {
                    scalars[Sgpr::M0] =
                        scalars[Sgpr::M0] & !0xff | scalars.value(index) as u32 & 0xff;
                }
                if let Some(operands) = operands {
                    scalars[Sgpr::M0] = scalars[Sgpr::M0] & !0xf000 | u32::from(operands) << 12;
                }
                wave.indexing = enable.unwrap_or(wave.indexing);
            }
            Control::MoveRelative {
                result,
                source,
                words,
                index_source,
            } => {
                let (base, wide) = (
                    if index_source {
                        source.registers.0
                    } else {
                        result
                    },
                    words == 2,
                );
                let index = scalars[Sgpr::M0];
                if index.saturating_add(u32::from(base.0) + u32::from(words)) > Sgpr::GENERAL.into()
                {
                    return Err(Fault::RegisterIndex.into());
                }
                let indexed = base.plus(index as u8);
                if index_source {
                    scalars.set(
                        Pair::result(result, wide),
                        scalars.pair(Pair::source(indexed, wide)),
                    );
                } else {
                    scalars.set(Pair::result(indexed, wide), scalars.value(source));
                }
            }
            Control::Unsupported(ref what) => return unsupported(what),
        }
        Ok(None)
    }
}
