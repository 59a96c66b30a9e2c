//! What waves and blocks compute together.

use std::{any::type_name, fmt::Debug};

use fastrand::Rng;
use redwave::{Grid, Pod};
use redwave_conformance::{Kernels, collectives::*};
use redwave_device::operator::{Max, Min, Operator, Sum};
use redwave_harness::Result;

use crate::support::{SHAPES, Shape, open, same, suite, wave_size, written};

suite![
    reductions_and_scans_match_a_fold,
    shuffles_and_broadcasts_move_any_value,
    votes_count_only_lanes_that_exist,
    lanes_find_those_with_the_same_bits,
    a_scan_of_waves_takes_their_last_lanes,
    reductions_may_follow_each_other_at_once,
    wave_code_does_not_assume_32_lanes,
    a_declared_block_may_end_in_a_short_wave,
];

fn waves<T>(values: &[T], shape: Shape, wave_size: usize) -> impl Iterator<Item = &[T]> {
    values
        .chunks(shape.block_size())
        .flat_map(move |block| block.chunks(wave_size))
}

fn combines<T, O>(identity: T, fold: fn(T, T) -> T, draw: fn(&mut Rng) -> T) -> Result
where
    T: Pod + PartialEq + Debug,
    O: Operator<T> + Default,
    Kernels: HasCombine<T, O>,
{
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(1);
    let scan = |group: &[T]| {
        let total = group.iter().copied().fold(identity, fold);
        let step = |before: &mut T, &value| {
            let exclusive = std::mem::replace(before, fold(*before, value));
            Some([exclusive, *before, total, total])
        };
        group.iter().scan(identity, step).collect::<Vec<_>>()
    };
    for shape in SHAPES {
        let x: Vec<T> = (0..shape.total()).map(|_| draw(&mut rng)).collect();
        let input = stream.upload(&x)?;
        let out = written(&stream, x.len(), |out| {
            kernels.combine::<T, O>(&stream, shape.grid(), &input, out)
        })?;
        let by_wave = waves(&x, shape, wave_size(&stream)).flat_map(scan);
        let by_block = x.chunks(shape.block_size()).flat_map(scan);
        same(
            &out,
            by_wave.zip(by_block).map(Into::into),
            (type_name::<(T, O)>(), shape),
        )?;
    }
    Ok(())
}

fn reductions_and_scans_match_a_fold() -> Result {
    combines::<u32, Sum>(0, u32::wrapping_add, |rng| rng.u32(..))?;
    combines::<u8, Sum>(0, u8::wrapping_add, |rng| rng.u8(..))?;
    combines::<usize, Sum>(0, usize::wrapping_add, |rng| rng.usize(..))?;
    combines::<i16, Min>(i16::MAX, i16::min, |rng| rng.i16(..))?;
    combines::<i64, Max>(i64::MIN, i64::max, |rng| rng.i64(..0))?;
    // Small integers add exactly in any order.
    combines::<f32, Sum>(0.0, |a, b| a + b, |rng| rng.i8(..).into())?;
    combines::<f32, Max>(f32::NEG_INFINITY, f32::max, |rng| {
        [f32::NAN, -rng.f32()][rng.usize(..2)]
    })?;
    combines::<f64, Min>(f64::INFINITY, f64::min, |rng| {
        [f64::NAN, rng.f64()][rng.usize(..2)]
    })?;
    let least = |a: [i32; 3], b: [i32; 3]| [0, 1, 2].map(|index| a[index].min(b[index]));
    combines::<[i32; 3], Min>([i32::MAX; 3], least, |rng| [(); 3].map(|()| rng.i32(..)))?;
    combines::<[u64; 2], Compose>([1, 0], Compose::combine, |rng| {
        [rng.u64(..) | 1, rng.u64(..)]
    })
}

fn exchanges<T: Pod + PartialEq + Debug>(draw: fn(&mut Rng) -> T) -> Result
where
    Kernels: HasExchange<T>,
{
    let (kernels, stream) = open()?;
    let (mut rng, size) = (Rng::with_seed(2), wave_size(&stream));
    for shape in SHAPES {
        let x: Vec<T> = (0..shape.total()).map(|_| draw(&mut rng)).collect();
        let lane = waves(&x, shape, size).map(<[T]>::len).min().unwrap_or(1) - 1;
        let (mut lanes, mut expected) = (Vec::new(), Vec::new());
        for wave in waves(&x, shape, size) {
            for _ in wave {
                let source = rng.usize(..wave.len());
                lanes.push(source + size * rng.usize(..3));
                expected.push([wave[source], wave[lane]]);
            }
        }
        let (x, lanes) = (stream.upload(&x)?, stream.upload(&lanes)?);
        let out = written(&stream, x.len(), |out| {
            kernels.exchange::<T>(&stream, shape.grid(), &x, &lanes, lane + size, out)
        })?;
        same(&out, expected, (type_name::<T>(), shape))?;
    }
    Ok(())
}

fn shuffles_and_broadcasts_move_any_value() -> Result {
    exchanges(|rng| rng.u8(..))?;
    exchanges(|rng| rng.u32(..))?;
    exchanges(Rng::f64)?;
    exchanges(|rng| [(); 5].map(|()| rng.u16(..)))
}

fn check_votes(shape: Shape, votes: &[u8]) -> Result {
    let (kernels, stream) = open()?;
    let input = stream.upload(votes)?;
    let out = written(&stream, votes.len(), |out| {
        kernels.vote(&stream, shape.grid(), &input, out)
    })?;
    let expected = waves(votes, shape, wave_size(&stream)).flat_map(|wave| {
        let ballot = wave
            .iter()
            .rfold(0, |bits, &vote| bits << 1 | u64::from(vote));
        vec![
            [
                ballot,
                wave.contains(&1).into(),
                (!wave.contains(&0)).into(),
                ballot.count_ones().into()
            ];
            wave.len()
        ]
    });
    same(&out, expected, shape)
}

fn votes_count_only_lanes_that_exist() -> Result {
    let mut rng = Rng::with_seed(3);
    for shape in SHAPES {
        for percent in [0, 3, 50, 100] {
            let votes: Vec<u8> = (0..shape.total())
                .map(|_| (rng.u8(..100) < percent).into())
                .collect();
            check_votes(shape, &votes)?;
        }
    }
    Ok(())
}

fn finds_peers<const BITS: usize>() -> Result
where
    Kernels: HasFindPeers<BITS>,
{
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(4);
    for shape in SHAPES {
        let x: Vec<u32> = (0..shape.total())
            .map(|_| rng.u32(..) & 0x8000_010d)
            .collect();
        let input = stream.upload(&x)?;
        let out = written(&stream, x.len(), |out| {
            kernels.find_peers::<BITS>(&stream, shape.grid(), &input, out)
        })?;
        let expected = waves(&x, shape, wave_size(&stream)).flat_map(|wave| {
            (0..wave.len()).map(move |lane| {
                let is_peer =
                    |other: &usize| (wave[*other] ^ wave[lane]).trailing_zeros() as usize >= BITS;
                let peers: Vec<usize> = (0..wave.len()).filter(is_peer).collect();
                let before = peers.partition_point(|&peer| peer < lane);
                [
                    peers.iter().map(|peer| 1 << peer).sum(),
                    before as u64,
                    peers[0] as u64,
                ]
            })
        });
        same(&out, expected, (BITS, shape))?;
    }
    Ok(())
}

fn lanes_find_those_with_the_same_bits() -> Result {
    finds_peers::<0>()?;
    finds_peers::<3>()?;
    finds_peers::<32>()
}

fn a_scan_of_waves_takes_their_last_lanes() -> Result {
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(5);
    for shape in SHAPES
        .into_iter()
        .chain([Shape::line(2, 192), Shape::line(1, 576)])
    {
        let x: Vec<[u64; 2]> = (0..shape.total())
            .map(|_| [rng.u64(..) | 1, rng.u64(..)])
            .collect();
        let input = stream.upload(&x)?;
        let out = written(&stream, x.len(), |out| {
            kernels.combine_waves(&stream, shape.grid(), &input, out)
        })?;
        let mut expected = Vec::new();
        for block in x.chunks(shape.block_size()) {
            let waves = Vec::from_iter(block.chunks(wave_size(&stream)));
            let first = |count: usize| {
                let lasts = waves[..count].iter().map(|wave| wave[wave.len() - 1]);
                lasts.fold(Compose::IDENTITY, Compose::combine)
            };
            for (index, wave) in waves.iter().enumerate() {
                expected.extend(vec![[index, index + 1, waves.len()].map(first); wave.len()]);
            }
        }
        same(&out, expected, shape)?;
    }
    Ok(())
}

fn reduces_in_rounds<const EACH: usize, const EXTRA: bool>(extra: u32) -> Result
where
    Kernels: HasReduceInRounds<EACH, EXTRA>,
{
    const ROUNDS: u32 = 6;
    let (kernels, stream) = open()?;
    let out = written(&stream, 512, |out| {
        kernels.reduce_in_rounds::<EACH, EXTRA>(&stream, Grid::blocks(2), ROUNDS, extra, out)
    })?;
    let reduce = |total: u32, _| {
        let values = (0..256).map(|thread| (total >> 9 | 1).wrapping_mul(thread + 77));
        values.fold(0, u32::wrapping_add)
    };
    let total = (0..ROUNDS * EACH as u32 + extra.count_ones()).fold(0, reduce);
    same(&out, [total; 512], (EACH, extra))
}

/// They share their memory, so a missing barrier is also a finding under `REDWAVE_SIM_CHECK=all`.
fn reductions_may_follow_each_other_at_once() -> Result {
    reduces_in_rounds::<1, false>(0)?;
    reduces_in_rounds::<2, false>(0)?;
    reduces_in_rounds::<3, false>(0)?;
    reduces_in_rounds::<2, true>(0b01_1010)
}

fn wave_code_does_not_assume_32_lanes() -> Result {
    check_votes(Shape::line(1, 64), &[1; 64])
}

fn a_declared_block_may_end_in_a_short_wave() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 70, |out| {
        kernels.count_declared(&stream, Grid::blocks(1), out)
    })?;
    let ranks = Vec::from_iter(1..=70);
    let expected = ranks
        .chunks(wave_size(&stream))
        .flat_map(|wave| wave.iter().map(|&rank| [wave.len() as u32, rank]));
    same(&out, expected, "counts")
}
