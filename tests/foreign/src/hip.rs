//! Runs a kernel through the simulator's C functions, as a C program would.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{from_ref, null, null_mut};

use redwave_harness::{Context, Result, anyhow, ensure};

use crate::reference::Case;

type Handle = *mut c_void;

/// Calls a C function, whose signature the caller gives as it passes the arguments.
macro_rules! call {
    ($name:ident($($value:expr => $type:ty),*) -> $output:ty) => {{
        let address = redwave_sim_core::symbol(stringify!($name)).context(stringify!($name))?;
        std::mem::transmute::<*const c_void, unsafe extern "C" fn($($type),*) -> $output>(address)($($value),*)
    }};
    ($name:ident($($value:expr => $type:ty),*)) => {
        match call!($name($($value => $type),*) -> u32) {
            0 => Ok(()),
            code => Err(anyhow!("{} gave {code}: {}", stringify!($name), last_finding()?)),
        }
    };
}

fn last_finding() -> Result<String> {
    // SAFETY: this is its signature, and the text lasts until this thread's next failure.
    unsafe {
        let text = call!(redwaveSimLastFinding() -> *const c_char);
        Ok(if text.is_null() {
            String::new()
        } else {
            CStr::from_ptr(text).to_string_lossy().into_owned()
        })
    }
}

/// It is never freed: each test has a short process of its own.
fn upload(bytes: &[u8]) -> Result<Handle> {
    let mut memory = null_mut();
    // SAFETY: these are HIP's signatures, and both sides of the copy have its length.
    unsafe {
        call!(hipMalloc(&mut memory => &mut Handle, bytes.len() => usize))?;
        call!(hipMemcpyHtoD(memory => Handle, bytes.as_ptr() => *const u8, bytes.len() => usize))?;
    }
    Ok(memory)
}

pub(crate) struct Module<'a> {
    handle: Handle,
    inputs: &'a [u8],
    uploaded_inputs: Handle,
}

impl<'a> Module<'a> {
    pub(crate) fn load(image: &'a [u8], inputs: &'a [u8]) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: this is HIP's signature, and clang made the image.
        unsafe {
            call!(hipModuleLoadData(&mut handle => &mut Handle, image.as_ptr() => *const u8))
        }?;
        Ok(Self {
            handle,
            inputs,
            uploaded_inputs: upload(inputs)?,
        })
    }

    /// Launches the case's kernel with the arguments that `KERNEL` in `kernels/gpu.h` describes.
    pub(crate) fn run(&self, case: &Case) -> Result<Vec<u64>> {
        let mut results = vec![0_u64; case.expected.len()];
        let buffers = [
            self.uploaded_inputs,
            upload(bytemuck::cast_slice(&results))?,
            upload(&[0; 1 << 16])?,
        ];
        let arguments: Vec<*const u8> = (buffers.iter().map(|buffer| from_ref(buffer).cast()))
            .chain(self.inputs.chunks(64).take(16).map(<[u8]>::as_ptr))
            .collect();
        let (launch, mut function) = (&case.launch, null_mut());
        let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]) = (launch.grid, launch.block);
        // SAFETY: these are HIP's signatures, and the simulator checks every access that the kernel makes.
        unsafe {
            call!(hipModuleGetFunction(&mut function => &mut Handle, self.handle => Handle,
                launch.name().as_ptr() => *const c_char))?;
            call!(hipModuleLaunchKernel(function => Handle, grid_x => u32, grid_y => u32, grid_z => u32,
                block_x => u32, block_y => u32, block_z => u32, launch.shared_bytes => u32, null_mut() => Handle,
                arguments.as_ptr() => *const *const u8, null() => *const c_void))?;
            let finished = call!(hipDeviceSynchronize());
            if launch.traps == 0 {
                finished?;
            } else {
                let error = finished
                    .err()
                    .context("the kernel did not trap")?
                    .to_string();
                ensure!(error.contains("gave 719") && error.contains("trap"), error);
            }
            call!(hipMemcpyDtoH(results.as_mut_ptr() => *mut u64, buffers[1] => Handle,
                size_of_val(&*results) => usize))?;
        }
        Ok(results)
    }
}
