//! Loops that are certain to unroll.

/// Calls `body` with each index below `N`, as straight-line code of up to 16 calls at a time.
///
/// An array stays in registers only if every index into it is a constant, and the compiler leaves
/// an ordinary loop rolled once its body is large.
///
/// ```
/// let mut squares = [0; 20];
/// redwave_device::unroll::<20>(|i| squares[i] += i * i);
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
    if const { N > 16 } {
        for round in 0..N / 16 {
            calls!(round * 16, 16);
        }
        calls!(N / 16 * 16, N % 16);
    } else {
        calls!(0, N);
    }
}
