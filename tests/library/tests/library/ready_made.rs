//! The methods of `redwave-kernels`.

mod gemm;
mod histogram;
mod maps;
mod reduce;
mod scan;
mod softmax;
mod sort;
mod transpose;

use redwave_harness::Test;

pub(crate) fn tests() -> Vec<Test> {
    let modules = [
        gemm::tests(),
        histogram::tests(),
        maps::tests(),
        reduce::tests(),
        scan::tests(),
        softmax::tests(),
        sort::tests(),
        transpose::tests(),
    ];
    modules.into_iter().flatten().collect()
}
