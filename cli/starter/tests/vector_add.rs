use redwave::{Device, Grid};

/// On the host, a kernel is a plain function that acts as a grid of one thread.
#[test]
fn adds_on_the_host() {
    let mut c = [0.0; 2];
    kernels::vector_add(&[1.0, 2.0], &[10.0, 20.0], c.as_mut_slice().into());
    assert_eq!(c, [11.0, 22.0]);
}

/// This runs its machine code: on a GPU, or else on the simulator.
#[test]
fn adds_on_the_device() -> redwave::Result<()> {
    let gpu = Device::open(0)?;
    let (kernels, stream) = (kernels::load(&gpu)?, gpu.stream()?);
    let (a, b) = (stream.upload(&[1.0, 2.0])?, stream.upload(&[10.0, 20.0])?);
    let mut c = stream.zeros::<f32>(2)?;
    kernels.vector_add(&stream, Grid::covering(c.len()), &a, &b, &mut c)?;
    assert_eq!(stream.download(&c)?, [11.0, 22.0]);
    Ok(())
}
