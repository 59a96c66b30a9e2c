//! A launch's counts by source line, for `cargo redwave profile`.

use std::collections::BTreeMap;

use hsaco_loader::signature::{Site, SiteKind};
use serde::Serialize;

use super::counters::{ByInstruction, Counters};
use super::dispatch::Dispatch;

/// One line of the file that `REDWAVE_SIM_PROFILE` names.
#[derive(Serialize)]
pub(crate) struct Profile<'a> {
    kernel: &'a str,
    processor: &'static str,
    specialised: bool,
    /// What the launch lacked, if the kernel has a variant and its general code ran.
    unmet: Option<&'a str>,
    lines: Vec<Line>,
    /// The places in the code that ran where it can panic.
    checks: Vec<&'a Site>,
}

#[derive(Serialize)]
struct Line {
    /// The file and the line. There is none without line tables, or for code that serves several.
    place: Option<(String, u32)>,
    counts: Counters,
}

impl<'a> Profile<'a> {
    pub(crate) fn new(dispatch: &Dispatch<'a>, by_instruction: &ByInstruction) -> Self {
        let kernel = dispatch.kernel;
        let addresses = by_instruction
            .keys()
            .map(|&pc| kernel.code.details[pc].address);
        let mut lines: BTreeMap<_, Counters> = BTreeMap::new();
        for (place, counts) in kernel
            .code
            .lines
            .find_all(addresses)
            .into_iter()
            .zip(by_instruction.values())
        {
            *lines.entry(place.map(|it| (it.file, it.line))).or_default() += *counts;
        }

        let name = kernel.metadata.name.as_str();
        let variant = kernel
            .signatures
            .kernel(name)
            .and_then(|it| it.variant.as_ref());
        let is_in_code = |site: &&Site| match variant.filter(|_| kernel.is_variant) {
            Some(variant) => variant.sites.contains(&site.id),
            None => site.kernel == name,
        };
        let sites = kernel.signatures.sites.iter().filter(is_in_code);
        let unmet = variant.filter(|_| !kernel.is_variant);
        Self {
            kernel: name,
            processor: kernel.processor.name,
            specialised: kernel.is_variant,
            unmet: unmet.and_then(|it| {
                it.launch(dispatch.arguments, dispatch.grid, dispatch.block)
                    .err()
            }),
            lines: (lines
                .into_iter()
                .map(|(place, counts)| Line { place, counts }))
            .collect(),
            checks: sites.filter(|site| site.kind != SiteKind::Print).collect(),
        }
    }
}
