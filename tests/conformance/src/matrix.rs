//! Matrix fragments, and the partition that stores them.

use redwave_device::{
    matrix::{Accumulator, Fragment, Left, Right, Staged, finish_after},
    output::WaveTiles,
    prelude::*,
};

/// Adds `a · b`, `a` times the transpose of `b`, and a mark of each element's place to `c`.
#[kernel]
pub fn direct_products(a: View2d<f16>, b: View2d<f16>, c: Output2d<f32, WaveTiles<64, 96>>) {
    for mut tile in c {
        let columns = tile.columns();
        for (column, row) in (0..columns * tile.rows()).map(|i| (i % columns, i / columns)) {
            let (left, top) = tile.origin();
            let (left, top) = (left + 16 * column, top + 16 * row);
            let mut sums = Accumulator::ZERO.map(|x, y, sum| sum + mark(left + x, top + y));
            for k in (0..a.width()).step_by(16) {
                let transposed = |x, y| b.get(k + y, left + x).map_or(f16::default(), |b| *b);
                let a = Fragment::load(a, k, top);
                sums.add_product(a, Fragment::load(b, left, k));
                sums.add_product(a, Fragment::from_fn(transposed));
            }
            tile.update(column, row, sums, |old, sum| old + sum);
        }
    }
}

pub fn mark(x: usize, y: usize) -> f32 {
    (x + 200 * y) as f32
}

/// Sets `c` to the product of `a` from `(3, 1)` on and `b` from `(0, 2)` on, over 48 steps. The
/// first time, each operand is fetched from the wrong place, and finished in the other way.
#[kernel]
pub fn staged_product(
    a: View2d<f16>,
    b: View2d<f16>,
    c: Output2d<f32, WaveTiles<80, 32>>,
    mut a_room: Shared<[[Staged<Left>; 3]; 2]>,
    mut b_room: Shared<[[Staged<Right>; 5]; 3]>,
) {
    for mut tile in c {
        let (x, y) = tile.block_origin();
        let wrong = (a_room.fetch(a, 0, 0), b_room.fetch(b, usize::MAX, 0));
        let blank = block::sync(block::sync((wrong.0.finish(), wrong.1.finish())));
        let right = (blank.0.fetch(a, 3, y + 1), blank.1.fetch(b, x, 2));
        let (arrived, (left, top)) = finish_after(right, || tile.offset());
        let (a, b) = block::sync(arrived);
        for row in 0..tile.rows() {
            for column in 0..tile.columns() {
                let mut sums = Accumulator::ZERO;
                for k in 0..3 {
                    sums.add_product(a.fragment(k, top + row), b.fragment(left + column, k));
                }
                tile.store(column, row, sums);
            }
        }
        (a_room, b_room) = block::sync((a, b));
    }
}

/// Adds a mark of each element's place to `c`, with sums for two by two fragments of four by two.
#[kernel]
pub fn marked_parts(c: Output2d<f32, WaveTiles<64, 32>>) {
    for mut tile in c {
        let (left, top) = tile.origin();
        let sums = [0, 16].map(|down| {
            [0, 16].map(|across| {
                Accumulator::ZERO.map(|x, y, _| mark(left + across + x, top + down + y))
            })
        });
        tile.update_all(&sums, |old, sum| old + sum);
    }
}

/// One wave adds `a · b` to `c` in the way of AMD's processors without matrix cores, none of which
/// can be simulated. Thread `t` has the part of row `t % 16` of `c` that `t / 16` numbers.
#[kernel]
pub fn plain_product(a: View2d<f16>, b: View2d<f16>, c: Output<[f32; 8], PerThread>) {
    let (line, group) = (wave::lane() % 16, wave::lane() / 16);
    let words = |element: &dyn Fn(usize) -> f16| {
        let bits = |k: usize| u32::from(element((group * 256 / wave::size() + k) % 16).to_bits());
        core::array::from_fn(|word| bits(2 * word) | bits(2 * word + 1) << 16)
    };
    let (a, b): ([u32; 8], [u32; 8]) = (words(&|k| a[line][k]), words(&|k| b[k][line]));
    if let Some((_, sums)) = c.element() {
        add_plain_product(sums, &a, &b, false);
    }
}

#[cfg(target_arch = "amdgpu")]
unsafe extern "C" {
    #[link_name = "__redwave_matrix_add_plain_product"]
    safe fn add_plain_product(sums: &mut [f32; 8], a: &[u32; 8], b: &[u32; 8], is_brain: bool);
}

#[cfg(not(target_arch = "amdgpu"))]
fn add_plain_product(_sums: &mut [f32; 8], _a: &[u32; 8], _b: &[u32; 8], _is_brain: bool) {
    panic!("only AMD has a plain path");
}

/// Every wave reads fragment `read` of two, and stores fragment `stored` of two.
#[kernel]
pub fn chosen_fragments(
    a: View2d<f16>,
    c: Output2d<f32, WaveTiles<32, 16>>,
    read: usize,
    stored: usize,
    room: Shared<[[Staged<Left>; 2]; 1]>,
) {
    let mut sums = Accumulator::ZERO;
    let room = block::sync(room.fetch(a, 0, 0).finish());
    sums.add_product(
        room.fragment(read, 0),
        Fragment::from_fn(|_, _| f16::default()),
    );
    for mut tile in c {
        tile.store(stored, 0, sums);
    }
}
