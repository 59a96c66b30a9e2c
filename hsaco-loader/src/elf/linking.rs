//! The tables that a loader follows: symbols, relocations and the dynamic section.

use object::LittleEndian as LE;
use object::elf;
use object::pod::Pod;

use super::{Elf, Section, name_at, table, within};
use crate::error::require;
use crate::{Error, Result, limits};

type RawSymbol = elf::Sym64<LE>;

/// An exported symbol that lies within a loaded section.
pub(crate) struct Symbol<'a> {
    pub(crate) name: &'a str,
    pub(crate) address: u64,
    pub(crate) size: u64,
    /// One of the `STT_` constants.
    pub(crate) kind: u8,
}

impl<'a> Elf<'a> {
    /// Checks every table, and returns the dynamic symbols that the code object defines.
    pub(crate) fn check_linking(&self) -> Result<Vec<Symbol<'a>>> {
        require!(
            self.sections_of(elf::SHT_DYNSYM).count() == 1,
            "the code object needs exactly one dynamic symbol table"
        );
        let mut name_bytes = 0;
        let mut exported = Vec::new();
        for section in &self.sections {
            match section.header.sh_type.get(LE) {
                elf::SHT_DYNSYM => exported = self.symbols(section, &mut name_bytes)?,
                elf::SHT_SYMTAB => drop(self.symbols(section, &mut name_bytes)?),
                elf::SHT_RELA => self.check_relocations(section)?,
                elf::SHT_DYNAMIC => self.check_dynamic(section)?,
                elf::SHT_REL => {
                    return Err(Error::Malformed(
                        "relocations without addends are not supported".to_owned(),
                    ));
                }
                _ => {}
            }
        }
        Ok(exported)
    }

    fn linked(&self, section: &Section<'a>, kinds: &[u32]) -> Result<&Section<'a>> {
        self.sections
            .get(section.header.sh_link.get(LE) as usize)
            .filter(|linked| kinds.contains(&linked.header.sh_type.get(LE)))
            .ok_or_else(|| {
                let name = section.name.escape_ascii();
                Error::Malformed(format!(
                    "section `{name}` links to the wrong kind of section"
                ))
            })
    }

    fn symbols(&self, section: &Section<'a>, name_bytes: &mut u64) -> Result<Vec<Symbol<'a>>> {
        let names = self.linked(section, &[elf::SHT_STRTAB])?.bytes;
        let mut defined = Vec::new();
        for symbol in entries::<RawSymbol>(section)? {
            let name = name_at(names, symbol.st_name.get(LE))?;
            *name_bytes += name.len() as u64;
            limits::check(
                "bytes of symbol names",
                *name_bytes,
                limits::ALL_NAMES_BYTES,
            )?;
            let name = str::from_utf8(name)
                .map_err(|_| Error::Malformed("a symbol's name is not UTF-8".to_owned()))?;
            let index = symbol.st_shndx.get(LE);
            if matches!(index, elf::SHN_UNDEF | elf::SHN_ABS) {
                continue;
            }
            let home = self.sections.get(usize::from(index)).ok_or_else(|| {
                Error::Malformed(format!(
                    "symbol `{name}` is in a section that does not exist"
                ))
            })?;
            let (address, size) = (symbol.st_value.get(LE), symbol.st_size.get(LE));
            let kind = symbol.st_type();
            if matches!(kind, elf::STT_OBJECT | elf::STT_FUNC) {
                require!(
                    within(
                        address,
                        size,
                        home.header.sh_addr.get(LE),
                        home.header.sh_size.get(LE)
                    ),
                    "symbol `{name}` is outside its section"
                );
                if home.header.sh_flags.get(LE) & u64::from(elf::SHF_ALLOC) != 0 {
                    defined.push(Symbol {
                        name,
                        address,
                        size,
                        kind,
                    });
                }
            }
        }
        Ok(defined)
    }

    fn check_relocations(&self, section: &Section<'a>) -> Result<()> {
        let symbols =
            entries::<RawSymbol>(self.linked(section, &[elf::SHT_DYNSYM, elf::SHT_SYMTAB])?)?;
        let target = section.header.sh_info.get(LE) as usize;
        require!(
            target < self.sections.len(),
            "relocations apply to a section that does not exist"
        );
        // Only dynamic relocations are applied at load. `--emit-relocs` leaves others, each with a target section.
        let dynamic = target == 0;
        for relocation in entries::<elf::Rela64<LE>>(section)? {
            let address = relocation.r_offset.get(LE);
            require!(
                (relocation.r_sym(LE, false) as usize) < symbols.len(),
                "the relocation at {address:#x} names a symbol that does not exist"
            );
            if dynamic {
                let kind = relocation.r_type(LE, false);
                let width = dynamic_relocation_width(kind).ok_or_else(|| {
                    Error::Malformed(format!(
                        "the relocation at {address:#x} has the unknown type {kind}"
                    ))
                })?;
                require!(
                    self.is_loaded(address, width),
                    "the relocation at {address:#x} is outside the loaded segments"
                );
            }
        }
        Ok(())
    }

    fn check_dynamic(&self, section: &Section<'a>) -> Result<()> {
        let entries = entries::<elf::Dyn64<LE>>(section)?;
        let value = |tag: u32| {
            let entry = entries
                .iter()
                .find(|entry| entry.d_tag.get(LE) == u64::from(tag))?;
            Some(entry.d_val.get(LE))
        };
        require!(
            value(elf::DT_NULL).is_some(),
            "the dynamic section has no end"
        );
        // A loader that starts from here must arrive at the tables that were checked.
        for (tag, size_tag, kind) in [
            (elf::DT_SYMTAB, None, elf::SHT_DYNSYM),
            (elf::DT_STRTAB, Some(elf::DT_STRSZ), elf::SHT_STRTAB),
            (elf::DT_RELA, Some(elf::DT_RELASZ), elf::SHT_RELA),
        ] {
            let Some(address) = value(tag) else { continue };
            let size = size_tag.and_then(value);
            require!(
                self.sections_of(kind).any(|section| {
                    section.header.sh_addr.get(LE) == address
                        && size.is_none_or(|size| size == section.header.sh_size.get(LE))
                }),
                "the dynamic section and the section table disagree about the table at {address:#x}"
            );
        }
        Ok(())
    }
}

fn entries<'a, T: Pod>(section: &Section<'a>) -> Result<&'a [T]> {
    let what = format!("section `{}`", section.name.escape_ascii());
    require!(
        section.header.sh_entsize.get(LE) == size_of::<T>() as u64,
        "{what} has the wrong entry size"
    );
    table(section.bytes, &what)
}

/// The bytes that a relocation writes, for the types that ROCm's loader applies.
fn dynamic_relocation_width(kind: u32) -> Option<u64> {
    const ABS32_LO: u32 = 1;
    const ABS32_HI: u32 = 2;
    const ABS64: u32 = 3;
    const ABS32: u32 = 6;
    const RELATIVE64: u32 = 13;
    match kind {
        ABS32_LO | ABS32_HI | ABS32 => Some(4),
        ABS64 | RELATIVE64 => Some(8),
        _ => None,
    }
}
