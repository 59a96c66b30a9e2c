//! A look-back is right, and ends, whatever the other blocks do.

use redwave::{DeviceBuffer, Stream};
use redwave_conformance::{Kernels, relay::*};
use redwave_device::{
    bytemuck::{cast, cast_slice},
    operator::{Operator, Sum},
};
use redwave_harness::{Result, ensure};

use crate::support::{SHAPES, Shape, open, panic_of, same, suite, written};

suite![
    totals_are_right_for_any_grid_and_order_of_blocks,
    float_totals_have_the_bits_of_a_loop,
    sums_of_negative_zeros_keep_their_sign,
    later_blocks_outlive_a_panic_in_an_early_one,
    a_panic_that_spreads_to_every_later_block_ends,
    a_pending_panic_does_not_disturb_a_later_launch,
    stale_cells_neither_hang_nor_fault,
    too_few_cells_are_a_panic,
    stripes_cover_the_output_in_order,
];

type Map = [u16; 2];

/// More tiles than two of the widest waves look back over.
const PLAN: Plan = Plan {
    tiles: 150,
    columns: 1,
    reversed: 0,
    doomed: u32::MAX,
    contagious: 0,
};
const COLUMNS: [u32; 2] = [1, 5];
const BLOCK_PER_TILE: Shape = Shape::line(PLAN.tiles as usize, 64);

fn cell_count(plan: Plan) -> usize {
    (plan.tiles * plan.columns) as usize
}

fn launch<T: Total, O: Operator<T> + Default>(
    kernels: &Kernels,
    stream: &Stream,
    shape: Shape,
    plan: Plan,
) -> Result<DeviceBuffer<u32>>
where
    Kernels: HasRelayTotals<T, O>,
{
    let (mut cells, mut before) = (
        stream.scratch(cell_count(plan))?,
        stream.scratch(cell_count(plan))?,
    );
    kernels.relay_totals::<T, O>(stream, shape.grid(), plan, &mut cells, &mut before)?;
    Ok(before)
}

/// What each tile finds before it in each column. A doomed one writes nothing.
fn expected<T: Total, O: Operator<T>>(plan: Plan) -> impl Iterator<Item = u32> {
    let columns = plan.columns as usize;
    (0..cell_count(plan)).map(move |cell| match cell / columns {
        tile if tile == plan.doomed as usize => 0,
        tile => cast(
            (0..tile)
                .map(|tile| T::of(tile, cell % columns))
                .fold(O::IDENTITY, O::combine),
        ),
    })
}

fn totals_are_right_for_any_grid_and_order_of_blocks() -> Result {
    totals_are_a_fold::<Map, ExactlyThen>()?;
    totals_are_a_fold::<Map, Then>()
}

fn float_totals_have_the_bits_of_a_loop() -> Result {
    totals_are_a_fold::<f32, Sum>()
}

fn totals_are_a_fold<T: Total, O: Operator<T> + Default>() -> Result
where
    Kernels: HasRelayTotals<T, O>,
{
    let (kernels, stream) = open()?;
    for shape in SHAPES.into_iter().chain([BLOCK_PER_TILE]) {
        for (columns, reversed) in [(1, 0), (1, 1), (5, 0), (5, 1)] {
            let plan = Plan {
                columns: columns.min(shape.block_size() as u32),
                reversed,
                ..PLAN
            };
            let before = launch::<T, O>(&kernels, &stream, shape, plan)?;
            same(
                &stream.download(&before)?,
                expected::<T, O>(plan),
                (shape, plan),
            )?;
        }
    }
    Ok(())
}

/// The totals that a relay is given come from these scans and reductions.
fn sums_of_negative_zeros_keep_their_sign() -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        let x = stream.upload(&vec![-0.0; shape.total()])?;
        let out = written(&stream, x.len(), |out| {
            kernels.combine::<f32, Sum>(&stream, shape.grid(), &x, out)
        })?;
        let bits: &[u32] = cast_slice(&out);
        same(bits, vec![1 << 31; bits.len()], shape)?;
    }
    Ok(())
}

fn later_blocks_outlive_a_panic_in_an_early_one() -> Result {
    let (kernels, stream) = open()?;
    for (columns, doomed) in [(1, 0), (1, 2), (5, 0), (5, 2)] {
        let plan = Plan {
            columns,
            doomed,
            ..PLAN
        };
        let mut before = launch::<Map, ExactlyThen>(&kernels, &stream, BLOCK_PER_TILE, plan)?;
        let panic = panic_of(&stream)?;
        before.clear_poison();
        ensure!(panic.message == "doomed", "{panic}");
        same(
            &stream.download(&before)?,
            expected::<Map, Then>(plan),
            plan,
        )?;
    }
    Ok(())
}

fn a_panic_that_spreads_to_every_later_block_ends() -> Result {
    let (kernels, stream) = open()?;
    for columns in COLUMNS {
        let plan = Plan {
            tiles: 40,
            columns,
            doomed: 1,
            contagious: 1,
            ..PLAN
        };
        let mut before = launch::<Map, ExactlyThen>(&kernels, &stream, BLOCK_PER_TILE, plan)?;
        panic_of(&stream)?;
        before.clear_poison();
        // The totals of the other tiles are unspecified.
        let first = stream.download(before.slice(..columns as usize)?)?;
        same(&first, expected::<Map, Then>(plan).take(first.len()), plan)?;
    }
    Ok(())
}

fn a_pending_panic_does_not_disturb_a_later_launch() -> Result {
    let (kernels, stream) = open()?;
    let _failed = launch::<Map, ExactlyThen>(
        &kernels,
        &stream,
        BLOCK_PER_TILE,
        Plan { doomed: 0, ..PLAN },
    )?;
    let before = launch::<Map, ExactlyThen>(
        &kernels,
        &stream,
        BLOCK_PER_TILE,
        Plan {
            reversed: 1,
            ..PLAN
        },
    )?;
    panic_of(&stream)?;
    same(
        &stream.download(&before)?,
        expected::<Map, Then>(PLAN),
        "after a panic",
    )
}

fn stale_cells_neither_hang_nor_fault() -> Result {
    let (kernels, stream) = open()?;
    for columns in COLUMNS {
        // Every state, valid or not, and values with no state.
        let states = [[0, 0, 0], [1, 1, 1], [3, 0, u32::MAX], [0, 2, 1]];
        for (states, is_exact) in states.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            let plan = Plan {
                columns,
                reversed: 1,
                ..PLAN
            };
            let stale: Vec<_> = (0..cell_count(plan))
                .map(|cell| u64::from(states[cell % 3]) << 32 | 0xdead_beef)
                .collect();
            let (mut cells, mut before) = (stream.upload(&stale)?, stream.zeros(stale.len())?);
            let grid = BLOCK_PER_TILE.grid();
            if is_exact {
                kernels.relay_totals::<Map, ExactlyThen>(
                    &stream,
                    grid,
                    plan,
                    &mut cells,
                    &mut before,
                )?;
            } else {
                kernels.relay_totals::<Map, Then>(&stream, grid, plan, &mut cells, &mut before)?;
            }
            let before = stream.download(&before)?;
            ensure!(
                !before.contains(&0),
                "a tile did not finish, with states {states:?}"
            );
        }
    }
    Ok(())
}

fn too_few_cells_are_a_panic() -> Result {
    let (kernels, stream) = open()?;
    for columns in COLUMNS {
        let plan = Plan { columns, ..PLAN };
        let (mut cells, mut before) = (
            stream.zeros(cell_count(plan) - 1)?,
            stream.zeros(cell_count(plan))?,
        );
        kernels.relay_totals::<Map, ExactlyThen>(
            &stream,
            BLOCK_PER_TILE.grid(),
            plan,
            &mut cells,
            &mut before,
        )?;
        let panic = panic_of(&stream)?;
        ensure!(
            panic
                .message
                .ends_with("the len is 149 but the index is 149"),
            "{panic}"
        );
    }
    Ok(())
}

fn stripes_cover_the_output_in_order() -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        for (len, inputs, offset) in [
            (0, 0, 0),
            (5, 9, 0),
            (6500, 6500, 0),
            (6500, 6500, 1),
            (6500, 301, 0),
        ] {
            let x = stream.upload(&(0..(offset + inputs) as u32).collect::<Vec<_>>())?;
            let mut y = stream.zeros(offset + len + 8)?;
            kernels.number_stripes(
                &stream,
                shape.grid(),
                x.slice(offset..)?,
                y.slice_mut(offset..offset + len)?,
            )?;
            let inside = (0..len).map(|i| (i + if i < inputs { offset + i } else { 7 }) as u32);
            let expected = (0..offset).map(|_| 0).chain(inside).chain([0; 8]);
            same(
                &stream.download(&y)?,
                expected,
                (shape, len, inputs, offset),
            )?;
        }
    }
    Ok(())
}
