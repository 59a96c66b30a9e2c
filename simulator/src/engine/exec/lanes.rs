//! Moves data between lanes.

use crate::engine::isa::{Inactive, LaneOp, Route};
use crate::engine::row::lanes_of;
use crate::engine::wave::Wave;

pub(super) fn run(wave: &mut Wave, op: &LaneOp) {
    let exec = wave.exec();
    match *op {
        LaneOp::Read {
            result,
            source,
            lane,
        } => {
            let lane = lane.map_or(exec.trailing_zeros(), |lane| {
                wave.scalars.value(lane) as u32
            });
            let word = *wave.lane(source, lane as usize);
            wave.scalars.set(result, word.into());
        }
        LaneOp::Write {
            result,
            value,
            lane,
        } => {
            let (value, lane) = (wave.scalars.value(value), wave.scalars.value(lane));
            *wave.lane(result, lane as usize) = value as u32;
        }
        LaneOp::Gather {
            result,
            source,
            ref route,
            inactive,
        } => {
            let (from, words) = (sources(wave, route), wave.read(source));
            let (mut gathered, mut written) = ([0; 64], exec);
            for lane in lanes_of(exec) {
                let from = from[lane] as usize % 64;
                if inactive == Inactive::Fetch || exec >> from & 1 == 1 {
                    gathered[lane] = words[from];
                } else if inactive == Inactive::Skip {
                    written &= !(1 << lane);
                }
            }
            wave.write(result, &gathered, written);
        }
        LaneOp::Scatter {
            result,
            source,
            address,
            offset,
            span,
        } => {
            let (to, words) = (
                sources(
                    wave,
                    &Route::Address {
                        address,
                        offset,
                        span,
                    },
                ),
                wave.read(source),
            );
            let mut scattered = [0; 64];
            for lane in lanes_of(exec) {
                scattered[to[lane] as usize] = words[lane];
            }
            wave.write(result, &scattered, exec);
        }
        LaneOp::SwapGroups {
            first,
            second,
            span,
        } => {
            let (mut odd, mut even, span) =
                (wave.read(first), wave.read(second), usize::from(span));
            for lane in (0..64).filter(|lane| lane & span == 0) {
                std::mem::swap(&mut odd[lane + span], &mut even[lane]);
            }
            wave.write(first, &odd, exec);
            wave.write(second, &even, exec);
        }
    }
}

/// The lane that each lane names.
pub(in crate::engine) fn sources(wave: &Wave, route: &Route) -> [u32; 64] {
    let in_row = |lane: usize, position: u32, cross: bool| {
        (lane as u32 & !15) ^ (16 * u32::from(cross)) | position & 15
    };
    match *route {
        Route::Fixed(lanes) => lanes.map(u32::from),
        Route::Address {
            address,
            offset,
            span,
        } => {
            let (addresses, within) = (wave.read(address), u32::from(span) - 1);
            std::array::from_fn(|lane| {
                lane as u32 & !within | (addresses[lane].wrapping_add(offset) / 4) & within
            })
        }
        Route::Nibbles { selectors, cross } => {
            let selectors = selectors.map(|selector| wave.scalars.value(selector) as u32);
            std::array::from_fn(|lane| {
                in_row(lane, selectors[lane / 8 % 2] >> (lane % 8 * 4), cross)
            })
        }
        Route::Row { selector, cross } => {
            let positions = wave.read(selector);
            std::array::from_fn(|lane| in_row(lane, positions[lane], cross))
        }
    }
}
