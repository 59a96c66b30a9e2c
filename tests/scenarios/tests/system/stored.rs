//! A stored bundle for each version of the signature data. Every release must open and run them.

#[rustfmt::skip]
mod v1;
#[rustfmt::skip]
mod v2;

use hsaco_loader::{Bundle, PTX_BUNDLE_ID, signature::Signatures};
use redwave::{Device, Error, Grid, Module};
use redwave_harness::{Context, Result, Test, bail};

use crate::{Kernels, support::simulated};

const V1: &[u8] = include_bytes!("stored/v1.hipfb");
const V2: &[u8] = include_bytes!("stored/v2.hipfb");

pub(crate) fn tests() -> Vec<Test> {
    let on = |version, runs: fn() -> Result, arch| {
        let test = Test::new(format!("stored::version_{version}_runs_on_{arch}"), runs);
        simulated(test, &[("REDWAVE_SIM_ARCH", arch)])
    };
    let bare = Test::new("stored::a_bare_code_object_loads", a_bare_code_object_loads);
    vec![
        on(1, version_1_runs, "gfx1100"),
        on(1, version_1_runs, "gfx942"),
        on(2, version_2_runs, "gfx1100"),
        on(2, version_2_runs, "gfx942"),
        simulated(bare, &[]),
        Test::new("stored::ptx_has_its_signatures", ptx_has_its_signatures),
    ]
}

fn version_1_runs() -> Result {
    let gpu = Device::open(0)?;
    let expected = [
        Kernels::__signature_linear,
        Kernels::__signature_planar_f32,
        Kernels::__signature_report,
    ];
    // SAFETY: the builder made the bundle from the source of these launchers.
    let kernels = unsafe {
        // Without a build script, `from_image` has no list to check.
        redwave::__private::load(&gpu, V1, &expected)?;
        Kernels::from_image(&gpu, V1)?
    };
    let (stream, grid) = (gpu.stream()?, Grid::blocks(1));

    let x = stream.upload(&Vec::from_iter(0..64))?;
    let (mut y, mut total) = (stream.zeros(3)?, stream.zeros(1)?);
    kernels.linear(
        &stream,
        grid,
        7,
        &x,
        [1, 2, 1 << 40],
        101,
        &mut y,
        &mut total,
    )?;
    let sums = [63, 62, 61].map(|x| x + 100 + (1 << 40) + 7);
    assert_eq!(stream.download(&y)?, sums);
    assert_eq!(stream.download(&total)?, [3]);

    let x = stream.upload_2d(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0], 3)?;
    let mut y = stream.zeros_2d(2, 3)?;
    kernels.planar(&stream, grid, &x, &mut y)?;
    assert_eq!(stream.download(&y)?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);

    let (x, mut y) = (stream.upload(&[0.5, 1.5])?, stream.zeros(3)?);
    stream.collect_output();
    kernels.report(&stream, Grid::new(1, 1), &x, &mut y)?;
    let Err(Error::Panic(panic)) = stream.synchronize() else {
        bail!("the kernel did not panic");
    };
    assert_eq!(
        panic.to_string(),
        "kernel `report` panicked at src/v1.rs:42:14 in block 0, thread 0: \
         index out of bounds: the len is 2 but the index is 2"
    );
    assert_eq!(stream.take_output(), "x[0] is 0.5\nx[1] is 1.5\n");
    // SAFETY: the kernel has finished, and the variable is only read.
    let visits = unsafe { kernels.module().global::<u32>("STORED_VISITS") }?;
    assert_eq!(stream.download(&visits)?, [3]);
    Ok(())
}

fn version_2_runs() -> Result {
    let gpu = Device::open(0)?;
    let expected = [Kernels::__signature_place, Kernels::__signature_number];
    // SAFETY: as for version 1.
    let kernels = unsafe {
        redwave::__private::load(&gpu, V2, &expected)?;
        Kernels::from_image(&gpu, V2)?
    };
    let stream = gpu.stream()?;

    let (keep, add) = (v2::Change::Keep, v2::Change::Add(10));
    let changes = stream.upload(&[keep, add, keep, add])?;
    let moves = v2::MovesArgument {
        places: stream.upload(&[3, 2, 1, 0])?,
        changes: Some(&changes),
    };
    let (x, mut y) = (
        stream.upload_nd(&[1, 2, 3, 4], [1, 2, 2])?,
        stream.zeros(4)?,
    );
    kernels.place(
        &stream,
        Grid::blocks(1),
        &moves,
        x.view().permuted([0, 2, 1])?,
        &mut y,
    )?;
    assert_eq!(stream.download(&y)?, [14, 2, 13, 1]);

    let mut y = stream.zeros_nd([2, 3])?;
    kernels.number(&stream, Grid::auto(), 2, &mut y)?;
    assert_eq!(stream.download_nd(&y)?, [0, 1, 2, 10, 11, 12]);
    kernels.number(&stream, Grid::auto(), 1, &mut y)?;
    let Err(Error::Panic(panic)) = stream.synchronize() else {
        bail!("the kernel did not panic");
    };
    assert_eq!(panic.message, "1 1 2 -2 0.5");
    Ok(())
}

fn a_bare_code_object_loads() -> Result {
    let object = Bundle::parse(V1)?.entry("hipv4-amdgcn-amd-amdhsa--gfx1100");
    // SAFETY: it has no initialisers.
    let module = unsafe { Module::load(&Device::open(0)?, object.context("no entry")?) }?;
    let names = Vec::from_iter(module.kernel_names());
    assert_eq!(names, ["linear", "planar_f32", "report"]);
    Ok(())
}

fn ptx_has_its_signatures() -> Result {
    let ptx = Bundle::parse(V1)?.entry(PTX_BUNDLE_ID).context("no PTX")?;
    let in_ptx = Signatures::from_ptx(str::from_utf8(ptx)?)?.context("none in the PTX")?;
    let object = hsaco_loader::select(V1, &"gfx1100".parse()?)?;
    assert_eq!(
        in_ptx.kernels,
        object.signatures()?.context("none")?.kernels
    );
    Ok(())
}
