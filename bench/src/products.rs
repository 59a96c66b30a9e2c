//! Matrix products beside cuBLAS, and attention and GPT-2 beside PyTorch, at shapes drawn by a seed.

mod attention;
mod gemm;
mod gpt2;

use anyhow::Result;
use fastrand::Rng;
use redwave::{BufferNd, Grid, Platform};
use redwave_sweep::{
    Kernels,
    data::{Element, Pattern},
};

use crate::{
    drawn::{Draw, Has, Machine},
    report::{Row, Section},
};

type Work = fn(&Machine, &str, Draw) -> Result<Vec<Row>>;

const ALL: [(&str, Work); 7] = [
    ("cubes", gemm::cubes),
    ("gemm_f32", gemm::of_f32),
    ("gemm_f16", gemm::of_f16),
    ("gemm_bf16", gemm::of_bf16),
    ("attention", attention::forward),
    ("decode", attention::decode),
    ("gpt2", gpt2::measure),
];

pub(crate) fn measure(is_wanted: impl Fn(&str) -> bool, draw: Draw) -> Result<Option<Section>> {
    let chosen = Vec::from_iter(ALL.iter().filter(|(name, _)| is_wanted(name)));
    if chosen.is_empty() || redwave::Runtime::global()?.platform() != Platform::Nvidia {
        return Ok(None);
    }
    let machine = Machine::open()?;
    let title = format!(
        "Products from seed {} on {}: medians of event times",
        draw.seed,
        machine.stream.device()
    );
    let mut section = Section::new("products", title);
    for (name, work) in chosen {
        section.add(name, work(&machine, name, draw));
    }
    Ok(Some(section))
}

/// A number from `least` to `most`, on a log scale.
fn between(rng: &mut Rng, least: usize, most: usize) -> usize {
    (least as f64 * (most as f64 / least as f64).powf(rng.f64())).round() as usize
}

fn random<T: Element, const N: usize>(
    machine: &Machine,
    rng: &mut Rng,
    shape: [usize; N],
) -> Result<BufferNd<T, N>>
where
    Kernels: Has<T>,
{
    let mut array = machine.stream.zeros_nd(shape)?;
    machine.kernels.generate(
        &machine.stream,
        Grid::auto(),
        Pattern::Signed,
        rng.u64(..),
        array.flat_mut(),
    )?;
    Ok(array)
}

/// The row of a case that takes so many `operations`, given our time and the peer's.
fn row(
    name: &str,
    case: &str,
    operations: f64,
    ours: f64,
    (peer, theirs): (&str, Option<f64>),
) -> Row {
    let rate = |seconds: f64| operations / seconds / 1e12;
    let row = Row::new(name, case, "TFLOP/s", rate(ours)).beside(peer, theirs.map(rate));
    row.detail("us", ours * 1e6, theirs.map(|it| it * 1e6))
}
