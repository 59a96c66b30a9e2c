//! What `hipExtLaunchMultiKernelMultiDevice` does, for kernels that come from a module.

use anyhow::Result;
use redwave::{Grid, launch_on_devices};

use crate::Machine;
use crate::data::{check, fetch, fresh, poisoned};

const MAX_DEVICES: usize = 8;

pub(super) fn squares(machine: &Machine) -> Result<()> {
    machine.require_amd()?;
    let gpus = &machine.gpus()[..machine.gpus().len().min(MAX_DEVICES)];
    let (len, grid) = (
        machine.scaled(1_000_000, 50),
        Grid::new(machine.scaled(512, 1), 256),
    );

    let (mut streams, mut work) = (Vec::new(), Vec::new());
    for gpu in gpus {
        let (stream, numbers) = (gpu.device.stream()?, fresh::<f32>(len));
        let (mut input, output) = (poisoned(&stream, len)?, poisoned(&stream, len)?);
        gpu.device.copy(&numbers, &mut input)?;
        streams.push(stream);
        work.push((numbers, input, output));
    }
    launch_on_devices(&streams, |index, stream| {
        let (_, input, output) = &mut work[index];
        gpus[index]
            .kernels
            .vector_square(stream, grid, &*input, output)
    })?;
    for (gpu, (numbers, _, output)) in gpus.iter().zip(&work) {
        let what = format!("the squares on device {}", gpu.device.ordinal());
        check(&what, &fetch(&gpu.device, output)?, |index| {
            numbers[index] * numbers[index]
        })?;
    }
    Ok(())
}
