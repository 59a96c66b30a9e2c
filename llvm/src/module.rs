//! A module of IR, with a context of its own.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    ffi::{CStr, c_char, c_int, c_void},
    fmt, ptr,
    rc::Rc,
};

use crate::{
    Emit, Error, Function, Global, Hook, Llvm, TargetMachine, Value,
    enums::{Severity, VerifierAction},
    ffi::{Api, Ref, c_string, list},
    hook::with_hooks,
};

/// A module of IR. Any diagnostic of error rank fails the operation that caused it.
pub struct Module {
    pub(crate) llvm: &'static Llvm,
    pub(crate) api: &'static Api,
    pub(crate) context: Ref,
    pub(crate) raw: Ref,
    builder: Ref,
    /// Set by all that could make it invalid: taking the builder, or a value to use as an operand.
    pub(crate) may_have_changed: Cell<bool>,
    pub(crate) hooks: Vec<Hook>,
    /// The hooks' passes that have not run yet.
    pub(crate) awaited_passes: RefCell<Vec<&'static str>>,
    /// Instructions to erase as soon as no handle can refer to them.
    pub(crate) discarded: RefCell<HashSet<Ref>>,
    /// Those of them that were replaced, in order, each with its replacement.
    pub(crate) replaced: RefCell<Vec<(Ref, Ref)>>,
    diagnostics: Rc<Diagnostics>,
}

struct Diagnostics {
    api: &'static Api,
    errors: RefCell<Vec<String>>,
}

extern "C" fn collect_diagnostic(info: Ref, diagnostics: *mut c_void) {
    // SAFETY: the module that registered this pointer keeps it alive as long as its context.
    unsafe {
        let Diagnostics { api, errors } = &*diagnostics.cast::<Diagnostics>();
        if (api.LLVMGetDiagInfoSeverity)(info) == Severity::Error as c_int {
            errors
                .borrow_mut()
                .push(api.take_message((api.LLVMGetDiagInfoDescription)(info)));
        }
    }
}

impl Module {
    /// An empty module. It takes its target from the first one linked into it.
    pub fn new(llvm: &'static Llvm, name: &str) -> Self {
        llvm.freeze_options();
        let api = &llvm.api;
        let diagnostics = Rc::new(Diagnostics {
            api,
            errors: RefCell::default(),
        });
        // SAFETY: the context is new, and is dropped before `diagnostics`.
        unsafe {
            let context = (api.LLVMContextCreate)();
            (api.LLVMContextSetDiagnosticHandler)(
                context,
                collect_diagnostic,
                Rc::as_ptr(&diagnostics).cast_mut().cast(),
            );
            let raw = (api.LLVMModuleCreateWithNameInContext)(c_string(name).as_ptr(), context);
            let builder = (api.LLVMCreateBuilderInContext)(context);
            Self {
                llvm,
                api,
                context,
                raw,
                builder,
                may_have_changed: Cell::new(false),
                hooks: Vec::new(),
                awaited_passes: RefCell::default(),
                discarded: RefCell::default(),
                replaced: RefCell::default(),
                diagnostics,
            }
        }
    }

    /// Links in bitcode or textual IR. Text without a data layout gets this module's.
    pub fn link(&mut self, source: &[u8]) -> Result<(), Error> {
        self.erase_discarded();
        let api = self.api;
        let (mut other, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: parsing consumes the buffer and linking consumes `other`, which is in our context.
        let failed = unsafe {
            let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(
                source.as_ptr(),
                source.len(),
                c"".as_ptr(),
            );
            if (api.LLVMParseIRInContext)(self.context, buffer, &mut other, &mut message) != 0 {
                return Err(Error::Diagnostic(api.take_message(message)));
            }
            if CStr::from_ptr((api.LLVMGetDataLayoutStr)(other)).is_empty() {
                (api.LLVMSetDataLayout)(other, (api.LLVMGetDataLayoutStr)(self.raw));
            }
            (api.LLVMLinkModules2)(self.raw, other) != 0
        };
        self.outcome(failed.then(|| "linking failed".to_owned()))
    }

    /// Gives every later pipeline these hooks too, and the back end.
    pub fn add_hooks(&mut self, hooks: &[Hook]) {
        self.hooks.extend(hooks);
        (self.awaited_passes.get_mut()).extend(hooks.iter().map(|hook| hook.pass()));
    }

    /// The builder, for a change of the code.
    pub(crate) fn builder(&self) -> Ref {
        self.may_have_changed.set(true);
        self.builder
    }

    /// Runs a pipeline in `opt`'s syntax. Without a machine, it assumes nothing of the processor.
    pub fn run_passes(
        &mut self,
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<(), Error> {
        self.verify()?;
        self.run(self.api.LLVMRunPasses, self.raw, pipeline, machine)
    }

    /// Runs a pipeline of function passes on only the functions with these symbols.
    pub fn run_passes_on(
        &mut self,
        functions: &[impl AsRef<str>],
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<(), Error> {
        self.erase_discarded();
        for function in functions.iter().map(AsRef::as_ref) {
            let defined = self.function(function).filter(|it| !it.is_declaration());
            let missing = || Error::Diagnostic(format!("`{function}` is not defined"));
            let function = defined.ok_or_else(missing)?;
            let (is_valid, function) = (function.is_valid(), function.0.raw);
            // Only the module's verifier gives a message, but it would make many such calls take quadratic time.
            if !is_valid {
                self.verify()?;
            }
            self.run(
                self.api.LLVMRunPassesOnFunction,
                function,
                pipeline,
                machine,
            )?;
        }
        Ok(())
    }

    /// `unit` is this module or one of its functions, whichever `run` takes. It must have been verified.
    fn run(
        &mut self,
        run: unsafe extern "C" fn(Ref, *const c_char, Ref, Ref) -> Ref,
        unit: Ref,
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<(), Error> {
        let (api, machine) = (
            self.api,
            machine.map_or(ptr::null_mut(), |machine| machine.raw),
        );
        // SAFETY: the module is valid, and `&mut self` shows that no handle into it exists.
        let failure = with_hooks(self, || unsafe {
            let options = (api.LLVMCreatePassBuilderOptions)();
            (api.LLVMPassBuilderOptionsSetSLPVectorization)(options, 1);
            let error = run(unit, c_string(pipeline).as_ptr(), machine, options);
            (api.LLVMDisposePassBuilderOptions)(options);
            (!error.is_null()).then(|| {
                let message = (api.LLVMGetErrorMessage)(error);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                (api.LLVMDisposeErrorMessage)(message);
                text
            })
        })?;
        self.outcome(failure)
    }

    /// Compiles the module. It fails if a hook has never run, as when a new LLVM has renamed its pass.
    pub fn emit(mut self, machine: &TargetMachine, kind: Emit) -> Result<Vec<u8>, Error> {
        self.verify()?;
        let has_code = self.functions().iter().any(|it| !it.is_declaration());
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is valid, and LLVM sets `buffer` whether or not it fails.
        let (failure, bytes) = with_hooks(&self, || unsafe {
            let failed = (self.api.LLVMTargetMachineEmitToMemoryBuffer)(
                machine.raw,
                self.raw,
                kind,
                &mut message,
                &mut buffer,
            );
            (
                (failed != 0).then(|| self.api.take_message(message)),
                self.api.take_buffer(buffer),
            )
        })?;
        self.outcome(failure)?;
        match self.awaited_passes.get_mut().first() {
            Some(pass) if has_code => Err(Error::PassMissing(pass)),
            _ => Ok(bytes),
        }
    }

    /// The module as bitcode.
    pub(crate) fn bitcode(&mut self) -> Result<Vec<u8>, Error> {
        self.verify()?;
        // SAFETY: the module is valid, and the buffer is new.
        Ok(unsafe {
            self.api
                .take_buffer((self.api.LLVMWriteBitcodeToMemoryBuffer)(self.raw))
        })
    }

    /// Removes all debug information.
    pub fn strip_debug_info(&mut self) {
        self.erase_discarded();
        // SAFETY: the module is live, and `&mut self` shows that no handle into it exists.
        unsafe { (self.api.LLVMStripModuleDebugInfo)(self.raw) };
    }

    /// Adds text for the assembler, outside any function.
    pub fn append_assembly(&self, text: &str) {
        // SAFETY: the module is live, and LLVM copies the text.
        unsafe { (self.api.LLVMAppendModuleInlineAsm)(self.raw, text.as_ptr(), text.len()) }
    }

    /// Every function, declarations included.
    pub fn functions(&self) -> Vec<Function<'_>> {
        // SAFETY: the module and its functions are live.
        let raw = unsafe {
            list((self.api.LLVMGetFirstFunction)(self.raw), |raw| {
                (self.api.LLVMGetNextFunction)(raw)
            })
        };
        raw.map(|raw| Function(self.value(raw))).collect()
    }

    /// The function with this symbol.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        // SAFETY: the module is live, and the name outlives the call.
        let raw = unsafe { (self.api.LLVMGetNamedFunction)(self.raw, c_string(name).as_ptr()) };
        (!raw.is_null()).then(|| Function(self.value(raw)))
    }

    /// The function with this symbol, which is declared to take and return nothing if it is new.
    pub fn procedure(&self, name: &str) -> Function<'_> {
        self.function(name).unwrap_or_else(|| {
            let api = self.api;
            // SAFETY: the type is of this module's context, and LLVM copies the name.
            Function(self.value(unsafe {
                let nothing = (api.LLVMVoidTypeInContext)(self.context);
                let signature = (api.LLVMFunctionType)(nothing, ptr::null(), 0, 0);
                (api.LLVMAddFunction)(self.raw, c_string(name).as_ptr(), signature)
            }))
        })
    }

    /// The global variable with this symbol.
    pub fn global(&self, name: &str) -> Option<Global<'_>> {
        // SAFETY: the module is live, and the name outlives the call.
        let raw = unsafe { (self.api.LLVMGetNamedGlobal)(self.raw, c_string(name).as_ptr()) };
        (!raw.is_null()).then(|| Global(self.value(raw)))
    }

    /// Every global variable.
    pub fn globals(&self) -> Vec<Global<'_>> {
        // SAFETY: the module and its globals are live.
        let raw = unsafe {
            list((self.api.LLVMGetFirstGlobal)(self.raw), |raw| {
                (self.api.LLVMGetNextGlobal)(raw)
            })
        };
        raw.map(|raw| Global(self.value(raw))).collect()
    }

    pub(crate) fn value(&self, raw: Ref) -> Value<'_> {
        Value { module: self, raw }
    }

    pub(crate) fn erase_discarded(&mut self) {
        let api = self.api;
        // A handle that was kept, as in a cache, may have been used since. That use must not become poison.
        for (instruction, replacement) in self.replaced.take() {
            // SAFETY: they are two live values of one type, since nothing has been erased yet.
            unsafe { (api.LLVMReplaceAllUsesWith)(instruction, replacement) }
        }
        for instruction in self.discarded.take() {
            // SAFETY: each is erased once, with no use left and, by `&mut self`, no handle.
            unsafe {
                (api.LLVMReplaceAllUsesWith)(
                    instruction,
                    (api.LLVMGetPoison)((api.LLVMTypeOf)(instruction)),
                );
                (api.LLVMInstructionEraseFromParent)(instruction);
            }
        }
    }

    fn verify(&mut self) -> Result<(), Error> {
        self.erase_discarded();
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours.
        let (failed, message) = unsafe {
            let failed =
                (self.api.LLVMVerifyModule)(self.raw, VerifierAction::ReturnStatus, &mut message);
            (failed != 0, self.api.take_message(message))
        };
        self.outcome(failed.then_some(message))
    }

    fn outcome(&self, failure: Option<String>) -> Result<(), Error> {
        let mut errors = self.diagnostics.errors.take();
        errors.extend(failure);
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Error::Diagnostic(errors.join("\n")))
        }
    }
}

/// Prints the module's IR.
impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the module is live, and the message is ours.
        formatter.write_str(&unsafe {
            self.api
                .take_message((self.api.LLVMPrintModuleToString)(self.raw))
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: both are live and ours. The context takes its modules with it.
        unsafe {
            (self.api.LLVMDisposeBuilder)(self.builder);
            (self.api.LLVMContextDispose)(self.context);
        }
    }
}
