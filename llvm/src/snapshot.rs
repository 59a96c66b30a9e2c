//! Keeping a module's state, to go on from it more than once.

use crate::{Error, Hook, Llvm, Module};

/// A module's code and hooks as they once stood. Unlike a module, it can be shared between threads.
#[derive(Debug)]
pub struct Snapshot {
    llvm: &'static Llvm,
    bitcode: Vec<u8>,
    hooks: Vec<Hook>,
    awaited_passes: Vec<&'static str>,
}

impl Module {
    /// Its state now.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        Ok(Snapshot {
            llvm: self.llvm,
            bitcode: self.bitcode()?,
            hooks: self.hooks.clone(),
            awaited_passes: self.awaited_passes.borrow().clone(),
        })
    }
}

impl Snapshot {
    /// A new module in that state.
    pub fn restore(&self, name: &str) -> Result<Module, Error> {
        let mut module = Module::new(self.llvm, name);
        module.link(&self.bitcode)?;
        module.hooks.clone_from(&self.hooks);
        module.awaited_passes.replace(self.awaited_passes.clone());
        Ok(module)
    }
}
