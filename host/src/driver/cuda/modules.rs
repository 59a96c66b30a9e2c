use std::ffi::{CStr, c_int, c_uint};
use std::ptr::{null_mut, without_provenance_mut};

use super::CudaDriver;
use crate::driver::*;

// CUfunction_attribute.
const FUNCTION_MAX_THREADS: c_uint = 0;
const FUNCTION_STATIC_SHARED: c_uint = 1;
const FUNCTION_MAX_DYNAMIC_SHARED: c_uint = 8;

// CUjit_option.
const JIT_ERROR_LOG: c_uint = 5;
const JIT_ERROR_LOG_SIZE: c_uint = 6;

const LAUNCH_BUFFER_POINTER: usize = 1;
const LAUNCH_BUFFER_SIZE: usize = 2;

impl Modules for CudaDriver {
    unsafe fn load_module(&self, image: &[u8]) -> Result<ModuleHandle> {
        let cuda = self.ready()?;
        let (mut module, mut log) = (ModuleHandle::NULL, [0_u8; 4096]);
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len())];
        let (image, options, values) = (
            image.as_ptr().cast(),
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        );
        match call!(cuda.cuModuleLoadDataEx(&mut module.0, image, 2, options, values)) {
            Ok(()) => Ok(module),
            Err(error) => Err(self.failure(
                error.call(),
                error.code(),
                Some(c_text(&log)).filter(|log| !log.is_empty()),
            )),
        }
    }

    unsafe fn unload_module(&self, module: ModuleHandle) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuModuleUnload(module.0))
    }

    unsafe fn function(&self, module: ModuleHandle, name: &CStr) -> Result<FunctionHandle> {
        let cuda = self.ready()?;
        let mut function = FunctionHandle::NULL;
        call!(cuda.cuModuleGetFunction(&mut function.0, module.0, name.as_ptr())).map(|()| function)
    }

    unsafe fn prepare_function(
        &self,
        function: FunctionHandle,
        shared_limit: usize,
    ) -> Result<Option<(u32, u32)>> {
        let (mut threads, mut shared) = (0, 0);
        call!(self.cuFuncGetAttribute(&mut threads, FUNCTION_MAX_THREADS, function.0))?;
        call!(self.cuFuncGetAttribute(&mut shared, FUNCTION_STATIC_SHARED, function.0))?;
        let dynamic = shared_limit.saturating_sub(shared as usize) as c_int;
        call!(self.cuFuncSetAttribute(function.0, FUNCTION_MAX_DYNAMIC_SHARED, dynamic))?;
        Ok(Some((threads as u32, shared as u32)))
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Result<(Address, usize)> {
        let cuda = self.ready()?;
        let (mut address, mut bytes) = (Address::NULL, 0);
        call!(cuda.cuModuleGetGlobal_v2(&mut address.0, &mut bytes, module.0, name.as_ptr()))
            .map(|()| (address, bytes))
    }

    unsafe fn launch(
        &self,
        function: FunctionHandle,
        shape: &LaunchShape,
        arguments: &[u8],
        stream: StreamHandle,
    ) -> Result<()> {
        let LaunchShape {
            blocks: [x, y, z],
            threads: [width, height, depth],
            shared_bytes,
        } = *shape;
        let mut size = arguments.len();
        let mut extra = [
            without_provenance_mut(LAUNCH_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(LAUNCH_BUFFER_SIZE),
            (&raw mut size).cast(),
            null_mut(),
        ];
        let extra = if arguments.is_empty() {
            null_mut()
        } else {
            extra.as_mut_ptr()
        };
        call!(self.cuLaunchKernel(
            function.0,
            x,
            y,
            z,
            width,
            height,
            depth,
            shared_bytes,
            stream.0,
            null_mut(),
            extra
        ))
    }
}
