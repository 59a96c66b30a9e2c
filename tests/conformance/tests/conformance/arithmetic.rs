//! Arithmetic follows Rust's rules.

use std::{any::type_name, collections::BTreeMap, fmt::Debug};

use fastrand::Rng;
use redwave::Grid;
use redwave_conformance::{Kernels, arithmetic::*};
use redwave_device::{bf16, f16};
use redwave_harness::{Result, ensure};

use crate::support::{edges, open, same, suite, written};

suite![integers, floats, half_floats, slices_compare_and_copy];

fn check<T: Rules + Debug>(edges: &[T], draw: fn(&mut Rng) -> T) -> Result
where
    Kernels: HasRules<T>,
{
    let (kernels, stream) = open()?;
    let (mut rng, mut pairs) = (Rng::with_seed(8), edges::pairs(edges));
    pairs.extend((0..1000).map(|_| [draw(&mut rng), draw(&mut rng)]));
    let input = stream.upload(&pairs)?;
    let out = written(&stream, pairs.len(), |out| {
        kernels.rules::<T>(&stream, Grid::covering(pairs.len()), &input, out)
    })?;
    let mut faults = BTreeMap::new();
    for (actual, &[a, b]) in out.iter().zip(&pairs) {
        for (index, (actual, expected)) in actual.iter().zip(a.results(b)).enumerate() {
            if *actual != expected {
                faults.insert(
                    index,
                    format!("{a:?} and {b:?} give {actual:#x}, not {expected:#x}"),
                );
            }
        }
    }
    ensure!(
        faults.is_empty(),
        "results of {}: {faults:#?}",
        type_name::<T>()
    );
    Ok(())
}

fn integers() -> Result {
    macro_rules! check {
        ($($type:ident)*) => {$(
            let bits = $type::BITS.into();
            let edges: [u128; 12] = [0, 1, 2, 7, !0, !1, bits - 1, bits, 1 << (bits - 1), (1 << (bits - 1)) - 1, 1 << (bits / 2), (1 << 24) + 1];
            check(&edges.map(|edge| edge as $type), |rng| rng.$type(..) >> rng.u32(..$type::BITS))?;
        )*};
    }
    check!(i8 u16 i32 u64 i64 u128 i128);
    Ok(())
}

fn floats() -> Result {
    fn moderate(rng: &mut Rng) -> f64 {
        (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-4..70))
    }
    check(&edges::FLOATS.map(|x| x as f32), |rng| {
        [f32::from_bits(rng.u32(..)), moderate(rng) as f32][rng.usize(..2)]
    })?;
    check(&edges::FLOATS, |rng| {
        [f64::from_bits(rng.u64(..)), moderate(rng)][rng.usize(..2)]
    })
}

fn half_floats() -> Result {
    let edges = [
        0, 0x8000, 1, 0x7f, 0x80, 0x3ff, 0x400, 0x3c00, 0x3f80, 0x477f, 0xf000, 0x7bff, 0x7c00,
        0x7f7f, 0x7f80, 0x7fff,
    ];
    check(&edges.map(f16::from_bits), |rng| {
        f16::from_bits(rng.u16(..))
    })?;
    check(&edges.map(bf16::from_bits), |rng| {
        bf16::from_bits(rng.u16(..))
    })
}

fn slices_compare_and_copy() -> Result {
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(9);
    let x: Vec<u8> = (0..510)
        .map(|_| [1, 200, 200, 200][rng.usize(..4)])
        .collect();
    let input = stream.upload(&x)?;
    let out = written(&stream, 500, |out| {
        kernels.slices(&stream, Grid::blocks(1), &input, out)
    })?;
    same(&out, (0..500).map(|i| slice_results(&x, i)), "slices")
}
