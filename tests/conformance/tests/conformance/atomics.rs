//! Every atomic operation, for every type, at every scope.

use std::{any::type_name, array, fmt::Debug};

use fastrand::Rng;
use redwave::Grid;
use redwave_conformance::{Kernels, atomics::*};
use redwave_device::atomic::{Device, System};
use redwave_harness::{Result, ensure};

use crate::support::{open, same, suite, written};

suite![integers, floats, fences_publish_plain_writes];

/// An operation, and the value that it leaves given the old one and the operand.
type Rule<T> = (Operation, fn(T, T) -> T);

/// In any serial order of a cell's operations, each value written is read once, except the last.
fn is_serial<T: Debug + Copy>(
    rule: Rule<T>,
    first: T,
    last: T,
    steps: impl Iterator<Item = (T, T)>,
) -> bool {
    let text = |value: T| format!("{value:?}");
    let (mut read, mut written): (Vec<_>, Vec<_>) = steps
        .map(|(old, x)| (text(old), text(rule.1(old, x))))
        .unzip();
    if rule.0 == Operation::Store {
        return written.contains(&text(last));
    }
    read.push(text(last));
    written.push(text(first));
    read.sort();
    written.sort();
    read == written
}

fn check<T: Operand + Debug>(rules: &[Rule<T>], draw: fn(&mut Rng) -> T) -> Result
where
    Kernels: HasContend<T>,
{
    const BLOCK: usize = 80;
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(5);
    let replacing = [
        Operation::Store,
        Operation::Swap,
        Operation::CompareExchange,
    ];
    let replacing = replacing.map(|operation| -> Rule<T> { (operation, |_, x| x) });
    for &rule in replacing.iter().chain(rules) {
        let initial: [T; CELLS] = array::from_fn(|_| draw(&mut rng));
        let x: Vec<T> = (0..3 * BLOCK).map(|_| draw(&mut rng)).collect();
        let (input, mut blocks, mut device) = (
            stream.upload(&x)?,
            stream.zeros(3)?,
            stream.upload(&initial)?,
        );
        let mut system = stream.device().pinned_from(&initial)?;
        let olds = written(&stream, x.len(), |olds| {
            kernels.contend::<T>(
                &stream,
                Grid::blocks(3),
                rule.0,
                initial,
                &input,
                &mut blocks,
                &mut device,
                &mut system,
                olds,
            )
        })?;

        let mut groups = vec![
            (1, 0..x.len(), stream.download(&device)?),
            (2, 0..x.len(), system.read()?.to_vec()),
        ];
        let blocks = stream.download(&blocks)?.into_iter().enumerate();
        groups.extend(
            blocks.map(|(block, last)| (0, block * BLOCK..(block + 1) * BLOCK, last.to_vec())),
        );
        for (scope, threads, last) in groups {
            for cell in 0..CELLS {
                let steps = threads
                    .clone()
                    .skip(cell)
                    .step_by(CELLS)
                    .map(|i| (olds[i][scope], x[i]));
                ensure!(
                    is_serial(rule, initial[cell], last[cell], steps.clone()),
                    "{:?} of {} at {} scope went from {:?} to {:?} by {:?}",
                    rule.0,
                    type_name::<T>(),
                    ["block", "device", "system"][scope],
                    initial[cell],
                    last[cell],
                    Vec::from_iter(steps),
                );
            }
        }
    }
    Ok(())
}

fn integers() -> Result {
    macro_rules! check {
        ($($type:ident)*) => {$(
            check::<$type>(
                &[
                    (Operation::Add, $type::wrapping_add),
                    (Operation::Sub, $type::wrapping_sub),
                    (Operation::Min, $type::min),
                    (Operation::Max, $type::max),
                    (Operation::And, |old, x| old & x),
                    (Operation::Or, |old, x| old | x),
                    (Operation::Xor, |old, x| old ^ x),
                ],
                |rng| [0, !0, $type::MIN, $type::MAX].get(rng.usize(..40)).copied().unwrap_or(rng.$type(..)),
            )?;
        )*};
    }
    check!(u32 i32 u64 i64);
    Ok(())
}

fn floats() -> Result {
    macro_rules! check {
        ($($type:ident)*) => {$(
            check::<$type>(
                &[
                    (Operation::Add, |old, x| old + x),
                    (Operation::Sub, |old, x| old - x),
                    (Operation::Min, $type::min),
                    (Operation::Max, $type::max),
                ],
                |rng| [$type::NAN, $type::INFINITY, $type::MIN].get(rng.usize(..60)).copied().unwrap_or(rng.$type() - 0.5),
            )?;
        )*};
    }
    check!(f32 f64);
    Ok(())
}

fn fences_publish_plain_writes() -> Result {
    let (kernels, stream) = open()?;
    let (grid, mut parts) = (Grid::new(200, 8), stream.zeros(200)?);
    let state = written(&stream, 2, |state| {
        kernels.sum_when_last::<Device>(&stream, grid, &mut parts, state)
    })?;
    same(&state, [200, 20_100], "device")?;
    stream.fill(&mut parts, 0)?;
    let state = written(&stream, 2, |state| {
        kernels.sum_when_last::<System>(&stream, grid, &mut parts, state)
    })?;
    same(&state, [200, 20_100], "system")
}
