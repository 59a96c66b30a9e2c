//! A kernel's second entry point, and the test of whether a launch may use it.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Parameter, ParameterKind, Signature};

/// What a variant's symbol has after its kernel's name. No Rust identifier can hold it.
pub const VARIANT_SUFFIX: &str = "$specialised";

/// The name of the kernel that has this symbol, or whose variant has.
pub fn kernel_name(symbol: &str) -> &str {
    symbol.strip_suffix(VARIANT_SUFFIX).unwrap_or(symbol)
}

/// Code that does what the kernel does, faster, in the launches that meet its preconditions.
///
/// The builder proves bounds checks and narrows arithmetic in terms of a launch's arguments. What
/// those proofs leave open is a few inequalities, which the launcher tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variant {
    /// The only block size that it runs with, on as many axes as its grid may use.
    pub block: Vec<u32>,
    /// Numbers that follow from the launch. Each names earlier ones by their index.
    pub steps: Vec<Step>,
    /// What must hold of the launch.
    pub preconditions: Vec<Precondition>,
    /// The steps that it takes after the kernel's arguments, each as a `u32`.
    pub arguments: Vec<StepIndex>,
    /// The step that replaces the number of blocks along x, where a thread does the work of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<StepIndex>,
    /// The ids of the kernel's sites that are left in it.
    pub sites: Vec<u64>,
}

/// A place in [`Variant::steps`].
pub type StepIndex = u16;

/// One whole number. Nothing wraps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// The unsigned integer at this offset of the arguments, of so many bytes.
    Unsigned(u32, u8),
    /// The same in two's complement.
    Signed(u32, u8),
    /// The magnitude of such a float, rounded up. It is 2^64 for a larger one or a NaN.
    Magnitude(u32, u8),
    /// The number of blocks along an axis.
    Blocks(u8),
    /// A sum of terms, each a coefficient times some steps.
    Sum(Vec<(i128, Vec<StepIndex>)>),
    /// The lesser of two steps.
    Min(StepIndex, StepIndex),
    /// The greater.
    Max(StepIndex, StepIndex),
    /// The first over the second, rounded down. It is 0 unless the second is positive.
    Quotient(StepIndex, StepIndex),
    /// The least `n` for which 2^n is not less than the step.
    Shift(StepIndex),
    /// The multiplier that divides by the step `d`: 2^32 (2^n - `d`) / `d`, rounded down, plus 1,
    /// where `n` is its [`Shift`](Self::Shift). It is 0 unless `d` is from 1 to 2^32.
    Multiplier(StepIndex),
}

/// A step that must not be negative.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Precondition {
    /// The step.
    pub step: StepIndex,
    /// What it is needed for, in words.
    pub purpose: String,
}

impl Precondition {
    /// Requires that `step` is not negative.
    pub fn new(step: StepIndex, purpose: impl Into<String>) -> Self {
        let purpose = purpose.into();
        Self { step, purpose }
    }
}

/// How a launch of a variant differs from that of its kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariantLaunch {
    /// Its grid.
    pub blocks: [u32; 3],
    /// Its further arguments.
    pub arguments: ArrayVec<u32, { Variant::MAX_ARGUMENTS }>,
}

impl Variant {
    /// The most steps that a variant has.
    pub const MAX_STEPS: usize = 512;
    /// The most arguments that it adds.
    pub const MAX_ARGUMENTS: usize = 16;

    /// The variant's own launch, or the purpose of a precondition that fails. It allocates nothing.
    #[inline]
    pub fn launch(
        &self,
        arguments: &[u8],
        mut blocks: [u32; 3],
        threads: [u32; 3],
    ) -> Result<VariantLaunch, &str> {
        const TOO_LARGE: &str = "32-bit arithmetic";
        let fits = |axis: usize| match self.block.get(axis) {
            Some(&size) => threads[axis] == size,
            None => (threads[axis], blocks[axis]) == (1, 1),
        };
        if !(0..3).all(fits) {
            return Err("the default block");
        }
        let mut values = ArrayVec::<i128, { Self::MAX_STEPS }>::new();
        for step in &self.steps {
            let value = step.evaluate(&values, arguments, blocks).ok_or(TOO_LARGE)?;
            values.try_push(value).or(Err(TOO_LARGE))?;
        }
        let value = |step: StepIndex| values.get(usize::from(step)).copied();
        let fails = |it: &&Precondition| value(it.step).is_none_or(|value| value < 0);
        if let Some(failed) = self.preconditions.iter().find(fails) {
            return Err(&failed.purpose);
        }
        let word = |step| {
            value(step)
                .and_then(|it| it.try_into().ok())
                .ok_or(TOO_LARGE)
        };
        let mut further = ArrayVec::new();
        for &step in &self.arguments {
            further.try_push(word(step)?).or(Err(TOO_LARGE))?;
        }
        blocks[0] = self.blocks.map_or(Ok(blocks[0]), word)?;
        Ok(VariantLaunch {
            blocks,
            arguments: further,
        })
    }

    /// The rule of the format that it breaks, if any.
    pub(super) fn fault(&self, kernel: &Signature) -> Option<&'static str> {
        let exists = |step: &StepIndex| usize::from(*step) < self.steps.len();
        let used = (self.preconditions.iter().map(|it| &it.step)).chain(&self.arguments);
        let is_valid =
            |(index, step): (usize, &Step)| step.is_valid(index, kernel.argument_bytes());
        if self.block.is_empty() || !(kernel.block.is_empty() || kernel.block == self.block) {
            Some("has a variant for another block")
        } else if self.steps.len() > Self::MAX_STEPS || self.arguments.len() > Self::MAX_ARGUMENTS {
            Some("has a variant with too many steps or arguments")
        } else if !self.steps.iter().enumerate().all(is_valid)
            || !used.chain(&self.blocks).all(exists)
        {
            Some("has a variant that names a step, an axis or an argument that does not exist")
        } else {
            None
        }
    }
}

impl Step {
    /// Its value, given those of the earlier steps, unless that takes more than 128 bits.
    #[inline]
    fn evaluate(&self, earlier: &[i128], arguments: &[u8], blocks: [u32; 3]) -> Option<i128> {
        let step = |index: StepIndex| earlier.get(usize::from(index)).copied();
        let bits = |offset: u32, bytes: u8| {
            let bytes = arguments.get(offset as usize..)?.get(..bytes.into())?;
            Some((bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        let shift = |divisor: i128| 128 - (divisor.max(1) - 1).leading_zeros();
        Some(match *self {
            Self::Unsigned(offset, bytes) => bits(offset, bytes)?.into(),
            Self::Signed(offset, bytes) => {
                let unused = 64_u32.checked_sub(8 * u32::from(bytes))?;
                ((bits(offset, bytes)?.checked_shl(unused)? as i64) >> unused).into()
            }
            Self::Magnitude(offset, bytes) => {
                let float = match (bytes, bits(offset, bytes)?) {
                    (4, bits) => f32::from_bits(bits as u32).into(),
                    (_, bits) => f64::from_bits(bits),
                };
                float.abs().ceil().min(2_f64.powi(64)) as i128
            }
            Self::Blocks(axis) => (*blocks.get(usize::from(axis))?).into(),
            Self::Sum(ref terms) => {
                terms
                    .iter()
                    .try_fold(0_i128, |sum, (coefficient, factors)| {
                        let product = (factors.iter())
                            .try_fold(*coefficient, |product, &factor| {
                                product.checked_mul(step(factor)?)
                            });
                        sum.checked_add(product?)
                    })?
            }
            Self::Min(a, b) => step(a)?.min(step(b)?),
            Self::Max(a, b) => step(a)?.max(step(b)?),
            Self::Quotient(a, b) => match step(b)? {
                ..=0 => 0,
                divisor => step(a)?.div_euclid(divisor),
            },
            Self::Shift(divisor) => shift(step(divisor)?).into(),
            Self::Multiplier(divisor) => match step(divisor)? {
                divisor @ 1..=0x1_0000_0000 => {
                    let excess = (1 << shift(divisor)) - divisor as u64;
                    ((excess << 32) / divisor as u64 + 1).into()
                }
                _ => 0,
            },
        })
    }

    fn is_valid(&self, index: usize, argument_bytes: u32) -> bool {
        let is_earlier = |step: &StepIndex| usize::from(*step) < index;
        let is_argument =
            |offset: u32, bytes: u8| offset.saturating_add(bytes.into()) <= argument_bytes;
        match self {
            &(Self::Unsigned(offset, bytes) | Self::Signed(offset, bytes)) => {
                (1..=8).contains(&bytes) && is_argument(offset, bytes)
            }
            &Self::Magnitude(offset, bytes) => matches!(bytes, 4 | 8) && is_argument(offset, bytes),
            Self::Blocks(axis) => *axis < 3,
            Self::Sum(terms) => terms.iter().flat_map(|term| &term.1).all(is_earlier),
            Self::Min(a, b) | Self::Max(a, b) | Self::Quotient(a, b) => {
                is_earlier(a) && is_earlier(b)
            }
            Self::Shift(step) | Self::Multiplier(step) => is_earlier(step),
        }
    }
}

impl Signature {
    /// The signature of its variant's own entry point, if it has one.
    pub fn of_variant(&self) -> Option<Self> {
        let variant = self.variant.as_ref()?;
        Some(self.with_further_arguments(variant.block.clone(), variant.arguments.len()))
    }

    /// The signature of a variant that has this block, and adds so many arguments.
    pub fn with_further_arguments(&self, block: Vec<u32>, count: usize) -> Self {
        let further =
            (0..count).map(|index| Parameter::new(format!("${index}"), ParameterKind::Value, 4, 4));
        Self {
            name: format!("{}{VARIANT_SUFFIX}", self.name),
            block,
            parameters: self.parameters.iter().cloned().chain(further).collect(),
            variant: None,
            renaming: None,
            ..*self
        }
    }
}
