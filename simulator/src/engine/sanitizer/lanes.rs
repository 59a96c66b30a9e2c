//! Wave operations that read a lane which is masked off.

use super::plan::FIRST_ROW;
use super::report::Cause;
use super::twin::Doubt;
use crate::engine::exec;
use crate::engine::isa::{Destination, Inactive, LaneOp, Op, Vgpr};
use crate::engine::wave::{Wave, lanes_of};

/// Doubts the results that `op` takes from the lanes in `masked`.
///
/// Instructions that ignore the mask are left out, since compilers use them on purpose.
pub(super) fn doubt_masked(wave: &Wave, op: &Op, masked: u64, doubts: &mut Vec<Doubt>) {
    let mut doubt = |result: Vgpr, lane: usize, from: usize| {
        doubts.extend((masked >> from & 1 == 1).then_some(Doubt {
            register: FIRST_ROW + result.row(),
            lane,
            bits: u32::MAX,
            cause: Cause::MaskedLane(from),
        }));
    };
    if let Op::Lanes(op) = op
        && let LaneOp::Gather {
            result,
            ref route,
            inactive: Inactive::Zero | Inactive::Skip,
            ..
        } = **op
    {
        let from = exec::sources(wave, route);
        lanes_of(wave.exec()).for_each(|lane| doubt(result, lane, from[lane] as usize % 64));
    }
    if let [alu] = op.vector_parts()
        && let Some(dpp) = alu.dpp.as_ref().filter(|dpp| !dpp.fetch_inactive)
        && let Destination::Word(result) | Destination::Wide(result) = alu.result
    {
        for lane in lanes_of(wave.exec() & dpp.enabled) {
            if let Some(from) = dpp.from[lane] {
                doubt(result, lane, from.into());
            }
        }
    }
}
