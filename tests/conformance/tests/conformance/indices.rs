//! Where a thread is, for every launch shape.

use redwave::{DeviceBuffer, Grid, Platform, Stream};
use redwave_conformance::indices::{Place, compare};
use redwave_harness::{Result, Skip};

use crate::support::{SHAPES, Shape, open, same, suite, wave_size, written};

suite![
    an_undeclared_block_takes_any_shape,
    a_declared_block_has_the_same_indices,
    a_stride_goes_past_32_bits,
    a_grid_may_have_more_than_2_to_the_32_threads,
    an_output_may_have_more_than_2_to_the_32_elements,
    numbers_around_32_bits_compare_rightly,
];

fn check(
    stream: &Stream,
    shape: Shape,
    launch: impl FnOnce(&mut DeviceBuffer<Place>) -> redwave::Result<()>,
) -> Result {
    let ([nx, ny, nz], [sx, sy, sz]) = (shape.blocks, shape.threads);
    let (size, wave) = (shape.block_size(), wave_size(stream));
    let expected = (0..shape.total()).map(|i| {
        let ([bx, by, bz], [x, y, z]) = shape.place(i);
        let stride = (i..1000).step_by(shape.total());
        Place {
            thread: [x, y, z, bx * sx + x, by * sy + y, bz * sz + z, i % size, i],
            block: [bx, by, bz, sx, sy, sz, i / size, size],
            grid: [nx, ny, nz, shape.block_count(), shape.total()],
            wave: [wave, i % size % wave, i % size / wave, size.div_ceil(wave)],
            stride: [stride.len(), stride.sum()],
        }
    });
    same(&written(stream, shape.total(), launch)?, expected, shape)
}

fn an_undeclared_block_takes_any_shape() -> Result {
    let (kernels, stream) = open()?;
    SHAPES.into_iter().try_for_each(|shape| {
        check(&stream, shape, |out| {
            kernels.place(&stream, shape.grid(), out)
        })
    })
}

fn a_declared_block_has_the_same_indices() -> Result {
    let (kernels, stream) = open()?;
    check(&stream, Shape::line(3, 96), |out| {
        kernels.place_1d::<96>(&stream, Grid::covering(200), out)
    })?;
    let plane = Shape {
        blocks: [3, 2, 1],
        threads: [16, 5, 1],
    };
    check(&stream, plane, |out| {
        kernels.place_2d(&stream, Grid::covering_2d(33, 10), out)
    })?;
    let volume = Shape {
        blocks: [2, 3, 2],
        threads: [3, 1, 25],
    };
    check(&stream, volume, |out| {
        kernels.place_3d(&stream, Grid::blocks((2, 3, 2)), out)
    })
}

fn check_last_indices(shape: Shape, strides: usize) -> Result {
    let (kernels, stream) = open()?;
    let len = strides * shape.total();
    let out = written(&stream, 2, |out| {
        kernels.last_indices(&stream, shape.grid(), len + 5, out)
    })?;
    same(&out, [shape.total() as u64 - 1, len as u64 - 1], shape)
}

fn a_stride_goes_past_32_bits() -> Result {
    check_last_indices(Shape::line(256, 1024), 20_000)
}

fn need_hardware() -> Result {
    if open()?.1.device().platform() == Platform::Sim {
        return Err(Skip::Hardware("2^32 of anything takes a real GPU".to_owned()).into());
    }
    Ok(())
}

fn a_grid_may_have_more_than_2_to_the_32_threads() -> Result {
    need_hardware()?;
    check_last_indices(
        Shape {
            blocks: [1 << 21, 3, 1],
            threads: [1024, 1, 1],
        },
        2,
    )
}

fn an_output_may_have_more_than_2_to_the_32_elements() -> Result {
    need_hardware()?;
    let (kernels, stream) = open()?;
    let (len, grid) = ((1 << 32) + 1001, Grid::blocks(1 << 16));
    if stream.device().memory_info()?.free < len + (1 << 30) {
        return Err(Skip::Hardware("the GPU has less than 5 GiB free".to_owned()).into());
    }
    let mut out = stream.zeros::<u8>(len)?;
    // A thread's first run has an offset of 32 bits, if it can.
    for (len, value) in [((1 << 32) - 7, 3), (len, 2)] {
        kernels.set_packed(
            &stream,
            Grid::covering(len / 16),
            out.slice_mut(..len)?,
            value,
        )?;
        same(
            &stream.download(out.slice(len - 2000..len)?)?,
            [value; 2000],
            len,
        )?;
    }
    kernels.set_packed(&stream, grid, &mut out, 1)?;
    kernels.mark_strided(&stream, grid, &mut out)?;
    kernels.mark_runs::<16>(&stream, grid, &mut out)?;
    kernels.mark_per_thread(&stream, Grid::blocks((1 << 23, 3)), &mut out)?;
    [0..2000, len - 2000..len]
        .into_iter()
        .try_for_each(|range| {
            let expected = range.clone().map(|i| {
                redwave_conformance::partitions::mark(i, 0)
                    .wrapping_mul(3)
                    .wrapping_add(1)
            });
            same(
                &stream.download(out.slice(range.clone())?)?,
                expected,
                &range,
            )
        })
}

fn numbers_around_32_bits_compare_rightly() -> Result {
    let (kernels, stream) = open()?;
    let edges = [0, 40, u32::MAX / 2, u32::MAX - 40, u32::MAX];
    for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
        let expected = |a: u32, b: u32| {
            (0..64).map(move |thread| compare(u64::from(a) + thread, u64::from(b) + 32))
        };
        let small = written(&stream, 64, |out| {
            kernels.compare_small(&stream, Grid::blocks(1), a, b, out)
        })?;
        same(&small, expected(a / 2, b / 2), (a, b))?;
        let large = written(&stream, 64, |out| {
            kernels.compare_large(&stream, Grid::blocks(1), a, b, out)
        })?;
        same(&large, expected(a, b), (a, b))?;
    }
    Ok(())
}
