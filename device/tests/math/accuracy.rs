//! Holds each function to the bound that docs/math.md gives it. `REDWAVE_MATH_SAMPLES` sets the density.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use redwave_device::math::Float;

use crate::{sample, special_pairs};

type Function<T> = (&'static str, fn(T, T) -> T);

fn functions<T: Float>() -> Vec<Function<T>> {
    macro_rules! list {
        ($($unary:ident)*; $($binary:ident)*) => {
            vec![$((stringify!($unary), |x, _| T::$unary(x)),)* $((stringify!($binary), T::$binary),)*]
        };
    }
    list!(rsqrt cbrt exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        error_function; powf hypot atan2 log)
}

/// The bound in the function's row of the table, where column 0 is for `f32` and column 1 for `f64`.
fn documented_bound(name: &str, column: usize) -> f64 {
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/math.md")).unwrap();
    let row = page
        .lines()
        .find_map(|line| line.strip_prefix(&format!("| `{name}` |")));
    row.expect(name)
        .split('|')
        .nth(column)
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

fn inputs(name: &str, bits: u32) -> impl Iterator<Item = (f64, f64)> {
    let count = env::var("REDWAVE_MATH_SAMPLES").map_or(20_000, |count| count.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(bits.into());
    // The floats of each type that come nearest to a multiple of π/2.
    let hardest_angles = [
        16_367_173.0 * 2_f64.powi(72),
        6_381_956_970_095_103.0 * 2_f64.powi(797),
    ];
    let random = (0..count).map(move |_| {
        let (x, y) = (sample(&mut rng, bits), sample(&mut rng, bits));
        // Few random pairs have a power that is finite and not zero.
        if name == "powf" && rng.bool() {
            (x.abs(), y / x.abs().log2())
        } else {
            (x, y)
        }
    });
    special_pairs()
        .chain(hardest_angles.map(|x| (x, 1.0)))
        .chain(random)
}

fn check<T: Float + Into<f64>>(bits: u32, column: usize, narrow: fn(f64) -> T) {
    // `cc` is what rustc links with, so it is there.
    let reference = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("math-reference-{bits}"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/math/reference.c");
    assert!(
        Command::new("cc")
            .args(["-O1", source, "-lm", "-o"])
            .arg(&reference)
            .status()
            .unwrap()
            .success()
    );

    let mut failures = Vec::new();
    for (name, function) in functions::<T>() {
        let mut child = Command::new(&reference)
            .args([name, &bits.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = BufWriter::with_capacity(1 << 16, child.stdin.take().unwrap());
        for (x, y) in inputs(name, bits) {
            let (x, y) = (narrow(x), narrow(y));
            let triple = [x, y, function(x, y)].map(|value| value.into().to_ne_bytes());
            pipe.write_all(triple.as_flattened()).unwrap();
        }
        drop(pipe.into_inner().unwrap());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "no reference for {name}");
        let report = String::from_utf8(output.stdout).unwrap();
        println!("{} {name}: {report}", std::any::type_name::<T>());
        let worst: f64 = report.split(' ').next().unwrap().parse().unwrap();
        if worst > documented_bound(name, column) {
            failures.push(format!("{name}: {report}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn f32_is_within_the_documented_bounds() {
    check(24, 0, |x| x as f32);
}

#[test]
fn f64_is_within_the_documented_bounds() {
    check(53, 1, |x| x);
}
