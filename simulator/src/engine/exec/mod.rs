//! Runs one wave.

mod address;
mod control;
mod lanes;
mod matrix;
mod memory;
mod transfer;
mod vector;

use std::sync::atomic::{Ordering, fence};

pub(super) use address::{ADDS_LANE, Addresses, PRIVATE_APERTURE, SHARED_APERTURE, SWIZZLED};

use self::memory::Regions;
use super::finding::{Checked, Fault};
use super::isa::{Op, ScalarAlu};
use super::launch::Launch;
use super::observer::{Observer, WaveId};
use super::ops::{Results, has_vector_units};
use super::program::Code;
use super::wave::{Scalars, Wave};

/// Why a wave stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// It used up its turn, or gave it up.
    Yield,
    Barrier {
        signal: bool,
        wait: bool,
        first: bool,
    },
    End,
}

/// What one core keeps from wave to wave.
pub(super) struct Core<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) observer: Option<&'a mut dyn Observer>,
    /// How many instructions it has run.
    pub(super) clock: u64,
    /// Set by an instruction that may be looking for another workgroup's write.
    pub(super) polled: bool,
    code: &'a Code,
    regions: Regions<'a>,
    results: [[Results; 2]; 2],
}

/// A wave, and the shared memory of its workgroup.
pub(super) struct Turn<'a> {
    pub(super) id: WaveId,
    pub(super) wave: &'a mut Wave,
    pub(super) shared: &'a mut [u32],
}

impl<'a> Core<'a> {
    pub(super) fn new(launch: &'a Launch<'a>, observer: Option<&'a mut dyn Observer>) -> Self {
        Self {
            launch,
            observer,
            clock: 0,
            polled: false,
            code: &launch.dispatch.kernel.code,
            regions: Regions::new(launch),
            results: Default::default(),
        }
    }

    /// Runs the wave until it stops, or takes a branch after `slice` instructions. After a fault,
    /// `pc` is just past the instruction at fault.
    pub(super) fn run(&mut self, turn: &mut Turn, slice: u64) -> Checked<Stop> {
        #[cfg_attr(
            target_arch = "x86_64",
            target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")
        )]
        unsafe fn vectorised(core: &mut Core, turn: &mut Turn, slice: u64) -> Checked<Stop> {
            core.interpret(turn, slice)
        }
        if has_vector_units() {
            // SAFETY: the CPU has the features that it is built for.
            unsafe { vectorised(self, turn, slice) }
        } else {
            self.interpret(turn, slice)
        }
    }

    #[inline(always)]
    fn interpret(&mut self, turn: &mut Turn, slice: u64) -> Checked<Stop> {
        let code = self.code;
        let (mut pc, deadline) = (turn.wave.pc, self.clock + slice);
        let stop = loop {
            let op = &code.ops[pc];
            if let Some(observer) = &mut self.observer {
                observer.instruction(turn.id, code, pc, turn.wave);
            }
            pc += 1;
            self.clock += 1;
            let outcome = match op {
                Op::Nop => continue,
                Op::Wait(wait) => {
                    // A wait for stores or loads is what orders them before later accesses.
                    if wait.stores.is_some() || wait.loads.is_some() {
                        fence(Ordering::AcqRel);
                    }
                    continue;
                }
                Op::Scalar(alu) => {
                    scalar_alu(&mut turn.wave.scalars, alu);
                    continue;
                }
                Op::SaveExec {
                    alu,
                    copy,
                    save_old,
                } => {
                    let scalars = &mut turn.wave.scalars;
                    let old = scalars.value(alu.sources[1]);
                    let new = scalar_alu(scalars, alu);
                    scalars.set(*copy, if *save_old { old } else { new });
                    continue;
                }
                Op::Branch {
                    test,
                    if_zero,
                    target,
                    ..
                } => {
                    if (turn.wave.scalars.pair(*test) == 0) == *if_zero {
                        pc = *target as usize;
                        if self.clock >= deadline {
                            break Ok(Stop::Yield);
                        }
                    }
                    continue;
                }
                Op::Vector(alu) => vector::single(turn.wave, alu, &mut self.results[0]),
                Op::Dual(both) => vector::dual(turn.wave, both, &mut self.results),
                Op::Lanes(op) => {
                    lanes::run(turn.wave, op);
                    continue;
                }
                Op::Matrix(product) => {
                    matrix::run(turn.wave, product);
                    continue;
                }
                Op::ScalarLoad(load) => self.scalar_load(turn, load, pc - 1),
                Op::Memory(op) => self.memory(turn, op, pc - 1),
                Op::Control(control) => {
                    turn.wave.pc = pc;
                    let stop = self.control(turn.wave, control)?;
                    pc = turn.wave.pc;
                    match stop {
                        None if self.clock < deadline => continue,
                        stop => break Ok(stop.unwrap_or(Stop::Yield)),
                    }
                }
                Op::End => break Ok(Stop::End),
            };
            if let Err(fault) = outcome {
                break Err(fault);
            }
        };
        turn.wave.pc = pc;
        stop
    }
}

#[inline(always)]
fn scalar_alu(scalars: &mut Scalars, alu: &ScalarAlu) -> u64 {
    let [a, b, c] = alu.sources;
    let (value, flag) = (alu.function)(scalars.value(a), scalars.value(b), scalars.value(c), 0);
    scalars.set(alu.result, value);
    scalars[alu.flag] = flag.into();
    value
}

fn unsupported<T>(what: &str) -> Checked<T> {
    Err(Fault::Unsupported(what.into()).into())
}
