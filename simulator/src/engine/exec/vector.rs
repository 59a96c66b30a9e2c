//! Vector arithmetic in full: fetches the sources, computes every lane, and writes the active ones.

use half::f16;

use crate::engine::finding::{Checked, Fault};
use crate::engine::isa::{
    Destination, Dpp, Field, Place, Rest, Select, Sgpr, Source, VectorAlu, Vgpr,
};
use crate::engine::ops::rounding::{Evaluator, Mode};
use crate::engine::ops::{Number, Operands};
use crate::engine::row::low_bits;
use crate::engine::row::{LANES, Row, lanes_of, merge};
use crate::engine::wave::{Scalars, Wave};

/// Runs one or two operations, all of which read before any writes.
#[inline(always)]
pub(super) fn run(wave: &mut Wave, parts: &[VectorAlu]) -> Checked {
    let mut writes = [(Destination::None, 0, 0); 2];
    let staging = [Vgpr::RESULTS, Vgpr::RESULTS.plus(2)];
    for ((alu, staged), write) in parts.iter().zip(staging).zip(&mut writes) {
        let mut active = if alu.uniform { 1 } else { wave.exec() };
        let (mut sources, mut result) = (&alu.sources, alu.result);
        let mut redirected;
        if alu.dpp.is_some() || alu.relative.is_some() || wave.indexing {
            redirected = alu.sources;
            index_registers(wave, alu, &mut redirected, &mut result)?;
            if let Some(dpp) = &alu.dpp {
                active &= permute(wave, dpp, &mut redirected[dpp.slot]);
            }
            sources = &redirected;
        }
        *write = (result, active, compute(wave, alu, sources, active, staged));
    }
    for ((alu, staged), &(result, active, flags)) in parts.iter().zip(staging).zip(&writes) {
        commit(wave, result, active, staged);
        if let Some([first, second]) = alu.flags {
            wave.scalars.set(first, flags);
            wave.scalars.set(second, flags);
        }
    }
    Ok(())
}

fn index_registers(
    wave: &Wave,
    alu: &VectorAlu,
    sources: &mut [Source; 4],
    result: &mut Destination,
) -> Checked {
    let m0 = wave.scalars[Sgpr::M0];
    let steps = match alu.relative {
        Some(fields) => {
            let [source, result] = fields.map(|field| field.map_or(0, |field| extract(m0, field)));
            [source, 0, 0, result]
        }
        None if wave.indexing => [12, 13, 14, 15].map(|bit| (m0 >> bit & 1) * (m0 & 0xff)),
        None => return Ok(()),
    };
    let rows = wave.banks[0].len().min(Vgpr::A0.row()) as u64;
    let advance = |register: &mut Vgpr, step: u32, wide: bool| {
        if step != 0 && u64::from(register.0) + u64::from(step) + u64::from(wide) >= rows {
            return Err(Fault::RegisterIndex);
        }
        *register = register.plus(step as u16);
        Ok(())
    };
    for (source, step) in sources.iter_mut().zip(&steps[..3]) {
        if let Place::Vector(register) = &mut source.place {
            advance(register, *step, source.wide)?;
        }
    }
    match result {
        Destination::Word(register) | Destination::Field(register, ..) => {
            advance(register, steps[3], false)?
        }
        Destination::Wide(register) => advance(register, steps[3], true)?,
        Destination::None | Destination::Scalar(_) => {}
    }
    Ok(())
}

/// Replaces `source` with its permutation, and returns the lanes that may write.
fn permute(wave: &mut Wave, dpp: &Dpp, source: &mut Source) -> u64 {
    let Place::Vector(register) = source.place else {
        return dpp.enabled;
    };
    let readable = if dpp.fetch_inactive {
        u64::MAX
    } else {
        wave.exec()
    };
    let from = dpp
        .from
        .map(|lane| lane.filter(|lane| readable >> lane & 1 == 1));
    // The source's own temporaries: modifiers are applied there, lane by lane.
    let temporary = Vgpr(2 * dpp.slot as u16);
    for word in 0..=u16::from(source.wide) {
        let words = wave.read(register.plus(word));
        wave.write(
            temporary.plus(word),
            &from.map(|lane| lane.map_or(0, |lane| words[usize::from(lane)])),
            u64::MAX,
        );
    }
    source.place = Place::Vector(temporary);
    let valid: u64 = (0..)
        .zip(from)
        .map(|(bit, lane)| u64::from(lane.is_some()) << bit)
        .sum();
    dpp.enabled & if dpp.zero_invalid { u64::MAX } else { valid }
}

/// Leaves the values at `result`, and returns the active lanes' flags.
#[inline(always)]
fn compute(
    wave: &mut Wave,
    alu: &VectorAlu,
    sources: &[Source; 4],
    active: u64,
    result: Vgpr,
) -> u64 {
    let vectorised = alu.rows.filter(|_| !alu.float || wave.mode.is_plain());
    let mut flags = 0;
    for (bank, rows) in wave.banks.iter_mut().enumerate() {
        let active = (active >> (LANES * bank)) as u32;
        if active == 0 {
            continue;
        }
        let (mut operands, mut mask) = (
            Operands {
                result: result.0,
                ..Operands::default()
            },
            0,
        );
        for (slot, source) in sources[..alu.operation.sources.len()].iter().enumerate() {
            match source.place {
                Place::Mask(registers) => {
                    mask = (wave.scalars.pair(registers) >> (LANES * bank)) as u32
                }
                _ => {
                    operands.sources[slot] =
                        fetch(rows, &wave.scalars, bank, source, 2 * slot).map(|row| row as u16)
                }
            }
        }
        let raised = match vectorised {
            // SAFETY: the lowering keeps a `RowFn` only if this CPU can run it.
            Some(function) => unsafe { function(rows, &operands, mask) },
            None => by_lane(alu, wave.mode, rows, &operands, mask, active),
        };
        flags |= u64::from(raised & active) << (LANES * bank);
    }
    flags
}

/// The rows with a source's low and high words. It is built at `temporary` unless it is a plain VGPR.
#[inline(always)]
fn fetch(
    rows: &mut [Row],
    scalars: &Scalars,
    bank: usize,
    source: &Source,
    temporary: usize,
) -> [usize; 2] {
    let wide = usize::from(source.wide);
    let mut words = [temporary, temporary + wide];
    match source.place {
        Place::Vector(first) => words = [first.row(), first.row() + wide],
        Place::Scalar(operand) => {
            let value = scalars.value(operand);
            rows[temporary] = Row::splat(value as u32);
            if source.wide {
                rows[temporary + 1] = Row::splat((value >> 32) as u32);
            }
        }
        Place::Mask(_) => {}
        Place::LowerLanes(of_bank) => {
            for (lane, word) in rows[temporary].iter_mut().enumerate() {
                let lower = (1u64 << (LANES * bank + lane)) - 1;
                *word = (lower >> (LANES * usize::from(of_bank))) as u32;
            }
        }
    }
    if source.clear | source.flip != 0 || !matches!(source.select, Select::Whole) {
        rows[temporary + wide] = modify(rows[words[1]], source);
        words[1] = temporary + wide;
        words[wide] = temporary + wide;
    }
    words
}

#[inline(always)]
fn modify(mut row: Row, source: &Source) -> Row {
    #[inline(always)]
    fn each(row: &mut Row, map: impl Fn(u32) -> u32) {
        for word in row.iter_mut() {
            *word = map(*word);
        }
    }
    match source.select {
        Select::Whole => {}
        Select::Unsigned(field) => each(&mut row, |word| extract(word, field)),
        Select::Signed(field) => each(&mut row, |word| {
            sign_extend(word >> field.shift, field.bits)
        }),
        Select::Widened(field) => each(&mut row, |word| {
            f16::from_bits((word >> field.shift) as u16)
                .to_f32()
                .to_bits()
        }),
        Select::Halves(low, high) => each(&mut row, |word| {
            extract(word, low) | extract(word, high) << 16
        }),
    }
    each(&mut row, |word| (word & !source.clear) ^ source.flip);
    row
}

#[inline(always)]
fn extract(word: u32, field: Field) -> u32 {
    word >> field.shift & low_bits(field.bits)
}

#[inline(always)]
pub(super) fn sign_extend(word: u32, bits: u8) -> u32 {
    ((word << (32 - bits)) as i32 >> (32 - bits)) as u32
}

#[inline(never)]
fn by_lane(
    alu: &VectorAlu,
    mode: Mode,
    rows: &mut [Row],
    operands: &Operands,
    mask: u32,
    active: u32,
) -> u32 {
    let plain = !alu.float || mode.is_plain() && !alu.clamp && alu.scale == 0;
    let evaluator = (!plain).then(|| Evaluator::new(alu.operation, mode, alu.scale, alu.clamp));
    let flag_slot = alu
        .operation
        .sources
        .iter()
        .position(|kind| kind.number == Number::Flag);
    let sources = operands
        .sources
        .map(|words| words.map(|row| &rows[usize::from(row)]));
    let (mut results, mut flags) = ([Row::default(); 2], 0);
    for lane in lanes_of(active).map(|lane| lane % LANES) {
        let read = |slot: usize| match sources[slot] {
            _ if flag_slot == Some(slot) => u64::from(mask >> lane & 1),
            [low, high] => u64::from(low[lane]) | u64::from(high[lane]) << 32,
        };
        let (value, flag) = match &evaluator {
            None => (alu.operation.lane)(read(0), read(1), read(2), read(3)),
            Some(evaluator) => evaluator.lane([read(0), read(1), read(2), read(3)]),
        };
        (results[0][lane], results[1][lane]) = (value as u32, (value >> 32) as u32);
        flags |= u32::from(flag) << lane;
    }
    rows[usize::from(operands.result)..][..2].copy_from_slice(&results);
    flags
}

/// Moves the active lanes' values from `staged` to their destination.
#[inline(always)]
fn commit(wave: &mut Wave, result: Destination, active: u64, staged: Vgpr) {
    for (bank, rows) in wave.banks.iter_mut().enumerate() {
        let active = (active >> (LANES * bank)) as u32;
        let (temporaries, registers) = rows.split_at_mut(Vgpr::V0.row());
        let (low, high) = (&temporaries[staged.row()], &temporaries[staged.row() + 1]);
        let index = |register: Vgpr| register.row() - Vgpr::V0.row();
        match result {
            _ if active == 0 => {}
            Destination::None => {}
            Destination::Word(register) => merge(&mut registers[index(register)], low, active),
            Destination::Wide(register) => {
                merge(&mut registers[index(register)], low, active);
                merge(&mut registers[index(register) + 1], high, active);
            }
            Destination::Field(register, field, rest) => {
                insert(&mut registers[index(register)], low, field, rest, active)
            }
            Destination::Scalar(register) => wave.scalars.set(register, low[0].into()),
        }
    }
}

/// Writes the low bits of `values` to a field of the active lanes.
#[inline(always)]
pub(super) fn insert(row: &mut Row, values: &Row, field: Field, rest: Rest, active: u32) {
    let mask = low_bits(field.bits) << field.shift;
    let (taken, kept) = match rest {
        Rest::Zero => (mask, 0),
        Rest::SignExtend => (u32::MAX, 0),
        Rest::Preserve => (mask, !mask),
    };
    let mut new = *row;
    for (word, value) in new.iter_mut().zip(values.iter()) {
        *word = sign_extend(*value, field.bits) << field.shift & taken | *word & kept;
    }
    merge(row, &new, active);
}
