//! Totals handed from block to block, and the partition made for scans.

use redwave_device::{operator::Operator, output::Stripes, prelude::*, relay::Relay};

/// Applies one map `x -> a * x + b` of 16-bit numbers after another, so that order matters.
#[derive(Clone, Copy, Default)]
pub struct Then;

impl Operator<[u16; 2]> for Then {
    const IDENTITY: [u16; 2] = [1, 0];

    fn combine([a, b]: [u16; 2], [c, d]: [u16; 2]) -> [u16; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

/// The same, for a relay that may group the maps as it likes.
#[derive(Clone, Copy, Default)]
pub struct ExactlyThen;

impl Operator<[u16; 2]> for ExactlyThen {
    const IDENTITY: [u16; 2] = Then::IDENTITY;
    const IS_EXACT: bool = true;

    fn combine(left: [u16; 2], right: [u16; 2]) -> [u16; 2] {
        Then::combine(left, right)
    }
}

/// How `relay_totals` goes about it. A flag is 0 or 1.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "redwave_device::bytemuck")]
#[repr(C)]
pub struct Plan {
    pub tiles: u32,
    /// With one column the first wave looks back. With more, a thread does for each.
    pub columns: u32,
    /// Gives the first blocks the last tiles, as if the GPU had started them in reverse.
    pub reversed: u32,
    /// The tile whose block panics before it publishes.
    pub doomed: u32,
    /// Whether a block that stands in for that tile panics too.
    pub contagious: u32,
}

/// What the tiles hand on.
pub trait Total: Pod {
    fn of(tile: usize, column: usize) -> Self;
}

impl Total for [u16; 2] {
    /// A map whose factor is odd, so that it does not hide those before it.
    fn of(tile: usize, column: usize) -> Self {
        let hash = ((tile * 256 + column + 1) as u32).wrapping_mul(0x9e37_79b9);
        [hash as u16 | 1, (hash >> 16) as u16]
    }
}

impl Total for f32 {
    /// Negative zeros, and then numbers whose sum rounds differently in another grouping.
    fn of(tile: usize, column: usize) -> Self {
        let [low, high] = <[u16; 2]>::of(tile, column);
        if tile < 3 {
            -0.0
        } else {
            f32::from(high as i16) / f32::from(low | 0x1000)
        }
    }
}

#[kernel(instances(([u16; 2], Then), ([u16; 2], ExactlyThen), (f32, Sum)))]
pub fn relay_totals<T: Total, O: Operator<T> + Default>(
    plan: Plan,
    cells: Atomics<u64>,
    before: Atomics<u32>,
) {
    let (tiles, columns) = (plan.tiles as usize, plan.columns as usize);
    let column = if columns == 1 { 0 } else { thread::index() };
    if wave::index() > 0 && columns == 1 || column >= columns {
        return;
    }
    let total_of = |tile: usize| {
        assert!(
            plan.contagious == 0 || tile != plan.doomed as usize,
            "stood in"
        );
        T::of(tile, column)
    };
    for turn in (block::index()..tiles).step_by(grid::blocks()) {
        let tile = if plan.reversed == 1 {
            tiles - 1 - turn
        } else {
            turn
        };
        assert!(tile != plan.doomed as usize, "doomed");
        let (relay, total) = (
            Relay::in_column(cells, tile, column, columns, O::default()),
            T::of(tile, column),
        );
        relay.publish(total);
        let found = if columns == 1 {
            relay.look_back_as_wave(total, total_of)
        } else {
            relay.look_back(total, total_of)
        };
        before[tile * columns + column].store(redwave_device::bytemuck::cast(found));
    }
}

/// Adds to each element its tile and its place in the order of wave, stripe, lane and run.
#[kernel]
pub fn number_stripes(x: &[u32], y: Output<u32, Stripes<2, 3>>) {
    let before_wave = wave::index() * wave::size();
    let lanes = (block::size() - before_wave).min(wave::size());
    for mut share in y {
        let mut runs = share.load_from(x, 7);
        for (stripe, run) in runs.iter_mut().enumerate() {
            let start = (share.tile() * block::size() + before_wave) * 6
                + (stripe * lanes + wave::lane()) * 2;
            *run = [run[0] + start as u32, run[1] + start as u32 + 1];
        }
        share.store(runs);
    }
}
