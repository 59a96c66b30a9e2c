//! The library's algorithms, a file each, with their C++ peers beside them.

mod add;
mod fill;
mod gemm;
mod histogram;
mod reduce;
mod scan;
mod softmax;
mod sort;
mod square;
mod transpose;

use crate::workload::Workload;

pub(crate) const ALL: &[Workload] = &[
    fill::WORKLOAD,
    add::WORKLOAD,
    square::WORKLOAD,
    transpose::WORKLOAD,
    softmax::WORKLOAD,
    scan::WORKLOAD,
    sort::WORKLOAD,
    reduce::WORKLOAD,
    histogram::WORKLOAD,
    gemm::F32,
    gemm::F16,
];
