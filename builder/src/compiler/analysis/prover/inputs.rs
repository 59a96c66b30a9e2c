//! Where a kernel reads its arguments and its place in the grid.

use hsaco_loader::signature::{ArgumentRole, ArgumentSlot, Signature, Step};
use redwave_llvm::{Instruction, Opcode, Value};

use super::{
    Prover, Sign,
    atoms::Meaning,
    launch::{Launch, Typical},
    polynomial::Polynomial,
    range::Range,
};

/// A variant's lengths, and its threads along each axis, are below this, so they fit an `i32`.
pub(crate) const COUNT_LIMIT: i128 = 1 << 31;
/// Its buffers have at most this many bytes. The gap below 2^32 is [`OFFSET_WINDOW`].
const MOST_BYTES: i128 = (1 << 32) - OFFSET_WINDOW;
/// Two offsets into a buffer whose difference modulo 2^32 is below this differ by just that.
pub(crate) const OFFSET_WINDOW: i128 = 1 << 20;

const LENGTH: Typical = Typical(10, 22);
const BLOCKS: Typical = Typical(2, 14);
const SCALAR: Typical = Typical(1, 10);
const FLOAT: Typical = Typical(1, 4);

/// The positions of the two atoms that come before those of all instructions.
const BLOCK_POSITION: u32 = 1;
const THREAD_POSITION: u32 = 2;
pub(super) const FIRST_POSITION: u32 = 3;

impl Launch {
    /// The launches of `variant` whose sizes allow 32-bit arithmetic. All other proofs rest on that.
    pub(crate) fn of(variant: &Signature) -> Self {
        let mut launch = Self::default();
        let mut require = |steps: &[Step], scale: i128, most: i128, purpose: &str| {
            // These atoms have no range, which would make the precondition seem to hold already.
            let product = steps
                .iter()
                .try_fold(Polynomial::from(scale), |product, step| {
                    product.mul(&launch.unbounded_input(step.clone()))
                });
            let condition = product.and_then(|product| product.taken_from(most));
            launch.require(&condition.expect("a small polynomial"), purpose);
        };
        for slot in variant.arguments() {
            let Some(parameter) = slot.parameter.map(|index| &variant.parameters[index]) else {
                continue;
            };
            let purpose = format!("32-bit offsets into `{}`", parameter.name);
            let (input, size) = (
                Step::Unsigned(slot.offset, slot.size as u8),
                i128::from(parameter.size),
            );
            match slot.role {
                ArgumentRole::Length => require(
                    &[input],
                    1,
                    (MOST_BYTES / size).min(COUNT_LIMIT - 1),
                    &purpose,
                ),
                ArgumentRole::Height => require(
                    &[input, Step::Unsigned(slot.offset + 4, 4)],
                    1,
                    MOST_BYTES,
                    &purpose,
                ),
                _ => {}
            }
        }
        for (axis, &size) in (0..).zip(&variant.block) {
            require(
                &[Step::Blocks(axis)],
                size.into(),
                COUNT_LIMIT - 1,
                "32-bit thread indices",
            );
        }
        launch
    }
}

impl<'m> Prover<'_, 'm> {
    /// `value`, if it is an argument, or a size or a position that the hardware supplies.
    pub(super) fn input(&mut self, value: Value<'m>, sign: Sign) -> Option<Polynomial> {
        if let Some((offset, role)) = self.argument(value) {
            let bits = value.integer_bits().filter(|bits| bits % 8 == 0)?;
            let unsigned = Step::Unsigned(offset, (bits / 8) as u8);
            let (counts, (low, high)) = (Range::new(0, COUNT_LIMIT - 1), sign.limits(bits));
            let (step, range, typical) = match (role, sign) {
                (ArgumentRole::Length, _) => (unsigned, counts, LENGTH),
                (ArgumentRole::Width | ArgumentRole::Height | ArgumentRole::Pitch, _) => {
                    (unsigned, counts, SCALAR)
                }
                (_, Sign::Unsigned) => (unsigned, Range::new(low, high), SCALAR),
                (_, Sign::Signed) => (
                    Step::Signed(offset, (bits / 8) as u8),
                    Range::new(low, high),
                    SCALAR,
                ),
            };
            return Some(self.launch.input(step, range, typical));
        }
        let instruction = value.as_instruction()?;
        if let Some(axis) = hidden_grid_size(instruction) {
            return self.grid_size(axis);
        }
        let symbol = instruction.as_call()?.callee()?.name();
        let (register, axis) = symbol.rsplit_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|it| *it == axis)? as u8;
        match register {
            "llvm.nvvm.read.ptx.sreg.nctaid" => self.grid_size(axis),
            "llvm.amdgcn.workgroup.id" | "llvm.nvvm.read.ptx.sreg.ctaid" => {
                self.block_position(axis)
            }
            "llvm.amdgcn.workitem.id" | "llvm.nvvm.read.ptx.sreg.tid" => self.thread_position(axis),
            _ => None,
        }
    }

    /// A bound on the magnitude of a float that is an argument.
    pub(super) fn float_input(&mut self, value: Value<'m>) -> Option<Polynomial> {
        let bytes = (value.float_bits()? / 8) as u8;
        let source = value
            .as_instruction()
            .filter(|it| it.opcode() == Opcode::BitCast);
        let (offset, _) = self.argument(source.map_or(value, |cast| cast.operands()[0]))?;
        let step = Step::Magnitude(offset, bytes);
        Some(self.launch.input(step, Range::new(0, 1 << 64), FLOAT))
    }

    pub(super) fn grid_size(&mut self, axis: u8) -> Option<Polynomial> {
        let most = (COUNT_LIMIT - 1) / i128::from(*self.signature.block.get(usize::from(axis))?);
        Some(
            self.launch
                .input(Step::Blocks(axis), Range::new(1, most), BLOCKS),
        )
    }

    pub(super) fn block_position(&mut self, axis: u8) -> Option<Polynomial> {
        let blocks = self.grid_size(axis)?;
        let range = Range::new(0, self.range(&blocks).high - 1);
        Some(
            self.atom(Meaning::Block(axis, blocks), BLOCK_POSITION, range)
                .into(),
        )
    }

    pub(super) fn thread_position(&mut self, axis: u8) -> Option<Polynomial> {
        let size = i128::from(*self.signature.block.get(usize::from(axis))?);
        let meaning = Meaning::Thread(axis, size.into());
        Some(
            self.atom(meaning, THREAD_POSITION, Range::new(0, size - 1))
                .into(),
        )
    }

    /// The offset and the role of the argument that `value` is, or of the field of one that it loads.
    fn argument(&self, value: Value<'m>) -> Option<(u32, ArgumentRole)> {
        if let Some(slot) = self.slot(value) {
            return Some((slot.offset, slot.role));
        }
        let load = value.as_instruction().filter(|it| it.is_plain_load())?;
        let (base, offset) = load.operands()[0].base_and_offset();
        let offset = u32::try_from(offset).ok()?;
        let slot = self
            .slot(base)
            .filter(|slot| slot.role == ArgumentRole::Value)?;
        // NVIDIA's copy of a struct could be written to, but no kernel has its address.
        let fits = offset.checked_add(value.element_bits() / 8)? <= slot.size;
        fits.then_some((slot.offset + offset, slot.role))
    }

    fn slot(&self, parameter: Value<'m>) -> Option<ArgumentSlot> {
        self.slots.get(&parameter).copied()
    }
}

/// The axis whose number of blocks an AMD kernel loads from its hidden arguments.
fn hidden_grid_size(load: Instruction<'_>) -> Option<u8> {
    let address = (load.is_plain_load() && load.value().integer_bits() == Some(32))
        .then(|| load.operands()[0])?;
    let (base, offset) = address.base_and_offset();
    let is_hidden = (base.as_instruction()?.as_call()?).is_to("llvm.amdgcn.implicitarg.ptr");
    (is_hidden && matches!(offset, 0 | 4 | 8)).then_some((offset / 4) as u8)
}
