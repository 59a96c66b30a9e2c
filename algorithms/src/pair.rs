//! Two values as one plain value.

use bytemuck::{Pod, Zeroable};

/// Unlike a tuple it has no padding, so waves and relays can carry it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Pair<A, B>(pub(crate) A, pub(crate) B);
