//! What threads do together: wave and block operations, the phases of shared memory, and branches and
//! loops that a whole wave or block takes alike.

use std::mem;

use super::memory::{Access, Region};
use super::{Generator, Together};
use crate::case::Parameter;
use crate::grammar::collectives as forms;
use crate::types::{Type, pick};

impl Generator {
    pub(super) fn collective(&mut self, nesting: u32) -> String {
        let is_block = self.together == Together::Block;
        if is_block
            && nesting > 0
            && self.chance(60)
            && let Some(shared) = self.shared.take()
        {
            let text = self.phases(&shared, nesting);
            self.shared = Some(shared);
            return text;
        }
        if nesting > 0 && self.chance(20) {
            let (together, heads) = if is_block && self.rng.bool() {
                (Together::Block, forms::BLOCK_CONTROL)
            } else {
                (Together::Wave, forms::WAVE_CONTROL)
            };
            let head = pick(&mut self.rng, heads);
            let (head, tail) = head.split_once("BODY").expect(head);
            let head = self.fill(head, Type::Bool, 1);
            return format!("{head}{}{tail}", self.block_of(together, nesting));
        }
        let group = if is_block && self.chance(35) {
            "block"
        } else {
            "wave"
        };
        self.operation(group)
    }

    fn operation(&mut self, group: &str) -> String {
        let element = self.element();
        let forms = match (group, self.rng.u8(..10)) {
            ("wave", 0..3) => forms::EXCHANGE,
            ("wave", 3..6) => forms::VOTE,
            ("block", 0) => return "block::barrier().await;".to_owned(),
            _ if element.is_float() => forms::COMBINE_FLOATS,
            _ => forms::COMBINE_INTEGERS,
        };
        let scan = if group == "block" && self.chance(25) {
            "scan_waves"
        } else {
            "scan"
        };
        let form = pick(&mut self.rng, forms)
            .replace("GROUP", group)
            .replace("SCAN", scan);
        let value = self.fill(&form, element, 1);
        format!(
            "let mut {}: {element} = {value};",
            self.declare(element, None)
        )
    }

    /// Takes the shared array from blank to blank.
    fn phases(&mut self, shared: &Parameter, nesting: u32) -> String {
        let Parameter {
            name: blank,
            element,
            len,
            ..
        } = shared.clone();
        let is_atomic = element.bits() >= 32 && self.chance(60);
        let name = self.name("s");
        let region = Region {
            name: name.clone(),
            element,
            len,
            access: Access::Read,
        };
        let first = self.apply(if is_atomic { "EXACT" } else { "«T»" }, &region, 0);
        let step = if element.is_float() { "+" } else { "^" };
        let filled = format!("{blank}.fill(|i| {first} {step} i as {element})");

        let mut text = if is_atomic {
            let mut text = format!("let {name} = block::sync({filled}.then_atomic()).await;\n");
            if len.is_multiple_of(self.block_size) && self.rng.bool() {
                text += &self.own_atomics(&name, element, len / self.block_size, "thread::index()");
            } else {
                self.common_atomics(name.clone(), element, len - 1);
            }
            text + &self.phase(nesting) + &format!("let {name} = block::sync({name}).await;\n")
        } else {
            format!("let {name} = block::sync({filled}).await;\n")
        };
        if is_atomic {
            text += &self.apply(forms::SEE_SHARED, &region, 0);
        }
        self.regions.push(region);
        text + &self.phase(nesting) + &format!("{blank} = block::sync({name}).await;")
    }

    /// A block of statements that mostly use the latest region, whose scope ends with them.
    fn phase(&mut self, nesting: u32) -> String {
        let collectives = mem::replace(&mut self.mix.collectives, 10);
        let text = self.block_of(Together::Block, nesting);
        self.mix.collectives = collectives;
        self.regions.pop();
        text + "\n"
    }
}
