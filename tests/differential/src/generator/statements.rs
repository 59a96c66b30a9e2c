//! Bindings, small arrays and control flow.

use std::mem;

use super::{Generator, Together, Variable};
use crate::grammar;
use crate::types::{Type, pick};

impl Generator {
    /// Ends the scope of all but the first `kept` variables.
    pub(super) fn statements(&mut self, count: usize, nesting: u32, kept: usize) -> String {
        let mut text: String = (0..count).map(|_| self.statement(nesting) + "\n").collect();
        for Variable { name, len, .. } in self.variables.split_off(kept) {
            let word = self.rng.usize(..4);
            text += &match len {
                Some(_) => {
                    format!("for element in {name} {{ see(&mut seen[{word}], element); }}\n")
                }
                None => format!("see(&mut seen[{word}], {name});\n"),
            };
        }
        text
    }

    /// A block that only some threads may enter.
    fn block(&mut self, nesting: u32) -> String {
        self.block_of(Together::Thread, nesting)
    }

    pub(super) fn block_of(&mut self, together: Together, nesting: u32) -> String {
        let count = self.rng.usize(1..=self.mix.statements_in_block);
        let outside = mem::replace(&mut self.together, together);
        let statements = self.statements(count, nesting - 1, self.variables.len());
        self.together = outside;
        format!("{{\n{statements}}}")
    }

    fn statement(&mut self, nesting: u32) -> String {
        if self.together != Together::Thread && self.chance(self.mix.collectives) {
            return self.collective(nesting);
        }
        if !self.regions.is_empty() && self.chance(self.mix.accesses) {
            return self.access();
        }
        match self.rng.u8(..if nesting == 0 { 14 } else { 19 }) {
            0..4 => self.binding(),
            4..8 => match self.variable(|variable| variable.len.is_none()) {
                Some(Variable { name, element, .. }) => {
                    let value = self.expression(element, 2);
                    format!(
                        "{name} = {value}; see(&mut seen[{}], {name});",
                        self.rng.usize(..4)
                    )
                }
                None => self.binding(),
            },
            8 => self.array(),
            9..12 => match self.variable(|variable| variable.len.is_some()) {
                Some(array) => self.array_statement(array),
                None => self.binding(),
            },
            12 | 13 => self.jump(),
            14 => format!(
                "if {} {}",
                self.expression(Type::Bool, 2),
                self.block(nesting)
            ),
            15 => format!(
                "if {} {} else {}",
                self.expression(Type::Bool, 2),
                self.block(nesting),
                self.block(nesting)
            ),
            16 => {
                let selector = self.fill("«I» as u8 % 8", Type::Bool, 1);
                let arms = pick(
                    &mut self.rng,
                    &[["0", "1", "2", "_"], ["1 | 4", "2..=3", "7", "_"]],
                );
                let arms = arms.map(|pattern| format!("{pattern} => {}\n", self.block(1)));
                format!("match {selector} {{\n{}}}", arms.concat())
            }
            _ => self.repetition(nesting),
        }
    }

    pub(super) fn binding(&mut self) -> String {
        let element = if self.rng.u8(..8) == 0 {
            Type::Bool
        } else {
            self.number()
        };
        let depth = self.rng.u32(1..=self.mix.depth);
        let value = self.expression(element, depth);
        format!(
            "let mut {}: {element} = {value};",
            self.declare(element, None)
        )
    }

    fn array(&mut self) -> String {
        let (element, len) = (self.number(), pick(&mut self.rng, self.mix.array_lengths));
        let index = self.declare(Type::Unsigned(32), None);
        let value = self.fill("«T»", element, 2);
        self.variables.pop();
        let name = self.declare(element, Some(len));
        let step = if let Type::Float(_) = element {
            format!("+ i as {element}")
        } else {
            format!("^ i as {element}")
        };
        format!(
            "let mut {name}: [{element}; {len}] = core::array::from_fn(|i| {{ let {index} = i as u32; ({value}) {step} }});"
        )
    }

    fn array_statement(&mut self, Variable { name, element, .. }: Variable) -> String {
        if self.rng.u8(..3) > 0 {
            let form = pick(&mut self.rng, grammar::ARRAY);
            return format!(
                "{name} = {{ let mut a = {name}; {} a }};",
                self.fill(form, element, 1)
            );
        }
        // One operation on every element is what LLVM turns into packed instructions.
        let each = self.declare(element, None);
        let forms: &[&str] = match element {
            Type::Float(_) => &["e «+;-;*» «T»", "e.mul_add(«T», «T»)", "e * e"],
            _ => &[
                "e.«wrapping_add;wrapping_sub;wrapping_mul;saturating_add;saturating_sub;min;max»(«T»)",
                "e «<<;>>» «#T»",
            ],
        };
        let form = pick(&mut self.rng, forms);
        let value = self.fill(form, element, 0);
        self.variables.pop();
        format!("{name} = {name}.map(|e| {{ let {each} = e; {value} }});")
    }

    fn jump(&mut self) -> String {
        let jump = match self.rng.choice(&self.loops) {
            Some(label) => format!("{} {label}", pick(&mut self.rng, &["break", "continue"])),
            None if self.mix.collectives == 0 && self.rng.u8(..4) == 0 => "return seen".to_owned(),
            None => return self.binding(),
        };
        // Most lanes must go on, or the rest of the function would not be tested.
        format!(
            "if {} {{ {jump}; }}",
            self.fill("«bool» && «I» & 3 == 1", Type::Bool, 1)
        )
    }

    fn repetition(&mut self, nesting: u32) -> String {
        let (label, fuel) = (self.name("'l"), self.name("fuel"));
        let count = self.fill("«u32» % «3;5;8»", Type::Bool, 1);
        let condition = self.expression(Type::Bool, 1);
        let counter = self.declare(Type::Unsigned(32), None);
        self.loops.push(label.clone());
        let body = self.block(nesting);
        self.loops.pop();
        self.variables.pop();
        let step = format!("let mut {counter} = {fuel};");
        match self.rng.u8(..4) {
            0 => format!(
                "{label}: for {fuel} in 0..{}_u32 {{ {step} {body} }}",
                self.rng.u8(2..5)
            ),
            1 => format!("{label}: for {fuel} in (0..({count})).rev() {{ {step} {body} }}"),
            2 => format!("{label}: for {fuel} in 0..=({count}) {{ {step} {body} }}"),
            _ => format!(
                "let mut {fuel} = 6_u32; {label}: while {fuel} > 0 && {condition} {{ {fuel} -= 1; {step} {body} }}"
            ),
        }
    }
}
