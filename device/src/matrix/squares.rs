//! A block's product in `f32`, by fused multiply-adds.
//!
//! A panel has every line's step 0, then every line's step 1, and so on. Each thread copies a square of
//! 4 by 4 through registers, and a read of four neighbouring lines feeds 16 multiply-adds or more.

use core::{array, marker::PhantomData};

use super::{
    Operand, Product, SIZE, each,
    panel::{Need, Source, patched},
    pipeline::{self, Feed, Reads},
    store::{BAND, Band, Slab},
    workspace,
};
use crate::{View2d, sys, thread, wave, wide};

/// How many steps make straight-line code. NVIDIA needs more to keep its arithmetic units fed, but 16 run a sixth slower.
const UNROLLED: usize = if cfg!(target_arch = "nvptx64") { 8 } else { 4 };
/// How many lanes lie across a wave's part of the tile, which is one band wide.
const ACROSS: usize = 8;
const COLUMNS: usize = BAND / ACROSS;
const MOST_ROWS: usize = 16;

type Quad = [f32; 4];
/// A thread's sums. Its rows and its columns come in fours.
pub(super) type Squares = [[f32; COLUMNS]; MOST_ROWS];

/// How the threads share a tile of `W` by `H`.
pub(super) struct Part<const W: usize, const H: usize>;

impl<const W: usize, const H: usize> Part<W, H> {
    const THREADS: usize = Product::<f32, W, H>::THREADS;
    const ROWS: usize = W * H / Self::THREADS / COLUMNS;
    /// As many steps as give each thread a square of the larger panel.
    const DEPTH: usize = Self::THREADS * 16 / if W > H { W } else { H };

    /// The `(x, y)` of a wave's part.
    fn origin(wave: usize) -> (usize, usize) {
        (
            wave % (W / BAND) * BAND,
            wave / (W / BAND) * Self::ROWS * wave::size() / ACROSS,
        )
    }

    /// A four of each lane's rows makes one band in a wave of 32, and two with alternate rows in a wave of 64.
    fn spacing() -> usize {
        wave::size() / 32
    }

    pub(super) fn bands() -> usize {
        Self::ROWS / 4 * Self::spacing()
    }

    pub(super) fn band(wave: usize, number: usize) -> Band {
        let ((x, y), spacing) = (Self::origin(wave), Self::spacing());
        Band {
            x,
            y: y + number / spacing * spacing * SIZE + number % spacing,
            spacing,
        }
    }

    pub(super) fn write(sums: &Squares, band: usize, slab: &Slab) {
        let spacing = Self::spacing();
        each(4 / spacing, |line| {
            let row = band / spacing * 4 + line * spacing + band % spacing;
            each(COLUMNS / 4, |quad| {
                // A wide store needs its values in adjacent registers. Adding zero spares the sums that, so
                // NVIDIA can keep each in another bank than its factor.
                let run: Quad = array::from_fn(|index| sums[row][quad * 4 + index] + 0.0);
                // SAFETY: the run is in the band.
                unsafe {
                    slab.write(
                        (quad * ACROSS + wave::lane() % ACROSS) * 4,
                        wave::lane() / ACROSS * 4 / spacing + line,
                        run,
                    )
                };
            });
        });
    }

    /// The block must have its threads.
    pub(super) fn multiply<const A: bool, const B: bool>(
        sums: &mut Squares,
        a: Operand<'_, f32, A>,
        b: Operand<'_, f32, B>,
    ) {
        let rounds = a.width().div_ceil(Self::DEPTH) as u32;
        let feed = |view, lines, rows_are_lines| {
            Floats::new(
                view,
                Shape {
                    lines,
                    depth: Self::DEPTH,
                    rows_are_lines,
                },
            )
        };
        let (a, b) = (feed(a.view(), H, !A), feed(b.view(), W, B));
        let ((left, right), a_bytes) = ((a.shape, b.shape), a.bytes());
        let ((x, y), down) = (
            Self::origin(thread::index() / wave::size()),
            wave::size() / ACROSS,
        );
        let (x, y) = (x + wave::lane() % ACROSS * 4, y + wave::lane() / ACROSS * 4);
        pipeline::run((a, b), rounds, Reads::InTheCall, |_, stage| {
            let parts = (Self::DEPTH / UNROLLED) as u32;
            // The bound is hidden to keep this a loop.
            for part in 0..if parts > 1 {
                sys::uniform(sys::opaque_word(parts))
            } else {
                1
            } {
                each(UNROLLED, |step| {
                    let k = (part as usize * UNROLLED + step / 4 * 4, step % 4);
                    let (mut a, mut b) = ([0.0; MOST_ROWS], [0.0; COLUMNS]);
                    // SAFETY: the lines and the step are in the panels, and each read is aligned.
                    unsafe {
                        each(Self::ROWS / 4, |quad| {
                            let place = left
                                .place(stage, y + quad % 2 * 4 * down, k)
                                .add(quad / 2 * 8 * down);
                            a[quad * 4..][..4]
                                .copy_from_slice(&workspace::read::<Quad>(place.cast()));
                        });
                        each(COLUMNS / 4, |quad| {
                            let place =
                                right.place(stage.add(a_bytes), x, k).add(quad * 4 * ACROSS);
                            b[quad * 4..][..4]
                                .copy_from_slice(&workspace::read::<Quad>(place.cast()));
                        });
                    }
                    each(Self::ROWS, |y| {
                        each(COLUMNS, |x| {
                            // Going back and forth lets NVIDIA reuse an operand at every turn.
                            let x = if y % 2 == 0 { x } else { COLUMNS - 1 - x };
                            sums[y][x] = sys::fma_f32(a[y], b[x], sums[y][x]);
                        });
                    });
                });
            }
        });
    }
}

#[derive(Clone, Copy)]
struct Shape {
    lines: usize,
    depth: usize,
    rows_are_lines: bool,
}

impl Shape {
    /// Where a line's step `k + more` is. `k` is a multiple of 4, and `more` below that.
    fn place(self, stage: *mut u8, line: usize, (k, more): (usize, usize)) -> *mut f32 {
        // Neighbouring threads write the same lines at different steps, and this moves them to different banks.
        let swizzle = if self.rows_are_lines {
            k / 4 % 4 * 8
        } else {
            0
        };
        let in_first = stage.cast::<f32>().wrapping_add(line ^ swizzle);
        in_first
            .wrapping_add(k * self.lines)
            .wrapping_add(more * self.lines)
    }

    /// The column and row of a line's step in the source.
    fn stored(self, line: usize, k: usize) -> (usize, usize) {
        if self.rows_are_lines {
            (k, line)
        } else {
            (line, k)
        }
    }

    /// The first line and step of this thread's square, if it has one.
    fn square(self) -> Option<(usize, usize)> {
        let (own, quads) = (thread::index(), self.lines / 4);
        let (k, line) = match self.rows_are_lines {
            true => patched(own, self.depth / 4, (4, 4)),
            false => (own / quads, own % quads),
        };
        (own < quads * self.depth / 4).then_some((line * 4, k * 4))
    }
}

/// The panels of an operand, along the sum.
struct Floats<'a> {
    source: Source<f32>,
    shape: Shape,
    borrow: PhantomData<&'a f32>,
}

impl<'a> Floats<'a> {
    fn new(view: View2d<'a, f32>, shape: Shape) -> Self {
        let size = shape.stored(shape.lines, shape.depth);
        Self {
            source: Source::new(
                view.rows,
                size,
                !shape.rows_are_lines,
                view.rows.is_aligned::<4>(0),
            ),
            shape,
            borrow: PhantomData,
        }
    }
}

impl Feed for Floats<'_> {
    type Started = [Quad; 4];
    const IS_ASYNC: bool = false;

    fn bytes(&self) -> usize {
        self.shape.lines * self.shape.depth * 4
    }

    /// These rounds are so long that a loop without branches would gain nothing.
    fn whole(&self) -> u32 {
        0
    }

    unsafe fn start(&self, _: *mut u8, round: u32, need: Need) -> [Quad; 4] {
        let source = self.source.nth(round, need);
        let Some((x, y)) = self
            .shape
            .square()
            .map(|(line, k)| self.shape.stored(line, k))
        else {
            return [[0.0; 4]; 4];
        };
        if source.is_whole() {
            // Kept from being hoisted and widened, the offsets take one register.
            let pitch = source.matrix.pitch_bytes;
            let offset = sys::opaque_word(y as u32 * pitch + x as u32 * 4);
            // SAFETY: the square is in the panel, which is whole and aligned, and its offsets have not wrapped.
            return array::from_fn(|down| unsafe {
                wide::read(
                    source
                        .first()
                        .byte_add((offset + down as u32 * pitch) as usize)
                        .cast(),
                )
            });
        }
        core::hint::cold_path();
        match source.is_wanted() {
            // SAFETY: it is part of the view that is borrowed.
            true => unsafe { View2d::from_rows(source.unknown_rest()) }.window_or(x, y, 0.0),
            false => [[0.0; 4]; 4],
        }
    }

    unsafe fn finish(&self, stage: *mut u8, rows: [Quad; 4]) {
        if let Some((line, k)) = self.shape.square() {
            each(4, |step| {
                let quad: Quad = match self.shape.rows_are_lines {
                    // As mere moves, the transposition could be put beside the loads, and wait for them.
                    true => rows.map(|row| row[step] + 0.0),
                    false => rows[step],
                };
                // SAFETY: the quad is part of the panel, and aligned.
                unsafe {
                    let place = self.shape.place(stage, line, (k, step));
                    core::hint::assert_unchecked(place.addr().is_multiple_of(16));
                    wide::write(place.cast(), quad);
                }
            });
        }
    }
}
