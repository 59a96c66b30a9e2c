//! The builder keeps LLVM 22 from these faults. Each test fails without its rule.

use std::array;

use fastrand::Rng;
use redwave::Grid;
use redwave_conformance::miscompiled::*;
use redwave_harness::Result;

use crate::support::{open, same, suite, written};

suite![
    a_wrapped_index_loads_its_own_element,
    a_wrapped_index_writes_inside_the_slice,
    an_array_of_25_is_sorted,
];

fn a_wrapped_index_loads_its_own_element() -> Result {
    let (kernels, stream) = open()?;
    let bytes = Vec::from_iter(i8::MIN..=i8::MAX);
    let (table, at) = (
        stream.upload(&Vec::from_iter(0..512))?,
        stream.upload(&bytes)?,
    );
    let out = written(&stream, 256, |out| {
        kernels.load_neighbours(&stream, Grid::new(1, 256), &table, &at, out)
    })?;
    let expected = (bytes.into_iter()).map(|byte| neighbours(byte).map(|index| index as u32));
    same(&out, expected, "loads")
}

fn a_wrapped_index_writes_inside_the_slice() -> Result {
    let (kernels, stream) = open()?;
    let bytes = stream.upload(&Vec::from_iter(i8::MIN..=i8::MAX))?;
    let counts = written(&stream, 512, |counts| {
        kernels.count_neighbours(&stream, Grid::new(1, 256), &bytes, counts)
    })?;
    same(&counts, [[2; 256], [0; 256]].concat(), "counts")
}

fn an_array_of_25_is_sorted() -> Result {
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(25);
    let mut keys = Vec::from_iter((0..64).map(|_| array::from_fn(|_| rng.u32(..))));
    let unsorted = stream.upload(&keys)?;
    let out = written(&stream, 64, |out| {
        kernels.sort_25(&stream, Grid::new(1, 64), &unsorted, out)
    })?;
    keys.iter_mut().for_each(|keys| keys.sort_unstable());
    same(&out, keys, "sort")
}
