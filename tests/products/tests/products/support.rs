//! Seeded cases, and arrays with NaNs around each row.

use std::{array, env, sync::OnceLock};

use fastrand::Rng;
use redwave::{Device, DeviceBuffer, Platform, Pod, Stream, ViewNd, ViewNdMut};
use redwave_algorithms::Real;
use redwave_device::bytemuck;
use redwave_harness::{Context, Result, ensure};
use redwave_products::Kernels;

pub(crate) fn open() -> Result<(Kernels, Stream)> {
    static KERNELS: OnceLock<redwave::Result<Kernels>> = OnceLock::new();
    let device = Device::open(0)?;
    Ok((
        KERNELS
            .get_or_init(|| redwave_products::load(&device))
            .clone()?,
        device.stream()?,
    ))
}

/// Checks each of the `fixed` cases, and then some that are drawn.
pub(crate) fn check_cases<C: std::fmt::Debug>(
    fixed: impl IntoIterator<Item = C>,
    draw: impl Fn(&mut Rng) -> C,
    check: impl Fn(&C, &mut Rng) -> Result,
) -> Result {
    let number = |name, default| {
        env::var(name)
            .map_or(Ok(default), |it| it.trim().parse::<u64>())
            .context(name)
    };
    let mut rng = Rng::with_seed(number("REDWAVE_LIBRARY_SEED", 0)?);
    let drawn = Vec::from_iter((0..number("REDWAVE_LIBRARY_CASES", 6)?).map(|_| draw(&mut rng)));
    (fixed.into_iter().chain(drawn))
        .try_for_each(|case| check(&case, &mut rng).with_context(|| format!("{case:?}")))
}

/// A length from 1 on a log scale: up to `most` on the simulator, and four times as far on a GPU.
pub(crate) fn length(rng: &mut Rng, stream: &Stream, most: usize) -> usize {
    let most = if stream.device().platform() == Platform::Sim {
        most
    } else {
        4 * most
    };
    (most as f64).powf(rng.f64()).round() as usize
}

/// Values that `T` holds exactly.
pub(crate) fn values<T: Real>(len: usize, mut value: impl FnMut() -> f32) -> Vec<f32> {
    Vec::from_iter((0..len).map(|_| T::nearest(value()).into()))
}

/// Fails unless each result is within `tolerance` of the same of `expected`.
pub(crate) fn compare(
    results: &[f32],
    expected: impl IntoIterator<Item = f32>,
    tolerance: impl Fn(f32) -> f32,
) -> Result {
    let expected = Vec::from_iter(expected);
    ensure!(results.len() == expected.len());
    for (index, (result, expected)) in results.iter().zip(expected).enumerate() {
        ensure!(
            (result - expected).abs() <= tolerance(expected),
            "element {index} is {result}, not {expected}"
        );
    }
    Ok(())
}

/// An array on the device, with `padding` NaNs before each row. They spoil any sum that reads them, and must stay.
pub(crate) struct Array<T, const N: usize> {
    buffer: DeviceBuffer<T>,
    shape: [usize; N],
    padding: usize,
}

impl<T: Real, const N: usize> Array<T, N> {
    pub(crate) fn new(
        stream: &Stream,
        values: &[f32],
        shape: [usize; N],
        padding: usize,
    ) -> Result<Self> {
        let (width, rows) = (shape[N - 1], shape[..N - 1].iter().product::<usize>());
        let mut elements = vec![T::zeroed(); rows * (padding + width)];
        bytemuck::cast_slice_mut::<_, u8>(&mut elements).fill(0xff);
        for (index, &value) in values.iter().enumerate() {
            elements[index + (index / width + 1) * padding] = T::nearest(value);
        }
        Ok(Self {
            buffer: stream.upload(&elements)?,
            shape,
            padding,
        })
    }

    fn padded_shape(&self) -> [usize; N] {
        array::from_fn(|axis| self.shape[axis] + if axis == N - 1 { self.padding } else { 0 })
    }

    pub(crate) fn view(&self) -> Result<ViewNd<'_, T, N>> {
        Ok(self
            .buffer
            .view_nd(self.padded_shape())?
            .slice(N - 1, self.padding..)?)
    }

    pub(crate) fn view_mut(&mut self) -> Result<ViewNdMut<'_, T, N>> {
        let shape = self.padded_shape();
        Ok(self
            .buffer
            .view_nd_mut(shape)?
            .slice(N - 1, self.padding..)?)
    }

    pub(crate) fn download(&self, stream: &Stream) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        for row in stream
            .download(&self.buffer)?
            .chunks(self.padded_shape()[N - 1].max(1))
        {
            let (padding, row) = row.split_at(self.padding);
            ensure!(
                bytemuck::cast_slice::<_, u8>(padding)
                    .iter()
                    .all(|&byte| byte == 0xff),
                "a kernel wrote between rows"
            );
            values.extend(row.iter().map(|&it| it.into()));
        }
        Ok(values)
    }
}

/// A matrix on the device, with packed rows.
pub(crate) fn upload<T: Real + Pod>(stream: &Stream, values: &[f32]) -> Result<DeviceBuffer<T>> {
    Ok(stream.upload(&Vec::from_iter(values.iter().map(|&it| T::nearest(it))))?)
}

/// The product of `height` rows of `a` and `width` columns of `b`, whose elements are given by a line and a step.
pub(crate) fn product(
    [height, width, depth]: [usize; 3],
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
) -> Vec<f32> {
    let lines = |count, element: &dyn Fn(usize, usize) -> f32| {
        Vec::from_iter((0..count).map(|line| Vec::from_iter((0..depth).map(|k| element(line, k)))))
    };
    let (rows, columns) = (lines(height, &a), lines(width, &b));
    let dot =
        |row: &[f32], column: &[f32]| row.iter().zip(column).fold(0.0, |sum, (a, b)| sum + a * b);
    Vec::from_iter(
        rows.iter()
            .flat_map(|row| columns.iter().map(|column| dot(row, column))),
    )
}
