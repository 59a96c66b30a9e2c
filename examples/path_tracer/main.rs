//! Traces a scene into a PNG file. The arguments are the file, its width, and the samples for a pixel.
//!
//! The README's picture is `path_tracer spheres.png 960 4000`, which wants a real GPU.

#![forbid(unsafe_code)]

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use redwave::{Device, Grid};
use redwave_examples::path_tracer::pixel;

/// About how many rays the CPU traces, to check the picture.
const CHECKED_RAYS: usize = 1_000_000;

fn main() -> Result<()> {
    let argument = |index, default: &str| env::args().nth(index).unwrap_or(default.to_owned());
    let path = argument(1, "spheres.png");
    let width: usize = argument(2, "160")
        .parse()
        .context("the width is not a number")?;
    let samples: u32 = argument(3, "4")
        .parse()
        .context("the samples are not a number")?;
    let height = width * 2 / 5;
    ensure!(height > 0 && samples > 0, "the picture would be empty");

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut image = stream.zeros_2d(width, height)?;
    kernels.trace(&stream, Grid::auto(), samples, &mut image)?;
    let pixels = stream.download(&image)?;

    // The random numbers and the math give the same bits everywhere, so the pixels are equal.
    for i in (0..pixels.len()).step_by(1 + pixels.len() * samples as usize / CHECKED_RAYS) {
        let expected = pixel([i % width, i / width], [width, height], samples);
        ensure!(pixels[i] == expected, "pixel {i} differs from the CPU's");
    }

    let file = fs::File::create(&path).with_context(|| format!("cannot write {path}"))?;
    let mut encoder = png::Encoder::new(file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!(
        "{path}, traced on {}, matches the CPU",
        gpu.properties().name
    );
    Ok(())
}
