//! Source lines, from a code object's line tables.

use std::collections::HashMap;

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use goblin::elf::Elf;

/// The DWARF sections by name. They are parsed only for a finding or a profile.
#[derive(Default)]
pub(super) struct Lines(HashMap<String, Box<[u8]>>);

impl Lines {
    pub(super) fn of(elf: &Elf, bytes: &[u8]) -> Self {
        let sections = elf.section_headers.iter().filter_map(|section| {
            let name = elf.shdr_strtab.get_at(section.sh_name);
            let name = name.filter(|name| name.starts_with(".debug_"))?;
            let contents = bytes.get(section.file_range()?)?;
            Some((name.to_owned(), contents.into()))
        });
        Self(sections.collect())
    }

    /// `file:line:column` of an instruction.
    pub(super) fn find(&self, address: u64) -> Option<String> {
        let Place { file, line, column } = self.find_all([address]).pop()??;
        Some(match column {
            0 => format!("{file}:{line}"),
            _ => format!("{file}:{line}:{column}"),
        })
    }

    /// The place of each instruction. Where library code was inlined, it is the caller's.
    pub(super) fn find_all(&self, addresses: impl IntoIterator<Item = u64>) -> Vec<Option<Place>> {
        let dwarf = Dwarf::load(|section| {
            let bytes = self.0.get(section.name()).map_or(&[][..], |bytes| bytes);
            Ok::<_, ()>(EndianSlice::new(bytes, LittleEndian))
        });
        let context = dwarf.ok().and_then(|dwarf| Context::from_dwarf(dwarf).ok());
        let find = |address| {
            let mut frames = context
                .as_ref()?
                .find_frames(address)
                .skip_all_loads()
                .ok()?;
            let places = std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| {
                let place = frame.location?;
                Some((place.file?, place.line?, place.column.unwrap_or(0)))
            });
            let (file, line, column) = places.min_by_key(|(file, ..)| is_library(file))?;
            let file = file.to_owned();
            Some(Place { file, line, column })
        };
        addresses.into_iter().map(find).collect()
    }
}

/// A place in the source. The column is 0 if it is not known.
pub(super) struct Place {
    pub(super) file: String,
    pub(super) line: u32,
    column: u32,
}

/// Whether a file belongs to `core` or `redwave-device`.
fn is_library(file: &str) -> bool {
    let folders = ["/library/core/", "/redwave-device-", "/device/src/"];
    let file = format!("/{file}");
    folders.iter().any(|folder| file.contains(folder))
}
