//! One random case of a property: its length, its data, its offsets, and whether it runs in a graph.

use std::{cell::RefCell, env, fmt::Debug};

use fastrand::Rng;
use redwave::{Pod, Stream};
use redwave_harness::{Context, Result, bail, ensure};
use redwave_library::{Affine, Kernels, Record};

use crate::support::{Gpu, Placed, bytes, poison};

/// A name, the length of the algorithm's tile on AMD, and what must hold for every case.
pub(super) struct Property(
    pub(super) &'static str,
    pub(super) usize,
    pub(super) fn(&Case<'_>) -> Result,
);

macro_rules! properties {
    ($($function:ident: $tile:expr),* $(,)?) => {
        &[$(super::case::Property(stringify!($function), $tile, $function)),*]
    };
}
pub(super) use properties;

pub(super) struct Case<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) len: usize,
    rng: RefCell<Rng>,
}

fn setting(name: &str, default: u64) -> Result<u64> {
    env::var(name).map_or(Ok(default), |text| {
        text.parse()
            .with_context(|| format!("{name} is not a number"))
    })
}

impl<'a> Case<'a> {
    /// The shortest lengths, those around a tile's end, and then random ones on a log scale.
    pub(super) fn check_many(property: &Property) -> Result {
        let (gpu, &Property(name, tile, _)) = (Gpu::open()?, property);
        let longest = setting("REDWAVE_LIBRARY_LONGEST", 5 * tile as u64)? as f64;
        let mut rng = Rng::with_seed(
            name.bytes()
                .fold(setting("REDWAVE_LIBRARY_SEED", 0)?, |seed, byte| {
                    seed.wrapping_mul(31).wrapping_add(byte.into())
                }),
        );
        let mut lengths = vec![
            0,
            1,
            2,
            tile - 1,
            tile,
            tile + 1,
            4 * tile + rng.usize(1..tile),
        ];
        lengths.extend(
            (0..setting("REDWAVE_LIBRARY_CASES", 6)?)
                .map(|_| longest.powf(rng.f64().sqrt()) as usize),
        );
        lengths
            .into_iter()
            .try_for_each(|len| Case::check(&gpu, property, len, rng.u64(..)))
    }

    /// One case with this many whole tiles, and a short one.
    pub(super) fn check_with_tiles(gpu: &'a Gpu, property: &Property, tiles: usize) -> Result {
        Self::check(gpu, property, tiles * property.1 + 5, 1)
    }

    fn check(gpu: &'a Gpu, &Property(name, _, holds): &Property, len: usize, seed: u64) -> Result {
        let rng = RefCell::new(Rng::with_seed(seed));
        holds(&Self { gpu, len, rng })
            .with_context(|| format!("{name}, with {len} elements from seed {seed}"))
    }

    pub(super) fn draw<T>(&self, value: impl FnOnce(&mut Rng) -> T) -> T {
        value(&mut self.rng.borrow_mut())
    }

    /// A number from 1 to `most`, on a log scale.
    pub(super) fn scale(&self, most: usize) -> usize {
        (self.draw(|rng| (most as f64 + 1.0).powf(rng.f64())) as usize).clamp(1, most.max(1))
    }

    /// `len` elements: all fresh, a few distinct ones, nearly constant, or in runs.
    pub(super) fn data<T: Copy>(&self, element: impl Fn(&mut Rng) -> T) -> Vec<T> {
        let run = self.scale(self.len / 2);
        self.draw(|rng| {
            let (kind, few, mut latest) =
                (rng.u8(..5), [(); 5].map(|()| element(rng)), element(rng));
            let mut next = || match kind {
                0 => few[rng.usize(..few.len())],
                1 if rng.u8(..50) > 0 => few[0],
                2 if rng.usize(..run) > 0 => latest,
                _ => {
                    latest = element(rng);
                    latest
                }
            };
            (0..self.len).map(|_| next()).collect()
        })
    }

    /// Keys in runs, which are as long as [`offsets`](Self::offsets)' segments.
    pub(super) fn runs<T: Copy>(&self, key: impl Fn(&mut Rng) -> T) -> Vec<T> {
        let offsets = self.offsets();
        let run = |ends: &[u32]| vec![self.draw(&key); (ends[1] - ends[0]) as usize];
        offsets.windows(2).flat_map(run).collect()
    }

    /// Segments of about one length, or of all lengths. Some are empty.
    pub(super) fn offsets(&self) -> Vec<u32> {
        let (most, is_mixed) = (self.scale(2 * self.len), self.draw(Rng::bool));
        let (mut offsets, mut end) = (vec![0], 0);
        while end < self.len || self.draw(|rng| rng.u8(..3) == 0) {
            let len = if is_mixed {
                self.scale(2 * self.len) - 1
            } else {
                self.draw(|rng| rng.usize(..=most))
            };
            end = self.len.min(end + len);
            offsets.push(end as u32);
        }
        offsets
    }

    /// Floats, with both zeros, infinities and NaNs among them.
    pub(super) fn floats(&self) -> Vec<f32> {
        const SPECIAL: [f32; 6] = [
            0.0,
            -0.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
            -f32::NAN,
        ];
        self.data(|rng| {
            SPECIAL
                .get(rng.usize(..40))
                .copied()
                .unwrap_or(f32::from_bits(rng.u32(..)))
        })
    }

    /// An odd scale keeps every element's mark in a composition.
    pub(super) fn affines(&self) -> Vec<Affine> {
        self.draw(|rng| {
            (0..self.len)
                .map(|_| Affine {
                    scale: rng.u32(..) | 1,
                    shift: rng.u32(..),
                })
                .collect()
        })
    }

    /// Their serial numbers show whether a sort is stable.
    pub(super) fn records(&self) -> Vec<Record> {
        let fields = self.data(|rng| (rng.i32(..), rng.f32() * 8.0 - 4.0));
        (fields.into_iter().zip(0..))
            .map(|((key, weight), serial)| Record {
                key,
                weight,
                serial,
            })
            .collect()
    }

    /// Uploads to a random offset, between guards.
    pub(super) fn input<T: Pod>(&self, elements: &[T]) -> Result<Placed<T>> {
        self.gpu.place(
            elements,
            self.draw(|rng| if rng.u8(..4) == 0 { 0 } else { rng.usize(..16) }),
        )
    }

    pub(super) fn output<T: Pod>(&self, len: usize) -> Result<Placed<T>> {
        self.input(&poison(len))
    }

    /// Queues the work, or captures it and replays the graph. A second replay must give the same
    /// again, so it finds temporary memory that is not reset. A sort then starts from sorted data.
    pub(super) fn run(
        &self,
        work: impl FnOnce(&Kernels, &Stream) -> redwave_algorithms::Result,
    ) -> Result {
        let Gpu { own, stream, .. } = self.gpu;
        if self.draw(|rng| rng.u8(..4) > 0) {
            return Ok(work(own, stream)?);
        }
        let graph = stream.capture(|stream| Ok(work(own, stream)?))?;
        graph.replay()?;
        Ok(graph.replay()?)
    }

    /// `placed` must start with the bits of `expected`, and the rest of it be untouched.
    pub(super) fn expect<T: Pod + Debug>(
        &self,
        placed: &Placed<T>,
        expected: impl IntoIterator<Item = T>,
    ) -> Result {
        let (actual, mut expected) = (self.gpu.fetch(placed)?, Vec::from_iter(expected));
        ensure!(expected.len() <= actual.len());
        expected.extend(poison::<T>(actual.len() - expected.len()));
        match (0..actual.len()).find(|&i| bytes(&actual[i..=i]) != bytes(&expected[i..=i])) {
            Some(i) => bail!("element {i} is {:?}, and not {:?}", actual[i], expected[i]),
            None => Ok(()),
        }
    }
}

/// The segments of `elements`.
pub(super) fn segments<'a, T>(
    elements: &'a [T],
    offsets: &'a [u32],
) -> impl Iterator<Item = &'a [T]> {
    offsets
        .windows(2)
        .map(|ends| &elements[ends[0] as usize..ends[1] as usize])
}
