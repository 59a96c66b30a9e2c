//! Shared memory that threads write where they choose, with a barrier between the stages.

use redwave_device::prelude::*;

/// The points of one transform.
pub const POINTS: usize = 512;

/// A complex number. Its alignment lets it move in one access.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Complex {
    /// The real part.
    pub re: f32,
    /// The imaginary part.
    pub im: f32,
}

/// `a + w b` and `a - w b`.
fn butterfly(a: Complex, b: Complex, w: Complex) -> [Complex; 2] {
    let (re, im) = (b.re * w.re - b.im * w.im, b.re * w.im + b.im * w.re);
    [1.0, -1.0].map(|sign| Complex {
        re: a.re + sign * re,
        im: a.im + sign * im,
    })
}

/// Transforms each 512 points of `x`. Element `k` of `twiddles` is `exp(-2πik / 512)`.
#[kernel(block = POINTS / 2)]
pub fn fft(
    x: &[Complex],
    twiddles: &[Complex],
    y: Output<Complex, Runs<2>>,
    mut tile: Shared<[Complex; POINTS]>,
) {
    let (t, stages) = (thread::index(), POINTS.ilog2());
    for mut pair in y {
        let x = &x[pair.tile() * POINTS..][..POINTS];
        let reversed = tile.fill(|i| x[i.reverse_bits() >> (usize::BITS - stages)]);
        let points = block::sync(reversed.then_cells());
        for stage in 0..stages {
            // Each thread has one butterfly, whose two points are `half` apart.
            let half = 1 << stage;
            let (low, twiddle) = (
                2 * t - t % half,
                twiddles[(t % half) << (stages - 1 - stage)],
            );
            let [sum, difference] = butterfly(points[low].get(), points[low + half].get(), twiddle);
            points[low].set(sum);
            points[low + half].set(difference);
            block::sync(&points);
        }
        pair.store([points[2 * t].get(), points[2 * t + 1].get()]);
        tile = block::sync(points.then_blank());
    }
}
