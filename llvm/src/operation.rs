//! What an instruction computes.

use std::ffi::c_int;

use crate::Instruction;

const ORDERED_UNEQUAL: c_int = 6;
const UNORDERED_EQUAL: c_int = 9;

/// The computations that Redwave tells apart. Each may be on vectors too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// `add`.
    Add,
    /// `sub`.
    Subtract,
    /// `mul`.
    Multiply,
    /// `udiv` or `urem`.
    Divide,
    /// `sdiv` or `srem`.
    DivideSigned,
    /// `shl`.
    ShiftLeft,
    /// `lshr`.
    ShiftRight,
    /// `ashr`.
    ShiftRightSigned,
    /// `and`.
    And,
    /// `or`.
    Or,
    /// `xor`.
    Xor,
    /// `trunc`.
    Truncate,
    /// `zext`.
    ZeroExtend,
    /// `sext`.
    SignExtend,
    /// `bitcast`.
    BitCast,
    /// `fneg`, `getelementptr`, `insertvalue` or a pointer's cast, which a user can often absorb.
    Reinterpret,
    /// `fsub`.
    FloatSubtract,
    /// `icmp`.
    CompareIntegers,
    /// `fcmp one`, or its opposite `fcmp ueq`.
    LessOrGreater,
    /// `select`.
    Select,
    /// `extractvalue`.
    Field,
    /// `insertelement`.
    Insert,
    /// `extractelement`, `shufflevector` or `freeze`, which pass lanes on as they are.
    Move,
}

impl Instruction<'_> {
    /// What it computes.
    pub fn operation(self) -> Option<Operation> {
        let (api, raw) = (self.0.api(), self.0.raw);
        // SAFETY: it is an instruction.
        Some(match unsafe { (api.LLVMGetInstructionOpcode)(raw) } {
            8 => Operation::Add,
            10 => Operation::Subtract,
            11 => Operation::FloatSubtract,
            12 => Operation::Multiply,
            14 | 17 => Operation::Divide,
            15 | 18 => Operation::DivideSigned,
            20 => Operation::ShiftLeft,
            21 => Operation::ShiftRight,
            22 => Operation::ShiftRightSigned,
            23 => Operation::And,
            24 => Operation::Or,
            25 => Operation::Xor,
            30 => Operation::Truncate,
            31 => Operation::ZeroExtend,
            32 => Operation::SignExtend,
            29 | 39 | 40 | 54 | 60 | 66 => Operation::Reinterpret,
            41 => Operation::BitCast,
            42 => Operation::CompareIntegers,
            // SAFETY: it is an `fcmp`.
            43 => match unsafe { (api.LLVMGetFCmpPredicate)(raw) } {
                ORDERED_UNEQUAL | UNORDERED_EQUAL => Operation::LessOrGreater,
                _ => return None,
            },
            46 => Operation::Select,
            51 => Operation::Insert,
            53 => Operation::Field,
            50 | 52 | 68 => Operation::Move,
            _ => return None,
        })
    }

    /// Whether it is an `add nuw`.
    pub fn is_sum_without_carry(self) -> bool {
        // SAFETY: it is an `add`.
        self.operation() == Some(Operation::Add)
            && unsafe { (self.0.api().LLVMGetNUW)(self.0.raw) } != 0
    }

    /// The bytes between the elements that the first index of a `getelementptr` counts.
    pub fn stride(self) -> Option<usize> {
        let (api, raw) = (self.0.api(), self.0.raw);
        self.0.is(api.LLVMIsAGetElementPtrInst).then(|| {
            // SAFETY: it is a `getelementptr`.
            self.0
                .size_of(unsafe { (api.LLVMGetGEPSourceElementType)(raw) })
        })
    }
}
