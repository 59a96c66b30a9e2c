//! The norms, and looking up rows.

use fastrand::Rng;
use redwave_device::{bf16, f16};
use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{check_cases, compare, length, open, upload, values};

pub(crate) fn tests() -> Vec<Test> {
    tests![norms_follow_their_definitions, rows_are_looked_up]
}

fn norms_follow_their_definitions() -> Result {
    let (kernels, stream) = open()?;
    let draw = |rng: &mut Rng| (length(rng, &stream, 3000), length(rng, &stream, 9));
    check_cases(
        [(5, 0), (1, 1), (768, 3), (9001, 2)],
        draw,
        |&(width, height), rng| {
            let [weights, bias] = [(); 2].map(|()| values::<bf16>(width, || rng.f32() + 0.5));
            let normed = |x: &[f32], is_centred: bool| {
                Vec::from_iter(x.chunks(width).flat_map(|row| {
                    let mean_of = |term: &dyn Fn(f64) -> f64| {
                        row.iter().map(|&it| term(it.into())).sum::<f64>() / width as f64
                    };
                    let mean = if is_centred { mean_of(&|x| x) } else { 0.0 };
                    let deviation = (mean_of(&|x| (x - mean).powi(2)) + 0.01).sqrt();
                    row.iter().zip(&weights).map(move |(&x, weight)| {
                        ((f64::from(x) - mean) / deviation) as f32 * weight
                    })
                }))
            };

            // The square of this mean would leave nothing of the variance.
            let x = values::<f32>(width * height, || 1000.0 + rng.f32());
            let (scales, shifts, mut y) = (
                upload::<f16>(&stream, &weights)?,
                upload(&stream, &bias)?,
                stream.zeros(x.len())?,
            );
            kernels.layer(
                &stream,
                stream.upload(&x)?.view_2d(width)?,
                &scales,
                &shifts,
                y.view_2d_mut(width)?,
                0.01,
            )?;
            let expected = normed(&x, true)
                .into_iter()
                .zip(bias.iter().cycle())
                .map(|(y, bias)| y + bias);
            compare(
                &Vec::from_iter(stream.download(&y)?.into_iter().map(f16::to_f32)),
                expected,
                |it| 0.002 + it.abs() / 1024.0,
            )?;

            let x = values::<bf16>(width * height, || rng.f32() - 0.3);
            let mut y = stream.zeros(x.len())?;
            kernels.rms(
                &stream,
                upload(&stream, &x)?.view_2d(width)?,
                &upload(&stream, &weights)?,
                y.view_2d_mut(width)?,
                0.01,
            )?;
            compare(
                &Vec::from_iter(stream.download(&y)?.into_iter().map(bf16::to_f32)),
                normed(&x, false),
                |it| it.abs() / 255.0,
            )
        },
    )
}

fn rows_are_looked_up() -> Result {
    let (kernels, stream) = open()?;
    let draw = |rng: &mut Rng| (length(rng, &stream, 3000), length(rng, &stream, 20));
    check_cases([(3, 0), (1024, 2)], draw, |&(width, height), rng| {
        // The function divides by its element, so it would panic on a filler of 0.
        let table = Vec::from_iter((0..7 * width).map(|_| rng.u8(1..)));
        let (indices, mut output) = (
            Vec::from_iter((0..height).map(|_| rng.u32(..7))),
            stream.zeros(width * height)?,
        );
        kernels.look_up(
            &stream,
            stream.upload(&table)?.view_2d(width)?,
            &stream.upload(&indices)?,
            output.view_2d_mut(width)?,
        )?;
        let expected = indices
            .iter()
            .flat_map(|&row| &table[row as usize * width..][..width]);
        ensure!(
            stream
                .download(&output)?
                .into_iter()
                .eq(expected.map(|&x| 1000 / u32::from(x)))
        );
        Ok(())
    })?;
    kernels.look_up(
        &stream,
        &stream.upload_2d(&[1; 6], 2)?,
        &stream.upload(&[3])?,
        &mut stream.zeros_2d(2, 1)?,
    )?;
    ensure!(
        stream
            .synchronize()
            .is_err_and(|it| it.to_string().contains("the len is 3 but the index is 3"))
    );
    Ok(())
}
