//! Loaded code objects and their functions.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Code, Handle, Locked, Result, Runtime, thread};
use crate::engine::{Kernel, Program};
use crate::memory::{Kind, Label};

pub(crate) struct Module {
    program: Program,
    image: Label,
    /// The handles given out so far, by kernel name.
    functions: HashMap<String, Handle>,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) kernel: Arc<Kernel>,
    /// The module's memory, which goes when the module is unloaded.
    pub(crate) image: Label,
}

impl Locked {
    /// Loads a code object, or a bundle's entry, for the current device.
    pub(crate) fn load_module(&mut self, image: &[u8]) -> Result<Handle> {
        let device = self.current_device()?;
        let target = self.devices[device].model.target.clone();
        let object = self.unlocked(|| hsaco_loader::select(image, &target))?;
        if object.target().is_generic() {
            return Err(Code::NoBinaryForGpu.because(format!(
                "code for {} needs ROCm 6.4, and the simulator answers as 6.3; build for {}",
                object.target(),
                target.processor(),
            )));
        }
        let size =
            Program::image_size(&object).map_err(|error| Code::InvalidImage.because(error))?;
        let memory = self.allocate(device, size, Kind::Module)?;
        let image = memory.label();
        let load =
            || Program::load(&object, memory).map_err(|error| Code::InvalidImage.because(error));
        let program = self
            .unlocked(|| super::contain_panic(load))
            .inspect_err(|_| self.release(image.base))?;
        let handle = self.new_handle();
        self.modules.insert(
            handle,
            Module {
                program,
                image,
                functions: HashMap::new(),
            },
        );
        Ok(handle)
    }
}

impl Runtime {
    /// Does not wait, so a launch that is still queued becomes a finding.
    pub(crate) fn unload_module(&mut self, handle: Handle) -> Result {
        let module = self.modules.remove(&handle).ok_or(Code::NotFound)?;
        for function in module.functions.values() {
            self.functions.remove(function);
        }
        self.release(module.image.base);
        self.check_present(module.image.device)
    }

    fn module(&mut self, handle: Handle) -> Result<&mut Module> {
        Code::InvalidHandle.when(handle == Handle::NULL)?;
        let module = self.modules.get_mut(&handle).ok_or(Code::NotFound)?;
        let (owner, current) = (module.image.device, thread::DEVICE.get());
        if owner != current {
            return Err(Code::InvalidDevice.because(format!(
                "the module is on device {owner} while device {current} is current, which aborts \
                 the process before ROCm 7"
            )));
        }
        Ok(module)
    }

    pub(crate) fn find_function(&mut self, module: Handle, name: &str) -> Result<Handle> {
        let unused = self.new_handle();
        let module = self.module(module)?;
        let kernel = module.program.kernel(name).ok_or(Code::NotFound)?;
        let function = Function {
            kernel: kernel.clone(),
            image: module.image,
        };
        let handle = *module.functions.entry(name.to_owned()).or_insert(unused);
        self.functions.insert(handle, function);
        Ok(handle)
    }

    /// A global's address and size.
    pub(crate) fn find_global(&mut self, module: Handle, name: &str) -> Result<(u64, u64)> {
        let global = self
            .module(module)?
            .program
            .global(name)
            .ok_or(Code::NotFound)?;
        Ok((global.address, global.size))
    }

    pub(crate) fn function(&self, handle: Handle) -> Result<Function> {
        Code::InvalidHandle.when(handle == Handle::NULL)?;
        self.functions.get(&handle).cloned().ok_or_else(|| {
            Code::InvalidHandle.because("the function's module was unloaded, or it never existed")
        })
    }
}
