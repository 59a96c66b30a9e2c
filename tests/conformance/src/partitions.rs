//! Each kernel adds a mark to each element, so one that is missed or written twice shows.

use core::{array, num::Wrapping, ops::Add};

use redwave_device::{output::BlockStripes, prelude::*};

/// What is added to the element at `(x, y)`. It is never 0.
pub fn mark(x: usize, y: usize) -> u8 {
    ((x + 31 * y) % 251 + 1) as u8
}

fn add_mark(element: &mut u8, x: usize, y: usize) {
    *element = element.wrapping_add(mark(x, y));
}

/// Goes over the output twice, for the even elements and the odd ones.
#[kernel]
pub fn mark_strided(mut out: Output<u8>) {
    for parity in 0..2 {
        for (i, out) in out.reborrow().into_iter().filter(|(i, _)| i % 2 == parity) {
            add_mark(out, i, 0);
        }
    }
}

/// The launcher must know the partition by its type, whatever its name.
type OneEach = PerThread;

#[kernel]
pub fn mark_per_thread(out: Output<u8, OneEach>) {
    if let Some((i, out)) = out.element() {
        add_mark(out, i, 0);
    }
}

/// Odd blocks use the runs as slices.
#[kernel(instances(3, 16))]
pub fn mark_runs<const N: usize>(out: Output<u8, Runs<N>>) {
    for mut run in out {
        let start = run.start();
        // A block's threads iterate together.
        block::barrier();
        if block::index() % 2 == 1 {
            for (k, element) in run.as_mut_slice().iter_mut().enumerate() {
                add_mark(element, start + k, 0);
            }
        } else {
            let old = run.load_or(0);
            run.store(array::from_fn(|k| old[k].wrapping_add(mark(start + k, 0))));
        }
    }
}

/// Goes through each share a stripe at a time.
#[kernel]
pub fn mark_stripes(out: Output<u8, BlockStripes<4, 3>>) {
    for mut run in out.into_iter().flatten() {
        let (start, old) = (run.start(), run.load_or(0));
        assert!(run.tile() == start / (4 * block::size()));
        run.store(array::from_fn(|k| old[k].wrapping_add(mark(start + k, 0))));
    }
}

/// Marks the first `len` elements, from the last.
#[kernel]
pub fn mark_scattered(len: usize, mut out: Output<u8, Scatter>) {
    assert!(out.is_empty() == (len == 0));
    for i in grid::stride(len).map(|i| len - 1 - i) {
        // SAFETY: each index falls to one thread.
        unsafe { out.write(i, mark(i, 0)) };
    }
}

#[kernel(instances(u8, u16, u32, u64, u128))]
pub fn add_packed<T: Pod>(a: &[T], b: &[T], out: Output<Wrapping<T>, Packed>)
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    out.update((a, b), |old, (a, b)| old + Wrapping(a) + Wrapping(b));
}

/// Every other element-wise method, and every number of inputs.
#[kernel]
pub fn element_wise(
    a: &[u8],
    b: &[u32],
    mut runs: Output<u32, Runs<4>>,
    mut packed: Output<[u32; 3], Packed>,
) {
    runs.reborrow().fill(7);
    runs.reborrow().update(a, |old, a| old + u32::from(a));
    runs.update((b, a, b), |old, (b, a, again)| {
        old + b * u32::from(a) + again
    });
    packed
        .reborrow()
        .assign((a, b, b, a), |(a, b, c, d)| [a.into(), b + c, d.into()]);
    packed.update((), |[a, b, c], ()| [a, b, c + 1]);
}

#[kernel]
pub fn set_packed(out: Output<u8, Packed>, value: u8) {
    out.fill(value);
}

/// Gives each element its index and its writer's, and counts the threads that visit it.
#[kernel]
pub fn mark_groups(blocks: Output<[u32; 3], PerBlock>, waves: Output<[u32; 3], PerWave>) {
    let writer = thread::global_index() as u32;
    for (i, slot) in blocks {
        slot.set([i as u32, writer, block::reduce(1, Sum)]);
    }
    for (i, slot) in waves {
        slot.set([i as u32, writer, wave::reduce(1, Sum)]);
    }
}

#[kernel]
pub fn mark_plane(mut out: Output2d<u8>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out.reborrow() {
        assert!(x < width && y < height);
        add_mark(out, x, y);
    }
}

#[kernel(instances((4, 2), (3, 3)))]
pub fn mark_tiles<const W: usize, const H: usize>(out: Output2d<u8, Tiles<W, H>>) {
    for mut tile in out {
        let ((x, y), old) = (tile.origin(), tile.load_or(0));
        let first = [block::reduce(x, Min), block::reduce(y, Min)];
        assert!(tile.block_origin() == first.into());
        tile.store(array::from_fn(|row| {
            array::from_fn(|k| old[row][k].wrapping_add(mark(x + k, y + row)))
        }));
    }
}

#[kernel]
pub fn mark_pixels(out: Output2d<[u8; 4], Tiles<1, 1>>) {
    for mut tile in out {
        let (x, y) = tile.origin();
        tile.store([[[mark(x, y); 4]]]);
    }
}

#[kernel]
pub fn mark_rows(out: Output2d<u8, Rows<8>>) {
    for (y, runs) in out {
        for mut run in runs {
            let (x, old) = (run.start(), run.load_or(0));
            run.store(array::from_fn(|k| old[k].wrapping_add(mark(x + k, y))));
        }
    }
}
