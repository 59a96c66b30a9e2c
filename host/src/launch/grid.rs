use redwave_abi::{DEFAULT_BLOCK, DEFAULT_BLOCK_2D};

use super::LaunchError;
use crate::driver::LaunchShape;

/// Sizes on up to three axes, from a count or a tuple of two or three. A count is a `u32`, `u64`, `usize` or `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims(Option<[u64; 3]>);

mod sealed {
    pub trait Count: TryInto<u64> {}

    impl Count for u32 {}
    impl Count for u64 {}
    impl Count for usize {}
    // An integer literal with no suffix is an `i32`.
    impl Count for i32 {}
}

use sealed::Count;

impl<X: Count> From<X> for Dims {
    fn from(x: X) -> Self {
        (x, 1, 1).into()
    }
}

impl<X: Count, Y: Count> From<(X, Y)> for Dims {
    fn from((x, y): (X, Y)) -> Self {
        (x, y, 1).into()
    }
}

impl<X: Count, Y: Count, Z: Count> From<(X, Y, Z)> for Dims {
    fn from((x, y, z): (X, Y, Z)) -> Self {
        let counts = || Some([x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?]);
        Self(counts())
    }
}

/// How many threads a launch has. An empty grid launches nothing.
///
/// ```
/// use redwave::Grid;
///
/// let from_the_outputs = Grid::auto();
/// let per_element = Grid::covering(1_000_000);
/// let per_pixel = Grid::covering_2d(1920, 1080);
/// let one_block_per_row = Grid::blocks(1080);
/// let exact = Grid::new((8, 8), (32, 4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(Shape);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Auto,
    Covering(u64),
    Covering2d(u64, u64),
    Blocks(Dims),
    Exact { blocks: Dims, threads: Dims },
}

/// On each axis. ROCm 6.4 has the lowest limits for y and z.
const MAX_BLOCKS: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];

/// In all. A kernel multiplies this count by up to 1024 and adds it to an index, which must not wrap.
const MAX_THREADS: u64 = 1 << 53;

/// How many blocks an axis may have, if each has `threads` along it.
pub(super) fn most_blocks(axis: usize, threads: u64) -> u64 {
    MAX_BLOCKS[axis].min(u64::from(u32::MAX) / threads.max(1))
}

impl Grid {
    /// A block for each tile of the kernel's outputs, as their layouts define it. Blocks have the kernel's declared
    /// size, or else 256 threads, which are 16 by 16 where a layout has two dimensions.
    ///
    /// With several outputs it covers the one that needs most. Beyond the limits of a launch, the blocks stride over
    /// what is left. A kernel that writes only `Atomics` or through `Scatter` has no tiles, and is refused.
    pub const fn auto() -> Self {
        Self(Shape::Auto)
    }

    /// At least this many threads, in one row of blocks of the kernel's declared size, or else of 256.
    pub fn covering(threads: usize) -> Self {
        Self(Shape::Covering(threads as u64))
    }

    /// At least `width` by `height` threads, in blocks of the kernel's declared size, or else of 16 by 16.
    pub fn covering_2d(width: usize, height: usize) -> Self {
        Self(Shape::Covering2d(width as u64, height as u64))
    }

    /// This many blocks of the kernel's declared size, or else of 256 threads.
    pub fn blocks(blocks: impl Into<Dims>) -> Self {
        Self(Shape::Blocks(blocks.into()))
    }

    /// This many blocks of this many threads.
    pub fn new(blocks: impl Into<Dims>, threads: impl Into<Dims>) -> Self {
        Self(Shape::Exact {
            blocks: blocks.into(),
            threads: threads.into(),
        })
    }

    #[inline(always)]
    fn counts(&self, declared: Option<[u32; 3]>) -> Result<([u64; 3], [u64; 3]), LaunchError> {
        let block_or = |default| declared.unwrap_or(default).map(u64::from);
        let counted = |dims: Dims| dims.0.ok_or(LaunchError::NegativeSize);
        Ok(match self.0 {
            Shape::Auto => return Err(LaunchError::NoLayout),
            Shape::Covering(count) => {
                let threads = block_or(DEFAULT_BLOCK);
                let per_block = threads.into_iter().fold(1, u64::saturating_mul);
                ([count.div_ceil(per_block.max(1)), 1, 1], threads)
            }
            Shape::Covering2d(width, height) => {
                let threads = block_or(DEFAULT_BLOCK_2D);
                (
                    [
                        width.div_ceil(threads[0].max(1)),
                        height.div_ceil(threads[1].max(1)),
                        1,
                    ],
                    threads,
                )
            }
            Shape::Blocks(blocks) => (counted(blocks)?, block_or(DEFAULT_BLOCK)),
            Shape::Exact { blocks, threads } => (counted(blocks)?, counted(threads)?),
        })
    }

    /// The shape, or `None` if it is empty. `declared` is a block and its axes.
    #[inline(always)]
    pub(super) fn resolve(
        &self,
        declared: Option<([u32; 3], usize)>,
        max_threads: u32,
        min_threads: usize,
    ) -> Result<Option<LaunchShape>, LaunchError> {
        let (blocks, given) = self.counts(declared.map(|(block, _)| block))?;
        let per_block = given.into_iter().fold(1, u64::saturating_mul);
        let total = blocks.into_iter().fold(per_block, u64::saturating_mul);
        if let Some((declared, _)) = declared.filter(|(block, _)| block.map(u64::from) != given) {
            return Err(LaunchError::WrongBlock { declared, given });
        }
        if total < min_threads as u64 {
            return Err(LaunchError::TooFewThreads {
                threads: total,
                elements: min_threads,
            });
        }
        if total == 0 {
            return Ok(None);
        }
        if per_block > max_threads.into() {
            return Err(LaunchError::BlockTooLarge {
                given,
                limit: max_threads,
            });
        }
        if let Some((_, axes)) =
            declared.filter(|&(_, axes)| blocks[axes..].iter().any(|&count| count != 1))
        {
            return Err(LaunchError::UndeclaredAxis { axes, blocks });
        }
        let threads = given.map(|count| count as u32);
        let fits = |axis: usize| {
            blocks[axis] <= MAX_BLOCKS[axis] && blocks[axis] * given[axis] <= u32::MAX.into()
        };
        if !(0..3).all(fits) || total > MAX_THREADS {
            return Err(LaunchError::GridTooLarge { blocks, threads });
        }
        Ok(Some(LaunchShape {
            blocks: blocks.map(|count| count as u32),
            threads,
            shared_bytes: 0,
        }))
    }
}
