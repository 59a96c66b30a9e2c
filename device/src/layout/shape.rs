//! The arrays in which a thread holds its items.

use bytemuck::Pod;

use crate::unroll;

/// How many runs a thread has in a tile, and how long they are.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the shape of a thread's items",
    note = "write `[(); N]` for one run of `N` elements, or `[[(); N]; K]` for `K` runs"
)]
pub trait Shape: Unrolled {}

impl<S: Unrolled> Shape for S {}

/// A [`Shape`] whose items are loaded and stored as arrays: `[(); N]` or `[[(); N]; K]`.
pub trait Arrays: Shape {
    /// The array, with a `T` for each `()`.
    type Of<T: Pod>: Pod;

    #[doc(hidden)]
    fn splat<T: Pod>(value: T) -> Self::Of<T>;

    #[doc(hidden)]
    fn runs<T: Pod>(items: &mut Self::Of<T>) -> &mut [Self::Run<T>];
}

pub(crate) use sealed::{Single, Unrolled};

mod sealed {
    use bytemuck::Pod;

    /// Loops over a shape with constant indices, which keeps the items in registers.
    pub trait Unrolled {
        /// How many elements a run has.
        const RUN: usize;
        /// How many runs a thread can have.
        const RUNS: usize;
        /// `[T; RUN]`.
        type Run<T: Pod>: Pod + AsRef<[T]> + AsMut<[T]>;

        fn each_run(body: impl FnMut(usize));
        fn each_in_run(body: impl FnMut(usize));
    }

    /// The shape of the layouts whose one item is handed out by reference, and not as an array.
    #[derive(Debug)]
    pub enum Single {}
}

/// Keeps index arithmetic far from overflow, and the items few enough for registers.
pub(crate) const fn checked_side(len: usize) -> usize {
    assert!(
        0 < len && len <= 1024,
        "a run or a tile's side has from 1 to 1024 elements"
    );
    len
}

macro_rules! unrolled {
    ($(impl [$($generics:tt)*] $shape:ty { $runs:tt runs of $run:tt })*) => {$(
        impl<$($generics)*> Unrolled for $shape {
            const RUN: usize = checked_side($run);
            const RUNS: usize = checked_side($runs);
            type Run<T: Pod> = [T; $run];

            fn each_run(body: impl FnMut(usize)) {
                unroll::<$runs>(body);
            }

            fn each_in_run(body: impl FnMut(usize)) {
                unroll::<$run>(body);
            }
        }
    )*};
}

unrolled! {
    impl [] Single { 1 runs of 1 }
    impl [const N: usize] [(); N] { 1 runs of N }
    impl [const N: usize, const K: usize] [[(); N]; K] { K runs of N }
}

impl<const N: usize> Arrays for [(); N] {
    type Of<T: Pod> = [T; N];

    fn splat<T: Pod>(value: T) -> [T; N] {
        [value; N]
    }

    fn runs<T: Pod>(items: &mut [T; N]) -> &mut [[T; N]] {
        core::slice::from_mut(items)
    }
}

impl<const N: usize, const K: usize> Arrays for [[(); N]; K] {
    type Of<T: Pod> = [[T; N]; K];

    fn splat<T: Pod>(value: T) -> [[T; N]; K] {
        [[value; N]; K]
    }

    fn runs<T: Pod>(items: &mut [[T; N]; K]) -> &mut [[T; N]] {
        items
    }
}
