//! A type that differs between the host and the GPU is refused at loading, if that matters.

#[allow(dead_code, reason = "most of these kernels are only loaded")]
mod kernels;

use std::fs;

use redwave::{Error, Grid, Platform, Runtime};
use redwave_harness::{Context, Result, Test, ensure};

use crate::{Kernels, fixture::Fixture};

pub(crate) fn all() -> Vec<Test> {
    let test = Test::new(
        "layouts_that_differ_are_refused",
        layouts_that_differ_are_refused,
    );
    vec![test.alone(&[("REDWAVE_SIM_ARCH", "gfx1100")])]
}

fn layouts_that_differ_are_refused() -> Result {
    let fixture = Fixture::new("layouts", "#![no_std]\nmod kernels;\n")?;
    fs::write(
        fixture.directory.join("src/kernels.rs"),
        include_str!("layouts/kernels.rs"),
    )?;
    let image = fs::read(fixture.build()??.bundle)?;
    let device = Runtime::open(Platform::Sim)?.device(0)?;
    // SAFETY: the builder made the image from the source of these launchers.
    let load = |signature| unsafe { redwave::__private::load(&device, &image, &[signature]) };

    for (signature, cause) in [
        (Kernels::__signature_aligned_slice, "alignment"),
        (Kernels::__signature_aligned_output, "alignment"),
        (Kernels::__signature_aligned_per_thread, "alignment"),
        (Kernels::__signature_aligned_view, "alignment"),
        (Kernels::__signature_aligned_plane, "alignment"),
        (Kernels::__signature_aligned_word, "alignment"),
        (Kernels::__signature_aligned_value, "alignment"),
        (Kernels::__signature_longer_slice, "size"),
        (Kernels::__signature_longer_value, "size"),
        (Kernels::__signature_longer_atomics, "size"),
        (Kernels::__signature_longer_shared, "size"),
    ] {
        let error = load(signature)
            .err()
            .context(format!("`{}` loads", signature.name))?;
        ensure!(
            matches!(error, Error::StaleImage { reason, .. } if reason.contains(cause)),
            "{error}"
        );
    }

    load(Kernels::__signature_harmless)?;
    // SAFETY: as above. Without a build script this checks no kernel, and only one is launched.
    let kernels = unsafe { Kernels::from_image(&device, &image) }?;
    let stream = device.stream()?;
    let (wide, mut out) = (stream.upload(&[0, 1 << 100])?, stream.zeros(1)?);
    kernels.harmless(
        &stream,
        Grid::blocks(1),
        1,
        [10, 1],
        wide.slice(1..)?,
        3,
        1,
        &mut out,
    )?;
    assert_eq!(stream.download(&out)?, [(1 << 100) + (2 << 64) + 21]);
    Ok(())
}
