//! Writes at an index of the kernel's choosing, and work in place.

use std::fmt::Debug;

use fastrand::Rng;
use hsaco_loader::{Bundle, CodeObject, signature::Signatures};
use redwave::{Grid, Pod};
use redwave_conformance::{Kernels, cells::*};
use redwave_device::f16;
use redwave_harness::{Context, Result, ensure};

use crate::support::{SHAPES, open, panic_of, same, suite, wave_size, written};

suite![
    any_plain_type_is_scattered,
    a_place_beyond_the_end_is_a_panic,
    keys_are_sorted_in_place,
    a_barrier_that_depends_on_a_cell_is_checked,
    a_row_is_walked_three_times,
    strides_visit_each_index_once,
];

fn any_plain_type_is_scattered() -> Result {
    fn scatter<T: Pod + Debug>() -> Result
    where
        Kernels: HasScatterTwice<T>,
    {
        let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(1));
        let (mut x, mut places) = ([T::zeroed(); 128], Vec::from_iter(0..128));
        rng.fill(bytemuck::cast_slice_mut(&mut x));
        rng.shuffle(&mut places);
        let (from, to) = (stream.upload(&x)?, stream.upload(&places)?);
        let y = written(&stream, 128, |y| {
            kernels.scatter_twice(&stream, Grid::blocks(1), &from, &to, y)
        })?;
        let moved = Vec::from_iter(places.iter().map(|&once| y[places[once as usize] as usize]));
        same(
            bytemuck::cast_slice::<T, u8>(&moved),
            bytemuck::cast_slice(&x).to_vec(),
            std::any::type_name::<T>(),
        )
    }
    scatter::<u8>()?;
    scatter::<f16>()?;
    scatter::<[u8; 3]>()?;
    scatter::<Particle>()?;
    scatter::<f64>()?;
    scatter::<[u64; 3]>()
}

fn a_place_beyond_the_end_is_a_panic() -> Result {
    let (kernels, stream) = open()?;
    let (x, places) = (
        stream.zeros::<u8>(128)?,
        stream.upload(&Vec::from_iter(0..128))?,
    );
    kernels.scatter_twice(
        &stream,
        Grid::blocks(1),
        &x,
        &places,
        &mut stream.zeros(127)?,
    )?;
    assert_eq!(
        panic_of(&stream)?.bounds.map(|it| (it.index, it.len)),
        Some((127, 127))
    );
    Ok(())
}

fn keys_are_sorted_in_place() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(2));
    let mut keys = Vec::from_iter((0..700).map(|_| rng.u32(..)));
    let mut buffer = stream.upload(&keys)?;
    kernels.bitonic::<true>(&stream, Grid::blocks(2), &mut buffer)?;
    keys.chunks_mut(256).for_each(<[u32]>::sort_unstable);
    same(&stream.download(&buffer)?, keys, "keys")
}

fn a_barrier_that_depends_on_a_cell_is_checked() -> Result {
    let (kernels, stream) = open()?;
    let (mut limit, mut out) = (stream.upload(&[3])?, stream.upload(&[1, 2])?);
    kernels.count_to_a_cell(&stream, Grid::auto(), &mut limit, &mut out)?;
    same(&stream.download(&out)?, [385, 386], "totals")?;

    let bundle = Bundle::parse(Kernels::bundle())?;
    let entry = bundle.entries().iter().find(|it| !it.bytes.is_empty());
    let entry = entry.context("no code")?;
    let signatures = match entry.target() {
        Some(_) => CodeObject::parse(entry.bytes)?.signatures()?,
        None => Signatures::from_ptx(str::from_utf8(entry.bytes)?)?,
    };
    let sites = signatures.context("no signature data")?.sites;
    ensure!(
        sites
            .iter()
            .any(|site| site.kernel == "count_to_a_cell" && site.convergence),
        "no check"
    );
    Ok(())
}

fn a_row_is_walked_three_times() -> Result {
    let (kernels, stream) = open()?;
    for (shape, width) in SHAPES.into_iter().zip([1, 5, 197, 512, 3, 70, 421, 9]) {
        let x = Vec::from_iter((0..7 * width as u32).map(|i| i * 7919 % 1009 + 5));
        let expected = (0..).zip(x.chunks(width)).flat_map(|(y, row)| {
            let least = row.iter().min().copied().unwrap_or(0);
            (0..)
                .zip(row)
                .map(move |(column, x)| x - least + column * 1000 + y)
        });
        let [mut single, mut runs] = [stream.upload_2d(&x, width)?, stream.upload_2d(&x, width)?];
        kernels.rebase_rows::<1>(&stream, shape.grid(), &mut single)?;
        kernels.rebase_rows::<4>(&stream, shape.grid(), &mut runs)?;
        same(&stream.download(&single)?, expected.clone(), shape)?;
        same(&stream.download(&runs)?, expected, shape)?;
    }
    Ok(())
}

fn strides_visit_each_index_once() -> Result {
    let (kernels, stream) = open()?;
    for (shape, start) in SHAPES
        .into_iter()
        .zip([0, 9, usize::MAX - 300].into_iter().cycle())
    {
        let waves = shape.block_count() * shape.block_size().div_ceil(wave_size(&stream));
        let visits = written(&stream, 301, |visits| {
            kernels.visit_in_strides(&stream, shape.grid(), start, start + 300, &mut *visits)?;
            kernels.visit_in_strides(&stream, shape.grid(), start + 1, start, visits)
        })?;
        let each = (waves << 16 | shape.block_count() << 8 | 1) as u32;
        same(&visits, [vec![each; 300], vec![0]].concat(), shape)?;
    }
    Ok(())
}
