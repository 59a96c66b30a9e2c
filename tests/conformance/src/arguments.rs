use core::{
    num::NonZeroU16,
    sync::atomic::{AtomicU32, Ordering},
};

use bytemuck::{CheckedBitPattern, NoUninit};
use glam::{Mat4, Quat, Vec3};
use redwave_device::prelude::*;

#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Suit {
    Clubs = 3,
    Hearts = 200,
}

#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Mode {
    Shared = 5,
    #[cfg(not(gpu))]
    HostOnly = 6,
}

#[kernel]
pub fn lopsided(mode: Mode, out: Output<u8, Packed>) {
    out.fill(mode as u8);
}

#[allow(clippy::too_many_arguments, reason = "each leaves the next misaligned")]
#[kernel]
pub fn scalars(
    a: u8,
    b: u64,
    c: i8,
    d: i16,
    e: bool,
    f: f64,
    g: char,
    _nothing: (),
    h: Suit,
    i: i128,
    j: f16,
    k: f32,
    l: NonZeroU16,
    [m, n, o]: [u8; 3],
    p: isize,
    out: Output<[i128; 16]>,
) {
    for (_, out) in out {
        *out = [
            a.into(),
            b.into(),
            c.into(),
            d.into(),
            e.into(),
            f.to_bits().into(),
            g as i128,
            h as i128,
            i,
            j.to_bits().into(),
            k.to_bits().into(),
            l.get().into(),
            m.into(),
            n.into(),
            o.into(),
            p as i128,
        ];
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Aligned16(pub [u64; 4]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Aligned64(pub [u32; 16]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Unaligned(pub u8, pub u64);

#[kernel]
pub fn sum_aggregate(a: u8, b: Aligned16, c: u16, out: Output<u64>) {
    for (_, out) in out {
        *out = u64::from(a) + b.0.iter().sum::<u64>() + u64::from(c);
    }
}

/// Indexes each of its values at run time, and changes its own copy of one.
#[kernel]
pub fn look_up(
    odd: [Unaligned; 3],
    mut wide: Aligned64,
    table: [u16; 1500],
    elements: &[Aligned64],
    out: Output<[u64; 5]>,
) {
    for (i, out) in out {
        let own = wide.0[i % 16];
        wide.0[(i + 1) % 16] = 0;
        *out = [
            odd[i % 3].1,
            own.into(),
            wide.0[i * i % 16].into(),
            table[i * 15].into(),
            elements[i % 2].0[i % 16].into(),
        ];
    }
}

/// What each way of reading a view gives at a position, with `u16::MAX` for nothing.
pub fn read_view(view: View2d<u16>, x: usize, y: usize) -> [u16; 8] {
    let (x, y, none) = (x.wrapping_sub(1), y.wrapping_sub(1), u16::MAX);
    let window = view.window::<3, 2>(x, y);
    let mix = |sum: u16, &element: &u16| sum.wrapping_mul(3).wrapping_add(element);
    let inside = view.get(x, y).is_some();
    [
        view.get(x, y).copied().unwrap_or(none),
        window.map_or(none, |rows| rows.into_iter().flatten().fold(0, mix)),
        view.window_or::<4, 2>(x, y, 7)
            .iter()
            .flatten()
            .fold(0, mix),
        view.around::<3, 5>(x, y)
            .map_or(none, |rows| rows.into_iter().flatten().fold(0, mix)),
        if inside {
            view.column(x).fold(view.column(x).len() as u16, mix)
        } else {
            none
        },
        if inside {
            view.row(y).iter().fold(view[y][x], mix)
        } else {
            none
        },
        if inside {
            View2d::new(&view[y], 2).height() as u16
        } else {
            none
        },
        (view.width() << 8 | view.height()) as u16,
    ]
}

#[kernel]
pub fn views(view: View2d<u16>, out: Output2d<[u16; 8]>) {
    for ((x, y), out) in out {
        *out = read_view(view, x, y);
    }
}

#[kernel(instances((u8, 16), (u16, 3), (u32, 8), (u64, 2)))]
pub fn load_runs<T: Pod, const N: usize>(x: &[T], fill: T, starts: &[usize], out: Output<[T; N]>) {
    for (i, out) in out {
        *out = x.load_or(starts[i], fill);
    }
}

trait Area {
    fn area(&self) -> u32;

    fn doubled(&self) -> u32 {
        2 * self.area()
    }
}

enum Figure {
    Point,
    Square(u8),
    Oblong { width: u16, height: u8 },
}

impl Area for Figure {
    fn area(&self) -> u32 {
        match *self {
            Self::Point => 0,
            Self::Square(side) => u32::from(side).pow(2),
            Self::Oblong { width, height } => u32::from(width) * u32::from(height),
        }
    }
}

static PRIMES: [u32; 6] = [2, 3, 5, 7, 11, 13];
static NAMES: [&str; 3] = ["nought", "één", "two words"];

/// Closures, iterators, traits, enums, statics, strings and another crate.
pub fn ordinary_rust(x: &[u32], i: usize) -> [u32; 8] {
    let figure = |&n: &u32| match n % 3 {
        0 => Figure::Point,
        1 => Figure::Square(n as u8),
        _ => Figure::Oblong {
            width: (n >> 8) as u16,
            height: n as u8,
        },
    };
    let mut calls = 0;
    let mut rising = |pair: &&[u32]| {
        calls += 1;
        pair[0] < pair[1]
    };
    let rises = x[..i].windows(2).filter(&mut rising).count() as u32;
    let mut local: [u32; 9] = core::array::from_fn(|k| x[(i + k) % x.len()]);
    local.swap(i % 9, i / 9 % 9);
    local[..i % 9].reverse();
    let counters = [const { AtomicU32::new(1) }; 4];
    counters[i % 4].fetch_add(x[i], Ordering::Relaxed);
    let point = Vec3::from_array([0, 1, 2].map(|k| (local[k] % 100) as f32));
    let turn = Mat4::from_rotation_translation(Quat::from_xyzw(0.5, 0.5, -0.5, 0.5), Vec3::X);
    [
        x[i..]
            .iter()
            .step_by(3)
            .map(figure)
            .map(|figure| figure.doubled())
            .fold(0, u32::wrapping_add),
        rises << 16 | calls,
        x.iter()
            .rev()
            .zip(PRIMES.iter().cycle().skip(i % 6))
            .position(|(n, prime)| n % prime == 0)
            .unwrap_or(99) as u32,
        local[x[i] as usize % 9],
        NAMES[i % 3].chars().map(u32::from).sum(),
        counters[x[i] as usize % 4].load(Ordering::Relaxed),
        turn.transform_point3(point)
            .cross(point)
            .dot(Vec3::new(0.1, 0.2, 0.3))
            .to_bits(),
        point.length().to_bits(),
    ]
}

#[kernel]
pub fn language(x: &[u32], out: Output<[u32; 8]>) {
    for (i, out) in out {
        *out = ordinary_rust(x, i);
    }
}

static TICKETS: AtomicU32 = AtomicU32::new(40);

#[kernel]
pub fn take_tickets(out: Output<u32>) {
    for (_, out) in out {
        *out = TICKETS.fetch_add(1, Ordering::AcqRel);
    }
}
