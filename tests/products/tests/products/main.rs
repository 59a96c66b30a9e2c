//! Matrix products, attention and norms, against the CPU.
//!
//! `REDWAVE_LIBRARY_SEED` and `REDWAVE_LIBRARY_CASES` choose other and more cases, and a GPU gets larger ones.

mod attention;
mod counts;
mod gemm;
mod rows;
mod support;
mod tiles;

use std::process::ExitCode;

fn main() -> ExitCode {
    redwave_harness::run(
        [
            attention::tests(),
            counts::tests(),
            gemm::tests(),
            rows::tests(),
            tiles::tests(),
        ]
        .into_iter()
        .flatten()
        .collect(),
    )
}
