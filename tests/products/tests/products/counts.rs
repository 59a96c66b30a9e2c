//! What the simulator counts of the products. Each test has a process of its own, since it keeps only the last launch's counts.

use redwave::{Grid, Stream};
use redwave_algorithms::Attention;
use redwave_harness::{COUNTERS, Context, Result, Skip, Test, counters, ensure, tests};

use crate::support::open;

/// `docs/matrix-cores.md` says what these processors' counts show.
const UNTUNED: [&str; 3] = ["gfx906", "gfx908", "gfx950"];

pub(crate) fn tests() -> Vec<Test> {
    let tests = tests![
        main_loops_have_no_bank_conflicts,
        a_linear_layer_costs_little_more_than_its_product
    ];
    Vec::from_iter(tests.into_iter().map(|test| test.alone(&[])))
}

/// One of the counts of the last launch of `work`, whose kernel must be the one that is named.
fn count(stream: &Stream, kernel: &str, name: &str, work: impl FnOnce() -> Result) -> Result<f64> {
    let symbol = stream.device().runtime().library().symbol(COUNTERS);
    let symbol = symbol.ok_or_else(|| Skip::Hardware("only the simulator counts".into()))?;
    let arch = &stream.device().properties().arch;
    if UNTUNED.iter().any(|untuned| arch.starts_with(untuned)) {
        return Err(Skip::Hardware(format!("the tiles are not tuned for {arch}")).into());
    }
    // SAFETY: it is that symbol.
    let last = || unsafe { counters(symbol) };
    last()?;
    work()?;
    stream.synchronize()?;
    let launch = last()?;
    ensure!(
        launch["kernel"] == kernel,
        "{} ran, not {kernel}",
        launch["kernel"]
    );
    launch["counts"][name]
        .as_f64()
        .context("a count is missing")
}

fn main_loops_have_no_bank_conflicts() -> Result {
    let (kernels, stream) = open()?;
    let stream = &stream;
    // Further rounds must add none.
    let check = |kernel: &str, work: &dyn Fn(usize) -> Result| {
        let [short, long] =
            [128, 192].map(|depth| count(stream, kernel, "bank_conflicts", || work(depth)));
        let (short, long) = (short?, long?);
        ensure!(
            short == long,
            "{kernel} has {short} conflicts, and {long} with a longer sum"
        );
        Ok(())
    };
    let layer = |is_linear: bool, k: usize| -> Result {
        let (x, mut y) = (stream.zeros(128 * k)?, stream.zeros(128 * 128)?);
        let (a, y) = (x.view_2d(k)?, y.view_2d_mut(128)?);
        Ok(match is_linear {
            true => kernels.linear(stream, Grid::auto(), a, a, &stream.zeros(128)?, y),
            false => kernels.plain(stream, Grid::auto(), a, x.view_2d(128)?, y),
        }?)
    };
    check("linear", &|k| layer(true, k))?;
    check("plain", &|k| layer(false, k))?;

    let large = stream.device().properties().wave_size == 64;
    for (tile, matrices, side) in [("small", 8, 64), ("medium", 8, 128), ("large", 8, 256)]
        .into_iter()
        .take(2 + usize::from(large))
    {
        check(&format!("blend_{tile}"), &|k| {
            let (a, b) = (stream.zeros_nd([k, side])?, stream.zeros_nd([side, k])?);
            Ok(kernels.blend(
                stream,
                &a,
                &b,
                &stream.zeros(side)?,
                &mut stream.zeros_nd([matrices, side, side])?,
                1.0,
                1.0,
            )?)
        })?;
    }
    for (tile, matrices, side) in [("small", 32, 64), ("medium", 16, 128)] {
        check(&format!("product_f32_{tile}"), &|k| {
            let (a, b) = (stream.zeros_nd([k, side])?, stream.zeros_nd([side, k])?);
            Ok(kernels.product_f32(
                stream,
                &a,
                &b,
                &mut stream.zeros_nd([matrices, side, side])?,
            )?)
        })?;
    }
    check("attend_tiles", &|len| {
        let (queries, keys) = (
            stream.zeros_nd([1, 1, 128, 128])?,
            stream.zeros_nd([1, 1, len, 128])?,
        );
        Ok(kernels.attend(
            stream,
            &queries,
            &keys,
            &keys,
            &mut stream.zeros_nd(queries.shape())?,
            Attention::full(),
        )?)
    })
}

/// One tile has the ratio of a whole product of 1024 cubed.
fn a_linear_layer_costs_little_more_than_its_product() -> Result {
    let (kernels, stream) = open()?;
    let (x, bias, mut y) = (
        stream.zeros(128 * 1024)?,
        stream.zeros(128)?,
        stream.zeros(128 * 128)?,
    );
    let (a, b) = (x.view_2d(1024)?, x.view_2d(128)?);
    let linear = count(&stream, "linear", "instructions", || {
        Ok(kernels.linear(&stream, Grid::auto(), a, a, &bias, y.view_2d_mut(128)?)?)
    })?;
    let plain = count(&stream, "plain", "instructions", || {
        Ok(kernels.plain(&stream, Grid::auto(), a, b, y.view_2d_mut(128)?)?)
    })?;
    eprintln!(
        "{linear} instructions against {plain}: {:.3}",
        linear / plain
    );
    ensure!(linear <= 1.2 * plain);
    Ok(())
}
