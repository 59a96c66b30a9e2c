//! Storing a block's sums.
//!
//! Each wave passes its sums through shared memory, a *band* of rows at a time. Neighbouring lanes then
//! have neighbouring elements, whatever the processor's layout and the output's alignment, and the
//! caller's function is compiled a few times and not once for each sum.

use bytemuck::Pod;

use super::{Accumulator, SIZE, accumulator::run_position, each, runs, workspace};
use crate::{View2d, cell::Cell, sys, thread, wave, wide};

/// How many columns a band has.
pub(super) const BAND: usize = 64;
/// The rows that one instruction writes must lie in different banks. NVIDIA pads them. On AMD that would make
/// eight waves' slabs larger than their stages, so runs change places in their rows.
const IS_PADDED: bool = cfg!(target_arch = "nvptx64");
const PITCH: usize = BAND + if IS_PADDED { 8 } else { 0 };
/// How many accesses to the output a lane has in flight.
const IN_FLIGHT: usize = 8;

/// Where a band lies in the block's tile.
pub(super) struct Band {
    pub(super) x: usize,
    pub(super) y: usize,
    /// How far apart its 16 rows are, which is a constant in the compiled kernel.
    pub(super) spacing: usize,
}

/// A wave's shared memory for one band.
pub(super) struct Slab {
    rows: *mut [f32; PITCH],
    /// The calling lane, as [`thread::unknown_index`] has it.
    lane: usize,
}

impl Slab {
    /// Where the sum in column `x` of row `y + lower` is.
    fn place(&self, x: usize, y: usize, lower: usize) -> *mut f32 {
        // What the order does not depend on becomes the instruction's immediate offset.
        let (near, far) = if IS_PADDED {
            (x, 0)
        } else {
            ((x % 32) ^ ((y + lower) % 8 * 4), x / 32 * 32)
        };
        self.rows
            .wrapping_add(y)
            .cast::<f32>()
            .wrapping_add(near)
            .wrapping_add(lower * PITCH + far)
    }

    /// # Safety
    /// The run must lie in the band, at a multiple of its length.
    pub(super) unsafe fn write<const N: usize>(&self, x: usize, y: usize, run: [f32; N]) {
        // SAFETY: by the caller's promise.
        unsafe {
            let place = self.place(x, y, 0);
            core::hint::assert_unchecked(place.addr().is_multiple_of(size_of_val(&run)));
            wide::write(place.cast(), run);
        }
    }

    /// Writes a band of the first four accumulators, side by side.
    pub(super) fn write_fragments(&self, sums: &[Accumulator]) {
        each(BAND / SIZE, |column| {
            each(runs(), |run| {
                let (x, y) = run_position(run);
                // SAFETY: the run is in one of the band's four fragments.
                unsafe { self.write(column * SIZE + x, y, sums[column].runs[run]) };
            });
        });
    }
}

/// What is to become of the sums.
pub(super) struct Target<'a, T, F> {
    pub(super) cells: View2d<'a, Cell<T>>,
    pub(super) is_read: bool,
    /// From an element's column and row, its old value if that is read, and its sum.
    pub(super) new: F,
}

impl<T: Pod, F: Fn(usize, usize, Option<T>, f32) -> T> Target<'_, T, F> {
    /// Stores this wave's `bands`. `band` places one, given the wave and its number, and `write` puts it in the slab.
    /// The block's waves must be whole.
    pub(super) fn store(
        &self,
        bands: usize,
        band: impl Fn(usize, usize) -> Band,
        write: impl Fn(usize, &Slab),
    ) {
        workspace::with(wave::count() * SIZE * PITCH * 4, |first| {
            let thread = thread::unknown_index();
            let (wave, lane) = (thread / wave::size(), thread % wave::size());
            let slab = Slab {
                rows: first.cast::<[f32; PITCH]>().wrapping_add(wave * SIZE),
                lane,
            };
            let rows = self.cells.rows;
            let run_bytes = size_of::<[T; 4]>();
            let is_aligned = (matches!(run_bytes, 4 | 8) || run_bytes.is_multiple_of(16))
                & (rows.first.addr() | rows.pitch_bytes as usize)
                    .is_multiple_of(run_bytes.clamp(1, 16));
            // The bound is hidden to keep this a loop.
            for number in 0..sys::uniform(sys::opaque_word(bands as u32)) as usize {
                each(bands, |known| {
                    if known == number {
                        write(known, &slab);
                    }
                });
                sys::wave_barrier();
                let band = band(wave, number);
                let is_cut = !rows.width.is_multiple_of(4) & (band.x + BAND > self.cells.width());
                // SAFETY: runs of four are aligned, and each is whole or beyond the edge.
                unsafe {
                    match is_aligned & !is_cut {
                        true => self.drain::<4>(&slab, &band),
                        // The addresses for this rare way should not be worked out ahead of the loop.
                        false => self.drain::<1>(
                            &Slab {
                                lane: thread::unknown_index() % wave::size(),
                                ..slab
                            },
                            &band,
                        ),
                    }
                }
                sys::wave_barrier();
            }
        });
    }

    /// # Safety
    /// Unless `N` is 1, each run of `N` that starts in the output must be whole and aligned.
    unsafe fn drain<const N: usize>(&self, slab: &Slab, band: &Band) {
        let across = (BAND / N).min(wave::size());
        let (down, rows) = (wave::size() / across, self.cells.rows);
        let in_flight = (SIZE / down).min(IN_FLIGHT);
        let batches = (BAND / N / across, SIZE / down / in_flight);
        let all = (batches.0 * batches.1) as u32;
        for batch in 0..if all > 1 { sys::opaque_word(all) } else { 1 } {
            let batch = batch as usize;
            let column = (batch % batches.0 * across + slab.lane % across) * N;
            let first_row = batch / batches.0 * in_flight * down + slab.lane / across;
            let (x, top) = (
                (band.x + column) as u32,
                (band.y + first_row * band.spacing) as u32,
            );
            let y = |round: usize| top + (round * down * band.spacing) as u32;
            if (x >= rows.width) | (top >= rows.height) {
                continue;
            }
            // SAFETY: the element exists.
            let first = unsafe { rows.at(x as usize, top as usize) }.cast::<[T; N]>();
            let place = |round: usize| {
                first.wrapping_byte_add(round * down * band.spacing * rows.pitch_bytes as usize)
            };
            let exists = |round: usize| round == 0 || y(round) < rows.height;

            let (mut old, mut sums) = ([[T::zeroed(); N]; IN_FLIGHT], [[0.0; N]; IN_FLIGHT]);
            each(in_flight, |round| {
                // SAFETY: the run is in the band, and aligned.
                sums[round] =
                    unsafe { workspace::read(slab.place(column, first_row, round * down).cast()) };
            });
            if self.is_read {
                each(in_flight, |round| {
                    if exists(round) {
                        // SAFETY: the run exists and is aligned, and is read as cells are.
                        old[round] = unsafe {
                            match N {
                                1 => (*place(round).cast::<Cell<[T; N]>>()).get(),
                                _ => workspace::read(place(round)),
                            }
                        };
                    }
                });
            }
            // Each round is nested in the one before, so what `new` loads for a column is loaded once.
            let mut goes_on = true;
            each(in_flight, |round| {
                goes_on = goes_on && exists(round);
                if goes_on {
                    let mut run = old[round];
                    each(N, |offset| {
                        let old = self.is_read.then_some(run[offset]);
                        run[offset] = (self.new)(
                            x as usize + offset,
                            y(round) as usize,
                            old,
                            sums[round][offset],
                        );
                    });
                    // SAFETY: the run exists and is aligned, and nothing refers to the value of a cell.
                    unsafe {
                        match N {
                            1 => place(round).write(run),
                            _ => wide::write(place(round), run),
                        }
                    }
                }
            });
        }
    }
}
