//! What a launch and a load refuse.

use redwave::{Error, Grid, LaunchError};
use redwave_conformance::Kernels;
use redwave_harness::{Result, bail};

use crate::support::{open, panic_of, suite};

suite![
    a_declared_block_is_the_only_one,
    a_grid_of_more_than_2_to_the_32_threads_is_not_truncated,
    an_empty_grid_does_nothing,
    one_element_per_thread_needs_enough_threads,
    shared_memory_must_fit,
    a_short_input_panics_before_anything_is_written,
    stale_and_foreign_images_are_refused,
];

fn refusal(launch: redwave::Result<()>) -> Result<LaunchError> {
    match launch {
        Err(Error::Launch { reason, .. }) => Ok(*reason),
        other => bail!("expected a refused launch, got {other:?}"),
    }
}

fn a_declared_block_is_the_only_one() -> Result {
    let (kernels, stream) = open()?;
    let mut out = stream.zeros(1)?;
    for grid in [
        Grid::new(1, 80),
        Grid::new(1, (5, 16)),
        Grid::new(1, (16, 5, 2)),
    ] {
        let refused = refusal(kernels.place_2d(&stream, grid, &mut out))?;
        assert!(
            matches!(
                refused,
                LaunchError::WrongBlock {
                    declared: [16, 5, 1],
                    ..
                }
            ),
            "{refused}"
        );
    }
    for launch in [
        kernels.place_2d(&stream, Grid::blocks((1, 1, 2)), &mut out),
        kernels.place_1d::<96>(&stream, Grid::blocks((1, 2)), &mut out),
    ] {
        assert!(matches!(
            refusal(launch)?,
            LaunchError::UndeclaredAxis { .. }
        ));
    }
    let refused = refusal(kernels.place(&stream, Grid::new(1, (32, 33)), &mut out))?;
    assert!(
        matches!(refused, LaunchError::BlockTooLarge { .. }),
        "{refused}"
    );
    Ok(kernels.place_2d(&stream, Grid::new(1, (16, 5)), &mut out)?)
}

fn a_grid_of_more_than_2_to_the_32_threads_is_not_truncated() -> Result {
    let (kernels, stream) = open()?;
    let mut count = stream.zeros(1)?;
    for grid in [
        Grid::new(16_777_217, 256),
        Grid::covering(1 << 32),
        Grid::new((1_u64 << 32) + 1, 1),
        Grid::new((1, 65_537), 1),
    ] {
        let refused = refusal(kernels.count_threads(&stream, grid, &mut count))?;
        assert!(
            matches!(refused, LaunchError::GridTooLarge { .. }),
            "{refused}"
        );
    }
    kernels.count_threads(&stream, Grid::new((3, 2), 100), &mut count)?;
    assert_eq!(stream.download(&count)?, [600]);
    Ok(())
}

fn an_empty_grid_does_nothing() -> Result {
    let (kernels, stream) = open()?;
    for grid in [
        Grid::covering(0),
        Grid::covering_2d(9, 0),
        Grid::blocks((4, 4, 0)),
    ] {
        kernels.always_fail(&stream, grid)?;
    }
    Ok(stream.synchronize()?)
}

fn one_element_per_thread_needs_enough_threads() -> Result {
    let (kernels, stream) = open()?;
    let mut out = stream.zeros(65)?;
    for grid in [Grid::new(2, 32), Grid::covering(0)] {
        let refused = refusal(kernels.mark_per_thread(&stream, grid, &mut out))?;
        assert!(
            matches!(refused, LaunchError::TooFewThreads { elements: 65, .. }),
            "{refused}"
        );
    }
    Ok(())
}

fn shared_memory_must_fit() -> Result {
    let (kernels, stream) = open()?;
    let (mut out, limit) = (
        stream.zeros(1)?,
        stream.device().properties().shared_memory_per_block,
    );
    // The first would fit, were it not for the static arrays. The others wrap to nothing.
    for (bytes, words) in [(limit - 64, 0), (1 << 32, 0), (0, 1 << 60)] {
        let refused =
            refusal(kernels.four_arrays(&stream, Grid::blocks(1), 1, &mut out, bytes, words))?;
        assert!(
            matches!(refused, LaunchError::TooMuchSharedMemory { .. }),
            "{refused}"
        );
    }
    kernels.four_arrays(
        &stream,
        Grid::blocks(1),
        1,
        &mut out,
        0,
        (limit - 2560) / 16,
    )?;
    Ok(stream.synchronize()?)
}

fn a_short_input_panics_before_anything_is_written() -> Result {
    let (kernels, stream) = open()?;
    let (long, mut out) = (stream.upload(&[1_u32; 100])?, stream.zeros(100)?);
    kernels.add_packed::<u32>(&stream, Grid::blocks(1), &long, long.slice(..99)?, &mut out)?;
    let panic = panic_of(&stream)?;
    assert!(panic.file.ends_with("partitions.rs"), "{panic}");
    assert_eq!(
        panic.bounds.map(|bounds| (bounds.index, bounds.len)),
        Some((99, 99))
    );
    out.clear_poison();
    assert!(stream.download(&out)?.iter().all(|element| element.0 == 0));
    Ok(())
}

fn stale_and_foreign_images_are_refused() -> Result {
    let (_, stream) = open()?;
    let edits: [(&[u8], &[u8], &str); 4] = [
        (br#""fingerprint":1"#, br#""fingerprint": "#, "other source"),
        (
            br#""kind":"atomics""#,
            br#""kind":"output" "#,
            "other parameters",
        ),
        (
            b"redwave.signatures",
            b"foreign.signatures",
            "no signature data",
        ),
        (b"always_fail", b"always_fair", "is missing"),
    ];
    for (old, new, reason) in edits {
        let mut image = Kernels::bundle().to_vec();
        for start in 0..image.len() {
            // A fingerprint that loses its first digit must not start with a zero.
            if image[start..].starts_with(old) && image[start + old.len()] != b'0' {
                image[start..][..new.len()].copy_from_slice(new);
            }
        }
        // SAFETY: the machine code is untouched, and nothing is launched.
        let loaded = unsafe { Kernels::from_image(stream.device(), &image) };
        assert!(
            matches!(&loaded, Err(error @ Error::StaleImage { .. }) if error.to_string().contains(reason)),
            "{reason}: {:?}",
            loaded.err()
        );
    }
    Ok(())
}
