//! Python's side of DLPack: `__dlpack__`, `__dlpack_device__` and their capsules.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use dlpack_ffi::*;
use pyo3::exceptions::{PyBufferError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use super::import::{Managed, check_place};
use super::{Array, ExchangeError, Export, names};
use crate::arg::Number;
use crate::{Device, Error, Platform, Stream};

const VERSIONED: &CStr = c"dltensor_versioned";
const LEGACY: &CStr = c"dltensor";

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Exchange(cause) if matches!(*cause, ExchangeError::Type { .. }) => {
                PyTypeError::new_err(message)
            }
            Error::Exchange(_) | Error::BadView { .. } => PyValueError::new_err(message),
            Error::OutOfMemory(_) | Error::OutOfHostMemory(_) => PyMemoryError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        }
    }
}

fn place_of(tensor: &Bound<'_, PyAny>) -> PyResult<DLDevice> {
    if !tensor.hasattr("__dlpack_device__")? {
        let message = format!(
            "`{}` is not a tensor that supports DLPack",
            tensor.get_type().name()?
        );
        return Err(PyTypeError::new_err(message));
    }
    let (kind, device_id) = tensor.call_method0("__dlpack_device__")?.extract()?;
    let device_type = DLDeviceType(kind);
    Ok(DLDevice {
        device_type,
        device_id,
    })
}

/// The device that a Python tensor is on, or the first for one in host memory.
pub fn device_of(tensor: &Bound<'_, PyAny>) -> PyResult<Device> {
    let place = place_of(tensor)?;
    let device = Device::open(place.device_id as usize)?;
    check_place(place, &device).map_err(Error::from)?;
    Ok(device)
}

impl<T: Number, const N: usize> Array<T, N> {
    /// Takes a share of any Python tensor that supports DLPack. Work on the array follows what the tensor's framework
    /// has queued on its current stream.
    ///
    /// Other Python threads must leave the tensor alone meanwhile, as for any extension. Drop the array, or wait for
    /// its work, before Python uses the tensor again.
    ///
    /// # Errors
    /// As [`from_versioned`](Self::from_versioned), and whatever the framework raises.
    pub fn from_python(stream: &Stream, tensor: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (py, place) = (tensor.py(), place_of(tensor)?);
        // The framework must not be given a stream of another device.
        check_place(place, stream.device()).map_err(Error::from)?;
        stream.live_queue("an import")?;
        let options = PyDict::new(py);
        if !names::is_on_the_host(place) {
            // The protocol calls CUDA's null stream 1.
            let is_cuda = stream.device().platform() == Platform::Nvidia;
            options.set_item("stream", stream.as_raw().addr().max(is_cuda.into()))?;
        }
        let newer = options.copy()?;
        newer.set_item("max_version", (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
        let capsule = match tensor.call_method("__dlpack__", (), Some(&newer)) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                tensor.call_method("__dlpack__", (), Some(&options))
            }
            outcome => outcome,
        };
        let capsule = capsule?.cast_into::<PyCapsule>()?;
        let (name, used) = match capsule.is_valid_checked(Some(VERSIONED)) {
            true => (VERSIONED, c"used_dltensor_versioned"),
            false => (LEGACY, c"used_dltensor"),
        };
        let pointer = capsule.pointer_checked(Some(name))?;
        // SAFETY: a capsule of this name holds such a tensor, which is the consumer's once it has renamed the capsule.
        // The framework has ordered the stream.
        unsafe {
            pyo3::ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr());
            Ok(Self::import(stream, managed(name, pointer))?)
        }
    }
}

/// # Safety
/// `pointer` must be what a capsule of this name holds, and the caller's to delete.
unsafe fn managed(name: &CStr, pointer: NonNull<c_void>) -> Managed {
    if name == VERSIONED {
        Managed::Versioned(pointer.cast())
    } else {
        Managed::Legacy(pointer.cast())
    }
}

/// Deletes a tensor that no consumer took.
unsafe extern "C" fn destroy(capsule: *mut pyo3::ffi::PyObject) {
    for name in [VERSIONED, LEGACY] {
        // SAFETY: the capsule is one of ours, which owns its tensor while it has such a name.
        unsafe {
            if pyo3::ffi::PyCapsule_IsValid(capsule, name.as_ptr()) == 1 {
                let pointer = NonNull::new(pyo3::ffi::PyCapsule_GetPointer(capsule, name.as_ptr()));
                drop(pointer.map(|pointer| managed(name, pointer)));
            }
        }
    }
}

/// An array of Redwave's, for `from_dlpack`.
#[pyclass(frozen, name = "Export")]
struct Producer(Export);

#[pymethods]
impl Producer {
    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.0.place.device_type.0, self.0.place.device_id)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The array's work has finished, so no stream has anything to wait for.
        drop(stream);
        let mut export = self.0.clone();
        let cpu = DLDeviceType::kDLCPU;
        if dl_device == Some((cpu.0, 0)) && names::is_on_the_host(export.place) {
            export.place.device_type = cpu;
        } else if dl_device.is_some_and(|wanted| wanted != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err(
                "the array cannot move to another device",
            ));
        }
        if copy == Some(true) {
            return Err(PyBufferError::new_err(
                "the array cannot copy itself; copy the tensor",
            ));
        }
        let (name, pointer) = match max_version {
            Some((1.., _)) => (VERSIONED, export.to_versioned().cast()),
            _ => {
                let tensor = export.to_legacy();
                (
                    LEGACY,
                    tensor
                        .map_err(|it| PyBufferError::new_err(it.to_string()))?
                        .cast(),
                )
            }
        };
        // SAFETY: the tensor is new, and the capsule owns it, if one can be made.
        unsafe {
            PyCapsule::new_with_pointer_and_destructor(py, pointer, name, Some(destroy))
                .inspect_err(|_| drop(managed(name, pointer)))
        }
    }
}

impl<'py> IntoPyObject<'py> for Export {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(Bound::new(py, Producer(self))?.into_any())
    }
}
