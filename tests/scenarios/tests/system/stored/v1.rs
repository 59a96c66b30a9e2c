//! The source of `v1.hipfb`, which `cargo redwave build --arch gfx1100,gfx942,ptx` of Redwave 0.1.0
//! made with this file as a kernel crate's `src/v1.rs`. Neither file may ever change.

use core::sync::atomic::{AtomicU32, Ordering};

use redwave_device::{prelude::*, println};

#[unsafe(no_mangle)]
static STORED_VISITS: AtomicU32 = AtomicU32::new(0);

#[kernel(block = 64)]
pub(crate) fn linear(
    small: u8,
    x: &[u32],
    fixed: Shared<[u32; 64]>,
    wide: [u64; 3],
    sized: Shared<[u16]>,
    y: Output<u64, PerThread>,
    total: Atomics<u32>,
) {
    let (fixed, sized) = block::sync((fixed.fill(|i| x[i]), sized.fill(|i| i as u16)));
    if let Some((i, y)) = y.element() {
        *y = u64::from(fixed[63 - i])
            + u64::from(sized[sized.len() - 1])
            + wide[2]
            + u64::from(small);
        total[0].fetch_add(1);
    }
}

#[kernel(block = (8, 4), instances(f32))]
pub(crate) fn planar<T: Pod>(x: View2d<T>, y: Output2d<T>) {
    for ((column, row), y) in y {
        *y = x[column][row];
    }
}

#[kernel]
pub(crate) fn report(x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        STORED_VISITS.fetch_add(1, Ordering::Relaxed);
        *y = x[i];
        println!("x[{i}] is {:.1}", *y);
    }
}
