//! Changing a function between two of a back end's passes, or keeping a pass from it.
//!
//! The C API runs a back end whole. But each optional pass first asks its context's
//! `llvm::OptPassGate` whether to run, so a gate of our own gets control between passes.

use std::{
    cell::Cell,
    ffi::c_void,
    panic::{self, AssertUnwindSafe},
};

use crate::{
    BasicBlock, Error, Function, Llvm, Module, fatal,
    ffi::{Ref, StringRef},
};

/// `llvm::LLVMContext::setOptPassGate`.
const SET_GATE: &[u8] = b"_ZN4llvm11LLVMContext14setOptPassGateERNS_11OptPassGateE";

/// Something to do for each function in the middle of [`Module::emit`]. The first field is an optional
/// function pass, as `llc` names it.
#[derive(Clone, Copy, Debug)]
pub enum Hook {
    /// Changes the function ahead of the pass.
    ///
    /// It must leave the control flow as it is, since LLVM keeps its analyses of that. If it does
    /// not, or leaves the function invalid, that is a [fatal error](crate::catch_fatal).
    Before(&'static str, fn(Function<'_>)),
    /// Skips the pass for the functions that the rule picks.
    Skip(&'static str, fn(Function<'_>) -> bool),
}

impl Hook {
    fn pass(self) -> &'static str {
        let (Self::Before(pass, _) | Self::Skip(pass, _)) = self;
        pass
    }

    /// Whether the pass may run.
    fn run(self, function: Function<'_>) -> bool {
        match self {
            Self::Before(_, change) => {
                change(function);
                true
            }
            Self::Skip(_, applies) => !applies(function),
        }
    }
}

/// An `llvm::OptPassGate`, which has no fields of its own.
#[repr(C)]
pub(crate) struct Gate<'m> {
    methods: &'static Methods,
    module: &'m Module,
    /// Each with whether it has run.
    hooks: Vec<(Hook, Cell<bool>)>,
}

/// The class's virtual table, in the Itanium C++ ABI.
#[repr(C)]
struct Methods {
    /// A context does not own its gate, and so never calls these.
    destructors: [usize; 2],
    should_run_pass: unsafe extern "C" fn(&Gate<'_>, StringRef, StringRef) -> bool,
    is_enabled: extern "C" fn(&Gate<'_>) -> bool,
}

impl<'m> Gate<'m> {
    pub(crate) fn new(module: &'m Module, hooks: &[Hook]) -> Self {
        Self {
            methods: &Methods {
                destructors: [0; 2],
                should_run_pass,
                is_enabled,
            },
            module,
            hooks: hooks.iter().map(|&it| (it, Cell::new(false))).collect(),
        }
    }

    /// # Safety
    /// No pass may run on the module once this gate has moved or gone.
    pub(crate) unsafe fn install(&self, llvm: &Llvm) -> Result<(), Error> {
        // SAFETY: a C++ symbol spells out its parameters, and this type follows them.
        unsafe {
            let set = (llvm.library).get::<unsafe extern "C" fn(Ref, *const c_void)>(SET_GATE)?;
            set(self.module.context, std::ptr::from_ref(self).cast());
        }
        Ok(())
    }

    /// Fails if a hook has not run, as it would not after a new LLVM renamed its pass.
    pub(crate) fn check_reached(&self) -> Result<(), Error> {
        let has_code = (self.module.functions().iter()).any(|it| !it.is_declaration());
        match self.hooks.iter().find(|(_, has_run)| !has_run.get()) {
            Some((hook, _)) if has_code => Err(Error::PassMissing(hook.pass())),
            _ => Ok(()),
        }
    }

    /// Runs the hook on the function that LLVM describes as `unit`. `None` if the back end cannot go on.
    fn apply(&self, hook: Hook, unit: &[u8]) -> Option<bool> {
        let name = unit.strip_prefix(b"function (")?.strip_suffix(b")")?;
        let function = self.module.function(str::from_utf8(name).ok()?)?;
        let before = control_flow(function);
        let may_run = panic::catch_unwind(AssertUnwindSafe(|| hook.run(function))).ok()?;
        (function.is_valid() && control_flow(function) == before).then_some(may_run)
    }
}

fn control_flow(function: Function<'_>) -> Vec<(BasicBlock<'_>, Vec<BasicBlock<'_>>)> {
    let blocks = function.blocks().into_iter();
    blocks.map(|block| (block, block.successors())).collect()
}

extern "C" fn is_enabled(gate: &Gate<'_>) -> bool {
    !gate.hooks.is_empty()
}

/// # Safety
/// Both strings must last for the call.
unsafe extern "C" fn should_run_pass(gate: &Gate<'_>, pass: StringRef, unit: StringRef) -> bool {
    // SAFETY: by the caller's promise.
    let (pass, unit) = unsafe { (pass.as_bytes(), unit.as_bytes()) };
    let mut hooks = (gate.hooks.iter()).filter(|(hook, _)| hook.pass().as_bytes() == pass);
    hooks.all(|(hook, has_run)| {
        has_run.set(true);
        gate.apply(*hook, unit).unwrap_or_else(|| {
            let (pass, unit) = (hook.pass(), unit.escape_ascii());
            fatal::stop(&format!("the hook before `{pass}` failed on {unit}"));
            std::process::abort()
        })
    })
}
