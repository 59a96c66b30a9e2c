//! Arrays in global, shared and private memory, and the accesses to them that have one right result.

use super::{Generator, Subject};
use crate::case::{Memory, Parameter};
use crate::grammar::memory as forms;
use crate::types::{Type, pick};

/// An array that is in scope.
#[derive(Clone)]
pub(super) struct Region {
    pub(super) name: String,
    pub(super) element: Type,
    pub(super) len: usize,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// Atomics that only this thread uses.
    OwnAtomics,
    /// Atomics that all threads update in one way, whose order does not matter, by these forms. A
    /// further element after the last may keep a tally.
    CommonAtomics(forms::Update, &'static [&'static str]),
}

/// These favour the ranges of narrow integers.
const SHORT: &[usize] = &[2, 3, 4, 5, 8, 8, 12, 16];
const LONG: &[usize] = &[33, 100, 256, 256, 256, 257, 300, 512];

impl Generator {
    /// Gives the function its arrays. Returns the code that it must start and end with.
    pub(super) fn regions(&mut self, subject: Subject) -> (String, String) {
        let (mut opening, mut closing) = (String::new(), String::new());
        let (count, choices) = match subject {
            Subject::Methods => (1, 0..6),
            Subject::Memory => (self.rng.u8(1..3), 0..10),
            // A thread takes its output in a branch, where it could not wait for the others.
            Subject::Collectives => (self.rng.u8(..4) / 3, 4..10),
        };
        for _ in 0..count {
            match self.rng.u8(choices.clone()) {
                0 | 1 => self.output(),
                2 | 3 => self.private(&mut opening, &mut closing),
                4..7 => self.table(),
                _ => opening += &self.global_atomics(),
            }
        }
        if subject == Subject::Collectives && self.rng.bool() {
            let element = if self.rng.bool() {
                self.element()
            } else {
                self.atomic_element()
            };
            let own = self.block_size * pick(&mut self.rng, &[1, 2, 4]);
            let len = pick(&mut self.rng, &[own, own, 40, 256, 257, 300]);
            self.shared = Some(self.parameter(Memory::Shared, element, len));
        }
        (opening, closing)
    }

    /// A number of at most 64 bits.
    pub(super) fn element(&mut self) -> Type {
        let number = self.number();
        if number.bits() > 64 {
            Type::Signed(16)
        } else {
            number
        }
    }

    fn atomic_element(&mut self) -> Type {
        let bits = pick(&mut self.rng, &[32, 32, 64]);
        pick(
            &mut self.rng,
            &[
                Type::Unsigned,
                Type::Unsigned,
                Type::Signed,
                Type::Signed,
                Type::Float,
            ],
        )(bits)
    }

    fn parameter(&mut self, memory: Memory, element: Type, len: usize) -> Parameter {
        let name = self.name("p");
        let parameter = Parameter {
            name,
            memory,
            element,
            len,
        };
        self.parameters.push(parameter.clone());
        parameter
    }

    /// Declares a variable that is loaded as it is. LLVM turns arithmetic on a field of a word into
    /// arithmetic on the word, so its passes never see that in a narrow type.
    pub(super) fn narrow_input(&mut self, element: Type, is_uniform: bool) -> String {
        let (index, len) = if is_uniform {
            ("block::index", self.blocks())
        } else {
            ("thread::global_index", self.blocks() * self.block_size)
        };
        let array = self.parameter(Memory::Input, element, len).name;
        format!(
            "let mut {} = {array}[{index}().min({})];\n",
            self.declare(element, None),
            len - 1
        )
    }

    fn table(&mut self) {
        let element = self.element();
        let len = if self.chance(10) {
            1 << 16
        } else {
            pick(&mut self.rng, LONG)
        };
        let name = self.parameter(Memory::Input, element, len).name;
        self.regions.push(Region {
            name,
            element,
            len,
            access: Access::Read,
        });
    }

    /// Each thread has a copy, so only arrays of narrow elements are long.
    fn own_length(&mut self, element: Type, most_bytes: usize) -> usize {
        let long = pick(&mut self.rng, LONG);
        let fits = long * element.bits() as usize <= 8 * most_bytes;
        if fits && self.chance(70) {
            long
        } else {
            pick(&mut self.rng, SHORT)
        }
    }

    fn output(&mut self) {
        let element = self.element();
        let len = self.own_length(element, 1024);
        let name = self.parameter(Memory::Output, element, len).name;
        self.regions.push(Region {
            name,
            element,
            len,
            access: Access::Write,
        });
    }

    fn private(&mut self, opening: &mut String, closing: &mut String) {
        let element = self.element();
        let (name, len) = (self.name("a"), self.own_length(element, 512));
        let region = Region {
            name,
            element,
            len,
            access: Access::Write,
        };
        let [start, end] = if len <= 8 {
            forms::SHORT_PRIVATE
        } else {
            forms::LONG_PRIVATE
        };
        *opening += &self.apply(start, &region, 0);
        *closing += &self.apply(end, &region, 0);
        self.regions.push(region);
    }

    fn global_atomics(&mut self) -> String {
        let element = self.atomic_element();
        if self.rng.bool() {
            let (len, threads) = (
                self.own_length(element, 1024),
                self.blocks() * self.block_size,
            );
            let all = self.parameter(Memory::Atomics, element, len * threads).name;
            return self.own_atomics(
                &all,
                element,
                len,
                &format!("thread::global_index().min({threads} - 1)"),
            );
        }
        let len = pick(&mut self.rng, &[1, 4, 33, 256, 300]);
        let name = self.parameter(Memory::Atomics, element, len + 1).name;
        self.common_atomics(name, element, len);
        String::new()
    }

    /// Brings into scope the part of `all` that has this `number`.
    pub(super) fn own_atomics(
        &mut self,
        all: &str,
        element: Type,
        len: usize,
        number: &str,
    ) -> String {
        let name = self.name("own");
        let text = format!("let {name} = &{all}.as_chunks::<{len}>().0[{number}];\n");
        self.regions.push(Region {
            name,
            element,
            len,
            access: Access::OwnAtomics,
        });
        text
    }

    pub(super) fn common_atomics(&mut self, name: String, element: Type, len: usize) {
        let updates = if element.is_float() {
            forms::FLOAT_UPDATES
        } else {
            forms::INTEGER_UPDATES
        };
        let is_tallied = !element.is_float() && self.chance(40);
        let statements = if is_tallied {
            forms::TALLIED_UPDATE
        } else {
            forms::UPDATE
        };
        let access = Access::CommonAtomics(pick(&mut self.rng, updates), statements);
        self.regions.push(Region {
            name,
            element,
            len,
            access,
        });
    }

    /// An expression that reads a region, if there is one whose contents are known.
    pub(super) fn load(&mut self, wanted: Type, depth: u32) -> Option<String> {
        let region = self.rng.choice(&self.regions)?.clone();
        let value = self.read(&region, depth)?;
        Some(self.convert(format!("({value})"), region.element, wanted))
    }

    fn read(&mut self, region: &Region, depth: u32) -> Option<String> {
        let form = match region.access {
            Access::CommonAtomics(..) => return None,
            Access::OwnAtomics => "$[«@LEN»].load()".to_owned(),
            _ if !self.chance(self.mix.runs) => pick(&mut self.rng, forms::LOAD).to_owned(),
            _ => {
                let integers = !region.element.is_float() && self.rng.bool();
                let form = pick(
                    &mut self.rng,
                    if integers {
                        forms::READ_INTEGERS
                    } else {
                        forms::READ_RUN
                    },
                );
                self.on_run(region, "", form)
            }
        };
        Some(self.apply(&form, region, depth))
    }

    /// Gives `form` its `k` and `n`, and as `s` all of a short region or a few of a long one's elements.
    fn on_run(&mut self, region: &Region, suffix: &str, form: &str) -> String {
        let borrow = if suffix.is_empty() { "&" } else { "&mut " };
        let slice = if region.len <= 5 && self.rng.bool() {
            format!("{borrow}$[..]")
        } else {
            let len = pick(&mut self.rng, &["«u8» & 7", "«u8» % 11", "«2;3;4»"]);
            format!(
                "{{ let (start, len) = («@LEN», {len}); window{suffix}({borrow}$[..], start, len) }}"
            )
        };
        let run = self.apply(
            &format!("let (k, n) = («T», «u8» as usize % 4); let s = {slice};"),
            region,
            0,
        );
        format!("{{ {run} {form} }}")
    }

    /// A statement on one of the regions.
    pub(super) fn access(&mut self) -> String {
        // The latest is a phase of the shared array, if one is open.
        let first = if self.rng.bool() {
            self.regions.len() - 1
        } else {
            0
        };
        let region = self.regions[self.rng.usize(first..self.regions.len())].clone();
        let (element, is_float) = (region.element, region.element.is_float());
        let value = match region.access {
            Access::CommonAtomics(update, statements) => {
                let form = pick(&mut self.rng, statements);
                let form = form
                    .replace("UPDATE", update.method)
                    .replace("NEW", update.result);
                return self.apply(&form, &region, 1);
            }
            Access::OwnAtomics => {
                let bitwise = !is_float && self.chance(25);
                let form = pick(
                    &mut self.rng,
                    if bitwise {
                        forms::OWN_BITWISE
                    } else {
                        forms::OWN_ATOMIC
                    },
                );
                self.apply(form, &region, 1)
            }
            Access::Write if self.chance(65) => return self.write(&region),
            _ => self
                .read(&region, 1)
                .expect("only common atomics cannot be read"),
        };
        format!(
            "let mut {}: {element} = {value};",
            self.declare(element, None)
        )
    }

    fn write(&mut self, region: &Region) -> String {
        let form = if self.chance(self.mix.runs) {
            let integers = !region.element.is_float() && self.chance(30);
            let form = pick(
                &mut self.rng,
                if integers {
                    forms::WRITE_INTEGERS
                } else {
                    forms::WRITE_RUN
                },
            );
            self.on_run(region, "_mut", form)
        } else {
            pick(&mut self.rng, forms::STORE).to_owned()
        };
        self.apply(&form, region, 1)
    }

    /// Fills one of the forms of `grammar::memory`.
    pub(super) fn apply(&mut self, form: &str, region: &Region, depth: u32) -> String {
        let (exact, combine) = if region.element.is_float() {
            ("((«i8» >> 3) as «:T»)", "«+;-;*»")
        } else {
            ("«T»", "«^;|;&»")
        };
        let form = (form.replace('$', &region.name))
            .replace("LEN", &region.len.to_string())
            .replace("EXACT", exact)
            .replace("COMBINE", combine);
        self.fill(&form, region.element, depth)
    }
}
