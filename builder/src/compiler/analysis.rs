//! Questions about a kernel's IR. Nothing here changes it.

pub(super) mod acyclic;
pub(super) mod buffers;
pub(super) mod call_graph;
pub(super) mod calls;
pub(super) mod conditions;
pub(super) mod control_flow;
pub(super) mod data_flow;
pub(super) mod divergence;
pub(super) mod dominators;
pub(super) mod effects;
pub(super) mod memory;
pub(super) mod primitives;
pub(super) mod prover;
pub(super) mod ranges;
pub(super) mod source;
pub(super) mod uniformity;
