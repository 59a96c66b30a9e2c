//! Loops that are certain to unroll.

/// Calls `body(0)`, `body(1)` and so on below `N`, as straight-line code of up to 64 calls at a time.
///
/// An array stays in registers only if every index into it is a constant, and the compiler leaves
/// an ordinary loop rolled once its body is large.
///
/// ```
/// let mut squares = [0; 150];
/// redwave_device::unroll::<150>(|i| squares[i] += i * i);
/// assert_eq!(squares, core::array::from_fn(|i| i * i));
/// ```
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    macro_rules! calls {
        ($first:expr, $count:expr) => {
            calls!($first, $count, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
        };
        ($first:expr, $count:expr, $($offset:literal)*) => {
            $(if const { $offset < $count } {
                body($first + $offset);
            })*
        };
    }
    macro_rules! rounds {
        ($first:expr, $count:expr, $($round:literal)*) => {
            $(if const { 16 * $round < $count } {
                calls!($first + 16 * $round, usize::saturating_sub($count, 16 * $round));
            })*
        };
    }
    if const { N > 64 } {
        for round in 0..N / 64 {
            rounds!(round * 64, 64, 0 1 2 3);
        }
        rounds!(N / 64 * 64, N % 64, 0 1 2 3);
    } else {
        rounds!(0, N, 0 1 2 3);
    }
}
