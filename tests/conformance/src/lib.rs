//! The conformance suite's kernels. Most call a plain function, which the suite also calls on the CPU.

#![no_std]
#![allow(
    missing_docs,
    reason = "the test of the same name says what a kernel is for"
)]

pub mod any_rank;
pub mod arguments;
pub mod arithmetic;
pub mod atomics;
pub mod calls;
pub mod cells;
pub mod collectives;
pub mod compound;
pub mod convergence;
pub mod folded;
pub mod indices;
pub mod layouts;
pub mod math;
pub mod matrix;
pub mod messages;
pub mod miscompiled;
pub mod names;
pub mod narrow;
pub mod on_host;
pub mod panics;
pub mod partitions;
pub mod plain;
pub mod printing;
pub mod reads;
pub mod relay;
pub mod shared;

redwave_device::kernels!();
