//! The device, launch shapes and comparisons that the tests share.

pub(crate) mod edges;

use std::{fmt::Debug, sync::LazyLock};

use redwave::{Device, DeviceBuffer, Error, Grid, KernelPanic, Pod, Stream};
use redwave_conformance::Kernels;
use redwave_harness::{Result, bail, ensure};

/// Lists a module's tests under its name.
macro_rules! suite {
    ($($test:ident),* $(,)?) => {
        pub(crate) fn all() -> Vec<redwave_harness::Test> {
            let module = module_path!().trim_start_matches("conformance::");
            vec![$(redwave_harness::Test::new(format!("{module}::{}", stringify!($test)), $test)),*]
        }
    };
}
pub(crate) use suite;

/// The kernels, and a stream for one test alone.
pub(crate) fn open() -> Result<(Kernels, Stream)> {
    static KERNELS: LazyLock<redwave::Result<Kernels>> =
        LazyLock::new(|| redwave_conformance::load(&Device::open(0)?));
    let kernels = KERNELS.clone()?;
    let stream = kernels.module().device().stream()?;
    stream.collect_output();
    Ok((kernels, stream))
}

pub(crate) fn wave_size(stream: &Stream) -> usize {
    stream.device().properties().wave_size as usize
}

/// The `len` elements that `launch` leaves in a buffer of zeros.
pub(crate) fn written<T: Pod>(
    stream: &Stream,
    len: usize,
    launch: impl FnOnce(&mut DeviceBuffer<T>) -> redwave::Result<()>,
) -> Result<Vec<T>> {
    let mut out = stream.zeros(len)?;
    launch(&mut out)?;
    Ok(stream.download(&out)?)
}

/// Fails at the first element that differs.
pub(crate) fn same<T: PartialEq + Debug>(
    actual: &[T],
    expected: impl IntoIterator<Item = T>,
    case: impl Debug,
) -> Result {
    let expected: Vec<T> = expected.into_iter().collect();
    ensure!(
        actual.len() == expected.len(),
        "{case:?}: the lengths differ"
    );
    for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        ensure!(
            actual == expected,
            "{case:?}: element {index} is {actual:?}, not {expected:?}"
        );
    }
    Ok(())
}

/// The panic that the stream's next synchronisation reports.
pub(crate) fn panic_of(stream: &Stream) -> Result<KernelPanic> {
    match stream.synchronize() {
        Err(Error::Panic(panic)) => Ok(*panic),
        other => bail!("expected a panic, got {other:?}"),
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) blocks: [usize; 3],
    pub(crate) threads: [usize; 3],
}

/// One thread, short waves, whole waves, every axis, and the largest block.
pub(crate) const SHAPES: [Shape; 8] = [
    Shape::line(1, 1),
    Shape::line(3, 7),
    Shape::line(2, 49),
    Shape::line(2, 128),
    Shape::line(2, 161),
    Shape {
        blocks: [2, 3, 1],
        threads: [4, 4, 1],
    },
    Shape {
        blocks: [2, 1, 2],
        threads: [5, 7, 3],
    },
    Shape::line(1, 1024),
];

impl Shape {
    pub(crate) const fn line(blocks: usize, threads: usize) -> Self {
        Self {
            blocks: [blocks, 1, 1],
            threads: [threads, 1, 1],
        }
    }

    pub(crate) fn grid(self) -> Grid {
        Grid::new(
            <(_, _, _)>::from(self.blocks),
            <(_, _, _)>::from(self.threads),
        )
    }

    pub(crate) fn block_count(self) -> usize {
        self.blocks.iter().product()
    }

    pub(crate) fn block_size(self) -> usize {
        self.threads.iter().product()
    }

    pub(crate) fn total(self) -> usize {
        self.block_count() * self.block_size()
    }

    /// The positions of the block, and of the thread in it, that have this global index.
    pub(crate) fn place(self, index: usize) -> ([usize; 3], [usize; 3]) {
        let position =
            |index: usize, [x, y, _]: [usize; 3]| [index % x, index / x % y, index / (x * y)];
        (
            position(index / self.block_size(), self.blocks),
            position(index % self.block_size(), self.threads),
        )
    }
}
