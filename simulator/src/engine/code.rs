//! The instructions of a code object, lowered and with their branches linked.

use std::sync::{Arc, OnceLock};

use super::dataflow::{self, Step};
use super::finding::Location;
use super::isa::{Class, Control, Detail, Instruction, Op, Pair, Target, Usage, Vgpr};
use super::lines::Lines;
use super::lower::Lowering;
use crate::memory::Allocation;

/// All instructions of a code object, decoded for one wave size.
pub(super) struct Code {
    /// The last never runs on, so an index past it is never reached.
    pub(super) instructions: Vec<Instruction>,
    /// By ascending address.
    pub(super) details: Vec<Detail>,
    /// Where address 0 of the code object was loaded.
    pub(super) base: u64,
    /// How many rows of the vector file the instructions name.
    pub(super) rows: usize,
    /// Worked out on first use, since only the sanitizer needs it.
    dataflow: OnceLock<Vec<Step>>,
    /// Whether Redwave built it, so that the rules of its language apply.
    pub(super) is_redwave: bool,
    pub(super) lines: Lines,
    _image: Arc<Allocation>,
}

impl Code {
    pub(super) fn lower(
        mut details: Vec<Detail>,
        mut lowering: Lowering,
        image: Arc<Allocation>,
    ) -> Self {
        let mut ops: Vec<Op> = details
            .iter()
            .map(|detail| lowering.lower(&detail.text))
            .collect();
        let end = details
            .last()
            .map_or(0, |last| last.address + u64::from(last.len));
        details.push(Detail {
            address: end,
            len: 4,
            class: Class::Other,
            text: "the end of the code".into(),
        });
        ops.push(Op::Control(Control::Call {
            link: Pair::SINK,
            target: Target::Relative(0),
        }));

        let named = ops
            .iter()
            .map(Usage::of)
            .flat_map(|usage| [usage.reads.vector, usage.writes.vector])
            .flatten();
        let rows = named
            .map(|register| register.row() + 1)
            .fold(Vgpr::V0.row(), usize::max);
        let mut code = Self {
            instructions: Vec::new(),
            details,
            base: image.base,
            rows,
            dataflow: OnceLock::new(),
            is_redwave: false,
            lines: Lines::default(),
            _image: image,
        };
        let (last, mut stride) = (ops.len() - 1, 1u8);
        for (index, mut op) in ops.into_iter().enumerate().rev() {
            if let Op::Branch { offset, target, .. } = &mut op {
                let detail = &code.details[index];
                let address =
                    (detail.address + u64::from(detail.len)).wrapping_add_signed((*offset).into());
                *target = code.index_of(address).unwrap_or(last) as u32;
            }
            let stride_before = if op.has_effect() {
                1
            } else {
                stride.saturating_add(1)
            };
            code.instructions.push(Instruction { op, stride });
            stride = stride_before;
        }
        code.instructions.reverse();
        code
    }

    /// By instruction.
    pub(super) fn dataflow(&self) -> &[Step] {
        (self.dataflow).get_or_init(|| dataflow::analyse(&self.instructions, &self.details))
    }

    pub(super) fn locate(&self, pc: usize) -> Location {
        let Detail { address, text, .. } = &self.details[pc];
        Location {
            address: *address,
            instruction: text.to_string(),
            source: self.lines.find(*address),
        }
    }

    /// The instruction at an address of the code object.
    pub(super) fn index_of(&self, address: u64) -> Option<usize> {
        self.details
            .binary_search_by_key(&address, |detail| detail.address)
            .ok()
    }
}
