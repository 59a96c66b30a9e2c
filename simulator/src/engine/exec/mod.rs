//! Runs one wave.

mod address;
mod control;
mod direct;
mod lanes;
mod matrix;
mod memory;
mod regions;
mod scalar_load;
mod transfer;
mod vector;

use std::sync::atomic::{Ordering, fence};

pub(super) use lanes::sources;

use self::regions::Regions;
use super::cpu::VectorUnits;
use super::finding::{Checked, Fault};
use super::isa::{Instruction, Op, Pair, ScalarAlu};
use super::launch::Launch;
use super::observer::{Observer, WaveId};

use super::code::Code;
use super::wave::{Scalars, Wave};

/// Why a wave stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// Its time slice is over, or it went to sleep.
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
    pub(super) units: VectorUnits,
}

/// A wave, and the shared memory of its workgroup.
pub(super) struct Running<'a> {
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
            units: VectorUnits::detect(),
        }
    }

    /// Runs the wave until it stops, or takes a branch after `slice` instructions. After a fault,
    /// `pc` is just past the instruction at fault.
    pub(super) fn run(&mut self, running: &mut Running, slice: u64) -> Checked<Stop> {
        self.units.run(
            #[inline(always)]
            || self.interpret(running, slice),
        )
    }

    #[inline(always)]
    fn interpret(&mut self, running: &mut Running, slice: u64) -> Checked<Stop> {
        let (instructions, observed) = (&self.code.instructions[..], self.observer.is_some());
        let (mut next, deadline) = (running.wave.pc, self.clock + slice);
        let stop = loop {
            let (pc, Instruction { op, stride }) = (next, &instructions[next]);
            next += usize::from(*stride);
            if observed {
                std::hint::cold_path();
                next = pc + 1;
                if let Some(observer) = &mut self.observer {
                    observer
                        .instruction(running.id, self.code, pc, running.wave)
                        .inspect_err(|_| running.wave.pc = pc + 1)?;
                }
            }
            self.clock += 1;
            match op {
                Op::Direct(direct) if direct.suits(running.wave) => direct.run(running.wave),
                Op::Scalar(alu) => {
                    scalar_alu(&mut running.wave.scalars, alu);
                }
                Op::Branch {
                    test,
                    if_zero,
                    target,
                    ..
                } => {
                    if (running.wave.scalars.pair(*test) == 0) == *if_zero {
                        next = *target as usize;
                        if self.clock >= deadline {
                            break Stop::Yield;
                        }
                    }
                }
                Op::End => break Stop::End,
                Op::Control(control) => {
                    running.wave.pc = pc + 1;
                    let stop = self.control(running.wave, control)?;
                    next = running.wave.pc;
                    if stop.is_some() || self.clock >= deadline {
                        break stop.unwrap_or(Stop::Yield);
                    }
                }
                _ => self
                    .step(running, op, pc)
                    .inspect_err(|_| running.wave.pc = pc + 1)?,
            }
        };
        running.wave.pc = next;
        Ok(stop)
    }

    /// Runs an instruction that does not change the flow of control. The long ones are called
    /// rather than inlined, which keeps the loop's state in registers.
    #[inline(always)]
    fn step(&mut self, running: &mut Running, op: &Op, pc: usize) -> Checked {
        match op {
            Op::Nop | Op::End | Op::Branch { .. } | Op::Control(_) | Op::Scalar(_) => {}
            Op::Wait(wait) => {
                if wait.orders_memory() {
                    fence(Ordering::AcqRel);
                }
            }
            Op::SaveExec {
                alu,
                copy,
                save_old,
            } => save_exec(&mut running.wave.scalars, alu, *copy, *save_old),
            Op::Vector(_) | Op::Dual(_) | Op::Direct(_) => {
                return self.units.run(
                    #[inline(always)]
                    || vector::run(running.wave, op.vector_parts()),
                );
            }
            Op::Lanes(op) => lanes::run(running.wave, op),
            Op::Matrix(product) => self.units.run(
                #[inline(always)]
                || matrix::run(running.wave, product),
            ),
            Op::ScalarLoad(load) => return self.scalar_load(running, load, pc),
            Op::Memory(op) => {
                return self.units.run(
                    #[inline(always)]
                    || self.memory(running, op, pc),
                );
            }
        }
        Ok(())
    }
}

/// Runs `op` if it only computes with registers, without regard for speed.
pub(super) fn compute(wave: &mut Wave, op: &Op) -> Checked {
    match op {
        Op::Scalar(alu) => _ = scalar_alu(&mut wave.scalars, alu),
        Op::SaveExec {
            alu,
            copy,
            save_old,
        } => save_exec(&mut wave.scalars, alu, *copy, *save_old),
        Op::Vector(_) | Op::Dual(_) | Op::Direct(_) => vector::run(wave, op.vector_parts())?,
        Op::Lanes(op) => lanes::run(wave, op),
        Op::Matrix(product) => matrix::run(wave, product),
        _ => {}
    }
    Ok(())
}

#[inline(always)]
fn save_exec(scalars: &mut Scalars, alu: &ScalarAlu, copy: Pair, save_old: bool) {
    let old = scalars.value(alu.sources[1]);
    let new = scalar_alu(scalars, alu);
    scalars.set(copy, if save_old { old } else { new });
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
