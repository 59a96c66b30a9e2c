//! Loads a code object: its segments into device memory, and its instructions into a [`Code`].

use std::collections::HashMap;
use std::sync::Arc;

use goblin::elf::Elf;
use goblin::elf::program_header::{PT_LOAD, ProgramHeader};
use goblin::elf::sym::STB_WEAK;
use hsaco_loader::CodeObject;
use hsaco_loader::signature::{ArgumentRole, ParameterKind, Signature, Signatures, kernel_name};
use redwave_llvm::Llvm;

use super::code::Code;
use super::isa::Detail;
use super::lines::Lines;
use super::lower::{Lowering, class};
use super::malformed::crashes_llvm;
use super::processor::Processor;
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
    /// Whether it is the specialised variant of a Redwave kernel.
    pub(crate) is_variant: bool,
    /// Those of its code object, if Redwave built that.
    pub(super) signatures: Arc<Signatures>,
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
        let target = object.target();
        let processor = Processor::running(target)
            .ok_or_else(|| LoadError::Processor(target.processor().into()))?;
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
        let signatures = Arc::new(object.signatures().ok().flatten().unwrap_or_default());
        let mut kernels = HashMap::new();
        for metadata in object.kernels() {
            let wave_size = metadata.wavefront_size;
            let code = match decoded.get(&wave_size) {
                Some(code) => code.clone(),
                None => Arc::new(decode(object, &elf, processor, wave_size, into.clone())?),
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
            // Findings and counters name a variant as its source does.
            let mut named = metadata.clone();
            named.name = kernel_name(&metadata.name).to_owned();
            kernels.insert(
                metadata.name.clone(),
                Arc::new(Kernel {
                    is_variant: named.name != metadata.name,
                    metadata: named,
                    processor,
                    code,
                    entry,
                    signatures: signatures.clone(),
                    atomics: (signatures.kernel(kernel_name(&metadata.name)))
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

fn decode(
    object: &CodeObject,
    elf: &Elf,
    processor: Processor,
    wave_size: u32,
    image: Arc<Allocation>,
) -> Result<Code, LoadError> {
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
    let mut code = Code::lower(listing, Lowering::new(processor, wave_size), image);
    code.lines = Lines::of(elf, object.bytes());
    code.is_redwave = matches!(object.signatures(), Ok(Some(_)));
    Ok(code)
}
