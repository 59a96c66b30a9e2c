//! Implementations that never apply. They are here so that rustc's error says what to write.

use core::ops::{Index, IndexMut};

use crate::{
    output::{Output, OutputNd},
    shared::{Array, Shared},
};

#[diagnostic::on_unimplemented(
    message = "an output cannot be indexed, since each thread may write only its own elements",
    label = "write `for (i, y) in y {{ *y = ... }}`",
    note = "to write where the kernel chooses, take `y: Cells<T>` and call `y[i].set(value)`"
)]
pub trait IndexesAnOutput {
    fn never(self) -> !;
}

#[diagnostic::on_unimplemented(
    message = "a shared array cannot be indexed before the block has filled it",
    label = "write `let tile = block::sync(tile.fill(|i| ...));`",
    note = "to write where the kernel chooses, use `block::sync(tile.fill(|_| 0).then_cells())` and call `tile[i].set(value)`"
)]
pub trait IndexesABlankArray {
    fn never(self) -> !;
}

macro_rules! refuse {
    ($([$($generics:tt)*] $type:ty => $element:ty, $trait:ident;)*) => {$(
        #[doc(hidden)]
        impl<I: $trait, $($generics)*> Index<I> for $type {
            type Output = $element;

            fn index(&self, index: I) -> &$element {
                index.never()
            }
        }

        #[doc(hidden)]
        impl<I: $trait, $($generics)*> IndexMut<I> for $type {
            fn index_mut(&mut self, index: I) -> &mut $element {
                index.never()
            }
        }
    )*};
}

refuse! {
    [T, P, const RANK: usize] Output<'_, T, P, RANK> => T, IndexesAnOutput;
    [T, P, const N: usize] OutputNd<'_, T, N, P> => T, IndexesAnOutput;
    [A: Array + ?Sized] Shared<'_, A> => A::Element, IndexesABlankArray;
}
