//! Writing a kernel's real entry point, in LLVM's IR.
//!
//! rustc's calling convention splits some structs and passes others by pointer, so it never sees a
//! kernel's arguments. The entry point takes them as `docs/abi.md` says, and hands the Rust body a
//! table of their addresses, which inlining then removes.

use hsaco_loader::signature::{ArgumentRole, ArgumentSlot, Parameter, ParameterKind, Signature};
use redwave_abi::{ControlBlock, MAX_BLOCK_THREADS, SHARED_ALIGN, symbol};
use redwave_llvm::AddressSpace;

use super::{
    analysis::prover::COUNT_LIMIT,
    symbols::{self, DYNAMIC_SHARED},
};
use crate::target::Architecture;

/// No buffer is this large, and knowing so lets LLVM rule out overflow in index arithmetic.
const LENGTH_LIMIT: i128 = 1 << 56;

/// The most bytes of arguments to load at the start. More would take too many of the hundred or so
/// scalar registers.
const EAGER_ARGUMENT_BYTES: u32 = 128;

/// What an entry point hands its arguments to.
#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    /// The kernel's Rust body, in the crate of this name.
    Body(&'a str),
    /// The entry point of this kernel, whose variant it is.
    Kernel(&'a Signature),
}

/// A module of IR with these entry points.
pub(super) fn define_all(
    entries: &[(&Signature, Callee<'_>)],
    architecture: Architecture,
) -> String {
    let mut module = vec![
        format!("target triple = \"{}\"", architecture.triple()),
        format!("@{DYNAMIC_SHARED} = external addrspace(3) global [0 x i8], align {SHARED_ALIGN}"),
        "declare void @__redwave_escape(ptr addrspace(1))".to_owned(),
        "declare i32 @__redwave_grid_size(i32)".to_owned(),
        "declare i32 @__redwave_block_size(i32)".to_owned(),
        "!llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, isOptimized: true, emissionKind: LineTablesOnly)
        !1 = !DIFile(filename: \"<kernel entry>\", directory: \"\")
        !2 = !{i32 2, !\"Debug Info Version\", i32 3}"
            .to_owned(),
    ];
    for (index, &(kernel, callee)) in entries.iter().enumerate() {
        module.push(Entry::new(kernel, callee, architecture).define(index + 3));
    }
    module.join("\n") + "\n"
}

/// Whether the entry point starts with an instruction that loads all its arguments.
pub(super) fn loads_eagerly(kernel: &Signature, architecture: Architecture) -> bool {
    architecture == Architecture::Amdgcn && kernel.argument_bytes() <= EAGER_ARGUMENT_BYTES
}

struct Entry<'a> {
    kernel: &'a Signature,
    callee: Callee<'a>,
    architecture: Architecture,
    globals: Vec<String>,
    arguments: Vec<String>,
    body: Vec<String>,
    /// The generic pointers that go into the table.
    addresses: Vec<String>,
    /// The arguments that each fill one or two scalar registers, with their types.
    scalars: Vec<String>,
}

impl<'a> Entry<'a> {
    fn new(kernel: &'a Signature, callee: Callee<'a>, architecture: Architecture) -> Self {
        let arguments = vec![format!(
            "ptr addrspace(1) align {} %.control",
            align_of::<ControlBlock>()
        )];
        let mut entry = Self {
            kernel,
            callee,
            architecture,
            globals: Vec::new(),
            arguments,
            body: Vec::new(),
            addresses: Vec::new(),
            scalars: Vec::new(),
        };
        let slots = kernel.arguments();
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            if parameter.kind == ParameterKind::Shared {
                entry.add_shared_array(parameter);
            }
            for slot in slots.iter().filter(|slot| slot.parameter == Some(index)) {
                entry.add_argument(parameter, slot);
            }
        }
        entry
    }

    fn add_shared_array(
        &mut self,
        Parameter {
            name, size, align, ..
        }: &Parameter,
    ) {
        let array = format!("@{}.shared{}", self.kernel.name, self.globals.len());
        self.globals.push(format!(
            "{array} = internal addrspace(3) global [{size} x i8] undef, align {} ; {name}",
            align.max(&SHARED_ALIGN)
        ));
        let pointer = self.generic(AddressSpace::SHARED, &array);
        self.pass("ptr", &pointer);
    }

    fn add_argument(
        &mut self,
        parameter: &Parameter,
        &ArgumentSlot {
            role, size, align, ..
        }: &ArgumentSlot,
    ) {
        let suffix = if matches!(role, ArgumentRole::Value | ArgumentRole::Address) {
            String::new()
        } else {
            format!(".{role:?}").to_lowercase()
        };
        let mut name = format!("%\"{}{suffix}\"", parameter.name);
        // A long name is cut, and a struct's field may be called `length`.
        if self
            .arguments
            .iter()
            .any(|earlier| earlier.ends_with(&name))
        {
            name = format!("%\"{}.{}\"", parameter.name, self.arguments.len());
        }
        let integer = format!("i{}", u64::from(size) * 8);
        match role {
            ArgumentRole::Address => {
                let promises = match parameter.kind {
                    ParameterKind::Slice | ParameterKind::View2d => "noalias readonly",
                    ParameterKind::Atomics | ParameterKind::Cells => "",
                    // NVIDIA's barrier is a call with no fence, and a `noalias` access may cross a
                    // call. That would be wrong for an output that threads scatter into.
                    _ if self.architecture == Architecture::Nvptx => "",
                    _ => "noalias",
                };
                self.arguments.push(format!(
                    "ptr addrspace(1) noundef nonnull {promises} align {} {name}",
                    parameter.align
                ));
                self.scalars
                    .push(format!("ptr addrspace(1) captures(none) readnone {name}"));
                // On AMD too, a barrier has no fences until it gets its definition. Letting the
                // pointer escape until then keeps LLVM from moving its accesses across the call.
                if promises == "noalias" {
                    self.body.push(format!(
                        "call void @__redwave_escape(ptr addrspace(1) {name})"
                    ));
                }
                let pointer = self.generic(AddressSpace::GLOBAL, &name);
                self.pass("ptr", &pointer);
            }
            ArgumentRole::SharedOffset => {
                self.arguments.push(format!("i32 noundef {name}"));
                // The mask changes nothing, but shows LLVM the alignment.
                let offset = self.compute(&format!("and i32 {name}, -{SHARED_ALIGN}"));
                let region = self.compute(&format!("getelementptr inbounds nuw i8, ptr addrspace(3) @{DYNAMIC_SHARED}, i32 {offset}"));
                let pointer = self.generic(AddressSpace::SHARED, &region);
                self.pass("ptr", &pointer);
            }
            ArgumentRole::Value if size != align || size > 8 => {
                let address = match self.architecture {
                    Architecture::Amdgcn => {
                        self.arguments.push(format!(
                            "ptr addrspace(4) byref([{size} x i8]) align {align} {name}"
                        ));
                        self.generic(AddressSpace::CONSTANT, &name)
                    }
                    Architecture::Nvptx => {
                        self.arguments
                            .push(format!("ptr byval([{size} x i8]) align {align} {name}"));
                        name
                    }
                };
                self.addresses.push(address);
            }
            _ => {
                let range = match (role, self.callee) {
                    (ArgumentRole::Length, Callee::Body(_)) => {
                        format!("range(i64 0, {LENGTH_LIMIT})")
                    }
                    (ArgumentRole::Length, Callee::Kernel(_)) => {
                        format!("range(i64 0, {COUNT_LIMIT})")
                    }
                    (ArgumentRole::Width | ArgumentRole::Height | ArgumentRole::Pitch, _) => {
                        "range(i32 0, -2147483648)".to_owned()
                    }
                    _ => String::new(),
                };
                self.arguments
                    .push(format!("{integer} noundef {range} {name}"));
                self.scalars
                    .extend((size >= 4).then(|| format!("{integer} {name}")));
                self.pass(&integer, &name);
            }
        }
    }

    /// Adds an instruction, and returns its result's name.
    fn compute(&mut self, instruction: &str) -> String {
        let result = format!("%.{}", self.body.len());
        self.body.push(format!("{result} = {instruction}"));
        result
    }

    fn generic(&mut self, address_space: AddressSpace, pointer: &str) -> String {
        let cast = self.compute(&format!(
            "addrspacecast ptr addrspace({address_space}) {pointer} to ptr"
        ));
        // Without this, every `Option<&T>` made from the pointer would be tested for null again.
        self.body.push(format!(
            "call void @llvm.assume(i1 true) [\"nonnull\"(ptr {cast})]"
        ));
        cast
    }

    fn local(&mut self, value_type: &str) -> String {
        match self.architecture {
            Architecture::Amdgcn => {
                let private = self.compute(&format!("alloca {value_type}, align 8, addrspace(5)"));
                self.generic(AddressSpace::PRIVATE, &private)
            }
            Architecture::Nvptx => self.compute(&format!("alloca {value_type}, align 8")),
        }
    }

    fn pass(&mut self, value_type: &str, value: &str) {
        let address = self.local(value_type);
        self.body
            .push(format!("store {value_type} {value}, ptr {address}"));
        self.addresses.push(address);
    }

    /// LLVM loads each argument where it is first needed, and the wave waits for memory each time.
    /// An empty instruction that needs them all makes that one wide load and one wait.
    fn load_arguments_together(&mut self) {
        if loads_eagerly(self.kernel, self.architecture) {
            // A loop over an output needs the launch's shape, so those hidden arguments are loaded
            // too. In a variant there is no such loop.
            if matches!(self.callee, Callee::Body(_))
                && self.kernel.parameters.iter().any(|parameter| {
                    matches!(
                        parameter.kind,
                        ParameterKind::Output | ParameterKind::Output2d
                    )
                })
            {
                let (sizes, axes): (&[&str], _) = match self.kernel.block.len() {
                    0 => (&["grid", "block"], 3),
                    axes => (&["grid"], axes),
                };
                for (size, axis) in sizes
                    .iter()
                    .flat_map(|size| (0..axes).map(move |axis| (size, axis)))
                {
                    let size =
                        self.compute(&format!("call i32 @__redwave_{size}_size(i32 {axis})"));
                    self.scalars.push(format!("i32 {size}"));
                }
            }
            let (registers, scalars) = (
                vec!["s"; self.scalars.len()].join(","),
                self.scalars.join(", "),
            );
            self.body.push(format!("call void asm sideeffect \"\", \"{registers}\"({scalars}) nounwind willreturn memory(inaccessiblemem: readwrite)"));
        }
    }

    /// `subprogram` is a free number for a metadata node.
    fn define(mut self, subprogram: usize) -> String {
        self.load_arguments_together();
        let table = self.local(&format!("[{} x ptr]", self.addresses.len().max(1)));
        for (index, address) in std::mem::take(&mut self.addresses).into_iter().enumerate() {
            let slot = self.compute(&format!(
                "getelementptr inbounds ptr, ptr {table}, i64 {index}"
            ));
            self.body.push(format!("store ptr {address}, ptr {slot}"));
        }

        let (name, symbol) = (&self.kernel.name, symbols::of(self.kernel));
        // LLVM keeps the lines of what it inlines into a function only if that has a subprogram.
        self.globals.push(format!("!{subprogram} = distinct !DISubprogram(name: \"{name}\", file: !1, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)"));
        let (convention, launch_contract) = self.launch_contract();
        let (callee, passed) = match self.callee {
            Callee::Body(crate_name) => (
                format!("{}{crate_name}.{name}", symbol!(body)),
                format!("ptr {table}"),
            ),
            Callee::Kernel(kernel) => (
                symbols::of(kernel),
                self.arguments[..kernel.arguments().len()].join(", "),
            ),
        };
        let [globals, arguments, body] = [
            self.globals.join("\n"),
            self.arguments.join(", "),
            self.body.join("\n"),
        ];
        format!(
            "{globals}
            declare void @\"{callee}\"({passed})
            define {convention} void @{symbol}({arguments}) nounwind norecurse {launch_contract} !dbg !{subprogram} {{
                {body}
                call void @\"{callee}\"({passed}), !dbg !DILocation(line: 0, scope: !{subprogram})
                ret void
            }}"
        )
    }

    /// The calling convention, and what the code may assume of a launch.
    fn launch_contract(&self) -> (&'static str, String) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.kernel.block.get(axis).copied().unwrap_or(1));
        let (declared, threads) = (!self.kernel.block.is_empty(), x * y * z);
        match self.architecture {
            Architecture::Amdgcn => {
                let size = if declared {
                    format!(
                        "\"amdgpu-flat-work-group-size\"=\"{threads},{threads}\" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"
                    )
                } else {
                    String::new()
                };
                (
                    "protected amdgpu_kernel",
                    format!("\"uniform-work-group-size\"=\"true\" {size}"),
                )
            }
            Architecture::Nvptx if declared => {
                ("ptx_kernel", format!("\"nvvm.reqntid\"=\"{x},{y},{z}\""))
            }
            // As on AMD, registers are then limited so that a block of any size can run.
            Architecture::Nvptx => (
                "ptx_kernel",
                format!("\"nvvm.maxntid\"=\"{MAX_BLOCK_THREADS}\""),
            ),
        }
    }
}
