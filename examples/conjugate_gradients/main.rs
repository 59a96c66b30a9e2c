//! Solves Poisson's equation on a square by conjugate gradients.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};
use redwave_examples::conjugate_gradients::{Csr, CsrArgument};

const SIDE: usize = 32;
const TOLERANCE: f64 = 1e-9;

fn main() -> Result<()> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (y, x) in (0..SIDE * SIDE).map(|row| (row / SIDE, row % SIDE)) {
        let around = [
            (y.wrapping_sub(1), x),
            (y, x.wrapping_sub(1)),
            (y, x),
            (y, x + 1),
            (y + 1, x),
        ];
        for (row, column) in around.into_iter().filter(|&(y, x)| y < SIDE && x < SIDE) {
            columns.push((row * SIDE + column) as u32);
            values.push(if (row, column) == (y, x) { 4.0 } else { -1.0 });
        }
        starts.push(columns.len() as u32);
    }
    let b = Vec::from_iter((0..SIDE * SIDE).map(|_| fastrand::f64()));

    let gpu = Device::open(0)?;
    let (kernels, stream, grid) = (redwave_examples::load(&gpu)?, gpu.stream()?, Grid::auto());
    let a = CsrArgument {
        starts: stream.upload(&starts)?,
        columns: stream.upload(&columns)?,
        values: stream.upload(&values)?,
    };
    let (mut x, mut ap) = (stream.zeros(b.len())?, stream.zeros(b.len())?);
    let (mut r, mut p) = (stream.upload(&b)?, stream.upload(&b)?);
    let (mut r_r, mut last_r_r, mut p_ap) = (stream.zeros(1)?, stream.zeros(1)?, stream.zeros(1)?);
    kernels.inner_product(&stream, grid, &r, &r, &mut r_r)?;
    let mut steps = 0;
    while steps < b.len() && stream.download(&r_r)?[0].sqrt() > TOLERANCE {
        kernels.multiply(&stream, grid, &a, &p, &mut ap)?;
        kernels.inner_product(&stream, grid, &p, &ap, &mut p_ap)?;
        kernels.descend(&stream, grid, &r_r, &p_ap, &p, &ap, &mut x, &mut r)?;
        (r_r, last_r_r, steps) = (last_r_r, r_r, steps + 1);
        kernels.inner_product(&stream, grid, &r, &r, &mut r_r)?;
        kernels.turn(&stream, grid, &r_r, &last_r_r, &r, &mut p)?;
    }

    let (x, a) = (
        stream.download(&x)?,
        Csr {
            starts: &starts,
            columns: &columns,
            values: &values,
        },
    );
    for (row, b) in b.iter().enumerate() {
        ensure!(
            (a.row_times(row, &x) - b).abs() < 2.0 * TOLERANCE,
            "the CPU finds equation {row} unsolved"
        );
    }
    println!(
        "{} equations, solved in {steps} steps on {}, hold on the CPU",
        b.len(),
        gpu.properties().name
    );
    Ok(())
}
