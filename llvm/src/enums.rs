//! The enums of LLVM's C API, each held against `llvm-sys` by a test.

use std::{ffi::c_int, fmt};

/// Declares enums that have `all of`, or `some of`, the variants of one in `llvm-sys`.
macro_rules! c_enums {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident: $coverage:ident of $($theirs:ident)::+ {
            $($variant:ident = $number:literal as $their_variant:ident,)*
        }
    )*) => {
        $(
            $(#[$attribute])*
            #[derive(Debug, Clone, Copy, PartialEq, Eq)]
            #[allow(missing_docs, reason = "the variants keep LLVM's names")]
            #[repr(C)]
            $visibility enum $name {
                $($variant = $number,)*
            }

            impl $name {
                /// What LLVM returns stays a number until here, since it may be none of the variants.
                #[allow(dead_code, reason = "LLVM only takes some of these enums")]
                pub(crate) fn from_raw(number: c_int) -> Option<Self> {
                    match number {
                        $($number => Some(Self::$variant),)*
                        _ => None,
                    }
                }
            }
        )*

        #[test]
        fn the_numbers_are_those_of_llvm_sys() {
            $({
                use llvm_sys::$($theirs)::+ as Theirs;
                $(assert_eq!($number, Theirs::$their_variant as c_int, stringify!($their_variant));)*
                c_enums!(@covers $coverage $(Theirs::$their_variant)*);
            })*
        }
    };
    (@covers some $($variant:path)*) => {};
    // This does not compile once LLVM has a variant that is not listed.
    (@covers all $($variant:path)*) => {
        let _ = |theirs| match theirs { $($variant)|* => {} };
    };
}

c_enums! {
    /// What an instruction does.
    pub enum Opcode: all of LLVMOpcode {
        Ret = 1 as LLVMRet,
        Br = 2 as LLVMBr,
        Switch = 3 as LLVMSwitch,
        IndirectBr = 4 as LLVMIndirectBr,
        Invoke = 5 as LLVMInvoke,
        Unreachable = 7 as LLVMUnreachable,
        CallBr = 67 as LLVMCallBr,
        FNeg = 66 as LLVMFNeg,
        Add = 8 as LLVMAdd,
        FAdd = 9 as LLVMFAdd,
        Sub = 10 as LLVMSub,
        FSub = 11 as LLVMFSub,
        Mul = 12 as LLVMMul,
        FMul = 13 as LLVMFMul,
        UDiv = 14 as LLVMUDiv,
        SDiv = 15 as LLVMSDiv,
        FDiv = 16 as LLVMFDiv,
        URem = 17 as LLVMURem,
        SRem = 18 as LLVMSRem,
        FRem = 19 as LLVMFRem,
        Shl = 20 as LLVMShl,
        LShr = 21 as LLVMLShr,
        AShr = 22 as LLVMAShr,
        And = 23 as LLVMAnd,
        Or = 24 as LLVMOr,
        Xor = 25 as LLVMXor,
        Alloca = 26 as LLVMAlloca,
        Load = 27 as LLVMLoad,
        Store = 28 as LLVMStore,
        GetElementPtr = 29 as LLVMGetElementPtr,
        Trunc = 30 as LLVMTrunc,
        ZExt = 31 as LLVMZExt,
        SExt = 32 as LLVMSExt,
        FPToUI = 33 as LLVMFPToUI,
        FPToSI = 34 as LLVMFPToSI,
        UIToFP = 35 as LLVMUIToFP,
        SIToFP = 36 as LLVMSIToFP,
        FPTrunc = 37 as LLVMFPTrunc,
        FPExt = 38 as LLVMFPExt,
        PtrToInt = 39 as LLVMPtrToInt,
        PtrToAddr = 69 as LLVMPtrToAddr,
        IntToPtr = 40 as LLVMIntToPtr,
        BitCast = 41 as LLVMBitCast,
        AddrSpaceCast = 60 as LLVMAddrSpaceCast,
        ICmp = 42 as LLVMICmp,
        FCmp = 43 as LLVMFCmp,
        Phi = 44 as LLVMPHI,
        Call = 45 as LLVMCall,
        Select = 46 as LLVMSelect,
        UserOp1 = 47 as LLVMUserOp1,
        UserOp2 = 48 as LLVMUserOp2,
        VAArg = 49 as LLVMVAArg,
        ExtractElement = 50 as LLVMExtractElement,
        InsertElement = 51 as LLVMInsertElement,
        ShuffleVector = 52 as LLVMShuffleVector,
        ExtractValue = 53 as LLVMExtractValue,
        InsertValue = 54 as LLVMInsertValue,
        Freeze = 68 as LLVMFreeze,
        Fence = 55 as LLVMFence,
        AtomicCmpXchg = 56 as LLVMAtomicCmpXchg,
        AtomicRMW = 57 as LLVMAtomicRMW,
        Resume = 58 as LLVMResume,
        LandingPad = 59 as LLVMLandingPad,
        CleanupRet = 61 as LLVMCleanupRet,
        CatchRet = 62 as LLVMCatchRet,
        CatchPad = 63 as LLVMCatchPad,
        CleanupPad = 64 as LLVMCleanupPad,
        CatchSwitch = 65 as LLVMCatchSwitch,
    }

    /// What an `icmp` tests. It displays as IR spells it.
    pub enum IntPredicate: all of LLVMIntPredicate {
        Eq = 32 as LLVMIntEQ,
        Ne = 33 as LLVMIntNE,
        Ugt = 34 as LLVMIntUGT,
        Uge = 35 as LLVMIntUGE,
        Ult = 36 as LLVMIntULT,
        Ule = 37 as LLVMIntULE,
        Sgt = 38 as LLVMIntSGT,
        Sge = 39 as LLVMIntSGE,
        Slt = 40 as LLVMIntSLT,
        Sle = 41 as LLVMIntSLE,
    }

    /// What an `fcmp` tests. If an operand is a NaN, those with `O` are false and those with `U` true.
    pub enum FloatPredicate: all of LLVMRealPredicate {
        False = 0 as LLVMRealPredicateFalse,
        Oeq = 1 as LLVMRealOEQ,
        Ogt = 2 as LLVMRealOGT,
        Oge = 3 as LLVMRealOGE,
        Olt = 4 as LLVMRealOLT,
        Ole = 5 as LLVMRealOLE,
        One = 6 as LLVMRealONE,
        Ord = 7 as LLVMRealORD,
        Uno = 8 as LLVMRealUNO,
        Ueq = 9 as LLVMRealUEQ,
        Ugt = 10 as LLVMRealUGT,
        Uge = 11 as LLVMRealUGE,
        Ult = 12 as LLVMRealULT,
        Ule = 13 as LLVMRealULE,
        Une = 14 as LLVMRealUNE,
        True = 15 as LLVMRealPredicateTrue,
    }

    /// What a [`TargetMachine`](crate::TargetMachine) writes: assembly text, or a relocatable object.
    pub enum Emit: all of target_machine::LLVMCodeGenFileType {
        Assembly = 0 as LLVMAssemblyFile,
        Object = 1 as LLVMObjectFile,
    }

    pub(crate) enum TypeKind: some of LLVMTypeKind {
        Half = 1 as LLVMHalfTypeKind,
        Float = 2 as LLVMFloatTypeKind,
        Double = 3 as LLVMDoubleTypeKind,
        Integer = 8 as LLVMIntegerTypeKind,
        Struct = 10 as LLVMStructTypeKind,
        Pointer = 12 as LLVMPointerTypeKind,
        Vector = 13 as LLVMVectorTypeKind,
    }

    pub(crate) enum Linkage: some of LLVMLinkage {
        External = 0 as LLVMExternalLinkage,
        Internal = 8 as LLVMInternalLinkage,
    }

    pub(crate) enum Visibility: some of LLVMVisibility {
        Default = 0 as LLVMDefaultVisibility,
        Protected = 2 as LLVMProtectedVisibility,
    }

    pub(crate) enum UnnamedAddress: some of LLVMUnnamedAddr {
        No = 0 as LLVMNoUnnamedAddr,
    }

    pub(crate) enum AtomicOrdering: some of LLVMAtomicOrdering {
        NotAtomic = 0 as LLVMAtomicOrderingNotAtomic,
        Acquire = 4 as LLVMAtomicOrderingAcquire,
    }

    pub(crate) enum Severity: some of LLVMDiagnosticSeverity {
        Error = 0 as LLVMDSError,
    }

    pub(crate) enum AssemblyDialect: some of LLVMInlineAsmDialect {
        Att = 0 as LLVMInlineAsmDialectATT,
    }

    pub(crate) enum VerifierAction: some of analysis::LLVMVerifierFailureAction {
        ReturnStatus = 2 as LLVMReturnStatusAction,
    }

    pub(crate) enum OptimisationLevel: some of target_machine::LLVMCodeGenOptLevel {
        Aggressive = 3 as LLVMCodeGenLevelAggressive,
    }

    pub(crate) enum RelocationMode: some of target_machine::LLVMRelocMode {
        PositionIndependent = 2 as LLVMRelocPIC,
    }

    pub(crate) enum CodeModel: some of target_machine::LLVMCodeModel {
        Default = 0 as LLVMCodeModelDefault,
    }
}

impl Opcode {
    /// Whether the result depends on the operands alone, and nothing else happens.
    #[rustfmt::skip]
    pub fn is_pure(self) -> bool {
        use Opcode::*;
        match self {
            FNeg | Add | FAdd | Sub | FSub | Mul | FMul | UDiv | SDiv | FDiv | URem | SRem | FRem
            | Shl | LShr | AShr | And | Or | Xor | GetElementPtr | ICmp | FCmp | Select | Freeze
            | Trunc | ZExt | SExt | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt
            | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast
            | ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => true,

            Ret | Br | Switch | IndirectBr | Invoke | Unreachable | CallBr | Phi | Call
            | Alloca | Load | Store | Fence | AtomicCmpXchg | AtomicRMW | VAArg | UserOp1 | UserOp2
            | Resume | LandingPad | CleanupRet | CatchRet | CatchPad | CleanupPad | CatchSwitch => false,
        }
    }
}

impl fmt::Display for IntPredicate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The memory that a pointer points into. It displays as its number, which is the same for AMD and NVIDIA.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AddressSpace(pub(crate) u32);

impl AddressSpace {
    /// Any of the others.
    pub const GENERIC: Self = Self(0);
    /// Global memory.
    pub const GLOBAL: Self = Self(1);
    /// A block's shared memory.
    pub const SHARED: Self = Self(3);
    /// Memory that no thread writes, such as an AMD kernel's arguments.
    pub const CONSTANT: Self = Self(4);
    /// A thread's private memory.
    pub const PRIVATE: Self = Self(5);
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
