//! Writes a random function `fn(x: [u64; 4], u: [u64; 4]) -> [u64; 4]` from a seed.
//!
//! `x` differs between lanes. `u` is the same in a whole block, so what depends on it alone runs on
//! the scalar unit. Every variable is folded into the result when it goes out of scope.

use fastrand::Rng;

use crate::grammar;
use crate::types::{Type, pick};

/// The source of a module whose `run` is the function for `seed`.
pub(crate) fn module(name: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        uniform_percent: pick(&mut rng, &[0, 10, 30, 60, 90, 100]),
        favourite: Type::number(&mut rng),
        rng,
        variables: Vec::new(),
        helpers: Vec::new(),
        loops: Vec::new(),
        names: 0,
    };
    let helpers: String = (0..generator.rng.u8(..3))
        .map(|_| generator.helper())
        .collect();
    let inputs: String = (0..generator.rng.u8(4..10))
        .map(|_| generator.input())
        .collect();
    let count = generator.rng.usize(5..12);
    let body = generator.statements(count, 3, 0);
    format!(
        "pub mod {name} {{\nuse super::*;\n{helpers}pub fn run(x: [u64; 4], u: [u64; 4]) -> [u64; 4] {{\n\
         let mut seen = [0; 4];\n{inputs}{body}seen\n}}\n}}\n"
    )
}

#[derive(Clone)]
struct Variable {
    name: String,
    element: Type,
    /// The length, if it is an array.
    len: Option<usize>,
}

#[derive(Clone)]
struct Helper {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

struct Generator {
    rng: Rng,
    /// How many of the inputs come from `u`.
    uniform_percent: u8,
    /// Half the variables have this type, so that long chains need no cast.
    favourite: Type,
    variables: Vec<Variable>,
    helpers: Vec<Helper>,
    /// The labels of the enclosing loops.
    loops: Vec<String>,
    names: u32,
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn number(&mut self) -> Type {
        if self.rng.bool() {
            self.favourite
        } else {
            Type::number(&mut self.rng)
        }
    }

    fn declare(&mut self, element: Type, len: Option<usize>) -> String {
        let name = self.name("v");
        self.variables.push(Variable {
            name: name.clone(),
            element,
            len,
        });
        name
    }

    fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let matching: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| wanted(variable))
            .collect();
        self.rng.choice(matching).cloned()
    }

    fn input(&mut self) -> String {
        let element = self.number();
        let source = if self.rng.u8(..100) < self.uniform_percent {
            "u"
        } else {
            "x"
        };
        let (index, bits) = (self.rng.usize(..4), element.bits());
        let word = match bits {
            128 => format!(
                "(({source}[{index}] as u128) << 64 | {source}[{}] as u128)",
                3 - index
            ),
            _ => format!(
                "({source}[{index}] >> {})",
                self.rng.u32(..64 / bits) * bits
            ),
        };
        let value = match element {
            Type::Float(_) => format!("{element}::from_bits({word} as _)"),
            _ => format!("{word} as {element}"),
        };
        format!("let mut {} = {value};\n", self.declare(element, None))
    }

    fn helper(&mut self) -> String {
        let parameters: Vec<_> = (0..self.rng.u8(1..4)).map(|_| self.number()).collect();
        let declared: Vec<_> = parameters
            .iter()
            .map(|&element| format!("mut {}: {element}", self.declare(element, None)))
            .collect();
        let (name, result) = (self.name("helper"), self.number());
        let attribute = pick(&mut self.rng, &["", "#[inline(never)] "]);
        let early = self.fill("if «bool» { return «T»; }", result, 1);
        let value = self.expression(result, 2);
        self.variables.clear();
        self.helpers.push(Helper {
            name: name.clone(),
            parameters,
            result,
        });
        format!(
            "{attribute}fn {name}({}) -> {result} {{\n{early}\n{value}\n}}\n",
            declared.join(", ")
        )
    }

    /// Ends the scope of all but the first `kept` variables.
    fn statements(&mut self, count: usize, nesting: u32, kept: usize) -> String {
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

    fn block(&mut self, nesting: u32) -> String {
        let count = self.rng.usize(1..4);
        format!(
            "{{\n{}}}",
            self.statements(count, nesting - 1, self.variables.len())
        )
    }

    fn statement(&mut self, nesting: u32) -> String {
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

    fn binding(&mut self) -> String {
        let element = if self.rng.u8(..8) == 0 {
            Type::Bool
        } else {
            self.number()
        };
        let depth = self.rng.u32(1..4);
        let value = self.expression(element, depth);
        format!(
            "let mut {}: {element} = {value};",
            self.declare(element, None)
        )
    }

    fn array(&mut self) -> String {
        let (element, len) = (
            self.number(),
            pick(&mut self.rng, &[2, 3, 4, 4, 7, 8, 16, 33]),
        );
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
            None if self.rng.u8(..4) == 0 => "return seen".to_owned(),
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

    fn expression(&mut self, wanted: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(wanted);
        };
        let helper = self
            .helpers
            .iter()
            .find(|helper| helper.result == wanted)
            .cloned();
        let forms = match (wanted, self.rng.u8(..100), helper) {
            (Type::Bool, ..) => grammar::BOOL,
            (_, 0..10, _) => return self.leaf(wanted),
            (
                _,
                10..18,
                Some(Helper {
                    name, parameters, ..
                }),
            ) => {
                let arguments: Vec<_> = parameters
                    .iter()
                    .map(|&each| self.expression(each, depth))
                    .collect();
                return format!("{name}({})", arguments.join(", "));
            }
            (_, 18..36, _) => grammar::ANY_NUMBER,
            (Type::Float(_), 36, _) => grammar::RARE_FLOAT,
            (Type::Float(_), ..) => grammar::FLOAT,
            _ => grammar::INTEGER,
        };
        let form = pick(&mut self.rng, forms);
        self.fill(form, wanted, depth)
    }

    fn leaf(&mut self, wanted: Type) -> String {
        let exact = self
            .variable(|variable| variable.element == wanted)
            .filter(|_| self.rng.u8(..8) > 0);
        let Some(Variable { name, element, len }) = exact.or_else(|| self.variable(|_| true))
        else {
            return wanted.literal(&mut self.rng);
        };
        let index = self.variable(|variable| variable.len.is_none());
        let value = match (len, index) {
            (Some(len), Some(index)) => {
                format!("{name}[{}.bits() as u32 as usize % {len}]", index.name)
            }
            (Some(len), None) => format!("{name}[{}]", self.rng.usize(..len)),
            (None, _) => name,
        };
        match (element, wanted) {
            _ if element == wanted => value,
            (_, Type::Bool) => format!("({value}.bits() & {} != 0)", 1 << self.rng.u8(..4)),
            // A cast would saturate most floats to the same few integers.
            (Type::Bool, _) | (Type::Float(_), Type::Signed(_) | Type::Unsigned(_)) => {
                format!("({value}.bits() as {wanted})")
            }
            (_, Type::Float(_)) if element.bits() == 128 => format!("({value} as i32 as {wanted})"),
            _ => format!("({value} as {wanted})"),
        }
    }

    /// Fills the holes of one of the grammar's forms.
    fn fill(&mut self, form: &str, wanted: Type, depth: u32) -> String {
        let (integer, float, number) = (
            Type::integer(&mut self.rng),
            Type::float(&mut self.rng),
            self.number(),
        );
        let named = |name: &str| match name {
            "T" => wanted,
            "S" => Type::Signed(wanted.bits()),
            "U" => Type::Unsigned(wanted.bits()),
            "I" => integer,
            "F" => float,
            "N" => number,
            "bool" => Type::Bool,
            _ if name.starts_with('i') => Type::Signed(name[1..].parse().expect(name)),
            _ => Type::Unsigned(name[1..].parse().expect(name)),
        };
        let mut text = String::new();
        for (index, piece) in form.split(['«', '»']).enumerate() {
            text += &if index % 2 == 0 {
                piece.to_owned()
            } else if piece.contains(';') {
                pick(&mut self.rng, &piece.split(';').collect::<Vec<_>>()).to_owned()
            } else if let Some(name) = piece.strip_prefix('=') {
                named(name).literal(&mut self.rng)
            } else if let Some(name) = piece.strip_prefix(':') {
                named(name).to_string()
            } else if let Some(bound) = piece.strip_prefix('#') {
                self.rng
                    .u32(..bound.parse().unwrap_or_else(|_| named(bound).bits()))
                    .to_string()
            } else {
                self.expression(named(piece), depth)
            };
        }
        text
    }
}
