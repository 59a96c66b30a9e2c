//! Questions about a kernel's IR. Nothing here changes it.

pub(super) mod acyclic;
pub(super) mod calls;
pub(super) mod control_flow;
pub(super) mod data_flow;
pub(super) mod divergence;
pub(super) mod primitives;
pub(super) mod ranges;
pub(super) mod uniformity;
