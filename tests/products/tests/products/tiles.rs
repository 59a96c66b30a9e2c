//! Users' kernels of a block's and a wave's tiles.

use fastrand::Rng;
use redwave::Grid;
use redwave_device::{bf16, f16};
use redwave_harness::{Result, Skip, Test, ensure, tests};
use redwave_products::Kernels;

use crate::support::{check_cases, compare, length, open, product, upload, values};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        a_linear_layer_has_its_bias_and_activation,
        products_chain_in_registers,
        a_panic_among_products_ends_the_launch,
        products_leave_shared_memory_on_ampere,
        a_fragment_is_reduced_and_multiplied_again,
        no_product_uses_scratch_memory,
    ]
}

fn a_linear_layer_has_its_bias_and_activation() -> Result {
    let (kernels, stream) = open()?;
    let draw = |rng: &mut Rng| [(); 3].map(|()| length(rng, &stream, 300));
    check_cases([[256, 136, 160]], draw, |&sides @ [m, n, k], rng| {
        let [x, weights, bias] =
            [m * k, n * k, n].map(|len| values::<f16>(len, || f32::from(rng.i8(-8..9)) / 16.0));
        let (on_device, mut y) = (
            [upload(&stream, &x)?, upload(&stream, &weights)?],
            stream.zeros(m * n)?,
        );
        let (a, b) = (on_device[0].view_2d(k)?, on_device[1].view_2d(k)?);
        // With one block, each tile's product follows another's store.
        let grid = if rng.bool() {
            Grid::auto()
        } else {
            Grid::blocks(1)
        };
        kernels.linear(
            &stream,
            grid,
            a,
            b,
            &stream.upload(&bias)?,
            y.view_2d_mut(n)?,
        )?;
        let gelu = |x: f32| {
            0.5 * x
                * (1.0 + ((2.0 / std::f32::consts::PI).sqrt() * (x + 0.044_715 * x.powi(3))).tanh())
        };
        let sums = product(
            sides,
            |y, step| x[y * k + step],
            |x, step| weights[x * k + step],
        );
        let expected = sums
            .iter()
            .zip(bias.iter().cycle())
            .map(|(sum, bias)| gelu(sum + bias));
        compare(
            &Vec::from_iter(stream.download(&y)?.into_iter().map(f16::to_f32)),
            expected,
            |it| 1e-6 + it.abs() / 2000.0,
        )?;

        kernels.plain(
            &stream,
            grid,
            a,
            on_device[1].view_2d(n)?,
            y.view_2d_mut(n)?,
        )?;
        let sums = product(
            sides,
            |y, step| x[y * k + step],
            |x, step| weights[step * n + x],
        );
        compare(
            &Vec::from_iter(stream.download(&y)?.into_iter().map(f16::to_f32)),
            sums,
            |it| it.abs() / 2000.0,
        )
    })
}

fn products_chain_in_registers() -> Result {
    let (kernels, stream) = open()?;
    let draw = |rng: &mut Rng| {
        [
            length(rng, &stream, 200),
            rng.usize(1..=64),
            length(rng, &stream, 300),
            rng.usize(1..=64),
        ]
    };
    check_cases(
        [[128, 64, 384, 64]],
        draw,
        |&[height, inputs, hidden, outputs], rng| {
            // Every sum of these is exact, and the hidden ones are so in `f16` too.
            let [x, first, second] = [height * inputs, inputs * hidden, outputs * hidden]
                .map(|len| values::<f16>(len, || rng.i8(-5..6).into()));
            let (on_device, mut y) = (
                [
                    upload(&stream, &x)?,
                    upload(&stream, &first)?,
                    upload(&stream, &second)?,
                ],
                stream.zeros(height * outputs)?,
            );
            let [a, b, c] = [
                on_device[0].view_2d(inputs)?,
                on_device[1].view_2d(hidden)?,
                on_device[2].view_2d(hidden)?,
            ];
            kernels.perceptron(
                &stream,
                Grid::auto(),
                a,
                b,
                c,
                y.view_2d_mut(outputs)?,
                usize::MAX,
            )?;
            let inner = product(
                [height, hidden, inputs],
                |y, k| x[y * inputs + k],
                |x, k| first[k * hidden + x],
            );
            let expected = product(
                [height, outputs, hidden],
                |y, k| inner[y * hidden + k].max(0.0),
                |x, k| second[x * hidden + k],
            );
            compare(&stream.download(&y)?, expected, |_| 0.0)
        },
    )
}

fn a_panic_among_products_ends_the_launch() -> Result {
    let (kernels, stream) = open()?;
    let (x, weights) = (stream.zeros_2d(64, 200)?, stream.zeros_2d(320, 64)?);
    for round in [0, 2, 4] {
        kernels.perceptron(
            &stream,
            Grid::blocks(1),
            &x,
            &weights,
            &weights,
            &mut stream.zeros_2d(64, 200)?,
            round,
        )?;
        let error = stream
            .synchronize()
            .err()
            .map(|it| it.to_string())
            .unwrap_or_default();
        ensure!(error.contains("one thread fails"), "round {round}: {error}");
    }
    kernels.linear(
        &stream,
        Grid::blocks(1),
        &x,
        &x,
        &stream.zeros(100)?,
        &mut stream.zeros_2d(200, 200)?,
    )?;
    let error = stream
        .synchronize()
        .err()
        .map(|it| it.to_string())
        .unwrap_or_default();
    ensure!(error.contains("the len is 100"), "{error}");
    Ok(())
}

fn a_fragment_is_reduced_and_multiplied_again() -> Result {
    let ((kernels, stream), mut rng) = (open()?, Rng::with_seed(1));
    let [a, b] = [(); 2].map(|()| values::<bf16>(256, || rng.i8(-3..4).into()));
    let (on_device, mut c) = (
        [upload(&stream, &a)?, upload(&stream, &b)?],
        stream.zeros_2d(16, 16)?,
    );
    let grid = Grid::new(1, stream.device().properties().wave_size);
    kernels.chained_fragments(
        &stream,
        grid,
        on_device[0].view_2d(16)?,
        on_device[1].view_2d(16)?,
        &mut c,
    )?;
    let first = product([16; 3], |y, k| a[y * 16 + k], |x, k| b[x * 16 + k]);
    let second = product([16; 3], |y, k| first[y * 16 + k], |x, k| b[k * 16 + x]);
    let of_row = |i: usize| {
        first[i / 16 * 16..][..16]
            .iter()
            .copied()
            .fold(f32::MIN, f32::max)
    };
    let of_column = |i: usize| first[i % 16..].iter().step_by(16).sum::<f32>();
    compare(
        &stream.download(&c)?,
        (0..256).map(|i| second[i] + of_row(i) + 1000.0 * of_column(i)),
        |_| 0.0,
    )
}

fn no_product_uses_scratch_memory() -> Result {
    let mut users = Vec::new();
    for arch in ["gfx1100", "gfx1201", "gfx942"] {
        let object = hsaco_loader::select(Kernels::bundle(), &arch.parse()?)?;
        let kernels = object
            .kernels()
            .iter()
            .filter(|kernel| kernel.private_segment_size > 0);
        users.extend(kernels.map(|kernel| format!("{} on {arch}", kernel.name)));
    }
    ensure!(users.is_empty(), "{users:?}");
    Ok(())
}

/// The driver refuses a kernel whose fixed arrays, with the flag for a panic, exceed 48 KiB.
fn products_leave_shared_memory_on_ampere() -> Result {
    let bundle = hsaco_loader::Bundle::parse(Kernels::bundle())?;
    let ptx = bundle
        .entry("hip-nvptx64-nvidia-cuda--sm_80")
        .ok_or_else(|| Skip::Hardware("the bundle has no PTX".into()))?;
    let arrays = str::from_utf8(ptx)?
        .lines()
        .filter(|line| line.contains(".shared .align") && line.contains("workspace"));
    let sizes: Vec<usize> = arrays
        .filter_map(|line| line.rsplit_once('[')?.1.strip_suffix("];")?.parse().ok())
        .collect();
    ensure!(
        !sizes.is_empty() && sizes.iter().all(|&bytes| bytes <= 40 << 10),
        "{sizes:?}"
    );
    Ok(())
}
