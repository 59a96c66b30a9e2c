//! The symbols through which a kernel's bitcode speaks to the builder.

/// A symbol, or the start of one, as a string literal. `link_name` and `export_name` take no constant.
///
/// | Name | What it is |
/// |---|---|
/// | `prefix` | Starts every symbol of Redwave's |
/// | `primitive <name>` | A function that the builder defines for each processor |
/// | `description` | Then `<module path>.<key>.<function>.<instance>`: a kernel's [`Description`](crate::Description) |
/// | `body` | Then the same: the function that the entry point calls with its arguments' addresses |
/// | `stand_in` | Then a function's path or symbol: what the builder calls in its place |
///
/// The builder replaces each call of these, once it is in a kernel:
///
/// | Name | What it does |
/// |---|---|
/// | `control` | Gives the kernel's [`ControlBlock`](crate::ControlBlock) |
/// | `site` | Takes a site's location, [`SiteText`](crate::SiteText), text, types and formatted arguments, and gives its id |
/// | `panic` | Takes the control block, a site's id and its values, and ends the wave |
///
/// `redwave-device` defines these, and the builder adds the calls:
///
/// | Name | What it does |
/// |---|---|
/// | `record_panic` | Takes the same as `panic`, and writes them to the mailbox |
/// | `panic_at` | Takes the id of a site that the builder made, such as that of a convergence check |
/// | `block_vote`, `wave_vote` | Tell whether all threads of the block, or of the wave, pass `true` |
/// | `remainder_f32`, `remainder_f64` | Give the exact remainder of two floats |
#[macro_export]
#[rustfmt::skip]
macro_rules! symbol {
    (prefix) => { "__redwave_" };
    (primitive $name:ident) => { concat!($crate::symbol!(prefix), stringify!($name)) };
    (description) => { "__redwave_description." };
    (body) => { "__redwave_body." };
    (stand_in) => { "__redwave_replaces." };
    (control) => { "__redwave_control" };
    (site) => { "__redwave_site" };
    (panic) => { "__redwave_panic" };
    (record_panic) => { "__redwave_record_panic" };
    (panic_at) => { "__redwave_panic_at" };
    (block_vote) => { "__redwave_block_vote" };
    (wave_vote) => { "__redwave_wave_vote" };
    (remainder_f32) => { "__redwave_remainder_f32" };
    (remainder_f64) => { "__redwave_remainder_f64" };
}
