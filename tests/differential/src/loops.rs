//! Writes a random function of nested loops with many exits, and little else.
//!
//! The other generator looks at every value that it makes. Here a value may be set on one way out of
//! a loop and used only at the end, which is where structuring control flow goes wrong.

use fastrand::Rng;

use crate::types::pick;

const METHODS: &[&str] = &["wrapping_add", "wrapping_sub", "wrapping_mul", "min"];

/// The source of a module whose `run` is the function for `seed`. Its variables are `u32`s.
pub(crate) fn module(name: &str, seed: u64) -> String {
    Generator::new(seed, "u32").module(name)
}

/// The same with variables that are wider or narrower than a register, and made of halves. One half
/// may then be the same in all lanes while the other is not.
pub(crate) fn module_of_halves(name: &str, seed: u64) -> String {
    let types = ["u64", "i64", "u64", "u128", "u16", "u64", "i8"];
    Generator::new(seed, types[(seed % types.len() as u64) as usize]).module(name)
}

struct Generator {
    rng: Rng,
    /// The variables' type.
    integer: &'static str,
    /// Those of the enclosing loops. Each also names its loop's label.
    counters: Vec<String>,
    names: u32,
}

impl Generator {
    fn new(seed: u64, integer: &'static str) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            integer,
            counters: Vec::new(),
            names: 0,
        }
    }

    fn has_halves(&self) -> bool {
        self.integer != "u32"
    }

    fn module(&mut self, name: &str) -> String {
        let longest = if self.has_halves() { 2000 } else { 1200 };
        let body = loop {
            let body = self.block(3);
            if body.contains("break '") && body.len() < longest {
                break body;
            }
        };
        let [second, third] =
            ["r1", "r2.wrapping_add(r1)"].map(|it| pick(&mut self.rng, &[it, "0"]));
        let [first, second, third] = ["r0", second, third].map(|it| self.result(it));
        format!(
            "pub mod {name} {{\npub fn run(x: [u64; 4], u: [u64; 4]) -> [u64; 4] {{\n\
             type T = {};\nconst HALF: u32 = T::BITS / 2;\n\
             let (mut r0, mut r1, mut r2, mut pair): (T, T, T, [T; 2]) = (0, 1, u[0] as T, [0; 2]);\n{body}\n\
             [{first}, {second}, {third}, (pair[0] as u64).wrapping_add((pair[1] as u64).wrapping_mul(3))]\n}}\n}}\n",
            self.integer
        )
    }

    /// What the function returns of `value`.
    fn result(&mut self, value: &str) -> String {
        match self.has_halves().then(|| self.rng.u8(..4)) {
            None | Some(0) => format!("{value} as u64"),
            Some(1) => format!("({value} as u32 ^ {} as u32) as u64", self.input()),
            Some(2) => format!("({value} as T >> HALF) as u64 ^ {}", self.input()),
            Some(_) => format!("({value} as u64).wrapping_add({})", self.input()),
        }
    }

    fn counter(&mut self) -> String {
        let counter = self.rng.choice(&self.counters).cloned();
        counter.unwrap_or_else(|| {
            if self.has_halves() {
                "(r0 as u32)"
            } else {
                "r0"
            }
            .to_owned()
        })
    }

    /// A word that differs between lanes, or one that does not.
    fn input(&mut self) -> String {
        format!("{}[{}]", pick(&mut self.rng, &["x", "u"]), self.rng.u8(..4))
    }

    fn value(&mut self, depth: u32) -> String {
        if self.has_halves() {
            self.halves(depth + 1)
        } else {
            self.word(depth)
        }
    }

    fn halves(&mut self, depth: u32) -> String {
        let choice = self.rng.u8(if depth == 0 { 0..5 } else { 2..12 });
        let mut operand = || self.halves(depth.saturating_sub(1));
        match choice {
            0 | 2 => format!("({} as T)", self.input()),
            1 => format!("({} as T ^ u[0] as T)", self.counter()),
            3 => format!("r{}", self.rng.u8(..3)),
            4 => format!("({} as T)", self.counter()),
            5..8 => format!(
                "({} << HALF | {} & ((1 << HALF) - 1))",
                operand(),
                operand()
            ),
            8 => format!("({} >> HALF)", operand()),
            9 => format!(
                "(({} as u32).rotate_left({}) as T)",
                operand(),
                self.counter()
            ),
            _ => {
                let (a, b) = (operand(), operand());
                format!("{a}.{}({b})", pick(&mut self.rng, METHODS))
            }
        }
    }

    fn word(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 7 } else { 10 }) {
            0 => format!("{}_u32", pick(&mut self.rng, &[0, 1, 2, 7, 100, 12_345])),
            1 | 2 => format!("({} as u32)", self.input()),
            3 | 4 => format!("r{}", self.rng.u8(..3)),
            5 | 6 => self.counter(),
            _ => {
                let method = pick(&mut self.rng, METHODS);
                format!(
                    "{}.{method}({})",
                    self.word(depth - 1),
                    self.word(depth - 1)
                )
            }
        }
    }

    fn condition(&mut self) -> String {
        if self.has_halves() && self.rng.u8(..3) == 0 {
            let variable = self.rng.u8(..3);
            return format!("(r{variable} ^ r{variable} >> HALF) % 4 == 0");
        }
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
