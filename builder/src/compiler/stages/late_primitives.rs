//! Defining the primitives that `exchanges` and `panics` insert calls of.
//!
//! They come after optimisation, which would have dropped them as unused.

use crate::{
    Result,
    compiler::{
        definitions::{self, Unused},
        unit::{Backend, Unit},
    },
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let text = match backend.target.isa() {
        Some(isa) => {
            include_str!("../ir/amdgcn-panics.ll").replace("WAVE", &isa.wave_size.to_string())
        }
        None => include_str!("../ir/nvptx-panics.ll").to_owned(),
    };
    definitions::link(unit, &text, Unused::Keep)
}
