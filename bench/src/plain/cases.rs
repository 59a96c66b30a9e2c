//! The data for each kernel of `src/kernels`, with the launch that its user would write.

use std::iter;

use fastrand::Rng;
use redwave::Grid;

use super::launch::{Agreement::*, Launch};
use crate::{data::random, workload::Size};

/// A kernel's name, and its launch for a size and a wave size.
pub(super) type Case = (&'static str, fn(Size, usize) -> Launch);

fn floats(len: usize) -> Vec<f32> {
    random(len, len as u64, Rng::f32)
}

fn below(limit: usize, len: usize) -> Vec<u32> {
    random(len, limit as u64, |rng| rng.u32(..limit as u32))
}

fn bytes(len: usize) -> Vec<u8> {
    random(len, 1, |rng| rng.u8(..))
}

fn image(size: Size) -> (usize, usize) {
    size.pick((7680, 4320), (200, 90))
}

fn long(size: Size) -> usize {
    size.pick(50_000_003, 20_003)
}

/// The starts and the columns of a square sparse matrix, whose rows have `mean` entries near the diagonal.
fn sparse(rows: usize, mean: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut rng, mut starts, mut columns) = (Rng::with_seed(1), vec![0], Vec::new());
    for row in 0..rows {
        let count = rng.usize(mean / 2..=mean * 3 / 2);
        let column = || ((row + rng.usize(..2000)) % rows) as u32;
        columns.extend(iter::repeat_with(column).take(count));
        starts.push(columns.len() as u32);
    }
    (starts, columns)
}

fn spmv(grid: Grid, rows: usize, mean: usize) -> Launch {
    let (starts, columns) = sparse(rows, mean);
    let launch = Launch::on(grid).input(&starts).input(&columns);
    let launch = launch.input(&floats(columns.len())).input(&floats(rows));
    launch.output::<f32>(rows, Close).sizes([rows])
}

fn gemm(size: Size, _: usize) -> Launch {
    let (m, n, k) = size.pick((2000, 1808, 1504), (48, 80, 96));
    let launch = Launch::on(Grid::covering_2d(n, m));
    let launch = launch.input(&floats(m * k)).input(&floats(k * n)).int(k);
    launch.output_2d(n, m, Exact).sizes([n, m])
}

/// The README's kernel, which also has a row of its own beside a copy.
pub(super) fn vector_add(n: usize) -> Launch {
    let (a, b) = (floats(n), random(n, 2, Rng::f32));
    let launch = Launch::on(Grid::covering(n)).input(&a).input(&b);
    launch.output::<f32>(n, Exact).sizes([n])
}

/// It has a target of its own, and a twin only on NVIDIA.
pub(super) const MATH_CHAIN: Case = ("math_chain", |size, _| {
    let n = long(size);
    let x = random(n, 1, |rng| 20.0 * rng.f32() - 10.0);
    Launch::on(Grid::covering(n))
        .input(&x)
        .output::<f32>(n, Close)
        .sizes([n])
});

#[rustfmt::skip]
pub(super) const CASES: &[Case] = &[
    ("grayscale", |size, _| {
        let n = long(size);
        Launch::on(Grid::covering(n)).input(&bytes(3 * n)).output::<u8>(n, Exact).sizes([n])
    }),
    ("box_blur", |size, _| {
        let (w, h) = image(size);
        Launch::on(Grid::covering(w * h)).input(&floats(w * h)).int(w).int(h).output::<f32>(w * h, Exact).sizes([w * h])
    }),
    ("sobel", |size, _| {
        let (w, h) = image(size);
        Launch::on(Grid::covering_2d(w, h)).input_2d(&floats(w * h), w).output_2d(w, h, Exact).sizes([w, h])
    }),
    ("resize", |size, _| {
        let (w, h) = image(size);
        let (from_w, from_h) = (w * 7 / 10, h * 7 / 10);
        Launch::on(Grid::covering_2d(w, h)).input(&floats(from_w * from_h)).int(from_w).int(from_h).float(0.7)
            .output_2d(w, h, Exact).sizes([w, h])
    }),
    ("blur_rows", |size, _| {
        let (w, h) = image(size);
        Launch::on(Grid::covering(w * h)).input(&floats(w * h)).input(&floats(9)).int(w)
            .output::<f32>(w * h, Exact).sizes([w * h, 9])
    }),
    ("count_levels", |size, _| {
        let n = long(size) / 4;
        Launch::on(Grid::covering(n)).input(&bytes(n)).output::<u32>(256, Exact).sizes([n])
    }),
    ("nchw_to_nhwc", |size, _| {
        let (batch, c, h, w) = size.pick((48, 24, 180, 200), (3, 6, 30, 35));
        let n = batch * c * h * w;
        Launch::on(Grid::covering(n)).input(&floats(n)).int(c).int(h).int(w).output::<f32>(n, Exact).sizes([n])
    }),

    ("vector_add", |size, _| vector_add(long(size))),
    ("transpose", |size, _| {
        let (w, h) = image(size);
        Launch::on(Grid::covering(w * h)).input(&floats(w * h)).int(h).int(w).output::<f32>(w * h, Exact).sizes([w * h])
    }),
    ("matvec", |size, _| {
        let (rows, columns) = size.pick((300_000, 250), (700, 50));
        Launch::on(Grid::covering(rows)).input(&floats(rows * columns)).input(&floats(columns))
            .output::<f32>(rows, Exact).sizes([rows, columns])
    }),
    ("naive_gemm", gemm),
    ("tiled_gemm", gemm),
    ("fir", |size, _| {
        let (n, taps) = (long(size) / 4, 31);
        Launch::on(Grid::covering(n)).input(&floats(n + taps - 1)).input(&floats(taps)).output::<f32>(n, Exact).sizes([n, taps])
    }),
    ("polynomial", |size, _| {
        let n = long(size);
        Launch::on(Grid::covering(n)).input(&floats(10)).input(&floats(n)).output::<f32>(n, Exact).sizes([n, 10])
    }),
    ("path_lengths", |size, _| {
        let (n, points) = (long(size) / 12, 13);
        Launch::on(Grid::covering(n)).input(&floats(n * points)).int(points).output::<f32>(n, Exact).sizes([n])
    }),
    ("sum_f64", |size, _| {
        // Whole numbers have one sum in any order.
        let x = random(long(size), 1, |rng| f64::from(rng.u16(..)));
        Launch::on(Grid::blocks(size.pick(1024, 4))).input(&x).output::<f64>(1, Exact).sizes([x.len()])
    }),

    ("spmv_rows", |size, _| {
        let rows = size.pick(3_000_000, 1500);
        spmv(Grid::covering(rows), rows, 12)
    }),
    ("spmv_waves", |size, wave| {
        let rows = size.pick(250_000, 200);
        spmv(Grid::covering(rows * wave), rows, 150)
    }),
    ("page_rank", |size, _| {
        let n = size.pick(3_000_000, 1500);
        let ((starts, sources), degrees) = (sparse(n, 12), random(n, 1, |rng| rng.u32(1..20)));
        Launch::on(Grid::covering(n)).input(&starts).input(&sources).input(&floats(n)).input(&degrees)
            .output::<f32>(n, Exact).sizes([n])
    }),
    ("bfs", |size, _| {
        let n = size.pick(3_000_000, 6000);
        let ((starts, columns), frontier) = (sparse(n, 12), below(n, n / 4));
        Launch::on(Grid::covering(n / 4)).input(&starts).input(&columns).input(&frontier).int(3)
            .updated(&vec![u32::MAX; n], Exact).output::<u32>(n, AnyOrder).output::<u32>(1, Exact).sizes([n / 4])
    }),
    ("hash_insert", |size, _| {
        let (n, slots) = size.pick((10_000_000, 1 << 24), (5000, 1 << 13));
        Launch::on(Grid::covering(n)).input(&below(n, n)).updated(&vec![u32::MAX; slots], AnyOrder)
            .output::<u32>(slots, AnyOrder).sizes([n, slots])
    }),
    ("compact", |size, _| {
        let n = long(size) / 2;
        Launch::on(Grid::covering(n)).input(&floats(n)).float(0.9).output::<u32>(1, Exact).output::<f32>(n, AnyOrder).sizes([n])
    }),
    ("lower_bound", |size, _| {
        let (n, len) = size.pick((10_000_000, 1_000_000), (2000, 5000));
        let mut sorted = below(1 << 30, len);
        sorted.sort_unstable();
        Launch::on(Grid::covering(n)).input(&sorted).input(&below(1 << 29, n)).output::<u32>(n, Exact).sizes([n, len])
    }),

    ("heat_3d", |size, _| {
        let (nx, ny, nz) = size.pick((400, 360, 300), (40, 24, 15));
        let n = nx * ny * nz;
        Launch::on(Grid::covering(n)).input(&floats(n)).int(nx).int(ny).int(nz).output::<f32>(n, Exact).sizes([n])
    }),
    ("stencil_in_tiles", |size, _| {
        let (nx, ny, nz) = size.pick((400_usize, 360, 300), (90, 24, 7));
        Launch::on(Grid::new((nx.div_ceil(32), ny * nz / 8), (32, 8))).input(&floats(nx * ny * nz)).int(ny).int(nz)
            .output_2d(nx, ny * nz, Exact).sizes([nx, ny * nz])
    }),
    ("life", |size, _| {
        let (w, h) = image(size);
        let cells = random(w * h, 1, |rng| u8::from(rng.bool()));
        Launch::on(Grid::covering(w * h)).input(&cells).int(w).int(h).output::<u8>(w * h, Exact).sizes([w * h])
    }),
    ("gravity", |size, _| {
        let n = size.pick(40_000, 250);
        let bodies = random(n, 1, |rng| [(); 4].map(|()| rng.f32()));
        Launch::on(Grid::covering(n)).input(&bodies).output::<[f32; 3]>(n, Exact).sizes([n])
    }),
    ("mandelbrot", |size, _| {
        let side = size.pick(4000, 70);
        Launch::on(Grid::covering(side * side)).int(side).float(3.0 / side as f32).int(200)
            .output::<u32>(side * side, Exact).sizes([side * side])
    }),
    ("monte_carlo", |size, _| {
        let (n, samples) = size.pick((1_000_000, 300), (700, 40));
        let states = random(n, 1, |rng| [(); 4].map(|()| rng.u32(..)));
        Launch::on(Grid::covering(n)).int(samples).updated(&states, Exact).output::<u32>(1, Exact).sizes([n])
    }),
    ("bin_particles", |size, _| {
        let (n, side) = (long(size) / 2, size.pick(500, 30));
        let positions = random(n, 1, |rng| [rng.f32(), rng.f32()]);
        Launch::on(Grid::covering(n)).input(&positions).int(side).output::<u32>(side * side, Exact).sizes([n])
    }),

    ("rms_norm", |size, _| {
        let (rows, n) = size.pick((12_000, 3584), (9, 1500));
        Launch::on(Grid::blocks(rows)).input_2d(&floats(rows * n), n).input(&floats(n)).float(1e-6)
            .output_2d(n, rows, Close).sizes([n])
    }),
    ("matvec_q4", |size, wave| {
        let (rows, groups) = (size.pick(40_000, 24), 112);
        // A small scale, as the bits of an `f16`, and 16 bytes of weights.
        let w = random(rows * groups, 1, |rng| std::array::from_fn::<u16, 9, _>(|i| if i == 0 { 0x2000 } else { rng.u16(..) }));
        Launch::on(Grid::covering(rows * wave)).input(&w).input(&floats(groups * 32)).output::<f32>(rows, Close).sizes([rows, groups])
    }),
    ("matvec_i8", |size, wave| {
        let (rows, n) = (size.pick(40_000, 24), 896);
        let [w, x] = [rows * n, n].map(|len| random(len, len as u64, |rng| rng.u32(..)));
        Launch::on(Grid::covering(rows * wave)).input(&w).input(&x).input(&floats(rows)).output::<f32>(rows, Exact).sizes([rows, n])
    }),
    ("conv2d", |size, _| {
        let (channels, filters, side, taps) = size.pick((24, 48, 300, 3), (5, 3, 20, 3));
        let n = filters * (side - taps + 1) * (side - taps + 1);
        Launch::on(Grid::covering(n)).input(&floats(channels * side * side)).input(&floats(filters * channels * taps * taps))
            .int(channels).int(side).int(taps).output::<f32>(n, Exact).sizes([n])
    }),
    ("max_pool", |size, _| {
        let (w, h) = image(size);
        Launch::on(Grid::covering(w * h / 4)).input(&floats(w * h)).int(w).output::<f32>(w * h / 4, Exact).sizes([w * h / 4])
    }),
    ("embed", |size, _| {
        let (words, tokens, width) = size.pick((50_000, 50_000, 768), (100, 50, 200));
        Launch::on(Grid::covering(tokens * width)).input(&floats(words * width)).input(&below(words, tokens)).int(width)
            .output::<f32>(tokens * width, Exact).sizes([tokens * width])
    }),
    ("cross_entropy", |size, _| {
        let (n, classes) = (long(size) / 12, 10);
        Launch::on(Grid::covering(n)).input(&floats(n * classes)).input(&below(classes, n)).int(classes)
            .output::<f32>(n, Close).sizes([n])
    }),
    ("nearest_centre", |size, _| {
        let (n, count, dimensions) = (size.pick(2_000_000, 600), 20, 6);
        Launch::on(Grid::covering(n)).input(&floats(n * dimensions)).input(&floats(count * dimensions)).int(dimensions)
            .output::<u32>(n, Exact).sizes([n, count])
    }),

    ("fft_512", |size, _| {
        let batch = size.pick(60_000, 5);
        let [x, twiddles] = [batch * 512, 256].map(|len| random(len, 1, |rng| [rng.f32(), rng.f32()]));
        Launch::on(Grid::new(batch, 256)).input(&x).input(&twiddles).output::<[f32; 2]>(batch * 512, Exact)
    }),
    ("bitonic_512", |size, _| {
        let batch = size.pick(60_000, 5);
        Launch::on(Grid::new(batch, 256)).input(&random(batch * 512, 1, |rng| rng.u32(..))).output::<u32>(batch * 512, Exact)
    }),
    ("stencil_3d", |size, _| {
        let shape @ [nz, ny, nx] = size.pick([300_usize, 361, 400], [7, 27, 90]);
        Launch::on(Grid::new((nx.div_ceil(32), ny.div_ceil(8), nz), (32, 8))).input(&floats(nx * ny * nz)).shaped(shape)
            .output::<f32>(nx * ny * nz, Exact).shaped(shape).sizes([nx, ny, nz])
    }),
    ("red_black", |size, _| {
        let (w, h) = image(size);
        let [f, u] = [1, 2].map(|seed| random(w * h, seed, Rng::f64));
        Launch::on(Grid::new((w.div_ceil(64), h.div_ceil(8)), (32, 8))).input(&f).int(w).int(h).int(1).updated(&u, Exact)
    }),
    ("rope", |size, _| {
        let (tokens, heads, half) = (size.pick(12_000, 9), 28, 40);
        let (n, angles) = (tokens * heads * 2 * half, random(tokens * half, 1, |rng| [rng.f32(), rng.f32()]));
        Launch::on(Grid::covering(n / 2)).input(&angles).int(half).int(heads).updated(&floats(n), Exact).sizes([n])
    }),
];
