//! Which values are the same for all threads.
//!
//! [`divergence`](super::divergence) works that out, for any model of where differences come from
//! and of what follows from a divergent branch. The builder has three:
//!
//! | Model | A value is uniform if | Its answer is |
//! |---|---|---|
//! | [`convergent`] | The threads of a wave or a block that compute it together get one result | A proof |
//! | [`invariant`] | A block's threads get one result, whenever each computes it | A proof |
//! | [`back_end`] | LLVM's AMD back end will take it to be the same in all lanes | An estimate |

pub(crate) mod back_end;
pub(crate) mod convergent;
pub(crate) mod invariant;
