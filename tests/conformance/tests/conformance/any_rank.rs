//! Views and outputs of any rank, against `ndarray`'s.

use fastrand::Rng;
use ndarray::{Array, Array4, Axis, Slice};
use redwave::{Error, Grid, ViewNd, ViewNdMut};
use redwave_conformance::any_rank::*;
use redwave_harness::{Result, ensure};

use crate::support::{SHAPES, open, panic_of, same, suite, written};

suite![
    random_views_are_read_written_and_downloaded,
    lower_ranks_are_covered_by_any_grid,
    a_kernel_takes_its_own_sub_views,
    one_launch_reads_and_writes_the_halves_of_a_split,
    a_view_with_gaps_leaves_their_poison,
    what_does_not_fit_is_an_error_that_says_why,
];

fn numbered(shape: [usize; 4]) -> Array4<u32> {
    let mut numbers = 0..;
    Array::from_shape_simple_fn(shape, || numbers.next().unwrap_or(0))
}

fn random_views_are_read_written_and_downloaded() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(1));
    let mut wrong = stream.zeros(1)?;
    for case in 0..48 {
        let x = numbered([(); 4].map(|()| rng.usize(1..8)));
        let (mut expected, mut y) = (
            x.map(|x| x << 16),
            stream.upload_array(&x.map(|x| x << 16))?,
        );
        let buffer = stream.upload_array(&x)?;
        let (mut from, mut to) = (buffer.view(), y.view_mut());
        let (mut their_from, mut their_to) = (x.view(), expected.view_mut());
        for _ in 0..rng.usize(..4) {
            let (axis, step, mut axes) = (rng.usize(..4), rng.usize(1..3), [0, 1, 2, 3]);
            let end = rng.usize(from.shape()[axis] / 2..=from.shape()[axis]);
            let range = rng.usize(..=end / 2)..end;
            rng.shuffle(&mut axes);
            from = from
                .slice(axis, range.clone())?
                .step_by(axis, step)?
                .permuted(axes)?;
            to = to
                .slice(axis, range.clone())?
                .step_by(axis, step)?
                .permuted(axes)?;
            let slice = Slice::from(range).step_by(step as isize);
            their_from = their_from
                .slice_axis_move(Axis(axis), slice)
                .permuted_axes(axes);
            their_to = their_to
                .slice_axis_move(Axis(axis), slice)
                .permuted_axes(axes);
        }
        ensure!(
            stream.download_array(from)? == their_from,
            "case {case}: {from:?}"
        );
        for grid in [Grid::auto(), SHAPES[case % SHAPES.len()].grid()] {
            kernels.add_views(&stream, grid, from, &mut to)?;
            kernels.add_tiles(&stream, grid, from, &mut to, &mut wrong)?;
        }
        their_to.zip_mut_with(&their_from, |y, x| *y += 4 * x);
        ensure!(
            stream.download_array(&y)? == expected,
            "case {case}: {from:?}"
        );
    }
    same(&stream.download(&wrong)?, [0], "threads in the wrong tile")
}

fn lower_ranks_are_covered_by_any_grid() -> Result {
    let (kernels, stream) = open()?;
    let (x, mut wrong) = (stream.upload(&Vec::from_iter(0..630))?, stream.zeros(1)?);
    for grid in SHAPES
        .map(|shape| shape.grid())
        .into_iter()
        .chain([Grid::auto()])
    {
        let y = written(&stream, 630, |y| {
            kernels.add_views(&stream, grid, x.view_nd([630])?, y.view_nd_mut([630])?)?;
            kernels.add_tiles(
                &stream,
                grid,
                x.view_nd([630])?,
                y.view_nd_mut([630])?,
                &mut wrong,
            )?;
            kernels.add_tiles(
                &stream,
                grid,
                x.view_nd([35, 18])?,
                y.view_nd_mut([35, 18])?,
                &mut wrong,
            )?;
            kernels.add_tiles(
                &stream,
                grid,
                x.view_nd([5, 7, 18])?,
                y.view_nd_mut([5, 7, 18])?,
                &mut wrong,
            )
        })?;
        same(&y, (0..630).map(|x| 4 * x), grid)?;
    }
    Ok(())
}

fn a_kernel_takes_its_own_sub_views() -> Result {
    let (kernels, stream) = open()?;
    let x = Vec::from_iter(0..120);
    let (buffer, on_cpu) = (
        stream.upload_nd(&x, [4, 5, 6])?,
        redwave_device::ViewNd::new(&x, [4, 5, 6]),
    );
    let out = written(&stream, 70, |out| {
        kernels.take_parts(&stream, Grid::auto(), &buffer, out)
    })?;
    same(&out, (0..70).map(|i| parts_of(on_cpu, i)), "parts")?;

    // An index beyond its axis is caught even where the element would be in the buffer.
    let (mut y, narrow) = (
        stream.zeros_nd([2, 3])?,
        buffer.view().at(0, 0)?.slice(1, ..2)?,
    );
    kernels.add_views(&stream, Grid::auto(), narrow, &mut y)?;
    assert_eq!(
        panic_of(&stream)?.bounds.map(|it| (it.index, it.len)),
        Some((2, 2))
    );
    Ok(())
}

fn one_launch_reads_and_writes_the_halves_of_a_split() -> Result {
    let (kernels, stream) = open()?;
    let mut x = stream.upload_2d(&Vec::from_iter(0..16), 4)?;
    let (left, right) = ViewNdMut::try_from(x.view_mut())?.split_at(1, 2)?;
    kernels.add_views(&stream, Grid::auto(), &left, right)?;
    kernels.transpose_in_place(
        &stream,
        Grid::covering_2d(4, 4),
        ViewNdMut::try_from(x.view_mut())?,
    )?;
    let expected = [
        [0, 4, 8, 12],
        [1, 5, 9, 13],
        [2, 10, 18, 26],
        [4, 12, 20, 28],
    ];
    same(&stream.download(&x)?, expected.concat(), "halves")?;

    let column = ViewNd::try_from(x.view())?
        .slice(1, 1..2)?
        .broadcast([1, 4, 2])?;
    same(
        &stream.download_nd(column)?,
        [4, 4, 5, 5, 10, 10, 12, 12],
        "repeated",
    )?;
    let x = stream.upload(&[1, 2, 3, 4])?;
    same(
        &stream.download_nd(x.view().view_strided([3, 2], [1, 1])?)?,
        [1, 2, 2, 3, 3, 4],
        "windows",
    )
}

fn a_view_with_gaps_leaves_their_poison() -> Result {
    let (kernels, stream) = open()?;
    let (x, mut y) = (stream.zeros_nd([2, 1])?, stream.zeros_nd::<u32, 2>([2, 2])?);
    kernels.add_views(&stream, Grid::auto(), &x, &mut y)?;
    panic_of(&stream)?;
    let rewritten = kernels.add_views(&stream, Grid::auto(), &x, y.view_mut().slice(1, ..1)?);
    let gap = stream.download_nd(y.view().at(0, 0)?.slice(0, 1..)?);
    ensure!(
        matches!(
            (&rewritten, &gap),
            (Err(Error::Panic(_)), Err(Error::Panic(_)))
        ),
        "{rewritten:?}, {gap:?}"
    );
    Ok(())
}

fn what_does_not_fit_is_an_error_that_says_why() -> Result {
    let (kernels, stream) = open()?;
    let mut x = stream.zeros::<u32>(6)?;
    let overlapping = x.view_mut().into_strided([3, 2], [1, 1]).err();
    let view = x.view_nd([2, 3])?;
    let far = view.at(0, 0)?.slice(0, ..1)?.broadcast([1 << 32])?;
    for (error, expected) in [
        (overlapping, "with no element twice"),
        (
            x.view_nd([2, 2]).err(),
            "shape [6] cannot be given the shape [2, 2]",
        ),
        (
            x.view().view_strided([2, 3], [4, 1]).err(),
            "and the strides [4, 1]",
        ),
        (
            view.slice(1, 2..5).err(),
            "shape [2, 3] cannot be cut to 2..5 along axis 1",
        ),
        (view.at(2, 0).err(), "indexed by 0 along axis 2"),
        (
            view.transposed().reshaped([6]).err(),
            "reshaped to [6], from the strides [1, 3]",
        ),
        (
            stream.zeros_nd::<u8, 2>([1 << 40, 1 << 40]).err(),
            "overflows",
        ),
        (
            kernels
                .add_views(&stream, Grid::auto(), far, &mut stream.zeros_nd([1])?)
                .err(),
            "below 2^32",
        ),
    ] {
        let message = error.map(|it| it.to_string()).unwrap_or_default();
        ensure!(message.contains(expected), "`{message}` lacks `{expected}`");
    }
    Ok(())
}
