//! Changing a function between two of a pipeline's passes, or keeping a pass from it.
//!
//! The C API runs a pipeline whole. But each optional pass first asks its context's
//! `llvm::OptPassGate` whether to run, so a gate of our own gets control between passes.

use std::{
    ffi::c_void,
    panic::{self, AssertUnwindSafe},
    ptr,
};

use crate::{
    BasicBlock, Error, Function, Module, fatal,
    ffi::{Ref, StringRef},
};

/// `llvm::LLVMContext::setOptPassGate`.
const SET_GATE: &[u8] = b"_ZN4llvm11LLVMContext14setOptPassGateERNS_11OptPassGateE";
type SetGate = unsafe extern "C" fn(Ref, *const c_void);

/// Something to do for each function in the middle of a pipeline or a back end.
/// The first field is an optional function pass, as `llc` or `opt` names it.
#[derive(Clone, Copy, Debug)]
pub enum Hook {
    /// Changes the function ahead of the pass.
    ///
    /// It must leave the control flow as it is, since LLVM keeps its analyses of that, and may discard
    /// no instruction. If it does otherwise, or leaves the function invalid, that is a [fatal error](crate::catch_fatal).
    Before(&'static str, fn(Function<'_>)),
    /// Skips the pass for the functions that the rule picks.
    Skip(&'static str, fn(Function<'_>) -> bool),
}

impl Hook {
    pub(crate) fn pass(self) -> &'static str {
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
struct Gate<'m> {
    methods: &'static Methods,
    module: &'m Module,
}

/// The class's virtual table, in the Itanium C++ ABI.
#[repr(C)]
struct Methods {
    /// A context does not own its gate, and so never calls these.
    destructors: [usize; 2],
    should_run_pass: unsafe extern "C" fn(*const c_void, StringRef, StringRef) -> bool,
    is_enabled: extern "C" fn(*const c_void) -> bool,
}

/// The gate that a context is left with, since LLVM has no way to take one away.
static OPEN: &Methods = &Methods {
    destructors: [0; 2],
    should_run_pass: always,
    is_enabled: answer::<false>,
};

/// Calls `run`, during which each pass on `module` has its hooks.
pub(crate) fn with_hooks<T>(module: &Module, run: impl FnOnce() -> T) -> Result<T, Error> {
    /// Takes the gate out of the context before it goes, even in a panic.
    struct Restore(SetGate, Ref);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the context is live, and this gate lasts for ever.
            unsafe { self.0(self.1, ptr::from_ref(&OPEN).cast()) };
        }
    }

    let gate = Gate {
        methods: &Methods {
            destructors: [0; 2],
            should_run_pass,
            is_enabled: answer::<true>,
        },
        module,
    };
    // SAFETY: a C++ symbol spells out its parameters, and this type follows them.
    let set = *unsafe { module.llvm.library.get::<SetGate>(SET_GATE) }?;
    let _restore = Restore(set, module.context);
    // SAFETY: the gate stays where it is until `_restore` has replaced it.
    unsafe { set(module.context, ptr::from_ref(&gate).cast()) };
    Ok(run())
}

impl Gate<'_> {
    /// Runs the hooks on the function that LLVM describes as `unit`. `None` if the pipeline cannot go on.
    fn apply(&self, hooks: &[Hook], unit: &[u8]) -> Option<bool> {
        // The back end's pass manager puts the name in brackets.
        let bracketed = unit
            .strip_prefix(b"function (")
            .and_then(|it| it.strip_suffix(b")"));
        let function = (self.module).function(str::from_utf8(bracketed.unwrap_or(unit)).ok()?)?;
        let before = control_flow(function);
        self.module.may_have_changed.set(false);
        let run = AssertUnwindSafe(|| hooks.iter().all(|hook| hook.run(function)));
        let may_run = panic::catch_unwind(run).ok()?;
        let is_whole = || function.is_valid() && control_flow(function) == before;
        // A later pass could delete a discarded instruction before we do.
        let has_discarded = !self.module.discarded.borrow().is_empty();
        (!has_discarded && (!self.module.may_have_changed.get() || is_whole())).then_some(may_run)
    }
}

fn control_flow(function: Function<'_>) -> Vec<(BasicBlock<'_>, Vec<BasicBlock<'_>>)> {
    let blocks = function.blocks().into_iter();
    blocks.map(|block| (block, block.successors())).collect()
}

extern "C" fn answer<const ANSWER: bool>(_: *const c_void) -> bool {
    ANSWER
}

extern "C" fn always(_: *const c_void, _: StringRef, _: StringRef) -> bool {
    true
}

/// # Safety
/// `gate` must be a [`Gate`]. It and both strings must last for the call.
unsafe extern "C" fn should_run_pass(
    gate: *const c_void,
    pass: StringRef,
    unit: StringRef,
) -> bool {
    // SAFETY: by the caller's promise.
    let (gate, pass, unit) =
        unsafe { (&*gate.cast::<Gate<'_>>(), pass.as_bytes(), unit.as_bytes()) };
    (gate.module.awaited_passes.borrow_mut()).retain(|it| it.as_bytes() != pass);
    let hooks = gate.module.hooks.iter().copied();
    let hooks = Vec::from_iter(hooks.filter(|hook| hook.pass().as_bytes() == pass));
    hooks.is_empty()
        || gate.apply(&hooks, unit).unwrap_or_else(|| {
            let (pass, unit) = (pass.escape_ascii(), unit.escape_ascii());
            fatal::stop(&format!("the hook before `{pass}` failed on {unit}"));
            std::process::abort()
        })
}
