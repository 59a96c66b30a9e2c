//! Modules, and what can be found in them.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hsaco_loader::limits::IMAGE_BYTES;

use super::{Handle, Out, Pointer, Text};
use crate::runtime::{Code, Locked, Result, copy_image};

/// Stops just past the loader's limit, since a path can name a file without an end.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut image = Vec::new();
    File::open(path)?
        .take(IMAGE_BYTES as u64 + 1)
        .read_to_end(&mut image)?;
    Ok(image)
}

pub(super) fn load(runtime: &mut Locked, out: Out<Handle>, path: Text) -> Result {
    out.require()?;
    let path = Path::new(OsStr::from_bytes(path.get()?.to_bytes()));
    let image = runtime.unlocked(|| read(path));
    let image = image
        .map_err(|error| Code::FileNotFound.because(format!("{}: {error}", path.display())))?;
    out.set(runtime.load_module(&image)?)
}

pub(super) fn load_data(runtime: &mut Locked, out: Out<Handle>, image: Pointer) -> Result {
    Code::InvalidValue.when(out.is_null() || image.0 == 0)?;
    let image = runtime.unlocked(|| copy_image(image.0))?;
    out.set(runtime.load_module(&image)?)
}

/// HIP ignores the options, which are for CUDA's compiler.
pub(super) fn load_data_with_options(
    runtime: &mut Locked,
    out: Out<Handle>,
    image: Pointer,
    _count: u32,
    _options: Pointer,
    _values: Pointer,
) -> Result {
    load_data(runtime, out, image)
}

pub(super) fn unload(runtime: &mut Locked, module: Handle) -> Result {
    Code::InvalidHandle.when(module == Handle::NULL)?;
    runtime.unload_module(module)
}

pub(super) fn function(
    runtime: &mut Locked,
    out: Out<Handle>,
    module: Handle,
    name: Text,
) -> Result {
    out.require()?;
    out.set(runtime.find_function(module, &name.get()?.to_string_lossy())?)
}

pub(super) fn global(
    runtime: &mut Locked,
    address: Out<u64>,
    len: Out<u64>,
    module: Handle,
    name: Text,
) -> Result {
    Code::InvalidValue.when(address.is_null() && len.is_null())?;
    let found = runtime.find_global(module, &name.get()?.to_string_lossy())?;
    address.set_if_wanted(found.0);
    len.set_if_wanted(found.1);
    Ok(())
}

pub(super) fn function_attribute(
    runtime: &mut Locked,
    out: Out<i32>,
    attribute: u32,
    function: Handle,
) -> Result {
    out.require()?;
    let function = runtime.function(function)?;
    let (kernel, lds) = (
        &function.kernel.metadata,
        runtime.devices[function.image.device]
            .model
            .processor
            .lds_bytes,
    );
    let value = match attribute {
        0 => kernel.max_flat_workgroup_size,
        1 => kernel.group_segment_size,
        3 => kernel.private_segment_size,
        4 => kernel.vgpr_count,
        8 => lds.saturating_sub(kernel.group_segment_size),
        // Constant memory, and CUDA's versions and cache settings.
        2 | 5..=7 | 9 => 0,
        _ => return Err(Code::InvalidValue.into()),
    };
    out.set(value as i32)
}
