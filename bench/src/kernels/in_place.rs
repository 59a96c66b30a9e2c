use redwave_device::prelude::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Complex {
    re: f32,
    im: f32,
}

#[kernel(block = 256)]
pub fn fft_512(
    x: &[Complex],
    twiddles: &[Complex],
    y: Output<Complex, Runs<2>>,
    mut tile: Shared<[Complex; 512]>,
) {
    for mut pair in y {
        let (t, base) = (thread::index(), pair.tile() * 512);
        let s = block::sync(
            tile.fill(|i| x[base + ((i as u32).reverse_bits() >> 23) as usize])
                .then_cells(),
        );
        for stage in 0..9 {
            let half = 1 << stage;
            let i = 2 * t - (t & (half - 1));
            let (a, b, w) = (
                s[i].get(),
                s[i + half].get(),
                twiddles[(t & (half - 1)) << (8 - stage)],
            );
            let (re, im) = (b.re * w.re - b.im * w.im, b.re * w.im + b.im * w.re);
            s[i].set(Complex {
                re: a.re + re,
                im: a.im + im,
            });
            s[i + half].set(Complex {
                re: a.re - re,
                im: a.im - im,
            });
            block::sync(&s);
        }
        pair.store([s[2 * t].get(), s[2 * t + 1].get()]);
        tile = block::sync(s.then_blank());
    }
}

#[kernel(block = 256)]
pub fn bitonic_512(x: &[u32], y: Output<u32, Runs<2>>, mut tile: Shared<[u32; 512]>) {
    for mut pair in y {
        let (t, base) = (thread::index(), pair.tile() * 512);
        let a = block::sync(tile.fill(|i| x[base + i]).then_cells());
        let mut k = 2;
        while k <= 512 {
            let mut j = k / 2;
            while j > 0 {
                let i = 2 * t - (t & (j - 1));
                let (p, q) = (a[i].get(), a[i + j].get());
                if (p > q) == (i & k == 0) {
                    a[i].set(q);
                    a[i + j].set(p);
                }
                block::sync(&a);
                j /= 2;
            }
            k *= 2;
        }
        pair.store([a[2 * t].get(), a[2 * t + 1].get()]);
        tile = block::sync(a.then_blank());
    }
}

#[kernel(block = (32, 8, 1))]
pub fn stencil_3d(u: ViewNd<f32, 3>, out: OutputNd<f32, 3, Tiled>, mut tile: Shared<[f32; 340]>) {
    for point in out {
        let ([z, y0, x0], [_, y, x]) = (point.tile_origin, point.index);
        let at = |z, y, x| u.get([z, y, x]).copied().unwrap_or(0.0);
        let s = block::sync(tile.fill(|i| {
            at(
                z,
                (y0 + i / 34).wrapping_sub(1),
                (x0 + i % 34).wrapping_sub(1),
            )
        }));
        let c = (y - y0 + 1) * 34 + x - x0 + 1;
        if let Some(out) = point.element() {
            let around = s[c - 1] + s[c + 1] + s[c - 34] + s[c + 34];
            *out = around + at(z.wrapping_sub(1), y, x) + at(z + 1, y, x) - 6.0 * s[c];
        }
        tile = block::sync(s);
    }
}

#[kernel(block = (32, 8))]
pub fn red_black(f: &[f64], nx: u32, ny: u32, colour: u32, u: Cells<f64>) {
    let (p, nx, ny) = (thread::global_position(), nx as usize, ny as usize);
    let (x, y) = (2 * p.x + ((p.y + colour as usize) & 1), p.y);
    if x >= 1 && x + 1 < nx && y >= 1 && y + 1 < ny {
        let i = y * nx + x;
        let around = u[i - 1].get() + u[i + 1].get() + u[i - nx].get() + u[i + nx].get();
        u[i].set(0.25 * (around + f[i]));
    }
}

#[kernel(block = 256)]
pub fn rope(angles: &[[f32; 2]], half: u32, heads: u32, q: Cells<f32>) {
    let (i, half, heads) = (thread::global_index(), half as usize, heads as usize);
    if i < q.len() / 2 {
        let (head, j) = (i / half, i % half);
        let [cos, sin] = angles[head / heads * half + j];
        let (low, high) = (&q[head * 2 * half + j], &q[head * 2 * half + j + half]);
        let (a, b) = (low.get(), high.get());
        low.set(a * cos - b * sin);
        high.set(a * sin + b * cos);
    }
}
