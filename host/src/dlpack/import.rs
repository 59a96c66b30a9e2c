//! Taking another framework's tensor.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use dlpack_ffi::*;
use redwave_abi::Geometry;

use super::claim::Claim;
use super::{Array, ExchangeError, names};
use crate::arg::Number;
use crate::driver::Address;
use crate::memory::{Allocation, Mode};
use crate::raw::code;
use crate::{Device, Result, Stream};

/// A tensor whose deleter is called when this is dropped.
pub(super) enum Managed {
    Versioned(NonNull<DLManagedTensorVersioned>),
    Legacy(NonNull<DLManagedTensor>),
}

// SAFETY: DLPack lets any thread call a deleter.
unsafe impl Send for Managed {}
// SAFETY: nothing changes the description.
unsafe impl Sync for Managed {}

impl Drop for Managed {
    fn drop(&mut self) {
        // SAFETY: this is the tensor's one owner. Every version has the deleter in the same place.
        unsafe {
            match *self {
                Self::Versioned(it) => (*it.as_ptr()).deleter.map(|delete| delete(it.as_ptr())),
                Self::Legacy(it) => (*it.as_ptr()).deleter.map(|delete| delete(it.as_ptr())),
            };
        }
    }
}

impl<T: Number, const N: usize> Array<T, N> {
    /// Takes a tensor of DLPack 1, and calls its deleter once it is no longer used, or on an error.
    ///
    /// Work on the array follows all that `stream` has been given so far, on any stream.
    ///
    /// # Errors
    /// [`Error::Exchange`](crate::Error::Exchange) for a wrong device, type, rank or alignment, a negative stride, or
    /// memory that another imported array writes.
    ///
    /// # Safety
    /// `tensor` must be valid and the caller's to give away, and its producer must have ordered `stream` after its own
    /// work on it. Others must not write the memory while there is work on the array, nor read what that work writes.
    pub unsafe fn from_versioned(
        stream: &Stream,
        tensor: NonNull<DLManagedTensorVersioned>,
    ) -> Result<Self> {
        // SAFETY: by the caller's promise.
        unsafe { Self::import(stream, Managed::Versioned(tensor)) }
    }

    /// As [`from_versioned`](Self::from_versioned), for a framework from before DLPack 1.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn from_legacy(stream: &Stream, tensor: NonNull<DLManagedTensor>) -> Result<Self> {
        // SAFETY: by the caller's promise.
        unsafe { Self::import(stream, Managed::Legacy(tensor)) }
    }

    /// # Safety
    /// As for [`from_versioned`](Self::from_versioned).
    pub(super) unsafe fn import(stream: &Stream, managed: Managed) -> Result<Self> {
        stream.live_queue("an import")?;
        // SAFETY: the tensor is valid, and nothing after its version is read unless that is known.
        let (tensor, flags) = unsafe {
            match managed {
                Managed::Legacy(it) => (it.as_ref().dl_tensor, 0),
                Managed::Versioned(it) => match (*it.as_ptr()).version.major {
                    DLPACK_MAJOR_VERSION => (it.as_ref().dl_tensor, it.as_ref().flags),
                    other => return Err(ExchangeError::Version(other).into()),
                },
            }
        };
        check_place(tensor.device, stream.device())?;
        let [found, wanted] = [tensor.dtype, names::data_type::<T>()].map(names::describe_type);
        if found != wanted {
            return Err(ExchangeError::Type { found, wanted }.into());
        }
        // SAFETY: the tensor is valid.
        let geometry = unsafe { geometry::<N>(&tensor, size_of::<T>()) }?;

        let first = tensor.data.wrapping_byte_add(tensor.byte_offset as usize);
        let (address, bytes) = (first.addr(), geometry.span() * size_of::<T>());
        if bytes > 0 && (tensor.data.is_null() || !first.cast::<T>().is_aligned()) {
            let alignment = align_of::<T>();
            return Err(ExchangeError::Alignment { address, alignment }.into());
        }
        let claim = Arc::new(Claim::new(address..address.saturating_add(bytes))?);
        // The claim goes first, since the deleter may let the addresses be used again.
        let (device, owner) = (stream.device(), Box::new((claim.clone(), managed)));
        let allocation = match (bytes, names::is_on_the_host(tensor.device)) {
            (0, is_pinned) => {
                let mut empty = Allocation::empty(device);
                empty.is_pinned = is_pinned;
                empty
            }
            (_, false) => Allocation::borrowed(device, Address(first), owner),
            (_, true) => {
                let addresses = [
                    Address(first),
                    device_address(device, Address(first), bytes)?,
                ];
                Allocation::borrowed_pinned(device, addresses, owner)
            }
        };
        let array = Self {
            claim: Some(claim),
            allocation: Arc::new(allocation),
            offset: 0,
            geometry,
            is_read_only: flags & u64::from(DLPACK_FLAG_BITMASK_READ_ONLY) != 0,
            marker: PhantomData,
        };
        // This stands for the producer's work, so that other streams wait for that too.
        let produced = array.view().tensor.region.access(Mode::Overwrite);
        stream.enqueue(&[produced], &mut |_| Ok(()))?;
        Ok(array)
    }
}

pub(super) fn check_place(found: DLDevice, device: &Device) -> Result<(), ExchangeError> {
    let is_on_the_host = names::is_on_the_host(found);
    let [found, wanted] = [found, names::place(device, false)].map(names::describe_place);
    if is_on_the_host || found == wanted {
        Ok(())
    } else {
        Err(ExchangeError::Device { found, wanted })
    }
}

/// # Safety
/// `tensor` must be valid.
unsafe fn geometry<const N: usize>(
    tensor: &DLTensor,
    element_size: usize,
) -> Result<Geometry<N>, ExchangeError> {
    if usize::try_from(tensor.ndim) != Ok(N) {
        let (found, wanted) = (tensor.ndim, N);
        return Err(ExchangeError::Rank { found, wanted });
    }
    // SAFETY: both have an entry for each axis.
    let read = |list: *mut i64| std::array::from_fn(|axis| unsafe { *list.add(axis) });
    let shape: [i64; N] = read(tensor.shape);
    let strides: [i64; N] = match tensor.strides.is_null() {
        false => read(tensor.strides),
        true => std::array::from_fn(|axis| {
            let inner = shape[axis + 1..].iter();
            inner.fold(1, |count, &extent| extent.saturating_mul(count))
        }),
    };
    // A stride that is never taken may be anything.
    let is_taken = |axis: usize| shape[axis] > 1 && !shape.contains(&0);
    let taken: [i64; N] =
        std::array::from_fn(|axis| if is_taken(axis) { strides[axis] } else { 1 });
    let [extents, steps] = [shape, taken].map(|list| list.map(|it| it as usize));
    Geometry::strided(extents, steps, isize::MAX as usize / element_size)
        .filter(|_| shape.iter().chain(&taken).all(|it| *it >= 0))
        .ok_or_else(|| ExchangeError::Layout {
            shape: shape.into(),
            strides: strides.into(),
        })
}

/// Where kernels find host memory. The driver is asked, since no label shows that memory is pinned.
fn device_address(device: &Device, first: Address, bytes: usize) -> Result<Address> {
    let _current = device.enter()?;
    // SAFETY: the call only looks the address up.
    let find = |address| match unsafe { device.driver().pinned_device_address(address) } {
        Err(error) if error.code() == code::INVALID_VALUE => Err(ExchangeError::NotPinned.into()),
        found => Ok::<_, crate::Error>(found?),
    };
    let (start, last) = (find(first)?, find(first.offset(bytes - 1))?);
    if start.offset(bytes - 1) == last {
        Ok(start)
    } else {
        Err(ExchangeError::NotPinned.into())
    }
}
