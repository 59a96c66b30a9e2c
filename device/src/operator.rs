//! The operators that waves and blocks reduce and scan with. They combine arrays element by element.

use core::marker::PhantomData;

/// An associative way to combine two values. It need not be commutative.
pub trait Operator<T>: Copy {
    /// The value that changes nothing.
    const IDENTITY: T;

    /// Whether every grouping of the same values gives the same bits, as for integers but not for
    /// rounded floats. A [relay](crate::relay) then need not keep to one order, and is faster.
    const IS_EXACT: bool = false;

    /// Whether the two values may change places, apart from rounding. A reduction can then read
    /// memory in the order that is fastest.
    const IS_COMMUTATIVE: bool = false;

    /// What an exclusive scan of a slice starts with. For a float sum that is 0.0, and not the identity.
    const START: T = Self::IDENTITY;

    /// Present where `combine` is known to depend on its arguments alone.
    #[doc(hidden)]
    const PURE: Option<Pure<Self, T>> = None;

    /// Combines `left`, from the earlier threads, with `right`.
    ///
    /// A barrier or a wave operation in it is checked like any other. A
    /// [`Relay`](crate::relay::Relay) calls it in some threads only.
    fn combine(left: T, right: T) -> T;

    /// The same value, in bits that do not depend on how it was reached. Which of two NaNs a float
    /// sum keeps is up to the compiler, in each place that adds them.
    fn canonical(value: T) -> T {
        value
    }

    /// The `left` that was combined with `right` to give `total`, if that is cheaper to work out
    /// than to move between lanes.
    #[doc(hidden)]
    fn undo(_total: T, _right: T) -> Option<T> {
        None
    }
}

/// A claim about one operator for one type, which only this crate can make.
#[doc(hidden)]
#[derive(Debug)]
pub struct Pure<O, T>(PhantomData<*mut (O, T)>);

/// What a thread learns from a scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan<T> {
    /// The values of the threads before this one, combined.
    pub exclusive: T,
    /// The same, with this thread's own.
    pub inclusive: T,
    /// The values of all the threads.
    pub total: T,
}

/// Addition. Integers wrap. The floats' identity is -0.0, as for [`Iterator::sum`], since adding
/// 0.0 would change the sign of a negative zero.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum;

/// The least value. A NaN is passed over, as by [`f32::min`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Min;

/// The greatest value. A NaN is passed over, as by [`f32::max`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Max;

macro_rules! operators {
    (@more $type:ty: []) => {};
    (@more $type:ty: [integer_sum]) => {
        fn undo(total: $type, right: $type) -> Option<$type> {
            Some(total.wrapping_sub(right))
        }
    };
    (@more $type:ty: [float_sum]) => {
        const START: $type = 0.0;

        fn canonical(value: $type) -> $type {
            if value.is_nan() { <$type>::NAN } else { value }
        }
    };
    ($($operator:ident: $identity:expr, $combine:expr, exact = $exact:expr, $more:tt for $($type:ty)*;)*) => {$($(
        impl Operator<$type> for $operator {
            const IDENTITY: $type = {
                #[allow(dead_code, reason = "not every identity names its type")]
                type T = $type;
                $identity
            };
            const IS_EXACT: bool = $exact;
            const IS_COMMUTATIVE: bool = true;

            const PURE: Option<Pure<Self, $type>> = Some(Pure(PhantomData));

            operators!(@more $type: $more);

            fn combine(left: $type, right: $type) -> $type {
                type T = $type;
                let combine: fn(T, T) -> T = $combine;
                combine(left, right)
            }
        }

        impl<const N: usize> Operator<[$type; N]> for $operator {
            const IDENTITY: [$type; N] = [<Self as Operator<$type>>::IDENTITY; N];
            const IS_EXACT: bool = $exact;
            const IS_COMMUTATIVE: bool = true;
            const START: [$type; N] = [<Self as Operator<$type>>::START; N];

            const PURE: Option<Pure<Self, [$type; N]>> = Some(Pure(PhantomData));

            fn canonical(value: [$type; N]) -> [$type; N] {
                value.map(Self::canonical)
            }

            fn combine(left: [$type; N], right: [$type; N]) -> [$type; N] {
                core::array::from_fn(|index| Self::combine(left[index], right[index]))
            }
        }
    )*)*};
}

operators! {
    Sum: 0, T::wrapping_add, exact = true, [integer_sum] for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Min: T::MAX, T::min, exact = true, [] for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Max: T::MIN, T::max, exact = true, [] for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Sum: -0.0, |left, right| left + right, exact = false, [float_sum] for f32 f64;
    Min: T::INFINITY, T::min, exact = false, [] for f32 f64;
    Max: T::NEG_INFINITY, T::max, exact = false, [] for f32 f64;
}
