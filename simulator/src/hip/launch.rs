//! Kernel launches.

use std::ptr;
use std::sync::Arc;

use hsaco_loader::{ArgumentKind, Kernel};

use super::{Handle, In, LaunchParams};
use crate::played::PLAYED;
use crate::runtime::{Code, Launch, Locked, Result, Work, thread};

/// Threads in a block.
pub(super) const MAX_BLOCK: u32 = 1024;
/// Blocks on each axis. The last two are ROCm 6.4's, the lowest of any release.
pub(super) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_536, 65_536];

const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const END: usize = 3;

#[expect(clippy::too_many_arguments, reason = "HIP's signature")]
pub(super) fn kernel(
    runtime: &mut Locked,
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: Handle,
    parameters: In<In<u8>>,
    extra: In<usize>,
) -> Result {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let stream = runtime.find_stream(stream)?;
    let function = runtime.function(function)?;
    let (kernel, device) = (&function.kernel.metadata, runtime.stream(stream).device);
    let check = || {
        check_shape(kernel, grid, block)?;
        let lds = runtime.devices[device].model.processor.lds_bytes;
        if kernel.group_segment_size.saturating_add(shared_bytes) > lds {
            return Err(Code::InvalidValue.because(format!(
                "{} static and {shared_bytes} dynamic bytes of shared memory exceed the {lds} of a block",
                kernel.group_segment_size,
            )));
        }
        check_devices(function.image.device, device)?;
        copy_arguments(kernel, parameters, extra)
    };
    let arguments =
        check().map_err(|error| error.about(format_args!("kernel `{}`", kernel.name)))?;
    let launch = Launch {
        function,
        grid,
        block,
        dynamic_shared_bytes: shared_bytes,
        arguments,
    };
    runtime
        .submit(stream, Work::Launch(Arc::new(launch)))
        .map(drop)
}

fn check_shape(kernel: &Kernel, grid: [u32; 3], block: [u32; 3]) -> Result {
    let threads = block.into_iter().fold(1, u32::saturating_mul);
    let (code, fault) = if grid
        .iter()
        .zip(MAX_GRID)
        .any(|(blocks, most)| *blocks > most)
    {
        (
            Code::InvalidValue,
            format!("the largest grid is {MAX_GRID:?}"),
        )
    } else if grid.contains(&0) || threads == 0 {
        (
            Code::InvalidConfiguration,
            "no dimension may be zero".into(),
        )
    } else if grid[0].checked_mul(block[0]).is_none() {
        (
            Code::InvalidConfiguration,
            "an axis has fewer than 2^32 threads".into(),
        )
    } else if threads > MAX_BLOCK {
        (
            Code::InvalidValue,
            format!("a block has at most {MAX_BLOCK} threads"),
        )
    } else if threads > kernel.max_flat_workgroup_size {
        (
            Code::LaunchFailure,
            format!(
                "it was compiled for at most {} threads",
                kernel.max_flat_workgroup_size
            ),
        )
    } else if let Some(required) = kernel
        .reqd_workgroup_size
        .filter(|required| *required != block)
    {
        (
            Code::InvalidConfiguration,
            format!("it was compiled for a block of {required:?}"),
        )
    } else {
        return Ok(());
    };
    Err(code.because(format!(
        "the grid is {grid:?} and the block {block:?}, but {fault}"
    )))
}

fn check_devices(function: usize, stream: usize) -> Result {
    let current = thread::DEVICE.get();
    if function != stream {
        Err(Code::InvalidDevice.because(format!(
            "it was loaded on device {function}, but the stream is on device {stream}"
        )))
    } else if current != stream {
        Err(Code::InvalidHandle.because(format!(
            "the stream is on device {stream} while device {current} is current, which ROCm 7 refuses"
        )))
    } else {
        Ok(())
    }
}

/// Reads the explicit arguments, from one pointer each or from one buffer.
fn copy_arguments(kernel: &Kernel, parameters: In<In<u8>>, extra: In<usize>) -> Result<Vec<u8>> {
    let len = kernel
        .explicit_arguments()
        .map(|argument| argument.offset + argument.size)
        .max();
    let mut bytes = vec![0; len.unwrap_or(0) as usize];
    let buffer = match (parameters.is_null(), extra.is_null()) {
        (false, false) => {
            return Err(Code::InvalidValue.because("both `kernelParams` and `extra` were given"));
        }
        (true, true) if !bytes.is_empty() => {
            return Err(Code::InvalidValue.because("its arguments are missing"));
        }
        (true, false) => Some(argument_buffer(extra, kernel, bytes.len())?),
        _ => None,
    };
    for (index, argument) in kernel.explicit_arguments().enumerate() {
        let place = &mut bytes[argument.offset as usize..][..argument.size as usize];
        let value = match buffer {
            Some(buffer) => buffer + argument.offset as usize,
            // SAFETY: `kernelParams` has a pointer for each explicit argument.
            None => unsafe { parameters.at(index) }?.address(),
        };
        if value == 0 {
            return Err(
                Code::InvalidValue.because(format!("the pointer to argument {index} is null"))
            );
        }
        // SAFETY: the C caller passed a value of the size that the kernel declares.
        unsafe { ptr::copy_nonoverlapping(value as *const u8, place.as_mut_ptr(), place.len()) };
    }
    Ok(bytes)
}

/// The address of the buffer in `extra`, for a kernel with `len` bytes of arguments.
fn argument_buffer(extra: In<usize>, kernel: &Kernel, len: usize) -> Result<usize> {
    // SAFETY: each word is read only when the marker before it says that the list goes on.
    let word = |index| unsafe { extra.at(index) };
    let well_formed = word(0)? == BUFFER_POINTER && word(2)? == BUFFER_SIZE && word(4)? == END;
    if !well_formed || word(3)? == 0 {
        return Err(Code::InvalidValue
            .because("`extra` must be 1, the buffer, 2, a pointer to its size, and 3"));
    }
    // SAFETY: the fourth word points to a `size_t`.
    let size = unsafe { (word(3)? as *const usize).read_unaligned() };
    Code::LaunchOutOfResources.when(len == 0 && size > 0)?;
    // No release compares the size with the kernel's, and only ROCm 7 looks at it at all.
    if len > 0 && (size == 0 || word(1)? == 0) {
        return Err(Code::InvalidValue.because(format!(
            "its arguments take {len} bytes, but `extra` is empty"
        )));
    }
    let mistaken = (kernel.arguments.iter())
        .find(|argument| argument.kind == ArgumentKind::HiddenDynamicLdsSize)
        .map(|argument| (argument.offset + argument.size) as usize);
    if let Some(end) =
        mistaken.filter(|end| len > 0 && size < *end && PLAYED.reads_past_arguments())
    {
        return Err(Code::InvalidValue.because(format!(
            "this release reads {end} bytes from `extra`, which has {size}"
        )));
    }
    word(1)
}

/// HIP takes only kernels that were compiled into the program, and the simulator has none.
pub(super) fn multi_device(
    runtime: &mut Locked,
    list: In<LaunchParams>,
    count: i32,
    flags: u32,
) -> Result {
    Code::InvalidValue.when(count <= 0 || count as usize > runtime.devices.len() || flags > 3)?;
    let stream = list.get()?.stream;
    runtime
        .stream_for(stream)
        .map_err(|error| error.with_code(Code::InvalidValue))?;
    Err(Code::InvalidSymbol
        .because("HIP refuses module functions here; launch on each device in turn"))
}
