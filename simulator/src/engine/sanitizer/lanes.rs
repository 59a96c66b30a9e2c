//! Wave operations that read a lane which is masked off.

use super::report::Cause;
use super::shadow::Taint;
use super::state::WaveState;
use crate::engine::code::Code;
use crate::engine::dataflow::{FIRST_ROW, Register};
use crate::engine::exec;
use crate::engine::isa::{Destination, Inactive, LaneOp, Op};
use crate::engine::row::lanes_of;
use crate::engine::wave::Wave;

/// Taints the results that `op` takes from the lanes in `masked`.
///
/// No language allows a shuffle to do that. HIP C++ may rely on what DPP and `v_readlane` then give.
pub(super) fn taint_masked(state: &mut WaveState, code: &Code, wave: &Wave, op: &Op, masked: u64) {
    let mut taint = |register: Register, lane: usize, from: usize| {
        let from = from % wave.lanes();
        state
            .taints
            .extend((masked >> from & 1 == 1).then_some(Taint {
                register,
                lane,
                bits: u32::MAX,
                cause: Cause::MaskedLane(from),
            }));
    };
    if let Op::Lanes(op) = op {
        match **op {
            LaneOp::Write { .. } => state.spills = true,
            _ if masked == 0 => {}
            LaneOp::Read {
                result,
                lane: Some(from),
                ..
            } if code.is_redwave && !state.spills => {
                let from = wave.scalars.value(from) as usize;
                lanes_of(wave.exec())
                    .take(1)
                    .for_each(|lane| taint(result.0.0.into(), lane, from));
            }
            LaneOp::Gather {
                result,
                ref route,
                inactive: Inactive::Zero | Inactive::Skip,
                ..
            } => {
                let from = exec::sources(wave, route);
                for lane in lanes_of(wave.exec()) {
                    taint(FIRST_ROW + result.row(), lane, from[lane] as usize);
                }
            }
            _ => {}
        }
    } else if let [alu] = op.vector_parts()
        && let Some(dpp) = &alu.dpp
        && code.is_redwave
        && masked != 0
        && !dpp.fetch_inactive
        && let Destination::Word(result) | Destination::Wide(result) = alu.result
    {
        for lane in lanes_of(wave.exec() & dpp.enabled) {
            if let Some(from) = dpp.from[lane] {
                taint(FIRST_ROW + result.row(), lane, from.into());
            }
        }
    }
}
