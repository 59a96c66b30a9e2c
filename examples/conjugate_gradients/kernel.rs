//! A struct of slices as one parameter, and scalars that stay on the device between launches.

use redwave_device::prelude::*;

/// A sparse matrix in compressed rows.
#[derive(Debug, Clone, Copy, Parameter)]
pub struct Csr<'a> {
    /// Where each row's entries start, and then where the last ends.
    pub starts: &'a [u32],
    /// Each entry's column.
    pub columns: &'a [u32],
    /// Each entry's value.
    pub values: &'a [f64],
}

impl Csr<'_> {
    /// One element of the product with `x`.
    pub fn row_times(&self, row: usize, x: &[f64]) -> f64 {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        entries
            .map(|entry| self.values[entry] * x[self.columns[entry] as usize])
            .sum()
    }
}

/// `y = a x`.
#[kernel]
pub fn multiply(a: Csr, x: &[f64], y: Output<f64>) {
    for (row, y) in y {
        *y = a.row_times(row, x);
    }
}

/// The dot product, from one block, so that it adds in the same order every time.
#[kernel(block = 256)]
pub fn inner_product(a: &[f64], b: &[f64], product: Output<f64, PerBlock>) {
    for (_, product) in product {
        product.set(block::reduce(
            block::stride(a.len()).map(|i| a[i] * b[i]).sum(),
            Sum,
        ));
    }
}

/// Moves `x` along the direction `p`, as far as leaves the least error, and updates the residual `r`.
#[kernel]
pub fn descend(r_r: &[f64], p_ap: &[f64], p: &[f64], ap: &[f64], x: Output<f64>, r: Output<f64>) {
    let distance = r_r[0] / p_ap[0];
    for ((i, x), (_, r)) in x.into_iter().zip(r) {
        *x += distance * p[i];
        *r -= distance * ap[i];
    }
}

/// Turns the residual into a direction that is conjugate to the earlier ones.
#[kernel]
pub fn turn(r_r: &[f64], last_r_r: &[f64], r: &[f64], p: Output<f64>) {
    for (i, p) in p {
        *p = r[i] + r_r[0] / last_r_r[0] * *p;
    }
}
