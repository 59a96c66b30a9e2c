//! The symbols that several stages know. Those that `redwave-device` knows too are in `redwave-abi`.

use hsaco_loader::signature::Signature;
use redwave_abi::symbol;
use redwave_llvm::{Function, Module};

use crate::{Error, Result};

/// A kernel may have any name, even `memcmp` or that of a primitive. So its function has this
/// prefix, which no Rust identifier can have, until nothing is left that could call it by mistake.
const KERNEL_PREFIX: &str = concat!(symbol!(prefix), "kernel.");

/// The functions of `redwave-device` that the builder's own checks call.
pub(super) const CALLED_BY_VOTES: [&str; 3] =
    [symbol!(block_vote), symbol!(wave_vote), symbol!(panic_at)];

/// The functions of `redwave-device` whose first call is added after optimisation.
pub(super) const CALLED_LATE: [&str; 3] = [
    symbol!(record_panic),
    symbol!(remainder_f32),
    symbol!(remainder_f64),
];

/// A call of this follows every barrier, so that barriers can still be found after optimisation.
pub(super) const BARRIER_MARK: &str = symbol!(primitive passed_barrier);
/// On NVIDIA, a call of this comes before what could wait for ever for a thread that has exited.
pub(super) const WHOLE_BLOCK_MARK: &str = symbol!(primitive needs_whole_block);

/// What a variant calls in place of the primitive `proved`, until the `specialise` stage answers.
pub(super) const PROVED_LATER: &str = symbol!(primitive proved_later);

/// The start of the shared memory that is sized at launch.
pub(super) const DYNAMIC_SHARED: &str = concat!(symbol!(prefix), "dynamic_shared");

/// The attribute that says where in the user's source a call is, once the lines are gone.
pub(super) const PLACE: &str = "redwave-place";

/// The attribute that holds the format string of a site whose message has values.
pub(super) const FORMAT: &str = "redwave-format";

/// The symbol of the kernel's function, until it is published under the kernel's own name.
pub(super) fn of(kernel: &Signature) -> String {
    format!("{KERNEL_PREFIX}{}", kernel.name)
}

/// The inverse of [`of`].
pub(super) fn kernel_name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(KERNEL_PREFIX)
}

/// A function that the builder or `redwave-device` should have put in the module.
pub(super) fn function<'m>(module: &'m Module, symbol: &str) -> Result<Function<'m>> {
    let missing = || Error::mismatch(&format!("`{symbol}` is missing"));
    module.function(symbol).ok_or_else(missing)
}

/// A function's path in Rust, or its symbol. Each crate has its own copy of `core`'s functions,
/// and linking adds a number to all but the first: after a dot, except on NVIDIA.
pub(super) fn demangled(function: Function<'_>) -> String {
    let symbol = function.name();
    let unnumbered = symbol.trim_end_matches(|character: char| character.is_ascii_digit());
    // The function's own name may end in digits too.
    let undotted = (unnumbered.len()..=symbol.len()).map(|len| &symbol[..len]);
    let mut originals = unnumbered.strip_suffix('.').into_iter().chain(undotted);
    let path = originals.find_map(|it| rustc_demangle::try_demangle(it).ok());
    path.map_or_else(|| symbol.clone(), |path| format!("{path:#}"))
}
