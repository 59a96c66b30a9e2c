//! What a matrix product takes.

use bytemuck::Pod;
use redwave::{BufferNd, PitchedBuffer, Result, View2d, View2dMut, ViewNd, ViewNdMut};

/// A matrix, or a batch of them, for a [`gemm!`](crate::gemm) to read: a pitched buffer, a 2-D view, or a buffer
/// or view of two or three axes. The first of three counts the matrices. Rows must be contiguous.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix of `{T}`, or a batch of them",
    note = "give a linear buffer a shape with `buffer.view_2d(width)?` or `buffer.view_nd(shape)?`"
)]
pub trait Matrices<T: Pod> {
    /// All of it, with three axes.
    fn batch(&self) -> Result<ViewNd<'_, T, 3>>;
}

/// The same, to write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix of `{T}` to write, or a batch of them",
    note = "give a linear buffer a shape with `buffer.view_2d_mut(width)?` or `buffer.view_nd_mut(shape)?`"
)]
pub trait MatricesMut<T: Pod>: Matrices<T> {
    /// All of it, with three axes.
    fn batch_mut(&mut self) -> Result<ViewNdMut<'_, T, 3>>;
}

macro_rules! matrices {
    ($this:ident: $([$($generics:tt)*] $type:ty => $view:expr $(, mut $view_mut:expr)?;)*) => {$(
        impl<T: Pod, $($generics)*> Matrices<T> for $type {
            fn batch(&$this) -> Result<ViewNd<'_, T, 3>> {
                Ok($view)
            }
        }

        matrices!(@mut $this [$($generics)*] $type $(=> $view_mut)?);
    )*};
    (@mut $this:ident $generics:tt $type:ty) => {};
    (@mut $this:ident [$($generics:tt)*] $type:ty => $view:expr) => {
        impl<T: Pod, $($generics)*> MatricesMut<T> for $type {
            fn batch_mut(&mut $this) -> Result<ViewNdMut<'_, T, 3>> {
                Ok($view)
            }
        }
    };
}

matrices! { self:
    [] ViewNd<'_, T, 3> => self.view();
    [] ViewNdMut<'_, T, 3> => self.view(), mut self.view_mut();
    [] BufferNd<T, 3> => self.view(), mut self.view_mut();
    [] ViewNd<'_, T, 2> => self.view().with_new_axis();
    [] ViewNdMut<'_, T, 2> => self.view().with_new_axis(), mut self.view_mut().with_new_axis();
    [] BufferNd<T, 2> => self.view().with_new_axis(), mut self.view_mut().with_new_axis();
    [] View2d<'_, T> => ViewNd::try_from(*self)?.with_new_axis();
    [] View2dMut<'_, T> => ViewNd::try_from(self.view())?.with_new_axis(), mut ViewNdMut::try_from(self.view_mut())?.with_new_axis();
    [] PitchedBuffer<T> => ViewNd::try_from(self.view())?.with_new_axis(), mut ViewNdMut::try_from(self.view_mut())?.with_new_axis();
    [M: Matrices<T>] &M => M::batch(self)?;
    [M: Matrices<T>] &mut M => M::batch(self)?;
}

matrices!(@mut self [M: MatricesMut<T>] &mut M => M::batch_mut(self)?);
