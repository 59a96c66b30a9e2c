//! Register numbers. They are the same for every family.

/// A slot of the scalar file, which also holds the special registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sgpr(pub(crate) u8);

impl Sgpr {
    /// How many are general registers.
    pub(crate) const GENERAL: u8 = 106;
    pub(crate) const VCC: Self = Self(106);
    pub(crate) const TTMP: Self = Self(108);
    pub(crate) const M0: Self = Self(124);
    pub(crate) const EXEC: Self = Self(126);
    pub(crate) const FLAT_SCRATCH: Self = Self(128);
    /// Holds 0 or 1.
    pub(crate) const SCC: Self = Self(130);
    /// Always holds 0.
    pub(crate) const ZERO: Self = Self(131);
    /// Takes results that nobody wants. With `ZERO`, it lets scalar code run without branches.
    pub(crate) const SINK: Self = Self(132);

    pub(crate) const fn plus(self, count: u8) -> Self {
        Self(self.0.wrapping_add(count))
    }
}

/// The low and the high word of a scalar value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pair(pub(crate) Sgpr, pub(crate) Sgpr);

impl Pair {
    pub(crate) const ZERO: Self = Self(Sgpr::ZERO, Sgpr::ZERO);
    pub(crate) const SINK: Self = Self(Sgpr::SINK, Sgpr::SINK);

    /// `first`, and the next register if `wide`.
    pub(crate) const fn source(first: Sgpr, wide: bool) -> Self {
        Self(first, if wide { first.plus(1) } else { Sgpr::ZERO })
    }

    pub(crate) const fn result(first: Sgpr, wide: bool) -> Self {
        Self(first, if wide { first.plus(1) } else { Sgpr::SINK })
    }
}

/// A scalar operand: the sum of registers and a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar {
    pub(crate) registers: Pair,
    pub(crate) constant: u64,
}

impl Scalar {
    pub(crate) const fn constant(constant: u64) -> Self {
        Self {
            registers: Pair::ZERO,
            constant,
        }
    }

    pub(crate) const fn register(first: Sgpr, wide: bool) -> Self {
        Self {
            registers: Pair::source(first, wide),
            constant: 0,
        }
    }
}

/// A row of the vector file: a few temporaries, then the VGPRs, then the AGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vgpr(pub(crate) u16);

impl Vgpr {
    /// Two rows for each of an operation's four sources come first, then two for each of two results.
    pub(crate) const RESULTS: Self = Self(8);
    pub(crate) const V0: Self = Self::RESULTS.plus(4);
    pub(crate) const A0: Self = Self::V0.plus(256);

    pub(crate) const fn plus(self, count: u16) -> Self {
        Self(self.0 + count)
    }

    pub(crate) const fn row(self) -> usize {
        self.0 as usize
    }
}
