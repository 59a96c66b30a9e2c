//! One case of the sweep: what is drawn for it, its buffers, and how it is timed and checked.

use std::{ffi::c_void, fmt::Write};

use anyhow::Result;
use fastrand::Rng;
use redwave::{DeviceBuffer, Grid, Pod, Slice, SliceMut, Stream};
use redwave_sweep::{
    Kernels,
    data::{Element, Pattern},
};

use crate::{
    drawn::{Has, Machine},
    peers::VendorLibrary,
};

/// Our time in seconds, and the peer's unless it is missing.
pub(super) type Times = (f64, Option<f64>);

/// Elements that start `offset` into their buffer.
pub(super) struct Array<T> {
    buffer: DeviceBuffer<T>,
    pub(super) offset: usize,
}

impl<T: Pod> Array<T> {
    pub(super) fn view(&self) -> Slice<'_, T> {
        self.buffer
            .slice(self.offset..)
            .expect("the buffer has the offset's elements")
    }

    pub(super) fn view_mut(&mut self) -> SliceMut<'_, T> {
        self.buffer
            .slice_mut(self.offset..)
            .expect("the buffer has the offset's elements")
    }

    pub(super) fn address(&self) -> *const c_void {
        self.view().as_ptr().cast()
    }
}

pub(super) struct Trial<'a> {
    pub(super) machine: &'a Machine,
    /// The algorithm's C++, and the number of this case's instance in it.
    peer: (&'a VendorLibrary, usize),
    /// Where the size lies in its range, from 0 to 1.
    position: f64,
    pub(super) rng: Rng,
    pub(super) len: usize,
    pub(super) pattern: Pattern,
    is_aligned: bool,
    /// What has been drawn, in words.
    pub(super) label: String,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        machine: &'a Machine,
        peer: (&'a VendorLibrary, usize),
        position: f64,
        mut rng: Rng,
    ) -> Self {
        let pattern = [Pattern::Uniform, Pattern::Sorted, Pattern::NearlyConstant][rng.usize(..3)];
        let is_aligned = rng.bool();
        let label = format!(
            "{pattern:?} {}",
            if is_aligned { "aligned" } else { "offset" }
        )
        .to_lowercase();
        let mut trial = Self {
            machine,
            peer,
            position,
            rng,
            len: 0,
            pattern,
            is_aligned,
            label,
        };
        trial.at_least(1 << 16);
        trial
    }

    /// Makes the range of lengths start at `least`.
    pub(super) fn at_least(&mut self, least: usize) {
        let len = (least as f64 * ((1 << 28) as f64 / least as f64).powf(self.position)) as usize;
        self.len = if self.is_aligned {
            len / 16 * 16
        } else {
            len | 1
        };
    }

    /// Draws a number on a log scale, and adds it to the label.
    pub(super) fn draw(&mut self, name: &str, least: usize, most: usize) -> usize {
        let mut value = (least as f64 * (most as f64 / least as f64).powf(self.rng.f64())) as usize;
        if self.is_aligned && value >= 8 {
            value -= value % 8;
        }
        write!(self.label, " {name} {value}").expect("a string takes any text");
        value
    }

    /// The mean length of segments or runs, or the length of rows.
    pub(super) fn segment(&mut self) -> usize {
        self.draw("by", 4, self.len.min(1 << 20))
    }

    /// A zeroed output for our side, and one at the same offset for the peer.
    pub(super) fn outputs<T: Pod>(&mut self, len: usize) -> Result<[Array<T>; 2]> {
        let offset = if self.is_aligned {
            0
        } else {
            self.rng.usize(1..16)
        };
        let array = || {
            self.machine
                .stream
                .zeros(offset + len)
                .map(|buffer| Array { buffer, offset })
        };
        Ok([array()?, array()?])
    }

    pub(super) fn array<T: Pod>(&mut self, len: usize) -> Result<Array<T>> {
        let offset = if self.is_aligned {
            0
        } else {
            self.rng.usize(1..16)
        };
        Ok(Array {
            buffer: self.machine.stream.zeros(offset + len)?,
            offset,
        })
    }

    pub(super) fn input<T: Element>(&mut self, pattern: Pattern) -> Result<Array<T>>
    where
        Kernels: Has<T>,
    {
        let (
            mut array,
            Machine {
                kernels, stream, ..
            },
        ) = (self.array(self.len)?, self.machine);
        kernels.generate(
            stream,
            Grid::auto(),
            pattern,
            self.rng.u64(..),
            array.view_mut(),
        )?;
        Ok(array)
    }

    pub(super) fn offsets(&mut self, mean: usize) -> Result<Array<u32>> {
        let (
            mut array,
            Machine {
                kernels, stream, ..
            },
        ) = (self.array(self.len / mean + 1)?, self.machine);
        kernels.generate_offsets(
            stream,
            Grid::auto(),
            mean as u64,
            self.len as u64,
            array.view_mut(),
        )?;
        Ok(array)
    }

    pub(super) fn indices(&mut self, distinct: bool) -> Result<Array<u32>> {
        let (
            mut array,
            Machine {
                kernels, stream, ..
            },
        ) = (self.array(self.len)?, self.machine);
        kernels.generate_indices(
            stream,
            Grid::auto(),
            self.pattern,
            self.rng.u64(..),
            distinct,
            array.view_mut(),
        )?;
        Ok(array)
    }

    pub(super) fn time_ours(
        &self,
        mut run: impl FnMut(&Kernels, &Stream) -> redwave_algorithms::Result,
    ) -> Result<f64> {
        self.machine.time(
            &mut (),
            |()| Ok(()),
            |()| Ok(run(&self.machine.kernels, &self.machine.stream)?),
        )
    }

    /// Calls this instance's function in `peers.cu`, which says what it takes. The length is passed for it.
    pub(super) fn run_peer(&self, buffers: &[*const c_void], number: usize) -> Result<()> {
        // SAFETY: each case passes the buffers that its function reads and writes, which no other stream uses.
        unsafe {
            self.peer.0.run(
                &self.machine.stream,
                buffers,
                &[self.peer.1, self.len, number],
            )
        }
    }

    pub(super) fn time_peer(
        &self,
        buffers: &[*const c_void],
        number: usize,
    ) -> Result<Option<f64>> {
        self.machine
            .time(&mut (), |()| Ok(()), |()| self.run_peer(buffers, number))
            .map(Some)
    }

    pub(super) fn check<T: Element>(
        &self,
        [ours, theirs]: &[Array<T>; 2],
        tolerance: f64,
    ) -> Result<()>
    where
        Kernels: Has<T>,
    {
        self.check_views(ours.view(), theirs.view(), tolerance)
    }

    pub(super) fn check_views<T: Element>(
        &self,
        ours: Slice<'_, T>,
        theirs: Slice<'_, T>,
        tolerance: f64,
    ) -> Result<()>
    where
        Kernels: Has<T>,
    {
        // The least `f16` above zero is 6e-8.
        self.machine
            .compare(ours, theirs, [tolerance, tolerance * 1e-5])
    }
}
