//! WMMA and MFMA, with the lane layouts of AMD's ISA guides.

use std::sync::Arc;

use super::syntax::Syntax;
use super::{Lowered, Lowering, unknown};
use crate::engine::isa::{Fragment, Matrix, Op, Slot};
use crate::engine::ops::{Kind, Number};
use crate::engine::processor::Family;

/// `blocks` products of `size` by `depth` and `depth` by `size` matrices.
#[derive(Clone, Copy)]
struct Shape {
    size: usize,
    depth: usize,
    blocks: usize,
    input: Kind,
    output: Kind,
}

/// The slots of A, B and C.
pub(super) type Layout = [Arc<[Slot]>; 3];

impl Lowering {
    pub(super) fn matrix(&mut self, name: &str, syntax: &mut Syntax) -> Lowered {
        let Some(mut shape) = Shape::parse(name) else {
            return unknown(syntax);
        };
        let result = syntax.operand()?;
        let mut inputs = [shape.input; 2];
        let (mut saturate, mut options) = (false, [0; 4]);
        if self.is_cdna() {
            let elements = usize::from(result.words) * 32 / usize::from(shape.output.bits) * 64;
            shape.blocks = elements / (shape.size * shape.size);
            for (option, name) in options.iter_mut().zip(["cbsz", "abid", "blgp"]) {
                *option = syntax.number(name)?.unwrap_or(0) as usize;
            }
            if 1 << options[0] > shape.blocks {
                return Err(format!("`cbsz:{}` on `{name}`", options[0]));
            }
        } else if shape.input.is_integer() {
            for (input, signed) in inputs.iter_mut().zip(syntax.bits("neg_lo", false)?) {
                input.number = if signed {
                    Number::Signed
                } else {
                    Number::Unsigned
                };
            }
            saturate = syntax.flag("clamp");
        } else if self.processor.family == Family::Rdna3 && shape.output.is_half() {
            options[3] = syntax.bits("op_sel", false)?[2].into();
        }

        let lanes = if self.wave64 { 64 } else { 32 };
        let family = self.processor.family;
        let [a, b, c] = self
            .layouts
            .entry((name.to_owned(), options))
            .or_insert_with(|| match family {
                Family::Cdna => shape.cdna(options),
                Family::Rdna2 | Family::Rdna3 => shape.rdna3(lanes, options[3]),
                Family::Rdna4 => shape.rdna4(lanes),
            })
            .clone();
        let mut fragment = |slots: Arc<[Slot]>, element: Kind, words: Option<u8>| {
            let operand = syntax.operand()?;
            let place = self.source(&operand, element)?.place;
            if operand.is_modified() {
                return operand.refuse();
            }
            Ok(Fragment {
                place,
                words: words.unwrap_or(operand.words),
                element,
                slots,
            })
        };
        Ok(Op::Matrix(Box::new(Matrix {
            size: shape.size,
            depth: shape.depth,
            copies: if family == Family::Rdna3 {
                lanes / 16
            } else {
                1
            },
            a: fragment(a, inputs[0], None)?,
            b: fragment(b, inputs[1], None)?,
            c: fragment(c, shape.output, Some(result.words))?,
            result: result.vector()?,
            saturate,
        })))
    }
}

impl Shape {
    /// Reads `v_wmma_f32_16x16x16_f16`, `v_mfma_f32_4x4x4_16b_bf16` or `v_mfma_f32_32x32x4bf16_1k`.
    fn parse(name: &str) -> Option<Self> {
        let name = name
            .strip_prefix("v_wmma_")
            .or(name.strip_prefix("v_mfma_"))?;
        let (output, rest) = name.trim_end_matches("_1k").split_once('_')?;
        let (size, rest) = rest.split_once('x')?;
        let (_, rest) = rest.split_once('x')?;
        let (depth, input) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some(Self {
            size: size.parse().ok()?,
            depth: depth.parse().ok()?,
            blocks: 1,
            input: element(input.rsplit('_').next()?)?,
            output: element(output)?,
        })
    }

    /// An input's slots, from the lane and the item within it of each block's row and `k`.
    fn input(
        self,
        blocks: usize,
        place: impl Fn(usize, usize, usize) -> (usize, usize),
    ) -> Arc<[Slot]> {
        slots([blocks, self.size, self.depth], self.input, place)
    }

    fn output(self, place: impl Fn(usize, usize, usize) -> (usize, usize)) -> Arc<[Slot]> {
        slots([self.blocks, self.size, self.size], self.output, place)
    }

    /// Every 16 lanes hold all of A and B. A row is computed from the copies in its own lanes.
    fn rdna3(self, lanes: usize, half: usize) -> Layout {
        let groups = lanes / 16;
        let per_word = 32 / usize::from(self.output.bits);
        [
            self.input(1, |_, row, k| (16 * (row % groups) + row, k)),
            self.input(groups, |copy, column, k| (16 * copy + column, k)),
            self.output(|_, row, column| {
                (16 * (row % groups) + column, row / groups * per_word + half)
            }),
        ]
    }

    /// The groups of 16 lanes share out `k`. A and B do so alike, which is all that the sum can tell.
    fn rdna4(self, lanes: usize) -> Layout {
        let per_lane = (self.depth * 16 / lanes).max(32 / usize::from(self.input.bits));
        let input = self.input(1, |_, row, k| (16 * (k / per_lane) + row, k % per_lane));
        let output = self.output(|_, row, column| match lanes {
            32 => (16 * (row / 8) + column, row % 8),
            _ => (32 * (row / 4 % 2) + 16 * (row / 8) + column, row % 4),
        });
        [input.clone(), input, output]
    }

    fn cdna(self, [broadcast_size, broadcast_block, b_pattern, _]: [usize; 4]) -> Layout {
        let Self { size, blocks, .. } = self;
        let per_lane = self.depth * size * blocks / 64;
        let input = |block, row, k| (row + size * (block + blocks * (k / per_lane)), k % per_lane);
        let low = (1 << broadcast_size) - 1;
        let a = self.input(blocks, |block, row, k| {
            input(block & !low | broadcast_block & low, row, k)
        });
        let b = self.input(blocks, |block, column, k| {
            let (lane, item) = input(block, column, k);
            let lane = match b_pattern {
                0 => lane,
                1 | 2 => lane % 32 + 32 * (b_pattern - 1),
                3 => (lane + 16) % 64,
                _ => lane % 16 + 16 * (b_pattern % 4),
            };
            (lane, item)
        });
        // Rows go in runs of four down a lane's registers, the runs across the lanes, and then
        // whatever is left down the registers again.
        let run: usize = if self.output.is_wide() { 1 } else { 4 };
        let blocks_across = (64 * run).div_ceil(size * size);
        let runs_across = 64 / blocks_across / size;
        let runs_down = size / (run * runs_across);
        let c = self.output(|block, row, column| match (run, size) {
            (1, 4) => (16 * row + 4 * block + column, 0),
            _ => (
                column + size * (row / run % runs_across + runs_across * (block % blocks_across)),
                row % run + run * (row / (run * runs_across) + runs_down * (block / blocks_across)),
            ),
        });
        [a, b, c]
    }
}

fn element(name: &str) -> Option<Kind> {
    let (number, bits) = match name {
        "f16" => (Number::Float, 16),
        "bf16" => (Number::Brain, 16),
        "f32" => (Number::Float, 32),
        "f64" => (Number::Float, 64),
        "iu4" => (Number::Signed, 4),
        "i8" | "iu8" => (Number::Signed, 8),
        "i32" => (Number::Signed, 32),
        _ => return None,
    };
    Some(Kind::new(number, bits))
}

fn slots(
    [outer, middle, inner]: [usize; 3],
    element: Kind,
    place: impl Fn(usize, usize, usize) -> (usize, usize),
) -> Arc<[Slot]> {
    (0..outer * middle * inner)
        .map(|index| {
            place(
                index / (middle * inner),
                index / inner % middle,
                index % inner,
            )
        })
        .map(|(lane, item)| Slot {
            lane: lane as u8,
            bit: item as u16 * u16::from(element.bits),
        })
        .collect()
}
