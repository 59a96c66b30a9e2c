//! Every kind of argument, and ordinary Rust inside a kernel.

use std::{array, fmt::Debug, num::NonZeroU16};

use redwave::{Grid, Pod};
use redwave_conformance::{Kernels, arguments::*};
use redwave_device::{View2d, f16};
use redwave_harness::Result;

use crate::support::{open, panic_of, same, suite, written};

suite![
    every_scalar_arrives,
    a_value_that_the_gpus_type_lacks_is_a_panic,
    host_and_device_lay_aggregates_out_alike,
    values_are_indexed_at_run_time,
    views_read_only_their_window,
    wide_loads_take_any_offset_and_length,
    ordinary_rust_runs,
    a_static_keeps_its_value_between_launches,
];

fn a_value_that_the_gpus_type_lacks_is_a_panic() -> Result {
    let (kernels, stream) = open()?;
    let mut out = stream.zeros(1)?;
    kernels.lopsided(&stream, Grid::covering(1), Mode::HostOnly, &mut out)?;
    assert!(panic_of(&stream)?.message.contains("not a valid value"));
    kernels.lopsided(&stream, Grid::covering(1), Mode::Shared, &mut out)?;
    same(&stream.download(&out)?, [5], "a value of both types")
}

fn every_scalar_arrives() -> Result {
    let (kernels, stream) = open()?;
    let (half, nan) = (f16::from_bits(0xbc01), f32::from_bits(0x7fa0_0001));
    let out = written(&stream, 1, |out| {
        kernels.scalars(
            &stream,
            Grid::covering(1),
            255,
            u64::MAX - 1,
            -128,
            -2,
            true,
            -0.0,
            '🦀',
            (),
            Suit::Hearts,
            i128::MIN + 3,
            half,
            nan,
            NonZeroU16::MAX,
            [1, 2, 3],
            -9,
            out,
        )
    })?;
    let expected = [
        255,
        (1 << 64) - 2,
        -128,
        -2,
        1,
        1 << 63,
        0x1f980,
        200,
        i128::MIN + 3,
        0xbc01,
        0x7fa0_0001,
        65_535,
        1,
        2,
        3,
        -9,
    ];
    same(&out[0], expected, "scalars")
}

fn host_and_device_lay_aggregates_out_alike() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 1, |out| {
        kernels.sum_aggregate(
            &stream,
            Grid::covering(1),
            7,
            Aligned16([1, 2, 3, 0]),
            9,
            out,
        )
    })?;
    same(&out, [22], "sum")
}

fn values_are_indexed_at_run_time() -> Result {
    let (kernels, stream) = open()?;
    let odd = [1, 2, 3].map(|k| Unaligned(k, u64::MAX / u64::from(k)));
    let [wide, first, second] =
        [100, 200, 300].map(|base| Aligned64(array::from_fn(|k| base + k as u32)));
    let (table, elements) = (
        array::from_fn(|k| 7 * k as u16),
        stream.upload(&[first, second])?,
    );
    let out = written(&stream, 100, |out| {
        kernels.look_up(
            &stream,
            Grid::covering(100),
            odd,
            wide,
            table,
            &elements,
            out,
        )
    })?;
    let expected = (0..100).map(|i| {
        let mut own = wide;
        own.0[(i + 1) % 16] = 0;
        [
            odd[i % 3].1,
            wide.0[i % 16].into(),
            own.0[i * i % 16].into(),
            table[i * 15].into(),
            [first, second][i % 2].0[i % 16].into(),
        ]
    });
    same(&out, expected, "look-ups")
}

fn views_read_only_their_window() -> Result {
    let (kernels, stream) = open()?;
    let all = Vec::from_iter(0..13 * 9);
    let (pitched, linear) = (stream.upload_2d(&all, 13)?, stream.upload(&all)?);
    for (columns, rows) in [(0..13, 0..9), (1..8, 2..7), (5..8, 8..9), (12..13, 0..9)] {
        let inside: Vec<u16> = all
            .chunks(13)
            .take(rows.end)
            .skip(rows.start)
            .flat_map(|row| &row[columns.clone()])
            .copied()
            .collect();
        let (view, whole) = (View2d::new(&inside, columns.len()), linear.view_2d(13)?);
        for window in [
            pitched.window(columns.clone(), rows.clone())?,
            whole.window(columns.clone(), rows.clone())?,
        ] {
            let out = written(&stream, 15 * 11, |out| {
                kernels.views(
                    &stream,
                    Grid::covering_2d(15, 11),
                    window,
                    out.view_2d_mut(15)?,
                )
            })?;
            same(
                &out,
                (0..15 * 11).map(|i| read_view(view, i % 15, i / 15)),
                (&columns, &rows),
            )?;
        }
    }
    let out = written(&stream, 9, |out| {
        kernels.views(
            &stream,
            Grid::blocks(1),
            &stream.zeros_2d(0, 0)?,
            out.view_2d_mut(3)?,
        )
    })?;
    same(&out, [read_view(View2d::new(&[], 0), 0, 0); 9], "empty")
}

fn loads<T: Pod + PartialEq + Debug + From<u8>, const N: usize>() -> Result
where
    Kernels: HasLoadRuns<T, N>,
{
    let (kernels, stream) = open()?;
    let all: Vec<T> = (1..=60).map(T::from).collect();
    let starts: Vec<usize> = (0..62)
        .chain([1 << 32, usize::MAX - N + 1, usize::MAX])
        .collect();
    let (x, at, fill) = (stream.upload(&all)?, stream.upload(&starts)?, T::from(255));
    for range in [0..60, 1..50, 3..4, 7..7] {
        let out = written(&stream, starts.len(), |out| {
            kernels.load_runs::<T, N>(
                &stream,
                Grid::blocks(1),
                x.slice(range.clone())?,
                fill,
                &at,
                out,
            )
        })?;
        let element = |index: usize| all[range.clone()].get(index).copied().unwrap_or(fill);
        same(
            &out,
            starts
                .iter()
                .map(|start| array::from_fn(|k| element(start.saturating_add(k)))),
            (N, &range),
        )?;
    }
    Ok(())
}

fn wide_loads_take_any_offset_and_length() -> Result {
    loads::<u8, 16>()?;
    loads::<u16, 3>()?;
    loads::<u32, 8>()?;
    loads::<u64, 2>()
}

fn ordinary_rust_runs() -> Result {
    let (kernels, stream) = open()?;
    let mut rng = fastrand::Rng::with_seed(4);
    let x: Vec<u32> = (0..150).map(|_| rng.u32(..)).collect();
    let input = stream.upload(&x)?;
    let out = written(&stream, x.len(), |out| {
        kernels.language(&stream, Grid::new(1, 100), &input, out)
    })?;
    same(&out, (0..x.len()).map(|i| ordinary_rust(&x, i)), "language")
}

fn a_static_keeps_its_value_between_launches() -> Result {
    let (kernels, stream) = open()?;
    for expected in [40..140, 140..240] {
        let mut tickets = written(&stream, 100, |out| {
            kernels.take_tickets(&stream, Grid::new(2, 40), out)
        })?;
        tickets.sort_unstable();
        same(&tickets, expected, "tickets")?;
    }
    Ok(())
}
