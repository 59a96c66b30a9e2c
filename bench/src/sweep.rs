//! The algorithms over a range of sizes, offsets, types and data, each beside its peer on NVIDIA.

mod algorithms;
mod cases;

mod trial;

use anyhow::{Context, Result};

use rayon::prelude::*;
use redwave::Platform;

use self::{
    algorithms::{ALL, Algorithm, Peer},
    trial::Trial,
};
use crate::{
    drawn::{Draw, Machine, summarised},
    peers::VendorLibrary,
    report::{Row, Section},
};

pub(crate) fn measure(is_wanted: impl Fn(&str) -> bool, draw: Draw) -> Result<Option<Section>> {
    let chosen = Vec::from_iter(ALL.iter().filter(|it| is_wanted(it.name)));
    if chosen.is_empty() || redwave::Runtime::global()?.platform() != Platform::Nvidia {
        return Ok(None);
    }
    let machine = Machine::open()?;
    let device = machine.stream.device();
    let peers: Vec<_> = (chosen.par_iter().with_max_len(1))
        .map(|algorithm| VendorLibrary::compile(&algorithm.source(), &[], device))
        .collect();
    let title = format!(
        "A sweep from seed {} on {device}: medians of event times",
        draw.seed
    );
    let mut section = Section::new("sweep", title);
    for (algorithm, peer) in chosen.into_iter().zip(peers) {
        let peer = peer
            .and_then(|peer| peer.context("nvcc is not installed, and no result can be checked"));
        section.add(
            algorithm.name,
            peer.and_then(|peer| rows(&machine, algorithm, &peer, draw)),
        );
    }
    Ok(Some(section))
}

/// A row for each case, and then their geometric mean and the worst of them.
fn rows(
    machine: &Machine,
    algorithm: &Algorithm,
    peer: &VendorLibrary,
    draw: Draw,
) -> Result<Vec<Row>> {
    let mut rng = draw.rng(algorithm.name);
    let first_instance = rng.usize(..algorithm.instances.len());
    let mut rows = Vec::new();
    for case in 0..draw.cases {
        let number = (first_instance + case) % algorithm.instances.len();
        let instance = &algorithm.instances[number];
        // Each case has its own part of the range of sizes, so that every seed covers all of it.
        let position = (case as f64 + rng.f64()) / draw.cases as f64;
        let mut trial = Trial::new(machine, (peer, number), position, rng.fork());
        let times = (instance.run)(&mut trial);
        let label = format!("{} {}", instance.types, trial.label);
        let (ours, theirs) = times.with_context(|| label.clone())?;
        let rate = |seconds: f64| trial.len as f64 / seconds / 1e9;
        let row = Row::new(algorithm.name, &label, "Gelements/s", rate(ours))
            .beside(algorithm.peer.name(), theirs.map(rate));
        rows.push(row.detail("elements", trial.len as f64, None).detail(
            "us",
            ours * 1e6,
            theirs.map(|it| it * 1e6),
        ));
    }

    let targets = if algorithm.peer == Peer::Copy {
        [0.97, 0.90]
    } else {
        [1.0, 0.70]
    };
    Ok(summarised(rows, targets.map(Some)))
}
