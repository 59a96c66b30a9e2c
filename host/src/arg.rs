//! What a launch or a copy accepts. No other crate can implement these traits in safe code.
//!
//! A reference to anything that implements one of them does too, so a function can use its argument many times:
//!
//! ```
//! use redwave::arg::{Read, Write};
//!
//! fn twice(stream: &redwave::Stream, from: impl Read<u32>, mut to: impl Write<u32>) -> redwave::Result<()> {
//!     let (first, second) = to.view_mut().split_at(from.len())?;
//!     stream.copy(&from, first)?;
//!     stream.copy(&from, second)
//! }
//! ```
//!
//! One buffer cannot be both an input and an output:
//!
//! ```compile_fail,E0502
//! fn onto_itself(stream: &redwave::Stream, mut buffer: redwave::DeviceBuffer<u32>) -> redwave::Result<()> {
//!     stream.copy(&buffer, &mut buffer)
//! }
//! ```

use bytemuck::{CheckedBitPattern, Pod};

use self::sealed::{Place, Spot};
pub use crate::launch::compound::{Fields, FieldsMut, Parameter};
pub use crate::number::{Number, NumberKind};
use crate::{
    Buffer, BufferNd, DeviceMemory, PitchedBuffer, Slice, SliceMut, View2d, View2dMut, ViewNd,
    ViewNdMut,
};

pub(crate) mod sealed {
    use crate::driver::Address;
    use crate::memory::{Plane, Region};

    /// Where elements lie. Opaque, since a bound on a public trait brings these methods into scope.
    pub struct Spot<'a>(pub(crate) Place<'a>);

    #[derive(Clone, Copy)]
    pub(crate) enum Place<'a> {
        /// Ordinary host memory, and its size in bytes.
        Pageable(Address, usize),
        Linear(Region<'a>),
        Rows(Plane<'a>),
    }

    pub trait Locate<T> {
        fn locate(&self) -> Spot<'_>;
    }

    pub trait LocateMut<T> {
        fn locate_mut(&mut self) -> Spot<'_>;
    }

    // With `Locate` as the only seal, another crate could still write `impl Read<Own> for Vec<Own>`.
    pub trait Read<T> {}
    pub trait Read2d<T> {}
    pub trait ReadNd<T, const N: usize> {}
}

/// What a buffer can hold: any [`Pod`] type, `bool`, `char`, or a type that derives `CheckedBitPattern`.
///
/// A buffer of the last three only ever holds valid values. It cannot be cast, and a kernel can write only `bool`s.
pub trait Element: CheckedBitPattern + 'static {}

#[diagnostic::do_not_recommend]
impl<T: CheckedBitPattern + 'static> Element for T {}

/// What a copy can read: any buffer or view, or a host slice, array or `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that `{T}` elements can be copied from",
    note = "pass a reference to a buffer, a view, a slice, an array or a `Vec` of `{T}`"
)]
pub trait Source<T: Element>: sealed::Locate<T> {}

/// What a copy can write: `&mut` any buffer, a mutable view, or `&mut` a host slice, array or `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that `{T}` elements can be copied to",
    note = "pass `&mut` a buffer, a slice, an array or a `Vec` of `{T}`, or a mutable view"
)]
pub trait Destination<T: Element>: Source<T> + sealed::LocateMut<T> {}

/// What a kernel can read as `&[T]`: a device or pinned buffer, or a slice of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can read as `[{T}]`",
    label = "expected `&DeviceBuffer<{T}>`, `&PinnedBuffer<{T}>` or a slice of one",
    note = "a kernel cannot use ordinary host memory; copy it with `stream.upload`"
)]
pub trait Read<T: Element>: Source<T> + sealed::Read<T> {
    /// [`DeviceMemory`] or [`PinnedMemory`](crate::PinnedMemory).
    type Memory;

    /// All of it, for reading.
    fn view(&self) -> Slice<'_, T, Self::Memory>;

    /// How many elements it has.
    fn len(&self) -> usize {
        self.view().len()
    }

    /// Whether it has no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A [`Read`] as a trait object. For an `Option<&[T]>`, pass `Some(&buffer)`, `None` or `maybe.map(|it| it as _)`.
pub trait AnyRead<T: Element>: sealed::Locate<T> + sealed::Read<T> {}

#[diagnostic::do_not_recommend]
impl<T: Element, R: Read<T>> AnyRead<T> for R {}

/// What a kernel can write: `&mut` a device or pinned buffer, or a mutable slice of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can write as `[{T}]`",
    label = "expected `&mut DeviceBuffer<{T}>`, `&mut PinnedBuffer<{T}>` or a mutable slice of one",
    note = "an output must be borrowed with `&mut`, and cannot be ordinary host memory"
)]
pub trait Write<T: Element>: Read<T> + Destination<T> {
    /// All of it, for writing.
    fn view_mut(&mut self) -> SliceMut<'_, T, Self::Memory>;
}

/// As [`Write`], but never pinned. The launch also checks that it is the launching device's own memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory of `{T}`",
    label = "expected `&mut DeviceBuffer<{T}>` or a mutable slice of one",
    note = "native float atomics are not correct on pinned memory"
)]
pub trait DeviceWrite<T: Element>: Write<T, Memory = DeviceMemory> {}

/// What a kernel can read as rows: a pitched buffer, or a 2-D view of any buffer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can read as rows of `{T}`",
    label = "expected `&PitchedBuffer<{T}>` or a `View2d`",
    note = "give a linear buffer a width with `buffer.view_2d(width)?`"
)]
pub trait Read2d<T: Element>: Source<T> + sealed::Read2d<T> {
    /// All of it, for reading.
    fn view(&self) -> View2d<'_, T>;

    /// Elements in a row.
    fn width(&self) -> usize {
        self.view().width()
    }

    /// Rows.
    fn height(&self) -> usize {
        self.view().height()
    }
}

/// What a kernel can write as rows: `&mut` a pitched buffer, or a mutable 2-D view of any buffer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can write as rows of `{T}`",
    label = "expected `&mut PitchedBuffer<{T}>` or a `View2dMut`",
    note = "give a linear buffer a width with `buffer.view_2d_mut(width)?`"
)]
pub trait Write2d<T: Element>: Read2d<T> + Destination<T> {
    /// All of it, for writing.
    fn view_mut(&mut self) -> View2dMut<'_, T>;
}

/// What a kernel can read along `N` axes: a [`BufferNd`], or such a view of any buffer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can read as `{T}` along {N} axes",
    note = "give a linear buffer a shape with `buffer.view_nd(shape)?`"
)]
pub trait ReadNd<T: Pod, const N: usize>: sealed::ReadNd<T, N> {
    /// All of it, for reading.
    fn view(&self) -> ViewNd<'_, T, N>;

    /// How many elements there are along each axis.
    fn shape(&self) -> [usize; N] {
        self.view().shape()
    }
}

/// What a kernel can write along `N` axes: `&mut` a [`BufferNd`], or such a mutable view of any buffer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not GPU memory that a kernel can write as `{T}` along {N} axes",
    note = "give a linear buffer a shape with `buffer.view_nd_mut(shape)?`"
)]
pub trait WriteNd<T: Pod, const N: usize>: ReadNd<T, N> {
    /// All of it, for writing.
    fn view_mut(&mut self) -> ViewNdMut<'_, T, N>;
}

/// Each entry is `[generics] type`, then how `$this` gives its place, and for a destination its mutable place.
macro_rules! endpoints {
    ($this:ident: $([$($generics:tt)*] $type:ty => $place:expr $(, mut $place_mut:expr)?;)*) => {$(
        impl<T: Element, $($generics)*> sealed::Locate<T> for $type {
            fn locate(&$this) -> Spot<'_> {
                Spot($place)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> Source<T> for $type {}

        endpoints!(@destination $this [$($generics)*] $type $(=> $place_mut)?);
    )*};
    (@destination $this:ident [$($generics:tt)*] $type:ty) => {};
    (@destination $this:ident [$($generics:tt)*] $type:ty => $place:expr) => {
        impl<T: Element, $($generics)*> sealed::LocateMut<T> for $type {
            fn locate_mut(&mut $this) -> Spot<'_> {
                Spot($place)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> Destination<T> for $type {}
    };
}

endpoints! { self:
    [] [T] => Place::Pageable(self.as_ptr().into(), size_of_val(self)),
        mut Place::Pageable(self.as_mut_ptr().into(), size_of_val(self));
    [const N: usize] [T; N] => self[..].locate().0, mut self[..].locate_mut().0;
    [] Vec<T> => self[..].locate().0, mut self[..].locate_mut().0;
    [M] Buffer<T, M> => Place::Linear(self.view().region), mut Place::Linear(self.view_mut().region);
    [M] Slice<'_, T, M> => Place::Linear(self.region);
    [M] SliceMut<'_, T, M> => Place::Linear(self.region), mut Place::Linear(self.region);
    [S: Source<T> + ?Sized] &S => (**self).locate().0;
    [S: Source<T> + ?Sized] &mut S => (**self).locate().0;
    [] PitchedBuffer<T> => Place::Rows(self.view().plane), mut Place::Rows(self.view_mut().plane);
    [] View2d<'_, T> => Place::Rows(self.plane);
    [] View2dMut<'_, T> => Place::Rows(self.plane), mut Place::Rows(self.plane);
}

endpoints!(@destination self [D: Destination<T> + ?Sized] &mut D => (**self).locate_mut().0);

/// Each entry is `[generics] type`, its memory if the trait has one, and how `$this` gives its view.
macro_rules! reads {
    ($trait:ident -> $view:ty, $this:ident: $([$($generics:tt)*] $type:ty $(, $memory:ty)? => $body:expr;)*) => {$(
        impl<T: Element, $($generics)*> sealed::$trait<T> for $type {}

        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> $trait<T> for $type {
            $(type Memory = $memory;)?

            fn view(&$this) -> $view {
                $body
            }
        }
    )*};
}

reads! { Read -> Slice<'_, T, Self::Memory>, self:
    [M] Buffer<T, M>, M => Buffer::view(self);
    [M] Slice<'_, T, M>, M => *self;
    [M] SliceMut<'_, T, M>, M => SliceMut::view(self);
    [R: Read<T>] &R, R::Memory => R::view(self);
    [R: Read<T>] &mut R, R::Memory => R::view(self);
}

reads! { Read2d -> View2d<'_, T>, self:
    [] PitchedBuffer<T> => PitchedBuffer::view(self);
    [] View2d<'_, T> => *self;
    [] View2dMut<'_, T> => View2dMut::view(self);
    [R: Read2d<T>] &R => R::view(self);
    [R: Read2d<T>] &mut R => R::view(self);
}

/// Each entry is `[generics] type`, and the function that gives its mutable view.
macro_rules! writes {
    ($trait:ident -> $view:ty: $([$($generics:tt)*] $type:ty => $function:path;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> $trait<T> for $type {
            fn view_mut(&mut self) -> $view {
                $function(self)
            }
        }
    )*};
}

writes! { Write -> SliceMut<'_, T, Self::Memory>:
    [M] Buffer<T, M> => Buffer::view_mut;
    [M] SliceMut<'_, T, M> => SliceMut::view_mut;
    [W: Write<T>] &mut W => W::view_mut;
}

writes! { Write2d -> View2dMut<'_, T>:
    [] PitchedBuffer<T> => PitchedBuffer::view_mut;
    [] View2dMut<'_, T> => View2dMut::view_mut;
    [W: Write2d<T>] &mut W => W::view_mut;
}

impl<T: Element> DeviceWrite<T> for Buffer<T, DeviceMemory> {}
impl<T: Element> DeviceWrite<T> for SliceMut<'_, T, DeviceMemory> {}
#[diagnostic::do_not_recommend]
impl<T: Element, W: DeviceWrite<T>> DeviceWrite<T> for &mut W {}

/// Each entry is `[generics] type`, and the function that gives its view, or after `@mut` its mutable view.
macro_rules! any_rank {
    ($([$($generics:tt)*] $type:ty => $view:path;)* @mut $([$($mut_generics:tt)*] $mut_type:ty => $view_mut:path;)*) => {
        $(
            impl<T: Pod, const N: usize, $($generics)*> sealed::ReadNd<T, N> for $type {}

            #[diagnostic::do_not_recommend]
            impl<T: Pod, const N: usize, $($generics)*> ReadNd<T, N> for $type {
                fn view(&self) -> ViewNd<'_, T, N> {
                    $view(self)
                }
            }
        )*
        $(
            #[diagnostic::do_not_recommend]
            impl<T: Pod, const N: usize, $($mut_generics)*> WriteNd<T, N> for $mut_type {
                fn view_mut(&mut self) -> ViewNdMut<'_, T, N> {
                    $view_mut(self)
                }
            }
        )*
    };
}

any_rank! {
    [] BufferNd<T, N> => BufferNd::view;
    [] ViewNd<'_, T, N> => ViewNd::view;
    [] ViewNdMut<'_, T, N> => ViewNdMut::view;
    [R: ReadNd<T, N>] &R => R::view;
    [R: ReadNd<T, N>] &mut R => R::view;
    @mut
    [] BufferNd<T, N> => BufferNd::view_mut;
    [] ViewNdMut<'_, T, N> => ViewNdMut::view_mut;
    [W: WriteNd<T, N>] &mut W => W::view_mut;
}
