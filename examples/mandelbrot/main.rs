//! Draws the Mandelbrot set into the PNG file that the argument names, or `mandelbrot.png`.

#![forbid(unsafe_code)]

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use redwave::{Device, Grid};
use redwave_examples::mandelbrot::Viewport;

const WIDTH: usize = 800;
const HEIGHT: usize = 600;

fn main() -> Result<()> {
    let path = env::args()
        .nth(1)
        .unwrap_or_else(|| "mandelbrot.png".to_owned());
    let viewport = Viewport {
        corner: [-2.3, 1.2],
        step: 0.004,
        limit: 100,
    };

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut image = stream.zeros_2d(WIDTH, HEIGHT)?;
    kernels.mandelbrot(&stream, Grid::auto(), viewport, &mut image)?;
    let pixels = stream.download(&image)?;

    let expected = (0..WIDTH * HEIGHT).map(|i| viewport.colour(i % WIDTH, i / WIDTH));
    ensure!(
        pixels.iter().copied().eq(expected),
        "the image differs from the CPU's"
    );

    let file = fs::File::create(&path).with_context(|| format!("cannot write {path}"))?;
    let mut encoder = png::Encoder::new(file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!(
        "{path}, drawn on {}, matches the CPU",
        gpu.properties().name
    );
    Ok(())
}
