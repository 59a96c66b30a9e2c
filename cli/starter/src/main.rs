use redwave::{Device, Grid};

fn main() {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn run() -> redwave::Result<()> {
    let a: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let b = vec![0.5; a.len()];

    let gpu = Device::open(0)?;
    let (kernels, stream) = (kernels::load(&gpu)?, gpu.stream()?);
    let (a, b) = (stream.upload(&a)?, stream.upload(&b)?);
    let mut c = stream.zeros::<f32>(a.len())?;
    kernels.vector_add(&stream, Grid::covering(c.len()), &a, &b, &mut c)?;
    let c = stream.download(&c)?;

    println!("{}: a + b starts {:?}", gpu.properties().name, &c[..4]);
    Ok(())
}
