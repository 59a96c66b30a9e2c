//! Writes a few random functions that call each other: directly, through a table of pointers,
//! through `dyn` and through closures. Values of many types and borrowed arrays outlast the calls.

use fastrand::Rng;

use crate::types::pick;

const RESULTS: [&str; 5] = ["u8", "i16", "u32", "u64", "u128"];

/// The source of a module whose `run` is the function for `seed`.
pub(crate) fn module(name: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (count, result) = (rng.usize(1..=3), pick(&mut rng, &RESULTS));
    let mut generator = Generator {
        rng,
        count,
        variables: Vec::new(),
        calls_left: 0,
    };
    let mut items = String::new();
    for number in 0..count {
        (generator.variables, generator.calls_left) = (
            vec!["a".to_owned(), "b".to_owned()],
            if count == 1 { 3 } else { 2 },
        );
        let (body, last) = (generator.block(2), generator.last());
        items += &format!(
            "fn f{number}(depth: u32, a: u32, b: u64, lent: &mut [u32; 3], state: &mut State) -> R {{\n\
             if depth == 0 || state.fuel == 0 {{ return (a as u64 ^ b) as R; }}\nstate.fuel -= 1;\n\
             let mut own = [a, depth, {number}];\n{body}{last}\n}}\n\
             struct Object{number}(u32);\nimpl Method for Object{number} {{\n\
             fn call(&self, depth: u32, lent: &mut [u32; 3], state: &mut State) -> R {{\n\
             f{number}(depth, self.0, lent[0] as u64, lent, state) ^ {number} }}\n}}\n"
        );
    }
    let table = String::from_iter((0..count).map(|number| format!("f{number}, ")));
    // With `u` alone, the lanes of a wave stay together.
    let [depth, fuel, a] =
        [0, 1, 2].map(|word| format!("{}[{word}]", pick(&mut generator.rng, &["x", "x", "u"])));
    format!(
        "pub mod {name} {{\nuse crate::*;\ntype R = {result};\nstruct State {{ fuel: u32, seen: u64 }}\n\
         trait Method {{ fn call(&self, depth: u32, lent: &mut [u32; 3], state: &mut State) -> R; }}\n\
         static TABLE: [fn(u32, u32, u64, &mut [u32; 3], &mut State) -> R; {count} + 1] = [{table}|_, a, _, _, _| a as R];\n\
         {items}pub fn run(x: [u64; 4], u: [u64; 4]) -> [u64; 4] {{\n\
         let (mut lent, mut state) = ([1, 2, 3], State {{ fuel: 4 + {fuel} as u32 % 16, seen: 0 }});\n\
         let result = f0(1 + {depth} as u32 % 5, {a} as u32, u[3], &mut lent, &mut state);\n\
         [result.bits(), state.seen, lent[0] as u64 | (lent[1] as u64) << 32, lent[2] as u64 | (state.fuel as u64) << 32]\n}}\n}}\n"
    )
}

struct Generator {
    rng: Rng,
    /// How many functions there are.
    count: usize,
    /// The numbers in scope, of any type.
    variables: Vec<String>,
    /// How many more calls the function may have, which keeps it small.
    calls_left: u32,
}

impl Generator {
    /// An expression of the type `u32`.
    fn word(&mut self, nesting: u32) -> String {
        match self.rng.u8(..if nesting == 0 { 5 } else { 8 }) {
            0 => format!("own[{}]", self.rng.u8(..3)),
            1 => pick(&mut self.rng, &["lent[1]", "depth", "7_u32"]).to_owned(),
            2..5 => format!(
                "({} as u32)",
                self.variables[self.rng.usize(..self.variables.len())]
            ),
            5 => format!(
                "{}[{} as usize % 3]",
                pick(&mut self.rng, &["own", "lent"]),
                self.word(0)
            ),
            _ => {
                let method = pick(
                    &mut self.rng,
                    &["wrapping_add", "wrapping_mul", "rotate_left", "abs_diff"],
                );
                format!(
                    "{}.{method}({})",
                    self.word(nesting - 1),
                    self.word(nesting - 1)
                )
            }
        }
    }

    fn call(&mut self) -> String {
        self.calls_left = self.calls_left.saturating_sub(1);
        let (a, b, choice) = (self.word(1), self.word(0), self.word(0));
        let [first, second] = [(); 2].map(|()| self.rng.usize(..self.count));
        let lent = pick(&mut self.rng, &["lent", "&mut own", "&mut [5, a, 6]"]);
        let call = match self.rng.u8(..7) {
            0 => format!("TABLE[choice % TABLE.len()](depth - 1, a, b, {lent}, state)"),
            1 => format!(
                "[&Object{first}(a) as &dyn Method, &Object{second}(b as u32)][choice % 2].call(depth - 1, {lent}, state)"
            ),
            2 => format!(
                "[&mut (|n| f{first}(depth - 1, n, b, {lent}, state)) as &mut dyn FnMut(u32) -> R, &mut |n| (n + 1) as R][choice % 3 / 2](a >> 1)"
            ),
            _ => format!("f{first}(depth - 1, a, b, {lent}, state)"),
        };
        format!("{{ let (a, b, choice) = ({a}, b ^ {b} as u64, {choice} as usize); {call} }}")
    }

    fn block(&mut self, nesting: u32) -> String {
        let outer = self.variables.len();
        let mut block =
            String::from_iter((0..self.rng.u8(2..5)).map(|_| self.statement(nesting) + "\n"));
        for variable in self.variables.drain(outer..).rev() {
            block += &format!("see(&mut state.seen, {variable});\n");
        }
        block
    }

    fn statement(&mut self, nesting: u32) -> String {
        match self.rng.u8(..if nesting == 0 { 7 } else { 10 }) {
            0..3 if self.calls_left > 0 => {
                let call = self.call();
                self.declare(&call)
            }
            0..5 => {
                let (word, converted) = (
                    self.word(2),
                    pick(
                        &mut self.rng,
                        &[
                            "as i8",
                            "as u16",
                            "as f32",
                            "as f64",
                            "as i128 * -3",
                            "% 3 == 0",
                        ],
                    ),
                );
                self.declare(&format!("{word} {converted}"))
            }
            5 => {
                let (array, index, value) = (
                    pick(&mut self.rng, &["own", "lent"]),
                    self.word(0),
                    self.word(1),
                );
                format!(
                    "{{ let (index, value) = ({index} as usize % 3, {value}); {array}[index] = value; }}"
                )
            }
            6 => format!("if {} % 5 == 0 {{ return {}; }}", self.word(1), self.last()),
            7 => format!(
                "for _ in 0..{} % 3 {{\n{}}}",
                self.word(1),
                self.block(nesting - 1)
            ),
            _ => format!(
                "if {} & 4 == 0 {{\n{}}} else {{\n{}}}",
                self.word(1),
                self.block(nesting - 1),
                self.block(nesting - 1)
            ),
        }
    }

    fn declare(&mut self, value: &str) -> String {
        let name = format!("v{}", self.variables.len());
        self.variables.push(name.clone());
        format!("let {name} = {value};")
    }

    /// What the function returns, which may be a tail call.
    fn last(&mut self) -> String {
        match self.calls_left > 0 && self.rng.bool() {
            true => self.call(),
            false => format!("({} ^ own[0] ^ own[2]) as R", self.word(2)),
        }
    }
}
