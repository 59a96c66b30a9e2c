//! Loads a code object and runs its machine code on the CPU.
//!
//! The modules are layers, and each uses only those before it:
//!
//! 1. Meaning. `ops` holds what each opcode computes for a `row` of lanes. `isa` is the one
//!    instruction set of all families, `wave` its state, and `finding` what can go wrong.
//! 2. Decoding. [`Program::load`] has LLVM disassemble the code once, and `lower` turns that text
//!    into `code`.
//! 3. Executing. A `dispatch` is checked and becomes a `launch`. `exec` runs one of its waves, and
//!    shows each step to an `observer`.
//! 4. Checking. `sanitizer` and `counters` are the observers, and `profile` puts counts to lines.
//! 5. Scheduling. [`run`] spreads the launch's workgroups over the cores.

mod banks;
mod code;
mod constants;
mod counters;
mod cpu;
mod dataflow;
mod dispatch;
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
mod profile;
mod program;
mod row;
mod sanitizer;
mod schedule;
#[cfg(test)]
mod tests;
mod wave;
mod workgroup;

pub(crate) use dispatch::{Check, Dispatch, Options};
pub(crate) use finding::{Fault, Finding};
pub(crate) use processor::Processor;
pub(crate) use profile::Profile;
pub(crate) use program::{Kernel, Program};
pub(crate) use schedule::{Outcome, run};
