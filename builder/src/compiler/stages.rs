//! A file for each stage. [`compiler`](super) lists them in the order in which they run.

pub(super) mod convergence;
pub(super) mod descriptions;
pub(super) mod emit;
pub(super) mod entry_points;
pub(super) mod exchanges;
pub(super) mod inline;
pub(super) mod late_primitives;
pub(super) mod live_sites;
pub(super) mod narrow;
pub(super) mod optimise;
pub(super) mod panics;
pub(super) mod primitives;
pub(super) mod prune;
pub(super) mod publish;
pub(super) mod quieting;
pub(super) mod registers;
pub(super) mod remainders;
pub(super) mod remedies;
pub(super) mod stand_ins;
pub(super) mod tidy;
pub(super) mod unsupported;
