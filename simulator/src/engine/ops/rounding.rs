//! Exact arithmetic in any rounding mode, and the other effects of the MODE register.

use half::f16;

use super::operation::Operation;
use super::value::{Float, Kind, Number, Value};

/// In the order of the MODE register's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

/// The MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub(crate) u32);

impl Mode {
    /// Clamping turns a NaN into 0.
    pub(crate) const DX10_CLAMP: u32 = 1 << 8;
    pub(crate) const IEEE: u32 = 1 << 9;
    /// An `f16` result that overflows becomes the largest finite value.
    pub(crate) const FP16_OVERFLOW: u32 = 1 << 23;

    /// Whether floats behave as the CPU's do: rounded to nearest, with denormals.
    #[inline(always)]
    pub(crate) fn is_plain(self) -> bool {
        self.0 & (0xff | Self::FP16_OVERFLOW) == 0xf0
    }

    /// A conversion to or from `f64` or `f16` follows those formats' field.
    fn rounding(self, operation: &Operation) -> Rounding {
        let mut kinds = operation.sources.iter().chain(&operation.result);
        let single = kinds.all(|kind| kind.is_integer() || matches!(kind.bits, 1 | 32));
        let field = if single { self.0 } else { self.0 >> 2 };
        [
            Rounding::Nearest,
            Rounding::Up,
            Rounding::Down,
            Rounding::Zero,
        ][field as usize & 3]
    }

    fn keeps_denormals(self, kind: Kind, output: bool) -> bool {
        let field = if kind.bits == 32 {
            self.0 >> 4
        } else {
            self.0 >> 6
        };
        field >> u32::from(output) & 1 == 1
    }

    /// A card ignores an output modifier in IEEE mode, and where the result may be a denormal.
    fn allows_scaling(self, result: Kind) -> bool {
        self.0 & Self::IEEE == 0 && !self.keeps_denormals(result, true)
    }

    fn flush(self, kind: Kind, lane: u64, output: bool) -> u64 {
        if kind.number != Number::Float || kind.packed || self.keeps_denormals(kind, output) {
            return lane;
        }
        match kind.bits {
            16 => f16::from_lane(lane).flushed().into_lane(),
            32 => f32::from_lane(lane).flushed().into_lane(),
            _ => f64::from_lane(lane).flushed().into_lane(),
        }
    }
}

/// Gives `a`, `b`, `c` and `scale` such that an operation is `(a b + c) 2^scale`, rounded once.
type Fused = fn([f64; 3]) -> (f64, f64, f64, i32);

/// The operations that follow the rounding mode. The rest are exact or approximate.
fn fused_form(operation: &Operation) -> Option<Fused> {
    let name = operation.names[0].strip_prefix("v_")?;
    Some(match name.rsplit_once('_')?.0 {
        "add" => |[a, b, _]| (a, 1.0, b, 0),
        "sub" => |[a, b, _]| (a, 1.0, -b, 0),
        "subrev" => |[a, b, _]| (b, 1.0, -a, 0),
        "mul" => |[a, b, _]| (a, b, 0.0f64.copysign(a * b), 0),
        "fma" => |[a, b, c]| (a, b, c, 0),
        "ldexp" => |[a, b, _]| (a, 1.0, 0.0f64.copysign(a), b as i32),
        "cvt_f16" | "cvt_f32" => |[a, ..]| (a, 1.0, 0.0f64.copysign(a), 0),
        _ => return None,
    })
}

/// A float operation under any mode and output modifiers.
pub(crate) struct Evaluator {
    operation: &'static Operation,
    mode: Mode,
    directed: Option<(Fused, Rounding)>,
    scale: i8,
    clamp: bool,
}

impl Evaluator {
    pub(crate) fn new(operation: &'static Operation, mode: Mode, scale: i8, clamp: bool) -> Self {
        let rounding =
            Some(mode.rounding(operation)).filter(|rounding| *rounding != Rounding::Nearest);
        let directed = rounding.and_then(|rounding| Some((fused_form(operation)?, rounding)));
        Self {
            operation,
            mode,
            directed,
            scale,
            clamp,
        }
    }

    pub(crate) fn lane(&self, mut inputs: [u64; 4]) -> (u64, bool) {
        let kinds = self.operation.sources;
        for (input, kind) in inputs.iter_mut().zip(kinds) {
            *input = self.mode.flush(*kind, *input, false);
        }
        let [a, b, c, d] = inputs;
        let (mut lane, flag) = (self.operation.lane)(a, b, c, d);
        let Some(kind) = self
            .operation
            .result
            .filter(|kind| kind.number == Number::Float && !kind.packed)
        else {
            return (lane, flag);
        };
        let values =
            || std::array::from_fn(|i| kinds.get(i).map_or(0.0, |kind| kind.decode(inputs[i])));
        if let Some((form, rounding)) = self.directed {
            let (a, b, c, scale) = form(values());
            lane = match kind.bits {
                16 => fused::<f16>(a, b, c, scale, rounding).into_lane(),
                32 => fused::<f32>(a, b, c, scale, rounding).into_lane(),
                _ => fused::<f64>(a, b, c, scale, rounding).into_lane(),
            };
        }
        if self.scale != 0 && self.mode.allows_scaling(kind) {
            // Adding zero drops the sign of a zero, as the output modifier does.
            lane = kind.encode(kind.decode(lane) * 2f64.powi(self.scale.into()) + 0.0);
        }
        if kind.bits == 16
            && self.mode.0 & Mode::FP16_OVERFLOW != 0
            && kind.decode(lane).is_infinite()
            && values().iter().all(|value| value.is_finite())
        {
            lane -= 1;
        }
        if self.clamp {
            lane = match kind.decode(lane) {
                value if value.is_nan() && self.mode.0 & Mode::DX10_CLAMP == 0 => lane,
                value if value > 0.0 => kind.encode(value.min(1.0)),
                _ => 0,
            };
        }
        (self.mode.flush(kind, lane, true), flag)
    }
}

/// `significand 2^exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    fn new(value: f64) -> Self {
        let (fraction, biased) = (value.to_bits() & ((1 << 52) - 1), value.exponent());
        Self {
            negative: value.is_sign_negative(),
            significand: (fraction | u64::from(biased != 0) << 52).into(),
            exponent: biased.max(1) - 1075,
        }
    }

    /// The exponent of the leading bit.
    fn top(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    /// The significand in units of `2^exponent`, with its last bit set if any were lost.
    fn aligned(self, exponent: i32) -> u128 {
        match exponent - self.exponent {
            _ if self.significand == 0 => 0,
            shift @ ..=0 => self.significand << -shift,
            128.. => 1,
            shift => self.significand >> shift | u128::from(self.significand << (128 - shift) != 0),
        }
    }
}

/// `(a b + c) 2^scale`, rounded once.
pub(crate) fn fused<F: Float>(a: f64, b: f64, c: f64, scale: i32, rounding: Rounding) -> F {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return F::narrow(a.mul_add(b, c));
    }
    let (a, b, addend) = (Exact::new(a), Exact::new(b), Exact::new(c));
    let product = Exact {
        negative: a.negative != b.negative,
        significand: a.significand * b.significand,
        exponent: a.exponent + b.exponent,
    };
    let terms = [product, addend];
    let top = terms
        .iter()
        .filter(|term| term.significand != 0)
        .map(|term| term.top())
        .max();
    let exponent = top.unwrap_or(0) - 124;
    let signed = |term: Exact| term.aligned(exponent) as i128 * if term.negative { -1 } else { 1 };
    let sum = signed(product) + signed(addend);
    if sum == 0 {
        let negative = if product.negative == addend.negative {
            addend.negative
        } else {
            rounding == Rounding::Down
        };
        return F::from_lane(if negative { F::SIGN } else { 0 });
    }
    let exponent = exponent + scale.clamp(-5000, 5000);
    round(
        Exact {
            negative: sum < 0,
            significand: sum.unsigned_abs(),
            exponent,
        },
        rounding,
    )
}

fn round<F: Float>(value: Exact, rounding: Rounding) -> F {
    let biased = (value.top() + F::BIAS).max(1);
    // Two bits below the last place: the half, and whether anything lies below that.
    let extended = value.aligned(biased - F::BIAS - F::FRACTION as i32 - 2);
    let (kept, rest) = (extended >> 2, extended & 3);
    let away = rounding
        == if value.negative {
            Rounding::Down
        } else {
            Rounding::Up
        };
    let nearest = rounding == Rounding::Nearest;
    let increment = if nearest {
        rest + (kept & 1) > 2
    } else {
        away && rest != 0
    };
    let magnitude = ((biased as u128 - 1) << F::FRACTION) + kept + u128::from(increment);
    let limit = F::INFINITE - u64::from(!(nearest || away));
    F::from_lane(magnitude.min(limit.into()) as u64 | if value.negative { F::SIGN } else { 0 })
}

/// `value 2^exponent`, rounded to nearest.
pub(super) fn ldexp<F: Float>(value: F, exponent: i32) -> F {
    if F::KIND.bits < 64 {
        let power = f64::from_bits(((exponent.clamp(-400, 400) + 1023) as u64) << 52);
        return F::narrow(value.widen() * power);
    }
    fused(value.widen(), 1.0, -0.0, exponent, Rounding::Nearest)
}
