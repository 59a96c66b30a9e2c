//! Matrix products. They ignore EXEC.
//!
//! AMD does not publish how the 16-bit forms round their partial sums. Here they are summed in
//! `f64` and rounded once. The `f32` and `f64` forms are chains of FMAs in order of `k`.

use crate::engine::isa::{Fragment, Matrix, Place, Slot};
use crate::engine::row::LANES;
use crate::engine::row::low_bits;
use crate::engine::wave::Wave;

#[inline(always)]
pub(super) fn run(wave: &mut Wave, matrix: &Matrix) {
    let Matrix {
        size,
        depth,
        copies,
        ..
    } = *matrix;
    let [a, b, c] = [&matrix.a, &matrix.b, &matrix.c].map(|fragment| elements(wave, fragment));
    let output = matrix.c.element;
    for (index, (&sum, slot)) in c.iter().zip(matrix.c.slots.iter()).enumerate() {
        let (block, row, column) = (index / (size * size), index / size % size, index % size);
        let row_of_a = &a[(block * size + row) * depth..][..depth];
        let column_of_b = &b[((block + row % copies) * size + column) * depth..][..depth];
        let pairs = row_of_a.iter().zip(column_of_b);
        let mut sum = match matrix.a.element.bits {
            32 => pairs
                .fold(sum as f32, |sum, (&a, &b)| {
                    (a as f32).mul_add(b as f32, sum)
                })
                .into(),
            64 => pairs.fold(sum, |sum, (a, &b)| a.mul_add(b, sum)),
            _ => pairs.fold(sum, |sum, (a, b)| sum + a * b),
        };
        if matrix.saturate {
            sum = (sum as i32).into();
        }
        let (bits, (bank, lane, row, shift)) = (output.encode(sum), locate(slot));
        let rows = &mut wave.banks[bank][matrix.result.row() + row..];
        let field = low_bits(output.bits.min(32)) << shift;
        rows[0][lane] = rows[0][lane] & !field | (bits as u32) << shift & field;
        if output.is_wide() {
            rows[1][lane] = (bits >> 32) as u32;
        }
    }
}

/// The bank, the lane within it, the register within the operand and the bit within that.
fn locate(slot: &Slot) -> (usize, usize, usize, u16) {
    let lane = usize::from(slot.lane);
    (
        lane / LANES,
        lane % LANES,
        usize::from(slot.bit / 32),
        slot.bit % 32,
    )
}

fn elements(wave: &Wave, fragment: &Fragment) -> Vec<f64> {
    let bits = |slot: &Slot| match fragment.place {
        Place::Vector(first) => {
            let (bank, lane, row, shift) = locate(slot);
            let rows = &wave.banks[bank][first.row() + row..];
            let high = if fragment.element.is_wide() {
                rows[1][lane]
            } else {
                0
            };
            u64::from(rows[0][lane] >> shift) | u64::from(high) << 32
        }
        Place::Scalar(constant) => wave.scalars.value(constant),
        Place::Mask(_) | Place::LowerLanes(_) => 0,
    };
    fragment
        .slots
        .iter()
        .map(|slot| fragment.element.decode(bits(slot)))
        .collect()
}
