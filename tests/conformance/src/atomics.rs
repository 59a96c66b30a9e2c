use bytemuck::{CheckedBitPattern, NoUninit};
use redwave_device::{
    atomic::{self, Atomic, Device, Element, Scope, System},
    prelude::*,
};

pub const CELLS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Operation {
    Store,
    Swap,
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

pub trait Operand: Element {
    fn bitwise<S: Scope>(_: &Atomic<Self, S>, _: Operation, value: Self) -> Self {
        value
    }
}

impl Operand for f32 {}
impl Operand for f64 {}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Operand for $type {
            fn bitwise<S: Scope>(cell: &Atomic<Self, S>, operation: Operation, value: Self) -> Self {
                match operation {
                    Operation::And => cell.fetch_and(value),
                    Operation::Or => cell.fetch_or(value),
                    _ => cell.fetch_xor(value),
                }
            }
        }
    )*};
}

integers!(u32 i32 u64 i64);

fn apply<T: Operand, S: Scope>(cell: &Atomic<T, S>, operation: Operation, value: T) -> T {
    match operation {
        Operation::Store => {
            cell.store(value);
            value
        }
        Operation::Swap => cell.swap(value),
        Operation::CompareExchange => {
            let mut guess = cell.load();
            loop {
                match cell.compare_exchange(guess, value) {
                    Ok(old) => break old,
                    Err(actual) => guess = actual,
                }
            }
        }
        Operation::Add => cell.fetch_add(value),
        Operation::Sub => cell.fetch_sub(value),
        Operation::Min => cell.fetch_min(value),
        Operation::Max => cell.fetch_max(value),
        _ => T::bitwise(cell, operation, value),
    }
}

/// Thread `i` applies `x[i]` to cell `i % CELLS` at each scope.
#[allow(
    clippy::too_many_arguments,
    reason = "one kernel serves all three scopes"
)]
#[kernel(block = 80, instances(u32, i32, u64, i64, f32, f64))]
pub fn contend<T: Operand>(
    operation: Operation,
    initial: [T; CELLS],
    x: &[T],
    shared: Shared<[T; CELLS]>,
    blocks: Output<[T; CELLS], PerBlock>,
    device: Atomics<T>,
    system: Atomics<T, System>,
    olds: Output<[T; 3], PerThread>,
) {
    let shared = block::sync(shared.fill(|cell| initial[cell]).then_atomic());
    if let Some((i, olds)) = olds.element() {
        *olds = [
            apply(&shared[i % CELLS], operation, x[i]),
            apply(&device[i % CELLS], operation, x[i]),
            apply(&system[i % CELLS], operation, x[i]),
        ];
    }
    let shared = block::sync(shared);
    for (_, cells) in blocks {
        cells.set(*shared);
    }
}

#[kernel]
pub fn add_on_device(sum: Atomics<f32, Device>, x: f32) {
    sum[thread::index()].fetch_add(x);
}

#[kernel]
pub fn add_on_system(sum: Atomics<f32, System>, x: f32) {
    sum[thread::index()].fetch_add(x);
}

/// Each block publishes a plain value, and the last to finish sums them into `state[1]`.
#[kernel(instances(Device, System))]
pub fn sum_when_last<S: Scope>(mut parts: Output<u32, Scatter>, state: Atomics<u32>) {
    if thread::index() != 0 {
        return;
    }
    // SAFETY: each block has its own element.
    unsafe { parts.write(block::index(), block::index() as u32 + 1) };
    atomic::release::<S>();
    if state[0].fetch_add(1) as usize + 1 == grid::blocks() {
        atomic::acquire::<S>();
        let (len, first) = (parts.len(), parts.as_mut_ptr());
        // SAFETY: the elements exist, and the fences order every write before this.
        state[1].store((0..len).map(|i| unsafe { first.add(i).read() }).sum());
    }
}
