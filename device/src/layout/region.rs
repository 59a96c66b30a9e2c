//! The geometry of an array of any rank. Nothing here touches memory.

use core::ptr;

use crate::{sys, unroll, view::Pitched, wide};

/// An array whose first axis is contiguous.
///
/// With one axis it may have any length. With more, each extent and stride is below 2^31, and
/// coordinates are computed in 32 bits: a GPU's 64-bit arithmetic takes two to four instructions.
#[derive(Debug)]
pub(crate) struct Region<T, const RANK: usize> {
    pub(crate) first: *mut T,
    pub(crate) extent: [usize; RANK],
    pub(crate) stride_bytes: [usize; RANK],
}

impl<T> From<*mut [T]> for Region<T, 1> {
    fn from(elements: *mut [T]) -> Self {
        Self {
            first: elements.cast(),
            extent: [elements.len()],
            stride_bytes: [size_of::<T>()],
        }
    }
}

impl<T> From<Pitched<T>> for Region<T, 2> {
    fn from(rows: Pitched<T>) -> Self {
        Self {
            first: rows.first,
            extent: [rows.width as usize, rows.height as usize],
            stride_bytes: [size_of::<T>(), rows.pitch_bytes as usize],
        }
    }
}

impl<T, const RANK: usize> Clone for Region<T, RANK> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const RANK: usize> Copy for Region<T, RANK> {}

impl<T, const RANK: usize> Region<T, RANK> {
    /// The address of the element at `point`, which need not exist.
    pub(super) fn at(&self, point: [usize; RANK]) -> *mut T {
        self.step(self.first, point)
    }

    /// The address that is `offset` elements along each axis from `address`.
    pub(super) fn step(&self, mut address: *mut T, offset: [usize; RANK]) -> *mut T {
        unroll::<RANK>(|back| {
            address = match RANK - 1 - back {
                0 => address.wrapping_add(offset[0]),
                axis => address.wrapping_byte_add(offset[axis] * self.stride_bytes[axis]),
            };
        });
        address
    }

    /// Whether there is an element at `point`.
    pub(super) fn contains(&self, point: [usize; RANK]) -> bool {
        is_below(point, self.extent)
    }

    /// Whether the array extends at least to `end`, which is exclusive, along every axis.
    pub(super) fn reaches(&self, end: [usize; RANK]) -> bool {
        on_every_axis::<RANK>(|axis| !is_less::<RANK>(self.extent[axis], end[axis]))
    }

    /// Whether a run `R` that starts at a multiple of its length is [aligned](wide::is_aligned).
    pub(crate) fn is_aligned<R>(&self) -> bool {
        on_every_axis::<RANK>(|axis| match axis {
            0 => wide::is_aligned::<R>(self.first.cast()),
            _ => wide::is_aligned::<R>(ptr::without_provenance(self.stride_bytes[axis])),
        })
    }

    /// How far the array extends beyond `point` along each axis, up to the side of any tile.
    pub(super) fn beyond(&self, point: [usize; RANK]) -> [usize; RANK] {
        per_axis(|axis| match RANK {
            1 => self.extent[axis].saturating_sub(point[axis]).min(1 << 30),
            _ => (self.extent[axis] as u32).saturating_sub(point[axis] as u32) as usize,
        })
    }
}

impl<T> Region<T, 2> {
    /// Row `y`, which need not exist.
    pub(crate) fn row(&self, y: usize) -> Region<T, 1> {
        ptr::slice_from_raw_parts_mut(self.at([0, y]), self.extent[0]).into()
    }
}

/// As `array::from_fn`, with no loop. A kernel has a copy of this for each element that it moves,
/// and so many loops would take the compiler minutes.
pub(super) fn per_axis<const RANK: usize>(coordinate: impl Fn(usize) -> usize) -> [usize; RANK] {
    let mut point = [0; RANK];
    unroll::<RANK>(|axis| point[axis] = coordinate(axis));
    point
}

fn on_every_axis<const RANK: usize>(holds: impl Fn(usize) -> bool) -> bool {
    let mut all = true;
    unroll::<RANK>(|axis| all &= holds(axis));
    all
}

fn is_less<const RANK: usize>(a: usize, b: usize) -> bool {
    match RANK {
        1 => a < b,
        _ => (a as u32) < b as u32,
    }
}

pub(super) fn is_below<const RANK: usize>(point: [usize; RANK], end: [usize; RANK]) -> bool {
    on_every_axis::<RANK>(|axis| is_less::<RANK>(point[axis], end[axis]))
}

/// A point in a tile, and an offset within that tile. The sum cannot wrap: a tile starts in the
/// lower half of a coordinate's range, and its sides are at most 2^30.
pub(super) fn add<const RANK: usize>(point: [usize; RANK], offset: [usize; RANK]) -> [usize; RANK] {
    per_axis(|axis| match RANK {
        1 => point[axis] + offset[axis],
        _ => (point[axis] as u32 + offset[axis] as u32) as usize,
    })
}

/// `point`, as a new value to the optimiser. What a cold branch computes from it then stays in that
/// branch, and is not hoisted to where every thread would pay for it.
pub(super) fn opaque<const RANK: usize>(point: [usize; RANK]) -> [usize; RANK] {
    per_axis(|axis| match RANK {
        1 => sys::opaque(point[axis] as u64) as usize,
        _ => sys::opaque_word(point[axis] as u32) as usize,
    })
}
