//! Loads a code object and runs its machine code on the CPU.
//!
//! [`Program::load`] has LLVM disassemble the code once, and `lower` turns that text into the one
//! instruction set of `isa`, whatever the family. `ops` holds what each opcode computes for a lane,
//! and `exec` applies it to a wave. [`run`] spreads a launch's workgroups over the cores. Checks and
//! counts beyond the always-on ones, `sanitizer` and `counters`, watch through `observer`.

mod constants;
mod counters;
mod cpu;
mod exec;
mod finding;
mod isa;
mod launch;
mod lines;
mod lower;
mod malformed;
mod observer;
mod ops;
mod processor;
mod program;
mod sanitizer;
mod schedule;
#[cfg(test)]
mod tests;
mod wave;
mod workgroup;

pub(crate) use counters::Counters;
pub(crate) use finding::{Fault, Finding};
pub(crate) use launch::{Check, Dispatch, Options};
pub(crate) use processor::{Family, Processor};
pub(crate) use program::{Kernel, Program};
pub(crate) use schedule::{Outcome, run};

/// Fills registers, shared memory and scratch that nothing wrote: a NaN as `f32` and `f64`, no
/// address, and without a zero byte.
const POISON: u32 = 0xfffb_adad;
