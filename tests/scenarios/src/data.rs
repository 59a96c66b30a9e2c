//! Inputs that never repeat, poison for outputs, and exact comparison.

use std::fmt::Debug;
use std::ops::Add;
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::Result;
use redwave::{Device, DeviceBuffer, Pod, Stream};

/// The first wrong element of a result.
#[derive(Debug, thiserror::Error)]
#[error("{what}: element {index} is {found}, not {expected}")]
pub struct Mismatch {
    /// Which result.
    pub what: String,
    /// Which element.
    pub index: usize,
    /// What it is.
    pub found: String,
    /// What it should be.
    pub expected: String,
}

/// Compares each element with what `expected` gives for its index. A NaN equals nothing.
pub(crate) fn check<T: Copy + Debug + PartialEq>(
    what: &str,
    found: &[T],
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    match (0..found.len()).find(|&index| found[index] != expected(index)) {
        None => Ok(()),
        Some(index) => Err(Mismatch {
            what: what.to_owned(),
            index,
            found: format!("{:?}", found[index]),
            expected: format!("{:?}", expected(index)),
        }
        .into()),
    }
}

pub(crate) trait Element: Pod + Debug + PartialEq + Add<Output = Self> {
    /// Not the sum or the square of any inputs.
    const POISON: Self;

    fn from_count(count: i32) -> Self;
}

impl Element for i32 {
    const POISON: Self = -1;

    fn from_count(count: i32) -> Self {
        count
    }
}

impl Element for f32 {
    const POISON: Self = Self::from_bits(u32::MAX);

    fn from_count(count: i32) -> Self {
        count as Self + 0.618
    }
}

/// Rising positive numbers from a new start each time, so that recycled memory never holds the right answer.
pub(crate) fn fresh<T: Element>(len: usize) -> Vec<T> {
    static CALLS: AtomicI32 = AtomicI32::new(0);
    let start = 1 + CALLS.fetch_add(1, Ordering::Relaxed) % 10_000 * 101;
    (start..start + len as i32).map(T::from_count).collect()
}

pub(crate) fn poisoned<T: Element>(stream: &Stream, len: usize) -> Result<DeviceBuffer<T>> {
    let mut buffer = stream.zeros(len)?;
    stream.fill(&mut buffer, T::POISON)?;
    Ok(buffer)
}

/// Reads a buffer back with `hipMemcpy`.
pub(crate) fn fetch<T: Element>(device: &Device, buffer: &DeviceBuffer<T>) -> Result<Vec<T>> {
    let mut elements = vec![T::POISON; buffer.len()];
    device.copy(buffer, &mut elements)?;
    Ok(elements)
}

/// The host's two inputs to `vector_add`.
pub(crate) struct Addends<T> {
    pub(crate) a: Vec<T>,
    pub(crate) b: Vec<T>,
}

impl<T: Element> Addends<T> {
    pub(crate) fn new(len: usize) -> Self {
        Self {
            a: fresh(len),
            b: fresh(len),
        }
    }

    pub(crate) fn check_sums(&self, what: &str, found: &[T]) -> Result<()> {
        check(what, found, |index| self.a[index] + self.b[index])
    }
}
