//! `Float` gives the host's bits, and `FastFloat` keeps to its documented bounds.

use std::{f64::consts::PI, fmt::Debug};

use fastrand::Rng;
use redwave::{Grid, Pod};
use redwave_conformance::{Kernels, math::*};
use redwave_device::math::Float;
use redwave_harness::{Context, Result, ensure};

use crate::support::{edges, open, suite, written};

suite![
    f32_has_the_hosts_bits,
    f64_has_the_hosts_bits,
    fast_forms_keep_their_bounds
];

fn check<T: Float + Pod + Debug>(narrow: fn(f64) -> T, any_bits: fn(&mut Rng) -> T) -> Result
where
    Kernels: HasAccurateMath<T>,
{
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(6);
    let mut x: Vec<[T; 3]> = edges::pairs(&edges::FLOATS)
        .into_iter()
        .map(|[x, y]| [x, y, -x].map(narrow))
        .collect();
    x.extend((0..500).map(|_| [(); 3].map(|()| any_bits(&mut rng))));
    // The last ranges are where `exp` and `exp2` of each type give subnormals.
    for (low, high) in [
        (-1.0, 1.0),
        (0.0, 30.0),
        (-1e5, 1e5),
        (-150.0, -87.0),
        (-1075.0, -708.0),
    ] {
        x.extend((0..200).map(|_| [(); 3].map(|()| narrow(low + (high - low) * rng.f64()))));
    }
    let (input, mut faults) = (stream.upload(&x)?, Vec::new());
    for (function, name) in ACCURATE.iter().enumerate() {
        let out = written(&stream, x.len(), |out| {
            kernels.accurate_math::<T>(&stream, Grid::covering(x.len()), function, &input, out)
        })?;
        faults.extend(
            out.iter()
                .zip(&x)
                .enumerate()
                .find_map(|(i, (actual, &x))| {
                    let expected = accurate(function, x, exponent(i));
                    let is_nan = |value: &T| value.partial_cmp(value).is_none();
                    let equal = bytemuck::bytes_of(actual) == bytemuck::bytes_of(&expected)
                        || is_nan(actual) && is_nan(&expected);
                    (!equal).then(|| format!("{name} of {x:?} is {actual:?}, not {expected:?}"))
                }),
        );
    }
    ensure!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

fn f32_has_the_hosts_bits() -> Result {
    check(|x| x as f32, |rng| f32::from_bits(rng.u32(..)))
}

fn f64_has_the_hosts_bits() -> Result {
    check(|x| x, |rng| f64::from_bits(rng.u64(..)))
}

/// The exact function, and the inputs for two uniform numbers between -1 and 1.
type Reference = (fn(f64, f64) -> f64, fn(f64, f64) -> [f64; 2]);

fn reference(name: &str) -> Option<Reference> {
    let wide: fn(f64, f64) -> [f64; 2] = |u, v| [u, v].map(|t| (60.0 * t).exp2());
    Some(match name {
        "fast_exp" => (|x, _| x.exp(), |u, _| [10.0 * u, 0.0]),
        "fast_exp2" => (|x, _| x.exp2(), |u, _| [120.0 * u, 0.0]),
        "fast_ln" => (|x, _| x.ln(), wide),
        "fast_log2" => (|x, _| x.log2(), wide),
        "fast_sin" => (|x, _| x.sin(), |u, _| [PI * u, 0.0]),
        "fast_cos" => (|x, _| x.cos(), |u, _| [PI * u, 0.0]),
        "fast_powf" => (f64::powf, |u, v| [(4.0 * u).exp2(), 4.0 * v]),
        "fast_recip" => (|x, _| x.recip(), wide),
        "fast_div" => (|x, y| x / y, wide),
        "fast_sqrt" => (|x, _| x.sqrt(), wide),
        "fast_rsqrt" => (|x, _| x.sqrt().recip(), wide),
        _ => return None,
    })
}

/// The "Bound" column of the function's row in the manual.
fn documented_bound(name: &str) -> Option<f64> {
    let row = include_str!("../../../../docs/math.md")
        .lines()
        .find(|line| line.starts_with(&format!("| `{name}` |")))?;
    row.split('|').nth(4)?.trim().parse().ok()
}

fn fast_forms_keep_their_bounds() -> Result {
    let (kernels, stream) = open()?;
    let samples = std::env::var("REDWAVE_MATH_SAMPLES").map_or(Ok(4096), |count| count.parse())?;
    let (mut rng, mut faults) = (Rng::with_seed(7), Vec::new());
    for (function, name) in FAST.iter().enumerate() {
        let (exact, inputs) = reference(name).context(*name)?;
        let mut uniform = || 2.0 * rng.f64() - 1.0;
        let x: Vec<[f32; 3]> = (0..samples)
            .map(|_| inputs(uniform(), uniform()))
            .map(|[x, y]| [x as f32, y as f32, 0.0])
            .collect();
        let input = stream.upload(&x)?;
        let out = written(&stream, samples, |out| {
            kernels.fast_math(&stream, Grid::covering(samples), function, &input, out)
        })?;
        // Near their zeros, these have an absolute error.
        let floor = if ["fast_ln", "fast_log2", "fast_sin", "fast_cos"].contains(name) {
            1.0
        } else {
            0.0
        };
        let errors = out.iter().zip(&x).map(|(&actual, x)| {
            let exact = exact(x[0].into(), x[1].into());
            let ulp = exact.abs().max(floor).log2().floor().exp2() * f64::from(f32::EPSILON);
            ((f64::from(actual) - exact) / ulp).abs()
        });
        let worst = errors.max_by(f64::total_cmp).context("no samples")?;
        if std::env::args().any(|flag| flag == "--nocapture") {
            println!(
                "{name}: {worst:.2} ulp on {}",
                stream.device().properties().name
            );
        }
        let within = worst <= documented_bound(name).context(*name)?;
        faults.extend((!within).then_some((name, worst)));
    }
    ensure!(faults.is_empty(), "beyond their bounds: {faults:?}");
    Ok(())
}
