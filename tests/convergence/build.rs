//! Writes and builds a kernel for each seed.

#[path = "random/program.rs"]
mod program;
#[path = "random/source.rs"]
mod source;

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let first = setting("REDWAVE_CONVERGENCE_SEED", 0)?;
    let seeds = first..first + setting("REDWAVE_CONVERGENCE_KERNELS", 60)?;
    let mut text =
        format!("/// The kernels' seeds.\npub const SEEDS: core::ops::Range<u64> = {seeds:?};\n");
    text.extend(seeds.map(|seed| source::kernel(&program::Program::random(seed))));
    fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.rs"), text)?;
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
    Ok(())
}

fn setting(name: &str, default: u64) -> Result<u64, String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(Ok(default), |text| {
        (text.trim().parse()).map_err(|_| format!("{name} is not a number"))
    })
}
