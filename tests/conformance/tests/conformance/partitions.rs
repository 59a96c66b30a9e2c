//! Each element of an output is written once, and nothing around it, for every launch shape.

use std::{fmt::Debug, num::Wrapping, ops::Add};

use redwave::{Grid, Pod, SliceMut, Stream, View2dMut};
use redwave_conformance::{Kernels, partitions::*};
use redwave_harness::Result;

use crate::support::{SHAPES, open, panic_of, same, suite, wave_size, written};

suite![
    indices_that_should_be_unique_do_not_collide,
    strided,
    per_thread,
    runs,
    stripe_by_stripe,
    scatter,
    packed,
    element_wise_methods,
    per_block_and_per_wave,
    plane,
    tiles,
    tiles_of_one_element_need_no_more_than_its_alignment,
    rows,
];

/// An output's offset in its buffer, and its length.
const SPANS: [(usize, usize); 6] = [(0, 0), (0, 1), (16, 64), (1, 47), (0, 1001), (3, 2500)];

/// Bytes after an output, which no kernel may touch.
const MARGIN: usize = 40;

fn indices_that_should_be_unique_do_not_collide() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 16, |out| {
        kernels.mark_per_thread(&stream, Grid::new(1, (4, 4)), out)
    })?;
    same(&out, 1..=16, "a square block")
}

/// `old` is what the buffer holds before, and `strides` whether a small grid will do.
fn check_line(
    old: u8,
    strides: bool,
    launch: impl Fn(&Kernels, &Stream, Grid, SliceMut<u8>) -> redwave::Result<()>,
) -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        for (offset, len) in SPANS {
            let len = if strides { len } else { len.min(shape.total()) };
            let mut expected = vec![old; offset + len + MARGIN];
            let mut out = stream.upload(&expected)?;
            launch(
                &kernels,
                &stream,
                shape.grid(),
                out.slice_mut(offset..offset + len)?,
            )?;
            (0..len).for_each(|i| expected[offset + i] = old.wrapping_add(mark(i, 0)));
            same(&stream.download(&out)?, expected, (shape, offset, len))?;
        }
    }
    Ok(())
}

fn strided() -> Result {
    check_line(3, true, |kernels, stream, grid, out| {
        kernels.mark_strided(stream, grid, out)
    })
}

fn per_thread() -> Result {
    check_line(3, false, |kernels, stream, grid, out| {
        kernels.mark_per_thread(stream, grid, out)
    })
}

fn runs() -> Result {
    check_line(3, true, |kernels, stream, grid, out| {
        kernels.mark_runs::<3>(stream, grid, out)
    })?;
    check_line(3, true, |kernels, stream, grid, out| {
        kernels.mark_runs::<16>(stream, grid, out)
    })
}

fn stripe_by_stripe() -> Result {
    check_line(3, true, |kernels, stream, grid, out| {
        kernels.mark_stripes(stream, grid, out)
    })
}

fn scatter() -> Result {
    check_line(0, true, |kernels, stream, grid, out| {
        kernels.mark_scattered(stream, grid, out.len(), out)
    })?;
    let (kernels, stream) = open()?;
    kernels.mark_scattered(&stream, Grid::blocks(1), 9, &mut stream.zeros(8)?)?;
    assert_eq!(
        panic_of(&stream)?.bounds.map(|bounds| bounds.index),
        Some(8)
    );
    Ok(())
}

fn adds<T: Pod + PartialEq + Debug + From<u8>>() -> Result
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
    Kernels: HasAddPacked<T>,
{
    let (kernels, stream) = open()?;
    let x: Vec<T> = (0..3000).map(|i| mark(i, 0).into()).collect();
    let input = stream.upload(&x)?;
    for (shape, shift) in SHAPES.into_iter().zip([0, 1, 16].into_iter().cycle()) {
        for (offset, len) in SPANS {
            let mut expected = vec![Wrapping(T::from(3)); offset + len + MARGIN];
            let mut out = stream.upload(&expected)?;
            let (b, part) = (
                input.slice(shift..shift + len)?,
                out.slice_mut(offset..offset + len)?,
            );
            kernels.add_packed::<T>(&stream, shape.grid(), &input, b, part)?;
            (0..len).for_each(|i| {
                expected[offset + i] =
                    Wrapping(T::from(3)) + Wrapping(x[i]) + Wrapping(x[shift + i])
            });
            same(
                &stream.download(&out)?,
                expected,
                (size_of::<T>(), shape, offset, len),
            )?;
        }
    }
    Ok(())
}

fn packed() -> Result {
    adds::<u8>()?;
    adds::<u16>()?;
    adds::<u32>()?;
    adds::<u64>()?;
    adds::<u128>()?;
    let (kernels, stream) = open()?;
    let out = written(&stream, 100, |out| {
        kernels.set_packed(&stream, Grid::new(1, 2), out.slice_mut(..99)?, 5)
    })?;
    same(&out, [5; 99].into_iter().chain([0]), "fill")
}

fn element_wise_methods() -> Result {
    let (kernels, stream) = open()?;
    let (a, b) = (Vec::from_iter(0..=250), Vec::from_iter(1000..=1250));
    let inputs = (stream.upload(&a)?, stream.upload(&b)?);
    let pairs = || a.iter().map(|&a| u32::from(a)).zip(&b);
    for shape in SHAPES {
        let (mut runs, mut packed) = (stream.zeros(a.len())?, stream.zeros(a.len())?);
        kernels.element_wise(
            &stream,
            shape.grid(),
            &inputs.0,
            &inputs.1,
            &mut runs,
            &mut packed,
        )?;
        same(
            &stream.download(&runs)?,
            pairs().map(|(a, b)| 7 + a + b * a + b),
            shape,
        )?;
        same(
            &stream.download(&packed)?,
            pairs().map(|(a, b)| [a, 2 * b, a + 1]),
            shape,
        )?;
    }
    Ok(())
}

fn per_block_and_per_wave() -> Result {
    let (kernels, stream) = open()?;
    for (shape, len) in SHAPES
        .into_iter()
        .flat_map(|shape| [0, 1, 37].map(|len| (shape, len)))
    {
        let (mut blocks, mut waves) = (stream.zeros(len + 1)?, stream.zeros(len + 1)?);
        kernels.mark_groups(
            &stream,
            shape.grid(),
            blocks.slice_mut(..len)?,
            waves.slice_mut(..len)?,
        )?;
        let threads = Vec::from_iter(0..shape.total() as u32);
        for (out, group_size) in [(blocks, shape.block_size()), (waves, wave_size(&stream))] {
            let groups = threads
                .chunks(shape.block_size())
                .flat_map(|block| block.chunks(group_size));
            let expected = (0..len as u32)
                .zip(groups.cycle())
                .map(|(i, group)| [i, group[0], group.len() as u32]);
            same(
                &stream.download(&out)?,
                expected.chain([[0; 3]]),
                (shape, group_size),
            )?;
        }
    }
    Ok(())
}

fn check_plane(
    launch: impl Fn(&Kernels, &Stream, Grid, View2dMut<u8>) -> redwave::Result<()>,
) -> Result {
    let (kernels, stream) = open()?;
    for shape in SHAPES {
        for (pitch, columns, rows) in [
            (64, 0..48, 0..16),
            (64, 3..40, 1..14),
            (45, 0..45, 0..7),
            (8, 4..5, 2..3),
            (8, 2..2, 0..9),
            (8, 0..8, 5..5),
        ] {
            let mut expected = vec![3_u8; pitch * 17];
            let mut out = stream.upload(&expected)?;
            launch(
                &kernels,
                &stream,
                shape.grid(),
                out.view_2d_mut(pitch)?
                    .window_mut(columns.clone(), rows.clone())?,
            )?;
            for (y, row) in rows.clone().enumerate() {
                for (x, column) in columns.clone().enumerate() {
                    expected[row * pitch + column] += mark(x, y);
                }
            }
            same(
                &stream.download(&out)?,
                expected,
                (shape, pitch, columns, rows),
            )?;
        }
    }
    Ok(())
}

fn plane() -> Result {
    check_plane(|kernels, stream, grid, out| kernels.mark_plane(stream, grid, out))
}

fn tiles() -> Result {
    check_plane(|kernels, stream, grid, out| kernels.mark_tiles::<4, 2>(stream, grid, out))?;
    check_plane(|kernels, stream, grid, out| kernels.mark_tiles::<3, 3>(stream, grid, out))
}

fn tiles_of_one_element_need_no_more_than_its_alignment() -> Result {
    let (kernels, stream) = open()?;
    let mut bytes = stream.zeros::<u8>(17)?;
    let mut pixels = bytes.slice_mut(1..)?.cast::<[u8; 4]>()?;
    kernels.mark_pixels(&stream, Grid::new(1, (2, 2)), pixels.view_2d_mut(2)?)?;
    let expected = (0..16).map(|byte| mark(byte / 4 % 2, byte / 8));
    same(&stream.download(&bytes)?[1..], expected, "pixels")
}

fn rows() -> Result {
    check_plane(|kernels, stream, grid, out| kernels.mark_rows(stream, grid, out))
}
