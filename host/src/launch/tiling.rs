//! The grid that follows from a kernel's outputs.

use redwave_abi::{DEFAULT_BLOCK, DEFAULT_BLOCK_2D};

use super::Grid;
use super::grid::most_blocks;

/// How one output is cut into tiles, of which each wants a block.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The output's width, height and depth. Along z, a tile has the block's size.
    pub extent: [usize; 3],
    /// Along how many of the grid's axes the blocks find their tiles. With 1 they go by their index in the whole grid,
    /// and with 0 there are no tiles.
    pub axes: usize,
    /// A tile's width and height, for a block's shape and a wave size.
    pub tile: fn([u32; 3], u32) -> [usize; 2],
}

/// The least grid with a block for each tile of every output, as far as the limits of a launch allow.
pub(super) fn covering(
    outputs: &[Tiling],
    declared: Option<([u32; 3], usize)>,
    wave_size: u32,
) -> Option<Grid> {
    let (threads, grid_axes) = match outputs.iter().map(|output| output.axes).max()? {
        0 => return None,
        1 => declared.unwrap_or((DEFAULT_BLOCK, 3)),
        _ => declared.unwrap_or((DEFAULT_BLOCK_2D, 3)),
    };
    let (mut across, mut down, mut deep, mut in_all) = (0, 0, 0, 0);
    for output in outputs {
        let tile = (output.tile)(threads, wave_size);
        let [x, y] = [0, 1].map(|axis| output.extent[axis].div_ceil(tile[axis].max(1)) as u64);
        let z = output.extent[2].div_ceil(threads[2] as usize) as u64;
        match output.axes {
            1 => in_all = in_all.max(x.saturating_mul(y)),
            2.. if x > 0 && y > 0 && z > 0 => {
                (across, down, deep) = (across.max(x), down.max(y), deep.max(z))
            }
            _ => {}
        }
    }
    let most = |axis| most_blocks(axis, threads[axis].into());
    let limited = |blocks: u64, axis| {
        blocks
            .min(if grid_axes > axis { most(axis) } else { 1 })
            .max(1)
    };
    let (down, deep) = (limited(down, 1), limited(deep, 2));
    let across = across.max(in_all.div_ceil(down * deep)).min(most(0));
    Some(Grid::new((across, down, deep), <(_, _, _)>::from(threads)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An output with four elements for each thread.
    fn line(len: usize) -> Tiling {
        let tile = |[x, y, z]: [u32; 3], _| [(4 * x * y * z) as usize, 1];
        let (extent, axes) = ([len, 1, 1], 1);
        Tiling { extent, axes, tile }
    }

    /// An output with one element for each thread.
    fn plane(width: usize, height: usize) -> Tiling {
        let tile = |[x, y, _]: [u32; 3], _| [x as usize, y as usize];
        let (extent, axes) = ([width, height, 1], 2);
        Tiling { extent, axes, tile }
    }

    #[test]
    fn the_grid_covers_every_output() {
        let grid = |outputs: &[Tiling]| covering(outputs, None, 32);
        assert_eq!(grid(&[line(1025), line(3)]), Some(Grid::new(2, 256)));
        assert_eq!(
            grid(&[plane(17, 1), plane(1, 33), plane(0, 1000)]),
            Some(Grid::new((2, 3), (16, 16)))
        );
        assert_eq!(
            grid(&[plane(16, 32), line(5 * 1024)]),
            Some(Grid::new((3, 2), (16, 16)))
        );
        assert_eq!(grid(&[line(0)]), Some(Grid::new(0, 256)));
        assert_eq!(grid(&[]), None);
    }

    #[test]
    fn the_grid_stays_within_the_limits_of_a_launch() {
        let most = u32::MAX / 64;
        assert_eq!(
            covering(&[line(1 << 40)], Some(([64, 1, 1], 1)), 32),
            Some(Grid::new(most, 64))
        );
        assert_eq!(
            covering(&[plane(128, 1 << 30)], Some(([64, 1, 1], 2)), 32),
            Some(Grid::new((2, 65_535), 64))
        );
        assert_eq!(
            covering(&[plane(128, 9)], Some(([64, 1, 1], 1)), 32),
            Some(Grid::new(2, 64))
        );
    }
}
