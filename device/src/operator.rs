//! The operators that waves and blocks reduce and scan with. They combine arrays element by element.

/// An associative way to combine two values. It need not be commutative.
pub trait Operator<T>: Copy {
    /// The value that changes nothing.
    const IDENTITY: T;

    /// Combines `left`, from the earlier threads, with `right`.
    ///
    /// Threads may call it under divergent control, so it must hold no barrier or wave operation.
    fn combine(left: T, right: T) -> T;
}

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

/// Addition. Integers wrap.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum;

/// The least value. A NaN is passed over, as by [`f32::min`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Min;

/// The greatest value. A NaN is passed over, as by [`f32::max`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Max;

macro_rules! operators {
    ($($operator:ident: $identity:expr, $combine:expr, for $($type:ty)*;)*) => {$($(
        impl Operator<$type> for $operator {
            const IDENTITY: $type = {
                #[allow(dead_code, reason = "not every identity names its type")]
                type T = $type;
                $identity
            };

            fn combine(left: $type, right: $type) -> $type {
                type T = $type;
                let combine: fn(T, T) -> T = $combine;
                combine(left, right)
            }
        }

        impl<const N: usize> Operator<[$type; N]> for $operator {
            const IDENTITY: [$type; N] = [<Self as Operator<$type>>::IDENTITY; N];

            fn combine(left: [$type; N], right: [$type; N]) -> [$type; N] {
                core::array::from_fn(|index| Self::combine(left[index], right[index]))
            }
        }
    )*)*};
}

operators! {
    Sum: 0, T::wrapping_add, for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Min: T::MAX, T::min, for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Max: T::MIN, T::max, for u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Sum: 0.0, |left, right| left + right, for f32 f64;
    Min: T::INFINITY, T::min, for f32 f64;
    Max: T::NEG_INFINITY, T::max, for f32 f64;
}
