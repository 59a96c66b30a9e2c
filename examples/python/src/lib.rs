//! A Python module whose function is a Rust kernel. It takes and returns the tensors of PyTorch, or of any framework
//! that has DLPack.

#![cfg(feature = "python")]
#![forbid(unsafe_code)]

use std::sync::OnceLock;

use pyo3::{exceptions::PyValueError, prelude::*};
use redwave::{
    Device, Grid, Stream,
    dlpack::{Array, Export, device_of},
};

struct Gpu {
    kernels: kernels::Kernels,
    stream: Stream,
}

/// Loading the kernels takes far longer than running them, so each device does it once.
fn prepared(device: &Device) -> redwave::Result<&'static Gpu> {
    static GPUS: OnceLock<Vec<OnceLock<redwave::Result<Gpu>>>> = OnceLock::new();
    let slots = || Vec::from_iter((0..device.runtime().device_count()).map(|_| OnceLock::new()));
    let prepare = || {
        let (kernels, stream) = (kernels::load(device)?, device.stream()?);
        Ok(Gpu { kernels, stream })
    };
    let slot = &GPUS.get_or_init(slots)[device.ordinal()];
    slot.get_or_init(prepare).as_ref().map_err(Clone::clone)
}

/// `silu(gate) * up`, for matrices of `float32` with any strides. The result goes to `out`, or else to a new tensor.
#[pyfunction]
#[pyo3(signature = (gate, up, *, out = None))]
fn swiglu<'py>(
    gate: &Bound<'py, PyAny>,
    up: &Bound<'py, PyAny>,
    out: Option<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, Gpu { kernels, stream }) = (gate.py(), prepared(&device_of(gate)?)?);
    let take = |tensor| Array::<f32, 2>::from_python(stream, tensor);
    let inputs = [take(gate)?, take(up)?];
    let shape @ [rows, columns] = inputs[0].shape();
    let mut y = match &out {
        Some(out) => take(out)?,
        None if inputs[0].is_pinned() => {
            Array::new(stream.device().pinned(rows * columns)?, shape)?
        }
        None => Array::new(stream.scratch(rows * columns)?, shape)?,
    };
    if [inputs[1].shape(), y.shape()] != [shape; 2] {
        return Err(PyValueError::new_err(format!(
            "every tensor must have the shape {shape:?}"
        )));
    }

    kernels.swiglu(
        stream,
        Grid::auto(),
        inputs[0].view(),
        inputs[1].view(),
        y.view_mut()?,
    )?;
    // Other Python threads can run meanwhile, and a kernel's panic becomes an exception here.
    py.detach(|| stream.synchronize())?;
    match out {
        Some(ref out) => Ok(out.clone()),
        None => framework_of(gate)?.call_method1("from_dlpack", (y.export()?,)),
    }
}

/// The module `torch` for one of its tensors, and so on.
fn framework_of<'py>(tensor: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    match tensor.getattr_opt("__array_namespace__")? {
        Some(namespace) => namespace.call0(),
        None => Ok(tensor.py().import("torch")?.into_any()),
    }
}

/// A matrix of zeros in pinned memory, which both NumPy and kernels can use. Pass it to `numpy.from_dlpack`.
#[pyfunction]
fn pinned(rows: usize, columns: usize) -> PyResult<Export> {
    let elements = Device::open(0)?.pinned::<f32>(rows.saturating_mul(columns))?;
    Ok(Array::new(elements, [rows, columns])?.export()?)
}

#[pymodule]
mod redwave_python {
    #[pymodule_export]
    use super::{pinned, swiglu};
}
