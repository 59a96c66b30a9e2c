//! Structs of slices, optional slices, enums with payloads, and kernels of one name.

use redwave::{DeviceBuffer, Grid};
use redwave_conformance::compound::*;
use redwave_device::operator::Operator;
use redwave_harness::Result;

use crate::support::{SHAPES, open, same, suite};

suite![
    enums_and_bools_are_passed_by_value_and_in_slices,
    a_struct_of_slices_is_one_parameter,
    kernels_of_one_name_are_told_apart_by_their_modules,
    a_block_combines_values_of_any_size,
];

fn enums_and_bools_are_passed_by_value_and_in_slices() -> Result {
    let (kernels, stream) = open()?;
    let choose = |first| Step::Choose {
        first,
        values: [7, 2],
    };
    let steps = [
        Step::Keep,
        Step::Scale(1.5),
        choose(true),
        choose(false),
        Step::Scale(9.0),
    ];
    let mask = [true, true, true, true, false];
    let (on_device, masked) = (stream.upload(&steps)?, stream.upload(&mask)?);
    same(&stream.download(&on_device)?, steps, "round trip")?;
    for last in steps {
        let (mut y, mut large) = (stream.upload(&[4.0; 5])?, stream.zeros(5)?);
        kernels.apply_steps(
            &stream,
            Grid::auto(),
            last,
            &on_device,
            &masked,
            &mut y,
            &mut large,
        )?;
        let expected = [0, 1, 2, 3, 4].map(|i| {
            if mask[i] {
                last.apply(steps[i].apply(4.0))
            } else {
                4.0
            }
        });
        same(&stream.download(&y)?, expected, last)?;
        same(&stream.download(&large)?, expected.map(|y| y > 5.0), last)?;
    }
    Ok(())
}

fn a_struct_of_slices_is_one_parameter() -> Result {
    let (kernels, stream) = open()?;
    let weights: SparseArgument = SparseArgument {
        starts: stream.upload(&[0, 2, 2, 3])?,
        columns: stream.upload(&[0, 1, 1])?,
        values: stream.upload(&[1.0, 2.0, 3.0])?,
    };
    let (x, tags) = (stream.upload(&[1.0, 10.0])?, stream.upload(&[0_u8, 1, 0])?);
    let (bias, empty) = (stream.device().pinned_from(&[0.5; 3])?, stream.zeros(0)?);
    let mut layer = LayerArgument {
        weights: &weights,
        bias: Some(&bias),
        step: Step::Scale(2.0),
        tags: tags.view_nd([3, 1])?,
    };
    let mut results = ResultsArgument {
        sums: stream.zeros(3)?,
        length: stream.zeros(1)?,
    };
    kernels.apply_layer(&stream, Grid::auto(), &layer, &x, None, &mut results)?;
    same(
        &stream.download(&results.sums)?,
        [-57.5, -98.5, -39.5],
        "without",
    )?;

    layer.bias = None;
    kernels.apply_layer(
        &stream,
        Grid::auto(),
        &layer,
        &x,
        Some(&x.slice(..1)?),
        &mut results,
    )?;
    same(&stream.download(&results.sums)?, [141.0, 0.0, 59.0], "with")?;

    let maybe: Option<&DeviceBuffer<f32>> = Some(&empty);
    kernels.apply_layer(
        &stream,
        Grid::auto(),
        &layer,
        &x,
        maybe.map(|it| it as _),
        &mut results,
    )?;
    same(&stream.download(&results.sums)?, [41.0, 0.0, 59.0], "empty")?;
    same(&stream.download(&results.length)?, [9], "entries")
}

fn kernels_of_one_name_are_told_apart_by_their_modules() -> Result {
    let (kernels, stream) = open()?;
    let mut y = stream.upload(&[-2.0, 3.0])?;
    #[cfg(unbuilt)]
    kernels.forward(&stream, Grid::auto(), &mut y)?;
    #[cfg(not(unbuilt))]
    {
        kernels.compound_relu_forward(&stream, Grid::auto(), &mut y)?;
        kernels.compound_square_forward(&stream, Grid::auto(), &mut y)?;
    }
    same(&stream.download(&y)?, [0.0, 9.0], "both")
}

fn a_block_combines_values_of_any_size() -> Result {
    let ((kernels, stream), mut rng) = (open()?, fastrand::Rng::with_seed(1));
    for shape in SHAPES {
        let points = Vec::from_iter((0..shape.total()).map(|_| [(); 3].map(|()| rng.f32())));
        let (mut boxes, mut ranks) = (
            stream.zeros(shape.block_count())?,
            stream.zeros(shape.total())?,
        );
        kernels.enclose(
            &stream,
            shape.grid(),
            &stream.upload(&points)?,
            &mut boxes,
            &mut ranks,
        )?;
        let around = |block: &[[f32; 3]]| {
            (block.iter()).fold(Enclose::IDENTITY, |all, &it| {
                Enclose::combine(all, BoundingBox(it, it))
            })
        };
        same(
            &stream.download(&boxes)?,
            points.chunks(shape.block_size()).map(around),
            shape,
        )?;
        let before = |thread: usize| {
            Counts(std::array::from_fn(|i| {
                ((thread % shape.block_size() + 15 - i) / 16) as u32
            }))
        };
        same(
            &stream.download(&ranks)?,
            (0..shape.total()).map(before),
            shape,
        )?;
    }
    Ok(())
}
