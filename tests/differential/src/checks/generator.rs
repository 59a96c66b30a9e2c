//! Random functions that index two slices as kernels do: in loops, under guards, and by data.
//!
//! Most indices are ones that the builder can reason about, and some wrap. `at`, `until` and `tick` do
//! nothing on a GPU. On the CPU they note how much of a slice is needed, and end a long loop.

use fastrand::Rng;

use super::launch::Shape;

pub(super) struct Function {
    pub(super) name: String,
    pub(super) seed: u64,
    pub(super) shape: Shape,
    /// Whether its kernel declares the block.
    pub(super) is_declared: bool,
    pub(super) source: String,
}

struct Generator {
    rng: Rng,
    shape: Shape,
    /// The `usize`s in scope that differ between threads or iterations.
    variables: Vec<String>,
    names: usize,
}

pub(super) fn function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let (is_2d, is_declared) = (rng.u8(..5) == 0, rng.bool());
    let shape = Shape {
        block: match (is_2d, is_declared) {
            (false, false) => [256, 1],
            (false, true) => [[32, 64, 48][rng.usize(..3)], 1],
            (true, false) => [16, 16],
            (true, true) => [8, 4],
        },
        is_2d,
        strides: !is_2d && rng.u8(..3) > 0,
        has_base: rng.u8(..3) == 0,
        is_element_wise: !is_2d && rng.u8(..8) == 0,
    };
    let variables = ["i", "j"][..1 + usize::from(is_2d)]
        .iter()
        .map(|&it| it.to_owned())
        .collect();
    let mut generator = Generator {
        rng,
        shape,
        variables,
        names: 0,
    };
    let body = if shape.is_element_wise {
        generator.element_wise()
    } else {
        generator.body()
    };
    let name = format!("checks_{seed}");
    let source = format!(
        "pub fn {name}([i, j, len]: [usize; 3], (n32, m32, shift, scale, base): (u32, u32, i32, f32, usize), a: &[u32], b: &[u8]) -> u32 {{\n\
         let (n, m, mut sum) = (n32 as usize, m32 as usize, 1_u32);\n{body}sum\n}}\n"
    );
    Function {
        name,
        seed,
        shape,
        is_declared,
        source,
    }
}

impl Generator {
    /// One of `forms`, with each of these replaced. A form can be listed twice, to be likelier.
    ///
    /// | | | | |
    /// |---|---|---|---|
    /// | `$v` a variable | `$s` a size | `$k` a small constant | `$e` an index |
    /// | `$c` a condition | `$b` the base, and `+` | `$t` an index that is likely to be small | `$n` a new name |
    fn expand(&mut self, forms: &[&str], depth: u32) -> String {
        let mut parts = forms[self.rng.usize(..forms.len())].split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        let name = format!("v{}", self.names);
        for part in parts {
            let (letter, rest) = part.split_at(1);
            text += &match letter {
                "v" => self.variable(),
                "s" => self.expand(
                    &[
                        "n", "n", "m", "m", "$k", "len", "(n * m)", "(n + $k)", "(m - 1)",
                        "(n / 2)",
                    ],
                    0,
                ),
                "k" => format!("{}_usize", [1, 1, 2, 2, 3, 4, 5, 8][self.rng.usize(..8)]),
                "e" => self.index(depth.saturating_sub(1)),
                "c" => self.condition(depth.saturating_sub(1)),
                "b" => if self.shape.has_base { "base + " } else { "" }.to_owned(),
                "t" => self.expand(
                    &[
                        "n",
                        "n",
                        "m",
                        "m",
                        "$k",
                        "($v % $s)",
                        "($v & 3)",
                        "(b[at(1, $b$v)] as usize)",
                        "(n + m)",
                    ],
                    0,
                ),
                _ => name.clone(),
            };
            text += rest;
        }
        text
    }

    /// Mostly a recent one.
    fn variable(&mut self) -> String {
        let count = self.variables.len();
        self.variables[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    #[rustfmt::skip]
    fn index(&mut self, depth: u32) -> String {
        let forms: &[&str] = match (depth, self.rng.u8(..10)) {
            (0, _) => &["$v", "$v", "$v", "$v", "$s"],
            (_, 0..=5) => &[
                "$v", "($e + $e)", "($e + $e)", "($e * $s + $v)", "($e * $s + $v)", "($e + $k)", "($e * $k)", "($e - $k)",
                "($e - $v)", "($s - 1 - $v)", "($e / $s)", "($e % $s)", "($e + $s)",
            ],
            (_, 6..=7) => &[
                "$e.min($e)", "$e.max($e)", "$e.saturating_sub($e)", "($e >> 1)", "($e & 7)", "($e & !3)", "($e & ($s - 1))",
                "($e ^ 1)", "$e.abs_diff($e)", "$e.div_ceil($s)", "(if $c { $e } else { $e })", "($e + ($c) as usize)",
                "(($e as isize + shift as isize).clamp(0, $s as isize) as usize)", "(($e + $s - 1) % $s)", "($e % ($v + 1))",
                "(b[at(1, $b$e)] as usize)", "(b[at(1, $b$e)] as usize * $s + $v)",
            ],
            _ => &[
                "(($e as u32 * n32 + $v as u32) as usize)", "(($e as u32 - m32) as usize)", "(($e as u32 + n32) as usize % $s)",
                "(($e as i32 + shift) as usize)", "(($e as i32 * shift + n32 as i32) as usize)", "(($e as i32 / m32 as i32) as usize)",
                "((($e as i32 + shift) % n32 as i32) as usize)", "((($e as i32 + shift).rem_euclid(m32 as i32)) as usize)",
                "(($e as i32 + shift).max(0).min(n32 as i32 - 1) as usize)", "(($e as i32 + shift).unsigned_abs() as usize)",
                "(($e as u8 + 250) as usize)", "(($e as f32 * scale) as usize)", "((($e as f32 * scale) as usize).min($s))",
                "((($e as u32 * 2654435761) >> 28) as usize)", "((sum % n32) as usize)", "(sum as usize % $s)", "(($e * $e) >> 2)",
                "((($e as i64 - $s as i64) >> 1) as usize)",
            ],
        };
        self.expand(forms, depth)
    }

    #[rustfmt::skip]
    fn condition(&mut self, depth: u32) -> String {
        let simple = [
            "$v < $s", "$v < $s", "$v + 1 < $s", "$v > 0", "$v >= $k", "$v >= $v", "$e < $e", "$e <= $e", "$v != $s - 1", "$v != $v",
            "$v == $s", "$v - $k < $s", "($v as i32 + shift) >= 0", "($v as i32 + shift) < n32 as i32", "n != 0", "n > m",
            "sum & 4 == 0", "$b$e < a.len()",
        ];
        if depth > 0 && self.rng.u8(..3) == 0 {
            self.expand(&["($c && $c)", "($c && $c)", "($c || $c)", "!($c)"], depth)
        } else {
            self.expand(&simple, depth + 1)
        }
    }

    fn body(&mut self) -> String {
        let mut text = String::new();
        if !self.shape.is_2d && self.rng.bool() {
            let (names, values): (&[_], _) = match self.rng.bool() {
                true => (&["x", "y"], "(x, y) = (i % n, i / n)"),
                false => (
                    &["x", "y", "z"],
                    "(x, y, z) = (i % n, i / n % m, i / (n * m))",
                ),
            };
            text = format!("let {values};\n");
            self.variables.extend(names.iter().map(|&it| it.to_owned()));
        }
        text + &self.block(3)
    }

    #[rustfmt::skip]
    fn element_wise(&mut self) -> String {
        let forms = [
            "sum = sum * 31 + a[at(0, $bi)];\n", "sum ^= a[at(0, $bi + $k)];\n", "sum += a[at(0, $bi + n)];\n", "sum += i as u32 * m32;\n",
            "sum = sum * 7 + b[at(1, $bi)] as u32;\n", "sum += b[at(1, $b3 * i + $k)] as u32;\n", "sum -= a[at(0, $b2 * i + 1)];\n",
            "sum ^= a[at(0, $b$k)];\n",
        ];
        (0..self.rng.u8(1..5)).map(|_| self.expand(&forms, 0)).collect()
    }

    fn block(&mut self, depth: u32) -> String {
        let known = self.variables.len();
        let text = (0..self.rng.u8(1..=2))
            .map(|_| self.statement(depth))
            .collect();
        self.variables.truncate(known);
        text
    }

    #[rustfmt::skip]
    fn statement(&mut self, depth: u32) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        let (start, end) = match if depth == 0 { 0 } else { self.rng.u8(..10) } {
            0..=2 => return self.access(),
            3 => {
                let text = self.expand(&["let $n = $e;\n"], 3);
                self.variables.push(name);
                return text + &self.access();
            }
            4..=5 => {
                let start = self.expand(&["if $c {\n"], 2) + &self.block(depth - 1);
                return start + &if self.rng.u8(..4) == 0 { format!("}} else {{\n{}}}\n", self.access()) } else { "}\n".to_owned() };
            }
            6..=8 => (self.expand(&[
                "for $n in 0..$t {", "for $n in 0..$t {", "for $n in 0..$t {", "for $n in $t..$t + $t {", "for $n in $v..$v + $t {",
                "for $n in 0..=$t {", "for $n in $t..=$s.min(9) {", "for $n in (0..$t).rev() {", "for $n in (1..=$t).rev() {",
                "for $n in ($t..$s).step_by($k) {", "for $n in ($v % 4..$t + $s).step_by($s) {", "for $n in (0..n32).step_by(2) { let $n = $n as usize;",
                "for $n in -2..=2_i32 { let $n = ($v as i32 + $n) as usize;", "for $n in -shift..=shift { let $n = ($v as isize + $n as isize) as usize;",
                "for $n in m32.saturating_sub(3)..=m32 { let $n = ($n - m32.saturating_sub(3)) as usize;",
                "for $n in b[at(1, $b$v)] as usize..b[at(1, $b$v + 1)] as usize {",
                "for ($n, word) in { let start = $b$e; a[at(0, start)..until(0, start + $t)].iter().enumerate() } { sum += word;",
                "for &$n in { let start = $b$e; &b[at(1, start)..until(1, start + $t)] } { let $n = $n as usize;",
                "for ($n, part) in { let start = $b$e; a[at(0, start)..until(0, start + $t + 3)].chunks($t).enumerate() } { sum ^= part[part.len() - 1] + part[0];",
            ], 2), String::new()),
            _ => {
                let (start, end) = [
                    ("let mut $n = $t; while $n < $t + $s {", "$n += $t + 1;"),
                    ("let mut $n = $t + $t; while $n > 0 {", "$n /= 2;"),
                    ("let mut $n = $t + 2; while $n >= $k {", "$n -= $k;"),
                    ("let mut $n = $e & (m - 1); loop {", "if sum & 6 == 0 { break; } sum += 2; $n = ($n + 1) & (m - 1);"),
                    ("let (mut low$n, mut high$n) = (0, $s); while low$n < high$n { let $n = (low$n + high$n) / 2;", "if sum & 8 == 0 { low$n = $n + 1 } else { high$n = $n }"),
                ][self.rng.usize(..5)];
                (self.expand(&[start], 2), self.expand(&[end], 2))
            }
        };
        self.variables.push(name);
        let exit = if self.rng.u8(..8) == 0 { self.expand(&["if $c { break; }\n"], 1) } else { String::new() };
        let body = self.block(depth - 1);
        self.variables.pop();
        format!("{start} tick();\n{exit}{body}{end}}}\n")
    }

    #[rustfmt::skip]
    fn access(&mut self) -> String {
        let depth = self.rng.u32(2..=3);
        let forms: &[&str] = if self.rng.u8(..4) > 0 {
            &["sum = sum * 31 + a[at(0, $b$e)];\n", "sum = sum * 31 + a[at(0, $b$e)];\n", "sum = sum * 7 + b[at(1, $b$e)] as u32;\n",
              "sum += a[at(0, $bb[at(1, $b$v)] as usize)];\n"]
        } else {
            &[
                "sum = sum.rotate_left(3) ^ $e as u32;\n",
                "sum += ($e as f32 * 0.5) as u32 + ($c) as u32;\n",
                "assert!($v < $s + 200);\n",
                "sum += a[at(0, $b$v)] ^ a[at(0, $b$v + 1)] ^ a[at(0, $b$e)];\n",
                "sum += a.get(at(0, $b$e)).copied().unwrap_or(3);\n",
                "sum += [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8][$t];\n",
                "{ let start = $b$e; sum += a[at(0, start)..until(0, start + $t)].windows(2).fold(0, |all, it| { tick(); all * 3 + (it[0] ^ it[1]) }); }\n",
                "{ let (p, q) = ($b$e, $b$v); sum += a[at(0, p)..until(0, p + $t)].iter().zip(&b[at(1, q)..until(1, q + $t)]).fold(0, |all, (x, y)| { tick(); all * 5 + x * *y as u32 }); }\n",
                "{ let (p, q) = (a[at(0, $b$e)], sum); for k in 0..4 { sum += ((p >> 8 * k) as i8 as i32 * (q >> 8 * k) as i8 as i32) as u32; } }\n",
                "{ let (p, q) = (a[at(0, $b$e)], sum); for k in 0..4 { sum += ((p >> 8 * k) as u8 as i32 * (q >> 8 * k) as i8 as i32) as u32; } }\n",
            ]
        };
        self.expand(forms, depth)
    }
}
