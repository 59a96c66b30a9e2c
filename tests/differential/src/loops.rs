//! Writes a random function of nested loops with many exits, and little else.
//!
//! The other generator looks at every value that it makes. Here a value may be set on one way out of
//! a loop and used only at the end, which is where structuring control flow goes wrong.

use fastrand::Rng;

use crate::types::pick;

/// The source of a module whose `run` is the function for `seed`.
pub(crate) fn module(name: &str, seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        counters: Vec::new(),
        names: 0,
    };
    let body = loop {
        let body = generator.block(3);
        if body.contains("break '") && body.len() < 1200 {
            break body;
        }
    };
    let [second, third] =
        ["r1", "r2.wrapping_add(r1)"].map(|it| pick(&mut generator.rng, &[it, "0"]));
    format!(
        "pub mod {name} {{\npub fn run(x: [u64; 4], u: [u64; 4]) -> [u64; 4] {{\n\
         let (mut r0, mut r1, mut r2, mut pair) = (0_u32, 1_u32, u[0] as u32, [0_u32; 2]);\n{body}\n\
         [r0 as u64, {second} as u64, {third} as u64, pair[0] as u64 + 3 * pair[1] as u64]\n}}\n}}\n"
    )
}

struct Generator {
    rng: Rng,
    /// Those of the enclosing loops. Each also names its loop's label.
    counters: Vec<String>,
    names: u32,
}

impl Generator {
    fn counter(&mut self) -> String {
        let counter = self.rng.choice(&self.counters).cloned();
        counter.unwrap_or_else(|| "r0".to_owned())
    }

    /// A word that differs between lanes, or one that does not.
    fn input(&mut self) -> String {
        format!("{}[{}]", pick(&mut self.rng, &["x", "u"]), self.rng.u8(..4))
    }

    fn value(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 7 } else { 10 }) {
            0 => format!("{}_u32", pick(&mut self.rng, &[0, 1, 2, 7, 100, 12_345])),
            1 | 2 => format!("({} as u32)", self.input()),
            3 | 4 => format!("r{}", self.rng.u8(..3)),
            5 | 6 => self.counter(),
            _ => {
                let method = pick(
                    &mut self.rng,
                    &["wrapping_add", "wrapping_sub", "wrapping_mul", "min"],
                );
                format!(
                    "{}.{method}({})",
                    self.value(depth - 1),
                    self.value(depth - 1)
                )
            }
        }
    }

    fn condition(&mut self) -> String {
        let (input, counter) = (self.input(), self.counter());
        match self.rng.u8(..6) {
            0 => format!("{input} >> ({counter} % 32) & 3 == 1"),
            1 => format!("{counter} == {input} as u32 % 8"),
            2 => format!("{counter} as u64 >= {input} % 7"),
            3 => format!("{input}.wrapping_add({counter} as u64) < {}", self.input()),
            4 => format!("({counter} as f32) < {input} as i8 as f32"),
            _ => format!("{} || {}", self.condition(), self.condition()),
        }
    }

    fn assignment(&mut self) -> String {
        let place = match self.rng.u8(..6) {
            0 => format!("pair[{} as usize % 2]", self.counter()),
            1 => format!("pair[{}]", self.rng.u8(..2)),
            _ => format!("r{}", self.rng.u8(..3)),
        };
        format!("{place} = {};", self.value(1))
    }

    fn block(&mut self, nesting: u32) -> String {
        (0..self.rng.u8(1..4))
            .map(|_| self.statement(nesting) + "\n")
            .collect()
    }

    fn statement(&mut self, nesting: u32) -> String {
        match self.rng.u8(..if nesting == 0 { 6 } else { 11 }) {
            3..6 if !self.counters.is_empty() => {
                let last = if self.rng.bool() {
                    self.assignment()
                } else {
                    String::new()
                };
                let jump = pick(&mut self.rng, &["break", "break", "continue"]);
                format!(
                    "if {} {{ {last} {jump} '{}; }}",
                    self.condition(),
                    self.counter()
                )
            }
            0..6 => self.assignment(),
            6 => format!("if {} {{\n{}}}", self.condition(), self.block(nesting - 1)),
            7 => format!(
                "if {} {{\n{}}} else {{\n{}}}",
                self.condition(),
                self.block(nesting - 1),
                self.block(nesting - 1)
            ),
            _ => self.repetition(nesting),
        }
    }

    fn repetition(&mut self, nesting: u32) -> String {
        self.names += 1;
        let i = format!("i{}", self.names);
        let end = match self.rng.u8(..4) {
            0 => "2".to_owned(),
            more => format!("({} % {}) as u32", self.input(), 3 * more),
        };
        self.counters.push(i.clone());
        let (body, after) = (self.block(nesting - 1), self.assignment());
        self.counters.pop();
        match pick(&mut self.rng, &[Some(".."), Some("..="), None, None]) {
            Some(range) => format!("'{i}: for {i} in 0_u32{range}{end} {{\n{body}}}"),
            None => format!(
                "let mut {i} = 0_u32;\n'{i}: loop {{ {i} += 1; if {i} > {end} {{ break; }}\n{body}}}\n{after}"
            ),
        }
    }
}
