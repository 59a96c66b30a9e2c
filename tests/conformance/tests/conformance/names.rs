//! A kernel's name means nothing to the code of any other.

use redwave::Grid;
use redwave_harness::{Result, ensure};

use crate::support::{open, panic_of, same, suite, wave_size, written};

suite![a_kernel_takes_the_place_of_no_function];

fn a_kernel_takes_the_place_of_no_function() -> Result {
    let ((kernels, stream), grid) = (open()?, Grid::covering(1));
    let own = [
        written(&stream, 1, |y| kernels.memcmp(&stream, grid, y))?,
        written(&stream, 1, |y| kernels.memcpy(&stream, grid, y))?,
        written(&stream, 1, |y| {
            kernels.__redwave_wave_size(&stream, grid, y)
        })?,
        written(&stream, 1, |y| {
            kernels.__redwave_record_panic(&stream, grid, y)
        })?,
    ];
    same(&own.concat(), 3..=6, "their own results")?;

    let (a, lanes) = (stream.upload(&[1, 2, 3])?, wave_size(&stream) as u32);
    for (b, is_equal) in [([1, 2, 3], 1), ([1, 2, 4], 0)] {
        let on_device = stream.upload(&b)?;
        let y = written(&stream, 1, |y| {
            kernels.use_namesakes(&stream, grid, &a, &on_device, y)
        })?;
        same(&y, [is_equal + lanes], b)?;
    }
    kernels.use_namesakes(&stream, grid, &stream.zeros(65)?, &a, &mut stream.zeros(1)?)?;
    ensure!(panic_of(&stream)?.kernel == "use_namesakes");
    Ok(())
}
