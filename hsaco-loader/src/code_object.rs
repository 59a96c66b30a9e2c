//! A validated code object.

use std::collections::{HashMap, HashSet};
use std::fmt;

use object::elf::{PF_X, STT_FUNC, STT_OBJECT};

use crate::elf::{Elf, Symbol};
use crate::error::require;
use crate::metadata::Metadata;
use crate::signature::{self, Signatures};
use crate::{Descriptor, Error, Kernel, Result, TargetId, limits};

/// A linked AMD GPU code object (`.hsaco`), v4 to v6, whose structure has been validated.
///
/// Validation says nothing about what the machine code does.
#[derive(Clone)]
pub struct CodeObject<'a> {
    elf: Elf<'a>,
    target: TargetId,
    kernels: Vec<Kernel>,
    globals: Vec<Global>,
}

/// A variable in device memory that a code object exports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// The name to give `hipModuleGetGlobal`.
    pub name: String,
    /// Its virtual address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

impl<'a> CodeObject<'a> {
    /// Validates the headers, segments, sections, symbols, relocations, metadata, descriptors and entry points.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let elf = Elf::parse(bytes)?;
        let target = TargetId::from_elf_flags(elf.flags())?;
        require!(
            !target.is_generic() || elf.code_object_version() >= 6,
            "the generic target {target} needs code object v6"
        );
        let symbols = elf.check_linking()?;
        let kernels = read_kernels(&elf, &target, &symbols)?;
        let descriptors: HashSet<_> = kernels
            .iter()
            .map(|kernel| kernel.symbol.as_str())
            .collect();
        let globals = symbols
            .iter()
            .filter(|symbol| symbol.kind == STT_OBJECT && !descriptors.contains(symbol.name))
            .map(|symbol| Global {
                name: symbol.name.to_owned(),
                address: symbol.address,
                size: symbol.size,
            })
            .collect();
        Ok(Self {
            elf,
            target,
            kernels,
            globals,
        })
    }

    /// The image, without any bytes that followed its end.
    pub fn bytes(&self) -> &'a [u8] {
        self.elf.bytes
    }

    /// The target that it was built for.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// The code object version: 4, 5 or 6.
    pub fn version(&self) -> u32 {
        self.elf.code_object_version()
    }

    /// The kernels, in the order of the metadata.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The machine code of one of this object's kernels, which starts at the address [`Descriptor::entry`].
    pub fn code(&self, kernel: &Kernel) -> &'a [u8] {
        let rest = self
            .elf
            .loaded(kernel.descriptor.entry, PF_X)
            .unwrap_or_default();
        rest.get(..kernel.code_size as usize).unwrap_or(rest)
    }

    /// The exported variables.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }

    /// The exported variable with this name.
    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals.iter().find(|global| global.name == name)
    }

    /// The contents of the first section with this name.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.elf.section(name)
    }

    /// Redwave's description of the kernels, or `None` if another compiler built them.
    pub fn signatures(&self) -> Result<Option<Signatures>> {
        self.section(signature::SECTION)
            .map(Signatures::from_bytes)
            .transpose()
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.kernels.iter().map(|kernel| &kernel.name).collect();
        f.debug_struct("CodeObject")
            .field("target", &self.target)
            .field("version", &self.version())
            .field("kernels", &kernels)
            .finish_non_exhaustive()
    }
}

fn read_kernels(elf: &Elf<'_>, target: &TargetId, symbols: &[Symbol<'_>]) -> Result<Vec<Kernel>> {
    let of_kind = |kind| symbols.iter().filter(move |symbol| symbol.kind == kind);
    let objects: HashMap<_, _> = of_kind(STT_OBJECT)
        .map(|symbol| (symbol.name, symbol))
        .collect();
    let function_sizes: HashMap<_, _> = of_kind(STT_FUNC)
        .map(|symbol| (symbol.address, symbol.size))
        .collect();

    let mut kernels = Vec::new();
    let mut names = HashSet::new();
    for note in elf.metadata_notes()? {
        let metadata = Metadata::parse(note)?;
        require!(
            TargetId::from_triple(&metadata.target)
                .is_some_and(|named| named.processor() == target.processor()),
            "the header is for {target}, but the metadata is for {:?}",
            metadata.target
        );
        limits::check(
            "kernels",
            (kernels.len() + metadata.kernels.len()) as u64,
            limits::KERNELS,
        )?;
        for kernel in metadata.kernels {
            let name = &kernel.name;
            require!(
                !name.is_empty() && !name.contains('\0'),
                "{name:?} is not a name for a kernel"
            );
            require!(names.insert(name.clone()), "two kernels are named `{name}`");
            let descriptor = objects
                .get(kernel.symbol.as_str())
                .and_then(|symbol| read_descriptor(elf, symbol))
                .ok_or_else(|| {
                    Error::Malformed(format!("kernel `{name}` has no valid descriptor"))
                })?;
            let rest = elf
                .loaded(descriptor.entry, PF_X)
                .filter(|_| descriptor.entry.is_multiple_of(256))
                .ok_or_else(|| {
                    Error::Malformed(format!("kernel `{name}` has no valid entry point"))
                })?
                .len() as u64;
            // Hand-written assembly may leave the size out.
            let size = function_sizes
                .get(&descriptor.entry)
                .filter(|&&size| size != 0);
            kernels
                .push(kernel.into_kernel(descriptor, size.map_or(rest, |&size| size.min(rest)))?);
        }
    }
    Ok(kernels)
}

fn read_descriptor(elf: &Elf<'_>, symbol: &Symbol<'_>) -> Option<Descriptor> {
    let size = Descriptor::SIZE as u64;
    let bytes = elf.loaded(symbol.address, 0)?.first_chunk()?;
    (symbol.size == size && symbol.address.is_multiple_of(size))
        .then(|| Descriptor::decode(bytes, symbol.address))
}
