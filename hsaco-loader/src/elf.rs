//! The ELF container of a code object: its header, segments and sections.

mod linking;

use std::ffi::CStr;

use object::LittleEndian as LE;
use object::elf;
use object::pod::{self, Pod};
use object::read::elf::NoteIterator;

use crate::error::require;
use crate::image::Format;
use crate::source::{self, Source};
use crate::{Error, Result, limits};

pub(crate) use linking::Symbol;

type Header = elf::FileHeader64<LE>;
type Segment = elf::ProgramHeader64<LE>;
type SectionHeader = elf::SectionHeader64<LE>;

const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Clone)]
struct Section<'a> {
    name: &'a [u8],
    header: &'a SectionHeader,
    bytes: &'a [u8],
}

/// An AMDGPU shared object whose segments and sections lie within `bytes`.
#[derive(Clone)]
pub(crate) struct Elf<'a> {
    pub(crate) bytes: &'a [u8],
    header: Header,
    segments: &'a [Segment],
    sections: Vec<Section<'a>>,
}

impl<'a> Elf<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let source = &mut source::of_slice(bytes);
        require!(
            Format::detect(source)? == Format::Elf,
            "expected a bare code object, found a bundle"
        );
        let header = read_header(source)?;
        // HIP keeps only the length that it derives, so everything must lie within that.
        let bytes = source::slice(bytes, 0, length(source)? as u64, "the last section")?;

        let count = header.e_phnum.get(LE).into();
        limits::check("segments", count, limits::SEGMENTS)?;
        let size = count * size_of::<Segment>() as u64;
        let segments = source::slice(bytes, header.e_phoff.get(LE), size, "the segment table")?;
        let elf = Self {
            bytes,
            header,
            segments: table(segments, "the segment table")?,
            sections: read_sections(bytes, &header)?,
        };
        elf.check_segments()?;
        elf.check_sections()?;
        Ok(elf)
    }

    pub(crate) fn flags(&self) -> u32 {
        self.header.e_flags.get(LE)
    }

    pub(crate) fn code_object_version(&self) -> u32 {
        u32::from(self.header.e_ident.abi_version) + 2
    }

    pub(crate) fn section(&self, name: &str) -> Option<&'a [u8]> {
        let section = self
            .sections
            .iter()
            .skip(1)
            .find(|section| section.name == name.as_bytes())?;
        Some(section.bytes)
    }

    /// The file's bytes from `address` to the end of the loaded segment there, which must have all of `flags`.
    pub(crate) fn loaded(&self, address: u64, flags: u32) -> Option<&'a [u8]> {
        self.loads()
            .filter(|segment| segment.p_flags.get(LE) & flags == flags)
            .find_map(|segment| {
                let skip = address.checked_sub(segment.p_vaddr.get(LE))?;
                let rest = self
                    .contents(segment)
                    .ok()?
                    .get(usize::try_from(skip).ok()?..)?;
                (!rest.is_empty()).then_some(rest)
            })
    }

    /// The MessagePack documents of the metadata notes. Linking several objects leaves one for each.
    pub(crate) fn metadata_notes(&self) -> Result<Vec<&'a [u8]>> {
        let mut in_sections = Vec::new();
        for section in self.sections_of(elf::SHT_NOTE) {
            read_notes(
                section.bytes,
                section.header.sh_addralign.get(LE),
                &mut in_sections,
            )?;
        }
        let mut in_segments = Vec::new();
        for segment in self
            .segments
            .iter()
            .filter(|segment| segment.p_type.get(LE) == elf::PT_NOTE)
        {
            read_notes(
                self.contents(segment)?,
                segment.p_align.get(LE),
                &mut in_segments,
            )?;
        }
        // Parts of ROCm look in one place and parts in the other.
        require!(
            in_sections == in_segments,
            "the note sections and the note segments differ"
        );
        require!(
            !in_sections.is_empty(),
            "the code object has no metadata note"
        );
        Ok(in_sections)
    }

    fn contents(&self, segment: &Segment) -> Result<&'a [u8]> {
        source::slice(
            self.bytes,
            segment.p_offset.get(LE),
            segment.p_filesz.get(LE),
            "a segment",
        )
    }

    fn loads(&self) -> impl Iterator<Item = &'a Segment> {
        self.segments
            .iter()
            .filter(|segment| segment.p_type.get(LE) == elf::PT_LOAD)
    }

    fn sections_of(&self, kind: u32) -> impl Iterator<Item = &Section<'a>> {
        self.sections
            .iter()
            .filter(move |section| section.header.sh_type.get(LE) == kind)
    }

    /// Whether one loaded segment covers the range of addresses.
    fn is_loaded(&self, address: u64, size: u64) -> bool {
        self.loads().any(|segment| {
            within(
                address,
                size,
                segment.p_vaddr.get(LE),
                segment.p_memsz.get(LE),
            )
        })
    }

    fn check_segments(&self) -> Result<()> {
        for segment in self.segments {
            self.contents(segment)?;
        }
        require!(
            self.loads().next().is_some(),
            "the code object has no loadable segment"
        );
        let mut end = 0;
        for segment in self.loads() {
            let (address, size) = (segment.p_vaddr.get(LE), segment.p_memsz.get(LE));
            require!(
                address >= end,
                "the segment at {address:#x} overlaps or precedes the one before"
            );
            require!(
                segment.p_filesz.get(LE) <= size,
                "the segment at {address:#x} is larger in the file than in memory"
            );
            require!(
                is_alignment(segment.p_align.get(LE)),
                "the segment at {address:#x} has an invalid alignment"
            );
            end = address.saturating_add(size);
            if end > limits::LOADED_BYTES {
                return Err(Error::TooLarge {
                    what: "bytes when loaded",
                    limit: limits::LOADED_BYTES,
                });
            }
        }
        Ok(())
    }

    fn check_sections(&self) -> Result<()> {
        let mut extents = Vec::new();
        for Section {
            name,
            header,
            bytes,
        } in &self.sections
        {
            let name = name.escape_ascii();
            require!(
                (header.sh_link.get(LE) as usize) < self.sections.len(),
                "section `{name}` links to a section that does not exist"
            );
            require!(
                is_alignment(header.sh_addralign.get(LE)),
                "section `{name}` has an invalid alignment"
            );
            let (address, size) = (header.sh_addr.get(LE), header.sh_size.get(LE));
            if header.sh_flags.get(LE) & u64::from(elf::SHF_ALLOC) != 0 && size != 0 {
                require!(
                    self.is_loaded(address, size),
                    "section `{name}` is outside the loaded segments"
                );
                require!(
                    bytes.is_empty()
                        || self.loaded(address, 0).map(<[u8]>::as_ptr) == Some(bytes.as_ptr()),
                    "section `{name}` and its segment disagree about its place in the file"
                );
            }
            if !bytes.is_empty() {
                extents.push((header.sh_offset.get(LE), size));
            }
        }
        // This also keeps the work on all tables together in proportion to the size of the file.
        extents.sort_unstable();
        require!(
            extents
                .windows(2)
                .all(|pair| pair[0].0 + pair[0].1 <= pair[1].0),
            "two sections overlap in the file"
        );
        Ok(())
    }
}

/// The length that HIP derives: the end of whichever starts last, the section table or a section.
pub(crate) fn length(source: Source<'_, '_>) -> Result<usize> {
    let header = read_header(source)?;
    let (mut start, mut size) = section_table_extent(&header)?;
    let sections = source::read(source, start, size, "the section table")?;
    for section in table::<SectionHeader>(&sections, "the section table")? {
        if section.sh_offset.get(LE) > start {
            (start, size) = (section.sh_offset.get(LE), file_size(section));
        }
    }
    source::end_of(start, size)
}

fn read_header(source: Source<'_, '_>) -> Result<Header> {
    let bytes = source::read(source, 0, size_of::<Header>() as u64, "the ELF header")?;
    let header = table::<Header>(&bytes, "the ELF header")?[0];
    let (ident, machine) = (header.e_ident, header.e_machine.get(LE));
    let foreign = |what: &str| Err(Error::Foreign(what.to_owned()));
    match machine {
        elf::EM_AMDGPU => {}
        elf::EM_X86_64 => return foreign("an ELF file for x86-64"),
        elf::EM_AARCH64 => return foreign("an ELF file for AArch64"),
        190 => return foreign("an ELF file for NVIDIA GPUs"),
        _ => return foreign(&format!("an ELF file for machine {machine}")),
    }
    if (ident.class, ident.data) != (elf::ELFCLASS64, elf::ELFDATA2LSB) {
        return foreign("an ELF file that is not 64-bit little-endian");
    }
    if ident.os_abi != 64 {
        return foreign("AMD GPU code for a runtime other than HSA");
    }
    if header.e_type.get(LE) != elf::ET_DYN {
        return foreign(
            "an AMD GPU object that is not linked as a shared object (`ld.lld -shared`)",
        );
    }
    if !(2..=4).contains(&ident.abi_version) {
        return Err(Error::UnsupportedVersion(u32::from(ident.abi_version) + 2));
    }
    require!(
        ident.version == elf::EV_CURRENT,
        "the ELF version is {}",
        ident.version
    );
    let sizes = [header.e_ehsize, header.e_phentsize, header.e_shentsize];
    require!(
        sizes.map(|size| usize::from(size.get(LE)))
            == [
                size_of::<Header>(),
                size_of::<Segment>(),
                size_of::<SectionHeader>()
            ],
        "the ELF header gives wrong sizes for its own tables"
    );
    Ok(header)
}

fn section_table_extent(header: &Header) -> Result<(u64, u64)> {
    let count = header.e_shnum.get(LE).into();
    require!(
        count != 0,
        "the section headers, from which HIP sizes an image, are missing"
    );
    limits::check("sections", count, limits::SECTIONS)?;
    Ok((
        header.e_shoff.get(LE),
        count * size_of::<SectionHeader>() as u64,
    ))
}

fn read_sections<'a>(bytes: &'a [u8], header: &Header) -> Result<Vec<Section<'a>>> {
    let (offset, size) = section_table_extent(header)?;
    let what = "the section table";
    let headers: &[SectionHeader] = table(source::slice(bytes, offset, size, what)?, what)?;
    let contents = |header: &SectionHeader| {
        source::slice(
            bytes,
            header.sh_offset.get(LE),
            file_size(header),
            "a section",
        )
    };
    let names = headers
        .get(usize::from(header.e_shstrndx.get(LE)))
        .filter(|names| names.sh_type.get(LE) == elf::SHT_STRTAB)
        .ok_or_else(|| Error::Malformed("the table of section names is missing".to_owned()))?;
    let names = contents(names)?;
    headers
        .iter()
        .map(|header| {
            Ok(Section {
                name: name_at(names, header.sh_name.get(LE))?,
                header,
                bytes: contents(header)?,
            })
        })
        .collect()
}

fn read_notes<'a>(bytes: &'a [u8], align: u64, metadata: &mut Vec<&'a [u8]>) -> Result<()> {
    limits::check("bytes of notes", bytes.len() as u64, limits::METADATA_BYTES)?;
    let malformed =
        |error: object::Error| Error::Malformed(format!("a note cannot be read: {error}"));
    for note in NoteIterator::<Header>::new(LE, align, bytes).map_err(malformed)? {
        let note = note.map_err(malformed)?;
        if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
            metadata.push(note.desc());
            limits::check("metadata notes", metadata.len() as u64, limits::KERNELS)?;
        }
    }
    let total: u64 = metadata.iter().map(|note| note.len() as u64).sum();
    limits::check("bytes of notes", total, limits::METADATA_BYTES).map(drop)
}

fn file_size(section: &SectionHeader) -> u64 {
    match section.sh_type.get(LE) {
        elf::SHT_NOBITS => 0,
        _ => section.sh_size.get(LE),
    }
}

fn table<'a, T: Pod>(bytes: &'a [u8], what: &str) -> Result<&'a [T]> {
    pod::slice_from_all_bytes(bytes)
        .map_err(|()| Error::Malformed(format!("{what} ends within an entry")))
}

fn name_at(strings: &[u8], offset: u32) -> Result<&[u8]> {
    let name = strings
        .get(offset as usize..)
        .and_then(|rest| CStr::from_bytes_until_nul(rest).ok())
        .ok_or_else(|| Error::Malformed("a name runs past its string table".to_owned()))?
        .to_bytes();
    limits::check("bytes in a name", name.len() as u64, limits::NAME_BYTES)?;
    Ok(name)
}

fn is_alignment(align: u64) -> bool {
    align == 0 || align.is_power_of_two() && align <= limits::LOADED_BYTES
}

/// Whether the first range lies within the second.
fn within(start: u64, size: u64, outer_start: u64, outer_size: u64) -> bool {
    start
        .checked_sub(outer_start)
        .and_then(|skip| skip.checked_add(size))
        .is_some_and(|end| end <= outer_size)
}
