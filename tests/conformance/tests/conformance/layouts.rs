//! Each layout gives an element to the thread that its documentation names, and sizes the grid.

use redwave::{Error, Grid, LaunchError};
use redwave_conformance::{Kernels, folded::Folded, layouts::HasSignShares};
use redwave_device::layout::{BlockStripes, Layout, Stripes};
use redwave_harness::{Result, ensure};

use crate::support::{SHAPES, open, panic_of, same, suite, wave_size, written};

suite![
    a_layout_of_ones_own,
    stripes,
    block_stripes,
    a_shared_array_exchanges_items_between_layouts,
    a_shared_array_that_a_tile_does_not_cover_is_a_panic,
    a_shared_array_takes_a_layout_of_two_dimensions,
    the_grid_follows_from_the_outputs,
    the_grid_follows_from_a_matrix,
    a_kernel_without_a_layout_needs_its_grid_stated,
];

/// The thread and the item that have an index of a tile, given a block's threads and a wave's lanes.
type Owner = fn(usize, usize, usize) -> (usize, usize);

fn check_owners<L: Layout<Shape = [[(); 2]; 2]>>(owner: Owner) -> Result
where
    Kernels: HasSignShares<L>,
{
    let (kernels, stream) = open()?;
    let x = Vec::from_iter((0..5000).map(|i| i % 97 * 20_000));
    let input = stream.upload(&x)?;
    for shape in SHAPES {
        // The output's offset and length, and the input's.
        for (offset, len, shift, x_len) in [
            (0, 0, 0, 0),
            (0, 1, 0, 0),
            (0, 4096, 0, 4096),
            (1, 4200, 2, 4100),
            (4, 1001, 1, 1500),
            (2, 602, 0, 333),
        ] {
            let mut expected = vec![3; offset + len + 40];
            let mut out = stream.upload(&expected)?;
            let (from, to) = (
                input.slice(shift..shift + x_len)?,
                out.slice_mut(offset..offset + len)?,
            );
            kernels.sign_shares::<L>(&stream, shape.grid(), from, to)?;
            let tile_len = 4 * shape.block_size();
            for i in 0..len {
                let (thread, item) = owner(i % tile_len, shape.block_size(), wave_size(&stream));
                let sign = i / tile_len % shape.block_count() * 1_000_000 + thread * 10 + item;
                expected[offset + i] += sign as u32 + if i < x_len { x[shift + i] } else { 7 };
            }
            same(&stream.download(&out)?, expected, (shape, offset, len))?;
        }
    }
    Ok(())
}

const FOLDED: Owner = |i, threads, _| match i / 2 {
    pair if pair < threads => (pair, i % 2),
    pair => (2 * threads - 1 - pair, 2 + i % 2),
};

fn a_layout_of_ones_own() -> Result {
    check_owners::<Folded>(FOLDED)
}

fn stripes() -> Result {
    check_owners::<Stripes<2, 2>>(|i, threads, wave_size| {
        let (first, i) = (i / (4 * wave_size) * wave_size, i % (4 * wave_size));
        let lanes = wave_size.min(threads - first);
        (first + i / 2 % lanes, i / 2 / lanes * 2 + i % 2)
    })
}

fn block_stripes() -> Result {
    check_owners::<BlockStripes<2, 2>>(|i, threads, _| {
        (i / 2 % threads, i / 2 / threads * 2 + i % 2)
    })
}

fn a_shared_array_exchanges_items_between_layouts() -> Result {
    let (kernels, stream) = open()?;
    for (shape, missing) in SHAPES.into_iter().zip([0, 3].into_iter().cycle()) {
        let len = 4 * shape.block_size();
        let out = written(&stream, len, |out| {
            kernels.exchange_layouts(&stream, shape.grid(), out, len - missing)
        })?;
        let stored = (0..len - missing).map(|i| FOLDED(i, shape.block_size(), 0));
        let expected = stored.map(|(thread, item)| (10 * thread + item) as u32);
        same(&out, expected.chain(vec![u32::MAX; missing]), shape)?;
    }
    Ok(())
}

fn a_shared_array_that_a_tile_does_not_cover_is_a_panic() -> Result {
    let (kernels, stream) = open()?;
    kernels.exchange_layouts(&stream, Grid::new(1, 8), &mut stream.zeros(32)?, 33)?;
    let panic = panic_of(&stream)?.to_string();
    ensure!(panic.contains("larger than the layout's tile"), "{panic}");
    Ok(())
}

fn a_shared_array_takes_a_layout_of_two_dimensions() -> Result {
    let (kernels, stream) = open()?;
    for (width, height) in [(8, 6), (5, 3)] {
        let matrix = stream.upload_2d(&Vec::from_iter(0..width * height), width as usize)?;
        let mut tile = stream.zeros_2d(1, 1)?;
        let out = written(&stream, 7, |out| {
            kernels.transpose_in_shared(&stream, Grid::auto(), &matrix, &mut tile, out)
        })?;
        let element = |x, y| match x < width && y < height {
            true => y * width + x,
            false => 99,
        };
        let expected = (0..7).map(|x| [0, 1, 2, 3, 4].map(|y| element(x, y)));
        same(&out, expected, (width, height))?;
    }
    Ok(())
}

fn the_grid_follows_from_the_outputs() -> Result {
    let (kernels, stream) = open()?;
    let waves = 256 / wave_size(&stream);
    for ([threads, packed, per_wave, rows, own], blocks) in [
        ([1, 0, 0, 0, 0], 1),
        ([257, 1, 1, 1, 1], 2),
        ([1, 3 * 2048, 1, 1, 1], 3),
        ([1, 3 * 2048 + 1, 1, 1, 1], 4),
        ([1, 1, 4 * waves + 1, 1, 1], 5),
        ([1, 1, 1, 6, 1], 6),
        ([1, 1, 1, 1, 7 * 1024], 7),
    ] {
        let (mut packed, mut per_wave) = (stream.zeros(packed)?, stream.zeros(per_wave)?);
        let (mut rows, mut own) = (stream.zeros(5000 * rows)?, stream.zeros(own)?);
        let mut scattered = stream.zeros(100_000)?;
        let out = written(&stream, threads, |out| {
            let (grid, rows) = (Grid::auto(), rows.view_2d_mut(5000)?);
            let (packed, per_wave) = (&mut packed, &mut per_wave);
            let (own, scattered) = (&mut own, &mut scattered);
            kernels.report_grid(&stream, grid, out, packed, per_wave, rows, own, scattered)
        })?;
        same(&out, vec![[blocks, 1, 256, 1]; threads], blocks)?;
    }
    Ok(())
}

fn the_grid_follows_from_a_matrix() -> Result {
    let (kernels, stream) = open()?;
    let mut matrix = stream.zeros_2d(65, 16)?;
    let out = written(&stream, 1, |out| {
        kernels.report_grid_2d(&stream, Grid::auto(), out, &mut matrix)
    })?;
    same(&out, [[3, 2, 8, 4]], "tiles of 32 by 8")
}

fn a_kernel_without_a_layout_needs_its_grid_stated() -> Result {
    let (kernels, stream) = open()?;
    let launch = kernels.mark_scattered(&stream, Grid::auto(), 8, &mut stream.zeros(8)?);
    ensure!(
        matches!(&launch, Err(Error::Launch { reason, .. }) if **reason == LaunchError::NoLayout),
        "{launch:?}"
    );
    Ok(())
}
