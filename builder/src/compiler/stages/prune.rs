//! Dropping all that no kernel needs, so that each processor's work starts from a small module.

use crate::{
    Result,
    compiler::{placeholders, symbols::CALLED_LATE, unit::Unit},
};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    // Until now, the convergence checks needed the lines for their messages.
    if !unit.settings.line_tables {
        unit.module.strip_debug_info();
    }
    unit.internalise(&CALLED_LATE);
    // This inlines the checks' votes and panics, which have placeholders of their own.
    unit.module.run_passes("always-inline,globaldce", None)?;
    placeholders::resolve(unit)
}
