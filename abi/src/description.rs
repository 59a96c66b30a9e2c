//! How `#[kernel]` describes a kernel to the builder and to the host.

use core::mem::offset_of;

use crate::ParameterKind;

/// The variable in which the build script tells `#[kernel]` the launchers' names, where functions
/// in several modules share one. Its value is `key=name`, with commas between.
pub const KERNEL_NAMES: &str = "REDWAVE_KERNEL_NAMES";

/// A parameter's name is cut to this. Only messages show it.
const NAME_BYTES: usize = 64;

/// What a parameter of a kernel's function is passed as.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// One parameter of the signature data.
    Leaf(Leaf),
    /// Several, in order, as for a struct's fields. Each adds its name to the whole's.
    Fields(&'static [(&'static str, Part)]),
    /// So many of one, whose names end in their numbers.
    Repeated(Leaf, usize),
}

/// One parameter of the signature data, without its name.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    /// How it is passed.
    pub kind: ParameterKind,
    /// The size of the value or of one element. For [`ParameterKind::Shared`], of the whole array.
    pub size: usize,
    /// The alignment of the value or of one element.
    pub align: usize,
    /// For elements that have invalid bit patterns, a hash of their type's definition. Otherwise 0.
    pub definition: u64,
}

/// The static that `#[kernel]` exports for each kernel of `N` parameters. Its
/// [symbol](crate::symbol) holds its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Description<const N: usize> {
    /// A hash of the kernel's source.
    pub fingerprint: u64,
    /// The declared block size, with 0 for each axis that is left out.
    pub block: [u64; 3],
    /// 1 if a product may fuse with a sum, and otherwise 0.
    pub contract: u64,
    /// The bytes of stack that each thread has for recursion.
    pub stack: u64,
    /// How many blocks a multiprocessor should have the registers for, or 0.
    pub min_blocks: u64,
    /// The parameters, in order.
    pub parameters: [ParameterDescription; N],
}

/// One parameter in a [`Description`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ParameterDescription {
    /// The number of its [`ParameterKind`].
    pub kind: u64,
    /// As in a [`Leaf`].
    pub size: u64,
    /// As in a [`Leaf`].
    pub align: u64,
    /// Its name, padded with zeros.
    pub name: [u8; NAME_BYTES],
}

/// One step of FNV-1a, on a word.
pub const fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(29)
}

/// Kernels are described at compile time, so these have loops in place of iterators.
impl Part {
    /// How many leaves it has.
    pub const fn count(&self) -> usize {
        match self {
            Self::Leaf(_) => 1,
            Self::Repeated(_, count) => *count,
            Self::Fields([]) => 0,
            Self::Fields([(_, first), rest @ ..]) => first.count() + Self::Fields(rest).count(),
        }
    }

    /// `source`, mixed with the definition of each leaf that has one.
    pub const fn fingerprint(&self, source: u64) -> u64 {
        let (mut hash, mut index) = (source, 0);
        while index < self.count() {
            if let definition @ 1.. = self.leaf(index, Name::EMPTY).0.definition {
                hash = mix(hash, definition);
            }
            index += 1;
        }
        hash
    }

    /// Its leaves, of which there must be `N`.
    pub const fn leaves<const N: usize>(&self) -> [Leaf; N] {
        assert!(N == self.count());
        let nothing = Leaf {
            kind: ParameterKind::Value,
            size: 0,
            align: 1,
            definition: 0,
        };
        let (mut leaves, mut index) = ([nothing; N], 0);
        while index < N {
            leaves[index] = self.leaf(index, Name::EMPTY).0;
            index += 1;
        }
        leaves
    }

    /// The same, as the builder reads them.
    pub const fn described<const N: usize>(&self) -> [ParameterDescription; N] {
        assert!(N == self.count());
        let nothing = ParameterDescription {
            kind: 0,
            size: 0,
            align: 0,
            name: Name::EMPTY.bytes,
        };
        let (mut all, mut index) = ([nothing; N], 0);
        while index < N {
            let (leaf, name) = self.leaf(index, Name::EMPTY);
            all[index] = ParameterDescription {
                kind: leaf.kind as u64,
                size: leaf.size as u64,
                align: leaf.align as u64,
                name: name.bytes,
            };
            index += 1;
        }
        all
    }

    const fn leaf(&self, mut index: usize, name: Name) -> (Leaf, Name) {
        let mut fields = match *self {
            Self::Leaf(leaf) => return (leaf, name),
            Self::Repeated(leaf, _) => return (leaf, name.then(&[b'0' + (index % 10) as u8])),
            Self::Fields(fields) => fields,
        };
        while let [(field, part), rest @ ..] = fields {
            if index < part.count() {
                return part.leaf(index, name.then(field.as_bytes()));
            }
            (index, fields) = (index - part.count(), rest);
        }
        panic!("no such leaf")
    }
}

struct Name {
    bytes: [u8; NAME_BYTES],
    len: usize,
}

impl Name {
    const EMPTY: Self = Self {
        bytes: [0; NAME_BYTES],
        len: 0,
    };

    /// Appends `field`, after a dot unless one of the two is empty.
    const fn then(self, field: &[u8]) -> Self {
        match self.len == 0 || field.is_empty() {
            true => self.append(field),
            false => self.append(b".").append(field),
        }
    }

    const fn append(mut self, mut text: &[u8]) -> Self {
        while let ([byte, rest @ ..], true) = (text, self.len < NAME_BYTES) {
            self.bytes[self.len] = *byte;
            (self.len, text) = (self.len + 1, rest);
        }
        self
    }
}

impl ParameterDescription {
    /// Its name, up to the last whole character.
    pub fn name(&self) -> &str {
        let text = self.name.utf8_chunks().next();
        text.map_or("", |text| text.valid().trim_end_matches('\0'))
    }
}

impl Description<0> {
    /// That of the template's instance whose own text has the hash `text`.
    pub const fn instance(self, text: u64) -> Self {
        Self {
            fingerprint: mix(self.fingerprint, text),
            ..self
        }
    }

    /// The same with the `N` leaves of `parameters`.
    pub const fn with<const N: usize>(self, parameters: &Part) -> Description<N> {
        Description {
            fingerprint: parameters.fingerprint(self.fingerprint),
            block: self.block,
            contract: self.contract,
            stack: self.stack,
            min_blocks: self.min_blocks,
            parameters: parameters.described(),
        }
    }

    /// Reads the bytes of a description of any length, and gives its parameters apart.
    pub fn read(bytes: &[u8]) -> Option<(Self, impl Iterator<Item = ParameterDescription>)> {
        let (header, parameters) = bytes.split_at_checked(offset_of!(Self, parameters))?;
        let description = Self {
            fingerprint: word(header, offset_of!(Self, fingerprint)),
            block: [0, 1, 2].map(|axis| word(header, offset_of!(Self, block) + 8 * axis)),
            contract: word(header, offset_of!(Self, contract)),
            stack: word(header, offset_of!(Self, stack)),
            min_blocks: word(header, offset_of!(Self, min_blocks)),
            parameters: [],
        };
        let parameters = parameters.chunks_exact(size_of::<ParameterDescription>());
        let parameter = |bytes| ParameterDescription {
            kind: word(bytes, offset_of!(ParameterDescription, kind)),
            size: word(bytes, offset_of!(ParameterDescription, size)),
            align: word(bytes, offset_of!(ParameterDescription, align)),
            name: array(bytes, offset_of!(ParameterDescription, name)),
        };
        (parameters.remainder().is_empty()).then(|| (description, parameters.map(parameter)))
    }
}

fn word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(array(bytes, offset))
}

fn array<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    core::array::from_fn(|index| bytes[offset + index])
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORD: Leaf = Leaf {
        kind: ParameterKind::Slice,
        size: 4,
        align: 4,
        definition: 0,
    };

    #[test]
    fn a_description_is_read_whole_or_not_at_all() {
        let mut words = [0_u64; 18];
        words[..11].copy_from_slice(&[7, 64, 4, 0, 1, 512, 3, 1, 12, 4, b'x'.into()]);
        let words = words.map(u64::to_le_bytes);
        let bytes = words.as_flattened();
        assert_eq!(bytes.len(), size_of::<Description<1>>());

        let (it, mut parameters) = Description::read(bytes).unwrap();
        let header = (
            it.fingerprint,
            it.block,
            it.contract,
            it.stack,
            it.min_blocks,
        );
        assert_eq!(header, (7, [64, 4, 0], 1, 512, 3));
        let x = parameters.next().unwrap();
        assert_eq!((x.kind, x.size, x.align, x.name()), (1, 12, 4, "x"));
        for cut in [8, bytes.len() - 8] {
            assert!(Description::read(&bytes[..cut]).is_none());
        }
    }

    #[test]
    fn leaves_are_named_by_their_paths() {
        const VIEW: Part =
            Part::Fields(&[("", Part::Leaf(WORD)), ("shape", Part::Repeated(WORD, 2))]);
        const ALL: Part =
            Part::Fields(&[("a", Part::Fields(&[("u", VIEW)])), ("b", Part::Leaf(WORD))]);
        let described = ALL.described::<{ ALL.count() }>();
        let names = described.each_ref().map(ParameterDescription::name);
        assert_eq!(names, ["a.u", "a.u.shape.0", "a.u.shape.1", "b"]);
    }

    #[test]
    fn only_a_definition_changes_the_fingerprint() {
        let with = |definition| Part::Leaf(Leaf { definition, ..WORD }).fingerprint(7);
        assert_eq!(with(0), 7);
        assert!(with(1) != 7 && with(1) != with(2));
    }
}
