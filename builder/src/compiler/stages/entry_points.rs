//! Giving each kernel its entry point.

use crate::{
    Result,
    compiler::{
        entry::{self, Callee},
        unit::Unit,
    },
};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    let body = Callee::Body(&unit.crate_name);
    let entries = Vec::from_iter(unit.kernels.iter().map(|kernel| (kernel, body)));
    let text = entry::define_all(&entries, unit.architecture);
    Ok(unit.module.link(text.as_bytes())?)
}
