//! Raw-pointer twins of three examples: the same algorithms, as they would be written in HIP C++,
//! with no bounds check. Each needs buffers of the sizes that it is told.

#![no_std]
#![expect(
    clippy::missing_safety_doc,
    reason = "the crate's documentation has the one condition"
)]

use redwave_device::prelude::*;

redwave_device::kernels!();

/// Coordinates have 32 bits, as in the safe views, and a whole matrix may be larger.
fn index(x: u32, y: u32, pitch: u32) -> usize {
    y as usize * pitch as usize + x as usize
}

/// The twin of `saxpy`.
#[kernel(block = 256)]
pub unsafe fn saxpy(a: f32, x: &[f32], mut y: Output<f32, Scatter>) {
    let (len, x, y) = (y.len(), x.as_ptr(), y.as_mut_ptr());
    // SAFETY: both buffers have `len` elements, and each run has one thread.
    unsafe {
        let mut start = thread::global_index() * 4;
        while start < len / 4 * 4 {
            let (x, y) = (
                x.add(start).cast::<[f32; 4]>().read(),
                &mut *y.add(start).cast::<[f32; 4]>(),
            );
            *y = core::array::from_fn(|i| a * x[i] + y[i]);
            start += grid::threads() * 4;
        }
        for i in start..len {
            *y.add(i) += a * *x.add(i);
        }
    }
}

/// The twin of `diffuse`.
#[kernel(block = (32, 8))]
pub unsafe fn diffuse(
    now: &[f32],
    mut next: Output<f32, Scatter>,
    width: u32,
    height: u32,
    pitch: u32,
) {
    let (now, next, first) = (now.as_ptr(), next.as_mut_ptr(), thread::global_position());
    let mut y = first.y as u32;
    while y < height {
        let mut x = first.x as u32;
        while x < width {
            if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
                // SAFETY: the element is inside the border, and has one thread.
                unsafe {
                    let (index, pitch) = (index(x, y, pitch), pitch as usize);
                    let at = now.add(index);
                    *next.add(index) =
                        0.2 * (*at.sub(pitch) + *at.sub(1) + *at + *at.add(1) + *at.add(pitch));
                }
            }
            x += grid::shape().x as u32 * 32;
        }
        y += grid::shape().y as u32 * 8;
    }
}

/// The twin of `matmul`. Shared memory has no raw form, so only its reads are unchecked.
#[kernel(block = (16, 16))]
#[expect(clippy::too_many_arguments, reason = "as in C")]
pub unsafe fn matmul(
    a: &[f32],
    b: &[f32],
    mut c: Output<f32, Scatter>,
    rows: u32,
    inner: u32,
    columns: u32,
    mut a_tile: Shared<[f32; 256]>,
    mut b_tile: Shared<[f32; 256]>,
) {
    let (a, b, c, me) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), thread::position());
    let mut top = block::position().y as u32 * 16;
    while top < rows {
        let mut left = block::position().x as u32 * 16;
        while left < columns {
            let (across, down) = (me.x as u32, me.y as u32);
            let (x, y) = (left + across, top + down);
            let (mut sum, mut k) = (0.0, 0);
            // SAFETY: each access is within the sizes given, and each element of `c` has one thread.
            unsafe {
                while k < inner {
                    let (a_part, b_part) = block::sync((
                        a_tile.fill(|_| {
                            if (y < rows) & (k + across < inner) {
                                *a.add(index(k + across, y, inner))
                            } else {
                                0.0
                            }
                        }),
                        b_tile.fill(|_| {
                            if (x < columns) & (k + down < inner) {
                                *b.add(index(x, k + down, columns))
                            } else {
                                0.0
                            }
                        }),
                    ));
                    for i in 0..16 {
                        sum = a_part
                            .get_unchecked(me.y * 16 + i)
                            .mul_add(*b_part.get_unchecked(i * 16 + me.x), sum);
                    }
                    (a_tile, b_tile) = block::sync((a_part, b_part));
                    k += 16;
                }
                if x < columns && y < rows {
                    *c.add(index(x, y, columns)) = sum;
                }
            }
            left += grid::shape().x as u32 * 16;
        }
        top += grid::shape().y as u32 * 16;
    }
}
