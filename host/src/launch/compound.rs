//! Passing the parameters that are made of several arguments.

use bytemuck::{CheckedBitPattern, Pod};

use super::{Launch, LaunchError};
use crate::arg::{AnyRead, Element, ReadNd, WriteNd};
use crate::memory::{Mode, Tensor};

/// A type of a kernel's parameter that `#[kernel]` does not know by name: a value, or a struct that derives
/// `Parameter`.
///
/// # Safety
/// `push` must pass what the kernel takes for that type.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "neither plain data nor a struct that derives `Parameter`"
)]
pub unsafe trait Parameter {
    /// What the launcher takes for it: the value, or a reference to the struct's `…Argument`.
    type Argument<'a>;

    #[doc(hidden)]
    fn push<'a>(argument: &'a mut Self::Argument<'_>, launch: &mut Launch<'a>);
}

#[diagnostic::do_not_recommend]
// SAFETY: a kernel takes the bytes of such a type, and checks them.
unsafe impl<T: CheckedBitPattern> Parameter for T {
    type Argument<'a> = T;

    #[inline]
    fn push<'a>(argument: &'a mut T, launch: &mut Launch<'a>) {
        launch.value(argument);
    }
}

/// The buffers and values for the fields of `P`, a struct that a kernel only reads.
///
/// # Safety
/// Only `#[derive(Parameter)]` implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have what a launch needs for `{P}`",
    note = "a struct with an output cannot be a field of another"
)]
pub unsafe trait Fields<P> {
    #[doc(hidden)]
    fn push<'a>(&'a self, launch: &mut Launch<'a>);
}

// SAFETY: it passes the same.
unsafe impl<P, F: Fields<P> + ?Sized> Fields<P> for &F {
    fn push<'a>(&'a self, launch: &mut Launch<'a>) {
        F::push(self, launch);
    }
}

/// As [`Fields`], for a struct with a field that the kernel writes.
///
/// # Safety
/// Only `#[derive(Parameter)]` implements this.
#[diagnostic::on_unimplemented(message = "`{Self}` does not have what a launch needs for `{P}`")]
pub unsafe trait FieldsMut<P> {
    #[doc(hidden)]
    fn push<'a>(&'a mut self, launch: &mut Launch<'a>);
}

impl<'a> Launch<'a> {
    /// Passes an `Option<&[T]>`: a slice, and whether there is one.
    pub fn optional<T: Element>(&mut self, memory: Option<&'a dyn AnyRead<T>>) {
        match memory.and_then(|memory| memory.locate().0.region()) {
            Some(region) => self.push_region(
                region,
                (region.bytes / size_of::<T>(), size_of::<T>()),
                Mode::Read,
            ),
            None => self.push_nothing::<T>(),
        }
        self.value(&u32::from(memory.is_some()));
    }

    /// Passes a `ViewNd`.
    pub fn read_nd<T: Pod, const N: usize>(&mut self, memory: &'a impl ReadNd<T, N>) {
        self.push_tensor(memory.view().tensor, size_of::<T>(), Mode::Read);
    }

    /// Passes an `OutputNd` or `CellsNd`.
    pub fn write_nd<T: Pod, const N: usize>(&mut self, memory: &'a mut impl WriteNd<T, N>) {
        let tensor = memory.view_mut().tensor;
        // What lies in the gaps is not written again, and must keep any poison.
        let has_gaps = tensor.geometry.span() > tensor.geometry.len();
        let mode = if has_gaps { Mode::Update } else { Mode::Write };
        self.push_tensor(tensor, size_of::<T>(), mode);
    }

    /// All from its first element to its last, then its shape, then its strides.
    fn push_tensor<const N: usize>(&mut self, tensor: Tensor<'a, N>, size: usize, mode: Mode) {
        self.push_region(tensor.region, (tensor.geometry.span(), size), mode);
        let (shape, strides) = (tensor.geometry.shape, tensor.geometry.strides);
        for number in shape.into_iter().chain(strides) {
            let narrow = u32::try_from(number).unwrap_or_else(|_| {
                self.fail(LaunchError::AxisTooLong { number });
                0
            });
            self.value(&narrow);
        }
    }
}
