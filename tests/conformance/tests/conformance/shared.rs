//! Shared memory in every phase, and barriers.

use redwave::Grid;
use redwave_harness::Result;

use crate::support::{SHAPES, open, same, suite, written};

suite![
    a_barrier_between_guarded_accesses_holds,
    shared_memory_does_not_race,
    static_and_launch_sized_arrays_are_disjoint,
    an_array_goes_through_every_phase,
    a_barrier_orders_global_memory,
];

fn a_barrier_between_guarded_accesses_holds() -> Result {
    let (kernels, stream) = open()?;
    let x = stream.upload(&Vec::from_iter(1..=100))?;
    let y = written(&stream, 100, |y| {
        kernels.guarded_copy(&stream, Grid::blocks(1), &x, y)
    })?;
    same(&y, 1..=100, "copy")
}

fn shared_memory_does_not_race() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 60 * 256, |out| {
        kernels.reverse_ids(&stream, Grid::blocks(60), out)
    })?;
    out.chunks(256)
        .try_for_each(|block| same(block, (0..256).rev(), "reversed"))
}

fn static_and_launch_sized_arrays_are_disjoint() -> Result {
    let (kernels, stream) = open()?;
    for (shape, (b, d)) in SHAPES
        .into_iter()
        .zip([(5, 9), (0, 1), (33, 0), (1, 700)].into_iter().cycle())
    {
        let out = written(&stream, shape.total(), |out| {
            kernels.four_arrays(&stream, shape.grid(), 3, out, b, d)
        })?;
        let expected = (0..shape.total()).map(|i| {
            let (block, other) = (i / shape.block_size(), i % shape.block_size() + 41);
            let over_rounds =
                |seen: &dyn Fn(usize) -> usize| (block..block + 3).map(seen).sum::<usize>() as u64;
            [
                over_rounds(&|salt| other % 7 + salt),
                over_rounds(&|salt| (0..b).map(|i| 3 * i + salt).sum()),
                over_rounds(&|salt| (other % 300 + salt) << 33),
                over_rounds(&|salt| d.checked_sub(1).map_or(0, |last| 5 * last + salt)),
                b as u64,
                (d == 0).into(),
            ]
        });
        same(&out, expected, shape)?;
    }
    Ok(())
}

fn an_array_goes_through_every_phase() -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        let out = written(&stream, shape.total(), |out| {
            kernels.phases(&stream, shape.grid(), out)
        })?;
        let expected = (0..shape.total()).map(|i| {
            let mine = i % shape.block_size() % 5;
            let count = (mine..shape.block_size()).step_by(5).len();
            [100 * mine + count, 100 * mine + 2 * count, 4 - mine].map(|value| value as u32)
        });
        same(&out, expected, shape)?;
    }
    Ok(())
}

fn a_barrier_orders_global_memory() -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        let (mut slots, size) = (
            stream.zeros(shape.total() + shape.block_count())?,
            shape.block_size(),
        );
        let out = written(&stream, shape.total(), |out| {
            kernels.pass_through_memory(&stream, shape.grid(), &mut slots, out)
        })?;
        same(
            &out,
            (0..shape.total()).map(|i| (i % size).wrapping_sub(1) as u32),
            shape,
        )?;
    }
    Ok(())
}
