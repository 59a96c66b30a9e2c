//! Loads a code object: its segments into device memory, and its code into [`Op`]s.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use goblin::elf::Elf;
use goblin::elf::program_header::{PT_LOAD, ProgramHeader};
use goblin::elf::sym::STB_WEAK;
use hsaco_loader::CodeObject;
use hsaco_loader::signature::{ArgumentRole, ParameterKind, Signature};
use redwave_llvm::Llvm;

use super::Processor;
use super::exec::Direct;
use super::finding::Location;
use super::isa::{Class, Control, Detail, Instruction, Op, Pair, Target, Usage, Vgpr};
use super::lines::Lines;
use super::lower::{Lowering, class};
use super::malformed::crashes_llvm;
use super::sanitizer::Step;
use crate::memory::Allocation;

/// The relocations that AMDGPU's dynamic linking uses.
const R_NONE: u32 = 0;
const R_ABS32_LO: u32 = 1;
const R_ABS32_HI: u32 = 2;
const R_ABS64: u32 = 3;
const R_ABS32: u32 = 6;
const R_RELATIVE64: u32 = 13;

/// Why a code object cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error("the simulator has no model of {0}")]
    Processor(String),
    #[error("the code object is malformed: {0}")]
    Malformed(String),
    #[error("the code object needs the symbol `{0}`, which it does not define")]
    UndefinedSymbol(String),
    #[error("the simulator needs LLVM to decode machine code: {0}")]
    Llvm(String),
}

impl From<goblin::error::Error> for LoadError {
    fn from(error: goblin::error::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// A loaded code object.
pub(crate) struct Program {
    kernels: HashMap<String, Arc<Kernel>>,
    globals: HashMap<String, Global>,
}

/// A variable of a loaded code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Global {
    pub(crate) address: u64,
    pub(crate) size: u64,
}

/// A kernel that can be launched. It keeps its module's memory alive.
pub(crate) struct Kernel {
    pub(crate) metadata: hsaco_loader::Kernel,
    pub(super) processor: Processor,
    pub(super) code: Arc<Code>,
    /// The index of its first instruction.
    pub(super) entry: usize,
    /// For each `Atomics` parameter of a Redwave kernel, its address's offset among the arguments
    /// and the size of an element.
    pub(super) atomics: Vec<(usize, u64)>,
}

fn atomics_of(signature: &Signature) -> Vec<(usize, u64)> {
    let addresses = signature
        .arguments()
        .into_iter()
        .filter(|slot| slot.role == ArgumentRole::Address);
    let parameters = addresses
        .filter_map(|slot| Some((slot.offset as usize, &signature.parameters[slot.parameter?])));
    let atomics = parameters.filter(|(_, parameter)| parameter.kind == ParameterKind::Atomics);
    atomics
        .map(|(offset, parameter)| (offset, parameter.size.into()))
        .collect()
}

/// All instructions of a code object, decoded for one wave size.
pub(super) struct Code {
    /// The last never runs on, so an index past it is never reached.
    pub(super) instructions: Vec<Instruction>,
    /// By ascending address.
    pub(super) details: Vec<Detail>,
    /// Where address 0 of the code object was loaded.
    pub(super) base: u64,
    /// How many rows of the vector file the instructions name.
    pub(super) rows: usize,
    /// What the sanitizer has worked out about each instruction.
    pub(super) steps: OnceLock<Vec<Step>>,
    /// Whether Redwave built it, so that the rules of its language apply.
    pub(super) is_redwave: bool,
    lines: Lines,
    _image: Arc<Allocation>,
}

impl Program {
    /// The bytes of device memory that the loaded code object takes.
    pub(crate) fn image_size(object: &CodeObject) -> Result<u64, LoadError> {
        let elf = Elf::parse(object.bytes())?;
        Ok(segments(&elf)
            .map(|segment| segment.p_vaddr.saturating_add(segment.p_memsz))
            .max()
            .unwrap_or(0))
    }

    /// `into` must be zeroed, [`Self::image_size`] bytes long, and not in use yet.
    pub(crate) fn load(object: &CodeObject, into: Arc<Allocation>) -> Result<Self, LoadError> {
        let target = object.target().processor();
        let processor = Processor::named(match target {
            "gfx9-4-generic" => "gfx942",
            "gfx11-generic" => "gfx1100",
            "gfx12-generic" => "gfx1200",
            name => name,
        })
        .ok_or_else(|| LoadError::Processor(target.into()))?;
        let elf = Elf::parse(object.bytes())?;
        for segment in segments(&elf) {
            write(
                &into,
                segment.p_vaddr,
                contents(object, segment.p_offset, segment.p_filesz)?,
            )?;
        }
        relocate(&elf, &into)?;

        let mut decoded: HashMap<u32, Arc<Code>> = HashMap::new();
        let signatures = object.signatures().ok().flatten();
        let mut kernels = HashMap::new();
        for metadata in object.kernels() {
            let wave_size = metadata.wavefront_size;
            let code = match decoded.get(&wave_size) {
                Some(code) => code.clone(),
                None => Arc::new(Code {
                    is_redwave: signatures.is_some(),
                    ..Code::decode(object, &elf, processor, wave_size, into.clone())?
                }),
            };
            decoded.insert(wave_size, code.clone());
            // Hardware that preloads arguments skips the 256 bytes that would load them.
            let skipped = if metadata.descriptor.kernarg_preload & 0x7f == 0 {
                0
            } else {
                256
            };
            let entry = code
                .index_of(metadata.descriptor.entry.wrapping_add(skipped))
                .ok_or_else(|| {
                    LoadError::Malformed(format!(
                        "kernel `{}` does not start at an instruction",
                        metadata.name
                    ))
                })?;
            kernels.insert(
                metadata.name.clone(),
                Arc::new(Kernel {
                    metadata: metadata.clone(),
                    processor,
                    code,
                    entry,
                    atomics: (signatures.as_ref())
                        .and_then(|signatures| signatures.kernel(&metadata.name))
                        .map(atomics_of)
                        .unwrap_or_default(),
                }),
            );
        }
        let globals = object.globals().iter().map(|global| {
            (
                global.name.clone(),
                Global {
                    address: into.base.wrapping_add(global.address),
                    size: global.size,
                },
            )
        });
        Ok(Self {
            kernels,
            globals: globals.collect(),
        })
    }

    pub(crate) fn kernel(&self, name: &str) -> Option<&Arc<Kernel>> {
        self.kernels.get(name)
    }

    pub(crate) fn global(&self, name: &str) -> Option<Global> {
        self.globals.get(name).copied()
    }
}

fn segments<'a>(elf: &'a Elf) -> impl Iterator<Item = &'a ProgramHeader> {
    elf.program_headers
        .iter()
        .filter(|segment| segment.p_type == PT_LOAD)
}

fn contents<'a>(object: &CodeObject<'a>, offset: u64, size: u64) -> Result<&'a [u8], LoadError> {
    let bytes = object
        .bytes()
        .get(offset as usize..)
        .and_then(|rest| rest.get(..size as usize));
    bytes.ok_or_else(|| {
        LoadError::Malformed(format!(
            "the {size} bytes at offset {offset} are past its end"
        ))
    })
}

fn write(image: &Allocation, offset: u64, bytes: &[u8]) -> Result<(), LoadError> {
    let address = image.base.wrapping_add(offset);
    if !image.contains(address, bytes.len() as u64) {
        return Err(LoadError::Malformed(format!(
            "address {offset:#x} is outside its segments"
        )));
    }
    // SAFETY: the range is inside the allocation, which is live and which nothing else uses yet.
    unsafe {
        bytes
            .as_ptr()
            .copy_to_nonoverlapping(address as *mut u8, bytes.len())
    };
    Ok(())
}

fn relocate(elf: &Elf, image: &Allocation) -> Result<(), LoadError> {
    for relocation in &elf.dynrelas {
        let symbol = match elf.dynsyms.get(relocation.r_sym) {
            Some(symbol) if relocation.r_sym != 0 && symbol.st_shndx == 0 => match symbol.st_bind()
            {
                STB_WEAK => 0,
                _ => {
                    return Err(LoadError::UndefinedSymbol(
                        elf.dynstrtab
                            .get_at(symbol.st_name)
                            .unwrap_or_default()
                            .into(),
                    ));
                }
            },
            symbol => image
                .base
                .wrapping_add(symbol.map_or(0, |symbol| symbol.st_value)),
        };
        let value = symbol
            .wrapping_add_signed(relocation.r_addend.unwrap_or(0))
            .to_le_bytes();
        let bytes = match relocation.r_type {
            R_NONE => continue,
            R_ABS32 | R_ABS32_LO => &value[..4],
            R_ABS32_HI => &value[4..],
            R_ABS64 | R_RELATIVE64 => &value[..],
            kind => {
                return Err(LoadError::Malformed(format!(
                    "it has a relocation of the unknown type {kind}"
                )));
            }
        };
        write(image, relocation.r_offset, bytes)?;
    }
    Ok(())
}

impl Code {
    fn decode(
        object: &CodeObject,
        elf: &Elf,
        processor: Processor,
        wave_size: u32,
        image: Arc<Allocation>,
    ) -> Result<Self, LoadError> {
        let llvm = Llvm::get().map_err(|error| LoadError::Llvm(error.to_string()))?;
        let disassembler = llvm
            .disassembler(processor.name, wave_size)
            .map_err(|error| LoadError::Llvm(error.to_string()))?;
        let mut executable: Vec<_> = segments(elf)
            .filter(|segment| segment.is_executable())
            .collect();
        executable.sort_by_key(|segment| segment.p_vaddr);
        let mut listing = Vec::new();
        for segment in executable {
            let mut bytes = contents(object, segment.p_offset, segment.p_filesz)?;
            let mut address = segment.p_vaddr;
            while let Some(word) = bytes.first_chunk() {
                let decoded = (!crashes_llvm(processor.family, bytes))
                    .then(|| disassembler.decode(bytes, address));
                let (text, len) = match decoded.flatten() {
                    Some(instruction) => (instruction.text, instruction.len),
                    None => (format!("{:#010x}", u32::from_le_bytes(*word)), 4),
                };
                listing.push(Detail {
                    address,
                    len: len as u8,
                    class: class(&text),
                    text: text.into(),
                });
                (bytes, address) = (&bytes[len..], address + len as u64);
            }
        }
        Ok(Self {
            lines: Lines::of(elf, object.bytes()),
            ..Self::lower(listing, Lowering::new(processor, wave_size), image)
        })
    }

    pub(super) fn lower(
        mut details: Vec<Detail>,
        mut lowering: Lowering,
        image: Arc<Allocation>,
    ) -> Self {
        let mut ops: Vec<Op> = details
            .iter()
            .map(|detail| Direct::plan(lowering.lower(&detail.text)))
            .collect();
        let end = details
            .last()
            .map_or(0, |last| last.address + u64::from(last.len));
        details.push(Detail {
            address: end,
            len: 4,
            class: Class::Other,
            text: "the end of the code".into(),
        });
        ops.push(Op::Control(Control::Call {
            link: Pair::SINK,
            target: Target::Relative(0),
        }));

        let named = ops
            .iter()
            .map(Usage::of)
            .flat_map(|usage| [usage.reads.vector, usage.writes.vector])
            .flatten();
        let rows = named
            .map(|register| register.row() + 1)
            .fold(Vgpr::V0.row(), usize::max);
        let mut code = Self {
            instructions: Vec::new(),
            details,
            base: image.base,
            rows,
            steps: OnceLock::new(),
            is_redwave: false,
            lines: Lines::default(),
            _image: image,
        };
        let (last, mut stride) = (ops.len() - 1, 1u8);
        for (index, mut op) in ops.into_iter().enumerate().rev() {
            if let Op::Branch { offset, target, .. } = &mut op {
                let detail = &code.details[index];
                let address =
                    (detail.address + u64::from(detail.len)).wrapping_add_signed((*offset).into());
                *target = code.index_of(address).unwrap_or(last) as u32;
            }
            let stride_before = if op.has_effect() {
                1
            } else {
                stride.saturating_add(1)
            };
            code.instructions.push(Instruction { op, stride });
            stride = stride_before;
        }
        code.instructions.reverse();
        code
    }

    pub(super) fn locate(&self, pc: usize) -> Location {
        let Detail { address, text, .. } = &self.details[pc];
        Location {
            address: *address,
            instruction: text.to_string(),
            source: self.lines.find(*address),
        }
    }

    /// The instruction at an address of the code object.
    pub(super) fn index_of(&self, address: u64) -> Option<usize> {
        self.details
            .binary_search_by_key(&address, |detail| detail.address)
            .ok()
    }
}
