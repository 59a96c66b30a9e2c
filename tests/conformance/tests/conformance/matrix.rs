//! Matrix fragments give the CPU's products, and each element of the result has one owner.

use std::array;

use redwave::{Grid, Platform};
use redwave_conformance::matrix::{direct_products, mark};
use redwave_device::{View2d, f16};
use redwave_harness::{Result, ensure};

use crate::support::{open, panic_of, same, suite, wave_size, written};

suite![
    every_launch_shape_adds_each_product_once,
    the_host_gives_the_same_products,
    staged_fragments_have_zeros_beyond_the_edges,
    whole_parts_are_updated_once,
    the_plain_path_gives_the_same_products,
    misuse_panics,
];

const SIDE: usize = 101;

/// Small whole numbers, whose sums are exact in any order.
fn matrix(len: usize, seed: u64) -> Vec<f16> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..len).map(|_| f16::from_f32(rng.i8(-20..30).into())))
}

fn element(matrix: &[f16], width: usize, x: usize, y: usize) -> f32 {
    let view = View2d::new(matrix, width);
    view.get(x, y).map_or(0.0, |element| element.to_f32())
}

/// One wave, numbers of waves that leave some over, every axis, and more waves than parts.
fn grids(wave: usize) -> [Grid; 5] {
    [
        Grid::new(1, wave),
        Grid::new((2, 2), 3 * wave),
        Grid::new((1, 1, 2), (wave / 2, 2, 4)),
        Grid::new(3, 5 * wave),
        Grid::new(1, 1024),
    ]
}

/// `a`, which is 20 wide, a square `b` of 101, and what `direct_products` adds to a square of 101.
fn direct_case() -> (Vec<f16>, Vec<f16>, Vec<f32>) {
    let (a, b) = (matrix(20 * SIDE, 1), matrix(SIDE * SIDE, 2));
    let expected = (0..SIDE * SIDE).map(|i| {
        let (x, y) = (i % SIDE, i / SIDE);
        let term =
            |k: usize| element(&a, 20, k, y) * (element(&b, SIDE, x, k) + element(&b, SIDE, k, x));
        mark(x, y) + (0..20).map(term).sum::<f32>()
    });
    let expected = expected.collect();
    (a, b, expected)
}

fn every_launch_shape_adds_each_product_once() -> Result {
    let (kernels, stream) = open()?;
    let (a, b, expected) = direct_case();
    let (a, b) = (stream.upload_2d(&a, 20)?, stream.upload_2d(&b, SIDE)?);
    for grid in grids(wave_size(&stream)) {
        let mut c = stream.upload_2d(&[0.5; SIDE * SIDE], SIDE)?;
        kernels.direct_products(&stream, grid, &a, &b, &mut c)?;
        same(
            &stream.download(&c)?,
            expected.iter().map(|sum| sum + 0.5),
            grid,
        )?;
    }
    Ok(())
}

fn the_host_gives_the_same_products() -> Result {
    let ((a, b, expected), mut c) = (direct_case(), vec![[0.0; SIDE]; SIDE]);
    direct_products(
        View2d::new(&a, 20),
        View2d::new(&b, SIDE),
        (&mut c[..]).into(),
    );
    same(c.as_flattened(), expected, "host")
}

fn staged_fragments_have_zeros_beyond_the_edges() -> Result {
    let (kernels, stream) = open()?;
    // The second pair ends before the sum does, and before the result does.
    for (a_width, b_width, height) in [(56, 104, 56), (42, 85, 37)] {
        let (a, b) = (matrix(a_width * height, 3), matrix(b_width * height, 4));
        let expected = (0..SIDE * 40).map(|i| {
            let (x, y) = (i % SIDE, i / SIDE);
            let term =
                |k: usize| element(&a, a_width, k + 3, y + 1) * element(&b, b_width, x, k + 2);
            (0..48).map(term).sum::<f32>()
        });
        let (a, b) = (stream.upload(&a)?, stream.upload(&b)?);
        for grid in grids(wave_size(&stream)) {
            let (a, b) = (a.view_2d(a_width)?, b.view_2d(b_width)?);
            let c = written(&stream, SIDE * 40, |c| {
                kernels.staged_product(&stream, grid, a, b, c.view_2d_mut(SIDE)?)
            })?;
            same(&c, expected.clone(), (a_width, grid))?;
        }
    }
    Ok(())
}

fn whole_parts_are_updated_once() -> Result {
    let (kernels, stream) = open()?;
    let wave = wave_size(&stream);
    // Rows of 101 are not aligned, and both widths leave tiles that are cut short.
    for (width, waves) in [(SIDE, 4), (136, 4), (136, 5), (136, 8)] {
        let mut c = stream.upload(&vec![0.5; width * 70])?;
        let grid = Grid::new((2, 1), waves * wave);
        kernels.marked_parts(&stream, grid, c.view_2d_mut(width)?)?;
        let expected = (0..width * 70).map(|i| mark(i % width, i / width) + 0.5);
        same(&stream.download(&c)?, expected, (width, waves))?;
    }
    kernels.marked_parts(&stream, Grid::new(1, wave), &mut stream.zeros_2d(64, 32)?)?;
    let panic = panic_of(&stream)?.to_string();
    ensure!(
        panic.contains("more fragments than there are sums"),
        "{panic}"
    );
    Ok(())
}

fn the_plain_path_gives_the_same_products() -> Result {
    let (kernels, stream) = open()?;
    let (a, b, wave) = (matrix(256, 5), matrix(256, 6), wave_size(&stream));
    let before = Vec::from_iter((0..wave).map(|lane| array::from_fn(|i| mark(i, lane))));
    let mut c = stream.upload(&before)?;
    let views = (stream.upload_2d(&a, 16)?, stream.upload_2d(&b, 16)?);
    kernels.plain_product(&stream, Grid::new(1, wave), &views.0, &views.1, &mut c)?;
    if stream.device().platform() == Platform::Nvidia {
        ensure!(panic_of(&stream)?.message.contains("only AMD"));
        return Ok(());
    }
    let held = 256 / wave;
    let expected = before.iter().enumerate().map(|(lane, before)| {
        array::from_fn(|i| {
            let term = |k| element(&a, 16, k, lane % 16) * element(&b, 16, lane / 16 * held + i, k);
            before[i]
                + if i < held {
                    (0..16).map(term).sum()
                } else {
                    0.0
                }
        })
    });
    same(&stream.download(&c)?, expected, "plain")
}

fn misuse_panics() -> Result {
    let (kernels, stream) = open()?;
    let (a, mut c) = (stream.zeros_2d(32, 16)?, stream.zeros_2d(32, 16)?);
    let wave = wave_size(&stream);
    for (threads, read, stored, message) in [
        (wave, 2, 0, "the len is 2 but the index is 2"),
        (wave, 1, 2, "does not own the fragment"),
        (2 * wave, 1, 1, "does not own the fragment"),
        (wave + 7, 0, 0, "a multiple of the wave size"),
    ] {
        kernels.chosen_fragments(&stream, Grid::new(1, threads), &a, &mut c, read, stored)?;
        let panic = panic_of(&stream)?.to_string();
        ensure!(panic.contains(message), "{threads} threads: {panic}");
    }
    Ok(())
}
