//! A device to test on, and data between guards.

use std::{ops::Deref, sync::OnceLock};

use redwave::{Device, DeviceBuffer, Pod, Slice, SliceMut, Stream, View2d, View2dMut};
use redwave_harness::{Result, ensure};
use redwave_kernels::Kernels;

/// Lengths around the edges of runs, waves and blocks.
pub(crate) const LENGTHS: [usize; 12] = [0, 1, 3, 4, 5, 63, 65, 1023, 1024, 1025, 4097, 20_011];

/// The library, and a stream for one test.
pub(crate) struct Gpu {
    kernels: Kernels,
    /// This crate's instances of the algorithms.
    pub(crate) own: redwave_library::Kernels,
    pub(crate) stream: Stream,
}

impl Gpu {
    pub(crate) fn open() -> Result<Self> {
        static KERNELS: OnceLock<redwave::Result<(Kernels, redwave_library::Kernels)>> =
            OnceLock::new();
        let device = Device::open(0)?;
        let (kernels, own) = KERNELS
            .get_or_init(|| {
                Ok((
                    redwave_kernels::load(&device)?,
                    redwave_library::load(&device)?,
                ))
            })
            .clone()?;
        Ok(Self {
            kernels,
            own,
            stream: device.stream()?,
        })
    }

    /// Uploads `elements` to `offset` elements beyond an aligned address, between guards.
    pub(crate) fn place<T: Pod>(&self, elements: &[T], offset: usize) -> Result<Placed<T>> {
        let start = GUARD + offset;
        let mut all = poison(start + elements.len() + GUARD);
        all[start..][..elements.len()].copy_from_slice(elements);
        Ok(Placed {
            buffer: self.stream.upload(&all)?,
            start,
            len: elements.len(),
        })
    }

    /// Downloads what was placed, and fails if a guard has changed.
    pub(crate) fn fetch<T: Pod>(&self, placed: &Placed<T>) -> Result<Vec<T>> {
        let mut guards = self.stream.download(&placed.buffer)?;
        let elements = guards
            .drain(placed.start..placed.start + placed.len)
            .collect();
        ensure!(
            bytes(&guards).iter().all(|&byte| byte == POISON),
            "a kernel wrote outside its view"
        );
        Ok(elements)
    }

    /// Runs `work` from a matrix to one of the shape `to`. Each has `padding` elements to the left
    /// of its rows, which makes them unaligned and must stay as it is.
    pub(crate) fn map_matrix<T: Pod, E>(
        &self,
        elements: &[T],
        (from, to): ((usize, usize), (usize, usize)),
        padding: usize,
        work: impl FnOnce(View2d<'_, T>, View2dMut<'_, T>) -> std::result::Result<(), E>,
    ) -> Result<Vec<T>>
    where
        anyhow::Error: From<E>,
    {
        // A buffer cannot be cut into rows of nothing.
        let [from_pitch, to_pitch] = [from, to].map(|(width, _)| (width + padding).max(1));
        let mut padded = poison(from_pitch * from.1);
        for (y, row) in padded.chunks_mut(from_pitch).enumerate() {
            row[from_pitch - from.0..].copy_from_slice(&elements[y * from.0..][..from.0]);
        }
        let (input, mut output) = (
            self.place(&padded, 0)?,
            self.place(&poison(to_pitch * to.1), 0)?,
        );
        work(
            input
                .view()
                .view_2d(from_pitch)?
                .window(from_pitch - from.0.., ..)?,
            output
                .view_mut()
                .view_2d_mut(to_pitch)?
                .window_mut(to_pitch - to.0.., ..)?,
        )?;
        let mut results = Vec::new();
        for row in self.fetch(&output)?.chunks(to_pitch) {
            let (padding, row) = row.split_at(to_pitch - to.0);
            ensure!(
                bytes(padding).iter().all(|&byte| byte == POISON),
                "a kernel wrote between rows"
            );
            results.extend(row);
        }
        Ok(results)
    }
}

impl Deref for Gpu {
    type Target = Kernels;

    fn deref(&self) -> &Kernels {
        &self.kernels
    }
}

const GUARD: usize = 16;
/// Four of these make a NaN.
pub(crate) const POISON: u8 = 0xff;

/// Elements in the middle of a buffer.
pub(crate) struct Placed<T> {
    buffer: DeviceBuffer<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Placed<T> {
    pub(crate) fn view(&self) -> Slice<'_, T> {
        self.buffer
            .slice(self.start..self.start + self.len)
            .unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> SliceMut<'_, T> {
        self.buffer
            .slice_mut(self.start..self.start + self.len)
            .unwrap()
    }
}

/// What an output holds before a kernel writes it.
pub(crate) fn poison<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    redwave_device::bytemuck::cast_slice_mut(&mut elements).fill(POISON);
    elements
}

pub(crate) fn bytes<T: Pod>(elements: &[T]) -> &[u8] {
    redwave_device::bytemuck::cast_slice(elements)
}

pub(crate) fn random<T>(
    len: usize,
    seed: u64,
    element: impl Fn(&mut fastrand::Rng) -> T,
) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| element(&mut rng)).collect()
}
