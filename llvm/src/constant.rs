//! Reading and making constants.

use crate::{Module, Opcode, Value, ffi::bytes};

impl Module {
    /// An `i32` constant.
    pub fn int32(&self, value: u32) -> Value<'_> {
        self.integer(32, value.into())
    }

    /// An `i64` constant.
    pub fn int64(&self, value: u64) -> Value<'_> {
        self.integer(64, value)
    }

    /// An `i1` constant.
    pub fn boolean(&self, value: bool) -> Value<'_> {
        self.integer(1, value.into())
    }

    pub(crate) fn integer(&self, bits: u32, value: u64) -> Value<'_> {
        const WIDEST: u32 = 1 << 23;
        assert!((1..=WIDEST).contains(&bits), "no integer has {bits} bits");
        let value = value & (u64::MAX >> 64_u32.saturating_sub(bits));
        // SAFETY: the context is live, and the value fits the width.
        self.value(unsafe {
            (self.api.LLVMConstInt)(
                (self.api.LLVMIntTypeInContext)(self.context, bits),
                value,
                0,
            )
        })
    }
}

impl Value<'_> {
    /// An integer constant of its type, with the low bits of `value`.
    pub fn constant_like(self, value: u64) -> Self {
        (self.module).integer(self.integer_bits().expect("an integer"), value)
    }

    /// The constant of its type whose bits are all zero.
    pub fn zero(self) -> Self {
        assert!(self.bytes().is_some(), "no value has this type");
        // SAFETY: a type with a size has such a constant.
        self.module
            .value(unsafe { (self.api().LLVMConstNull)(self.type_of()) })
    }

    /// As [`as_integer`](Self::as_integer), read as a signed number.
    pub fn as_signed(self) -> Option<i64> {
        let unused = 64_u32.checked_sub(self.integer_bits()?)?;
        Some((self.as_integer()? << unused) as i64 >> unused)
    }

    /// The value of a float constant, rounded to an `f64`.
    pub fn as_float(self) -> Option<f64> {
        let api = self.api();
        // SAFETY: it is a constant float.
        (self.is(api.LLVMIsAConstantFP))
            .then(|| unsafe { (api.LLVMConstRealGetDouble)(self.raw, &mut 0) })
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_integer(self) -> Option<u64> {
        let api = self.api();
        // SAFETY: each call follows the test that it needs.
        unsafe {
            (self.is(api.LLVMIsAConstantInt) && (api.LLVMGetIntTypeWidth)(self.type_of()) <= 64)
                .then(|| (api.LLVMConstIntGetZExtValue)(self.raw))
        }
    }

    /// Whether it is a constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        // SAFETY: the test accepts any live value.
        unsafe { (self.api().LLVMIsNull)(self.raw) != 0 }
    }

    /// For a constant pointer into plain constant data, the bytes from there to the data's end.
    pub fn pointee_bytes(self) -> Option<Vec<u8>> {
        let api = self.api();
        if self.is(api.LLVMIsAGlobalVariable) {
            // SAFETY: it is a global variable.
            let (constant, data) = unsafe {
                (
                    (api.LLVMIsGlobalConstant)(self.raw),
                    (api.LLVMGetInitializer)(self.raw),
                )
            };
            return (constant != 0 && !data.is_null()).then(|| self.module.value(data).data())?;
        }
        if !self.is(api.LLVMIsAConstantExpr) {
            return None;
        }
        // SAFETY: it is a constant expression.
        let (opcode, operands) = unsafe { ((api.LLVMGetConstOpcode)(self.raw), self.operands()) };
        match (Opcode::from_raw(opcode)?, operands.as_slice()) {
            (Opcode::AddrSpaceCast, [pointer]) => pointer.pointee_bytes(),
            (Opcode::GetElementPtr, [pointer, index]) => {
                // SAFETY: it is a `getelementptr`.
                let stride = self.size_of(unsafe { (api.LLVMGetGEPSourceElementType)(self.raw) });
                let offset = usize::try_from(index.as_integer()?)
                    .ok()?
                    .checked_mul(stride)?;
                Some(pointer.pointee_bytes()?.get(offset..)?.to_vec())
            }
            _ => None,
        }
    }

    /// The bytes of a constant in the forms that rustc writes, whose structs are packed.
    pub fn data(self) -> Option<Vec<u8>> {
        let api = self.api();
        if self.is(api.LLVMIsAConstantDataArray) {
            let mut len = 0;
            // SAFETY: it is a data array, and its bytes are copied at once.
            Some(unsafe { bytes((api.LLVMGetRawDataValues)(self.raw, &mut len), len) }.to_vec())
        } else if self.is(api.LLVMIsAConstantAggregateZero) {
            Some(vec![0; self.size_of(self.type_of())])
        } else if self.is(api.LLVMIsAConstantStruct) {
            // SAFETY: it is a constant.
            let fields = unsafe { self.operands() };
            Some(
                fields
                    .into_iter()
                    .map(Self::data)
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            )
        } else {
            None
        }
    }

    pub(crate) fn size_of(self, sized_type: crate::ffi::Ref) -> usize {
        let api = self.api();
        // SAFETY: initialisers and the elements that a `getelementptr` steps over have a size.
        unsafe {
            (api.LLVMABISizeOfType)((api.LLVMGetModuleDataLayout)(self.module.raw), sized_type)
                as usize
        }
    }
}
