//! Handing memory to another framework.

use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;

use dlpack_ffi::*;

use super::{ExchangeError, names};
use crate::arg::Number;
use crate::memory::{Allocation, Mode};
use crate::owned::{Owned, Release, outside_captures};
use crate::{Device, Result, ViewNd};

/// An array for other frameworks. Its memory lives until this, its clones and every tensor made from them are gone.
///
/// All work on it has finished, so any stream may use it at once. With the feature `pyo3` it converts to a Python
/// object that `torch.from_dlpack` takes.
#[derive(Clone)]
pub struct Export {
    loan: Arc<Owned<Loan>>,
    /// Of its first element, in bytes.
    offset: usize,
    pub(super) place: DLDevice,
    data_type: DLDataType,
    shape: Box<[i64]>,
    strides: Box<[i64]>,
    is_read_only: bool,
}

struct Loan(Arc<Allocation>);

impl Release for Loan {
    /// A framework lets go of a tensor while its kernels are still queued, on streams that are unknown here.
    unsafe fn release(&self, device: &Device) -> Result<()> {
        outside_captures(|| device.driver().synchronize_device())
    }
}

impl Export {
    /// As [`Array::export`](super::Array::export), for a view of a buffer that stays in use here too.
    ///
    /// # Safety
    /// Until the other framework has let go, neither side may write the memory while the other has work on it or a
    /// borrow of it. That holds for an array that is imported from it, too.
    pub unsafe fn sharing<T: Number, const N: usize>(
        view: ViewNd<'_, T, N>,
        is_read_only: bool,
    ) -> Result<Self> {
        let (region, memory) = (view.tensor.region, view.tensor.region.allocation);
        let mode = if is_read_only {
            Mode::Read
        } else {
            Mode::Update
        };
        region.access(mode).wait_on_host()?;
        let signed = |numbers: [usize; N]| numbers.map(|it| it as i64).into();
        Ok(Self {
            // SAFETY: releasing a loan only waits.
            loan: Arc::new(unsafe { Owned::new(&memory.device, Loan(memory.clone())) }),
            offset: region.offset,
            place: names::place(&memory.device, memory.is_pinned),
            data_type: names::data_type::<T>(),
            shape: signed(view.shape()),
            strides: signed(view.strides()),
            is_read_only,
        })
    }

    /// A tensor of DLPack 1. Whoever gets it must call its deleter, once.
    pub fn to_versioned(&self) -> NonNull<DLManagedTensorVersioned> {
        let (dl_tensor, context) = self.describe();
        NonNull::from(Box::leak(Box::new(DLManagedTensorVersioned {
            version: DLPackVersion {
                major: DLPACK_MAJOR_VERSION,
                minor: DLPACK_MINOR_VERSION,
            },
            manager_ctx: context.cast(),
            deleter: Some(delete_versioned),
            flags: u64::from(self.is_read_only) * u64::from(DLPACK_FLAG_BITMASK_READ_ONLY),
            dl_tensor,
        })))
    }

    /// The same, for a framework from before DLPack 1.
    ///
    /// # Errors
    /// If it is read-only, which such a tensor cannot say.
    pub fn to_legacy(&self) -> Result<NonNull<DLManagedTensor>> {
        if self.is_read_only {
            return Err(ExchangeError::ReadOnly.into());
        }
        let (dl_tensor, context) = self.describe();
        Ok(NonNull::from(Box::leak(Box::new(DLManagedTensor {
            dl_tensor,
            manager_ctx: context.cast(),
            deleter: Some(delete_legacy),
        }))))
    }

    /// Its description, and the boxed clone that the description points into.
    fn describe(&self) -> (DLTensor, *mut Self) {
        let context = Box::into_raw(Box::new(self.clone()));
        // SAFETY: the box is new.
        let Self { shape, strides, .. } = unsafe { &mut *context };
        let tensor = DLTensor {
            // PyTorch refuses any `byte_offset`.
            data: match shape.contains(&0) {
                true => std::ptr::null_mut(),
                false => self.loan.0.address.offset(self.offset).0,
            },
            device: self.place,
            ndim: shape.len() as i32,
            dtype: self.data_type,
            shape: shape.as_mut_ptr(),
            strides: strides.as_mut_ptr(),
            byte_offset: 0,
        };
        (tensor, context)
    }
}

unsafe extern "C" fn delete_versioned(tensor: *mut DLManagedTensorVersioned) {
    // SAFETY: `to_versioned` boxed both, and DLPack has this called once.
    drop(unsafe { Box::from_raw(Box::from_raw(tensor).manager_ctx.cast::<Export>()) });
}

unsafe extern "C" fn delete_legacy(tensor: *mut DLManagedTensor) {
    // SAFETY: `to_legacy` boxed both, and DLPack has this called once.
    drop(unsafe { Box::from_raw(Box::from_raw(tensor).manager_ctx.cast::<Export>()) });
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export")
            .field("shape", &self.shape)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}
