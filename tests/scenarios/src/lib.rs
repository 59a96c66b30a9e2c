//! The scenarios of five of AMD's HIP tests, with one body for every platform. `docs/scenarios.md` describes them.

mod data;
mod machine;
mod pitched;
mod raw;
mod scenarios;

pub use data::Mismatch;
pub use machine::{Gpu, Machine, Scale};
pub use raw::WrongCode;
pub use scenarios::{SCENARIOS, Scenario};
