use std::ffi::CStr;
use std::ptr::{null_mut, without_provenance_mut};

use super::HipDriver;
use crate::driver::*;
use crate::raw::hip;

impl Modules for HipDriver {
    unsafe fn load_module(&self, image: &[u8]) -> Result<ModuleHandle> {
        let mut module = ModuleHandle::NULL;
        call!(self.hipModuleLoadData(&mut module.0, image.as_ptr().cast())).map(|()| module)
    }

    unsafe fn unload_module(&self, module: ModuleHandle) -> Result<()> {
        call!(self.hipModuleUnload(module.0))
    }

    unsafe fn function(&self, module: ModuleHandle, name: &CStr) -> Result<FunctionHandle> {
        let mut function = FunctionHandle::NULL;
        call!(self.hipModuleGetFunction(&mut function.0, module.0, name.as_ptr()))
            .map(|()| function)
    }

    unsafe fn prepare_function(&self, _: FunctionHandle, _: usize) -> Result<Option<(u32, u32)>> {
        Ok(None)
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Result<(Address, usize)> {
        let (mut address, mut bytes) = (Address::NULL, 0);
        call!(self.hipModuleGetGlobal(&mut address.0, &mut bytes, module.0, name.as_ptr()))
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
            without_provenance_mut(hip::LAUNCH_PARAM_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(hip::LAUNCH_PARAM_BUFFER_SIZE),
            (&raw mut size).cast(),
            without_provenance_mut(hip::LAUNCH_PARAM_END),
        ];
        call!(self.hipModuleLaunchKernel(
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
            extra.as_mut_ptr(),
        ))
    }
}
