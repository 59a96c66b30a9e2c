//! DLPack's C structures, with this crate on both sides. `examples/python` has other frameworks on one.

use redwave::dlpack::ffi::{DLDeviceType, DLManagedTensorVersioned};
use redwave::dlpack::{Array, ExchangeError, Export};
use redwave::{Error, Stream};
use redwave_harness::{Result, Test, tests};

use crate::kernels::Kernels;
use crate::support::{assert_fails, gpu, live_handles, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let mut all = tests![
        a_strided_view_crosses_with_no_copy,
        a_tensor_that_does_not_fit_is_refused,
        one_tensor_cannot_be_read_and_written_at_once,
        a_buffer_that_stays_here_can_be_shared,
        what_a_graph_uses_is_not_given_away,
        a_failed_launchs_output_is_not_given_away,
    ];
    let counted = tests![
        memory_lives_until_both_sides_let_go,
        other_streams_wait_for_the_producer
    ];
    let checked = |test: Test| test.alone(&[("REDWAVE_SIM_CHECK", "all")]);
    all.extend(counted.into_iter().map(checked));
    all
}

/// Three rows of four, which count from 0.
fn matrix(stream: &Stream) -> redwave::Result<Array<u32, 2>> {
    Array::new(stream.upload(&Vec::from_iter(0..12))?, [3, 4])
}

/// Imports what `change` makes of a tensor.
fn changed(
    stream: &Stream,
    export: &Export,
    change: impl FnOnce(&mut DLManagedTensorVersioned),
) -> redwave::Result<Array<u32, 2>> {
    let mut tensor = export.to_versioned();
    // SAFETY: the tensor is new, and no test uses one that describes other memory than its own.
    unsafe {
        change(tensor.as_mut());
        Array::from_versioned(stream, tensor)
    }
}

fn import(stream: &Stream, export: &Export) -> redwave::Result<Array<u32, 2>> {
    changed(stream, export, |_| {})
}

#[track_caller]
fn assert_refused<T>(outcome: redwave::Result<T>, cause: &str) {
    assert_fails!(outcome, Error::Exchange(error) if error.to_string().contains(cause));
}

fn a_strided_view_crosses_with_no_copy() -> Result {
    let stream = gpu()?.stream()?;
    let pinned = stream.device().pinned_from(&Vec::from_iter(0..12))?;
    for whole in [matrix(&stream)?, Array::new(pinned, [3, 4])?] {
        let part = whole.into_view(|all| all.transposed().slice(0, 1..)?.step_by(1, 2))?;
        let (address, is_pinned) = (part.view().as_ptr(), part.is_pinned());
        let export = part.export()?;
        // SAFETY: the tensor is new.
        let legacy = unsafe { Array::from_legacy(&stream, export.to_legacy()?) }?;
        for array in [import(&stream, &export)?, legacy] {
            let view = array.view();
            assert_eq!((view.as_ptr(), view.strides()), (address, [1, 8]));
            assert_eq!(stream.download_nd(view)?, [1, 9, 2, 10, 3, 11]);
            assert_eq!(array.is_pinned(), is_pinned);
            assert_fails!(array.flat(), Error::BadView { .. });
        }
    }

    let export = matrix(&stream)?.export()?;
    let last_rows = changed(&stream, &export, |it| {
        (it.dl_tensor.strides, it.dl_tensor.byte_offset) = (std::ptr::null_mut(), 16);
        // SAFETY: it has two axes.
        unsafe { *it.dl_tensor.shape = 2 };
    })?;
    assert_eq!(stream.download(last_rows.flat()?)?, Vec::from_iter(4..12));

    let empty = Array::from(stream.zeros_nd::<u32, 2>([0, 5])?).export()?;
    assert_eq!(import(&stream, &empty)?.shape(), [0, 5]);
    Ok(())
}

fn a_tensor_that_does_not_fit_is_refused() -> Result {
    type Change = fn(&mut DLManagedTensorVersioned);
    static ORDINARY: [u32; 12] = [0; 12];
    let stream = gpu()?.stream()?;
    let export = matrix(&stream)?.export()?;
    let cases: [(Change, &str); 10] = [
        (|it| it.version.major = 2, "DLPack 2"),
        (|it| it.dl_tensor.device.device_id = 1, "device 1, not on"),
        (
            |it| it.dl_tensor.device.device_type = DLDeviceType::kDLMetal,
            "type 8",
        ),
        (|it| it.dl_tensor.dtype.code = 2, "float32, not uint32"),
        (|it| it.dl_tensor.dtype.lanes = 4, "4 x 32 bits"),
        (|it| it.dl_tensor.ndim = 1, "1 axes, not 2"),
        (|it| it.dl_tensor.byte_offset = 2, "not a multiple of 4"),
        // SAFETY: it has two axes.
        (|it| unsafe { *it.dl_tensor.strides = -4 }, "[-4, 1]"),
        (
            // SAFETY: it has two axes.
            |it| unsafe { *it.dl_tensor.strides = i64::MAX / 4 },
            "too large",
        ),
        (
            |it| {
                it.dl_tensor.device.device_type = DLDeviceType::kDLCUDAHost;
                it.dl_tensor.data = ORDINARY.as_ptr().cast_mut().cast();
            },
            "ordinary host memory",
        ),
    ];
    for (change, cause) in cases {
        assert_refused(changed(&stream, &export, change), cause);
    }

    let mut frozen = changed(&stream, &export, |it| it.flags = 1)?;
    assert_refused(frozen.view_mut(), "read-only");
    assert_refused(frozen.export()?.to_legacy(), "read-only");
    let mut repeated = matrix(&stream)?.into_view(|all| all.broadcast([2, 3, 4]))?;
    assert_fails!(repeated.view_mut(), Error::BadView { .. });
    Ok(())
}

fn one_tensor_cannot_be_read_and_written_at_once() -> Result {
    let stream = gpu()?.stream()?;
    let export = matrix(&stream)?.export()?;
    let (mut first, second) = (import(&stream, &export)?, import(&stream, &export)?);
    assert_refused(first.view_mut(), "overlaps");
    drop(second);
    stream.fill(first.flat_mut()?, 7)?;
    assert_refused(import(&stream, &export), "overlaps");
    let again = first.export()?;
    assert_eq!(stream.download(import(&stream, &again)?.flat()?)?, [7; 12]);
    Ok(())
}

fn a_buffer_that_stays_here_can_be_shared() -> Result {
    let stream = gpu()?.stream()?;
    let mut buffer = stream.zeros::<u32>(6)?;
    // SAFETY: the sides take turns.
    let export = unsafe { Export::sharing(buffer.slice(2..)?.view_nd([2, 2])?, false) }?;
    stream.fill(import(&stream, &export)?.flat_mut()?, 1)?;
    assert_eq!(stream.download(&buffer)?, [0, 0, 1, 1, 1, 1]);
    stream.fill(&mut buffer, 2)?;
    stream.synchronize()?;
    drop(buffer);
    assert_eq!(stream.download(import(&stream, &export)?.flat()?)?, [2; 4]);
    Ok(())
}

fn what_a_graph_uses_is_not_given_away() -> Result {
    let stream = gpu()?.stream()?;
    let mut array = matrix(&stream)?;
    let _graph = stream.capture(|stream| stream.fill(array.flat_mut()?, 1))?;
    assert_fails!(array.export(), Error::Exchange(error) if *error == ExchangeError::Captured);
    Ok(())
}

fn a_failed_launchs_output_is_not_given_away() -> Result {
    let gpu = simulated()?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let (from, beyond) = (stream.upload(&[1])?, stream.upload(&[5])?);
    let mut to = stream.zeros::<u32>(1)?;
    kernels.gather(&stream, redwave::Grid::covering(1), &from, &beyond, &mut to)?;
    assert_fails!(Array::new(to, [1])?.export(), Error::Panic(_));
    Ok(())
}

fn memory_lives_until_both_sides_let_go() -> Result {
    let stream = simulated()?.stream()?;
    let before = live_handles();
    let export = matrix(&stream)?.export()?;
    assert_refused(
        changed(&stream, &export, |it| it.dl_tensor.ndim = 1),
        "axes",
    );
    let mut array = import(&stream, &export)?;
    drop(export);
    stream.fill(array.flat_mut()?, 1)?;
    assert_eq!(live_handles(), before + 1);
    drop(array);
    assert_eq!(live_handles(), before);

    // A temporary is used again at once, so the consumer's queued work must have ended by then.
    let consumer = stream.device().stream()?;
    let temporary = stream.scratch::<u32>(4)?;
    let (address, export) = (temporary.as_ptr(), Array::new(temporary, [4])?.export()?);
    let driver = stream.device().runtime().driver();
    // SAFETY: the export keeps the 16 bytes alive, and the stream is live.
    unsafe {
        driver.fill_async(
            address.into(),
            1,
            16,
            redwave::driver::StreamHandle(consumer.as_raw()),
        )
    }?;
    drop(export);
    let next = stream.scratch::<u32>(4)?;
    assert_eq!(
        (next.as_ptr(), stream.download(&next)?),
        (address, vec![0; 4])
    );
    Ok(stream.device().synchronize()?)
}

fn other_streams_wait_for_the_producer() -> Result {
    let gpu = simulated()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let array = matrix(&stream)?;
    let (address, export) = (array.view().as_ptr(), array.export()?);
    // SAFETY: the export keeps the 48 bytes alive, and the stream is live.
    unsafe {
        let handle = redwave::driver::StreamHandle(stream.as_raw());
        gpu.runtime()
            .driver()
            .fill_async(address.into(), 1, 48, handle)?;
    }
    let array = import(&stream, &export)?;
    assert_eq!(other.download(array.flat()?)?, [0x0101_0101; 12]);
    Ok(())
}
