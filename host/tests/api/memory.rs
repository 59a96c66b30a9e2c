use redwave::{CopyKind, DeviceBuffer, Error, PinnedFlags, Pod};
use redwave_harness::{Result, Test, tests};

use crate::support::{assert_fails, gpu, peer_of};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        copies_go_in_every_direction,
        copies_cross_devices,
        fills_take_any_element,
        rows_keep_their_padding_apart,
        pinned_memory_takes_every_flag,
        empty_buffers_work_everywhere,
        bad_sizes_are_typed_errors,
        raw_pointers_go_both_ways,
    ]
}

fn copies_go_in_every_direction() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let (mut a, mut b, mut p, mut q) = (
        stream.zeros(100)?,
        stream.scratch(100)?,
        gpu.pinned(100)?,
        gpu.pinned(100)?,
    );
    let (mut host, mut out) = (vec![0; 100], [0; 100]);
    macro_rules! chain {
        ($first:literal, |$from:ident, $to:ident, $kind:ident| $copy:expr) => {
            let data = Vec::from_iter($first..$first + 100);
            chain!($from, $to, $kind, $copy; data a HostToDevice, a b DeviceToDevice, b p DeviceToHost, p q HostToHost,
                q a HostToDevice, a host DeviceToHost, host out HostToHost);
            assert_eq!(out[..], data);
        };
        ($from:ident, $to:ident, $kind:ident, $copy:expr; $($source:ident $target:ident $direction:ident),*) => {$(
            let ($from, $to, $kind) = (&$source, &mut $target, CopyKind::$direction);
            $copy?;
        )*};
    }
    chain!(100, |from, to, _kind| stream.copy(from, to));
    chain!(200, |from, to, kind| stream.copy_blocking(from, to, kind));
    chain!(300, |from, to, _kind| stream.copy_blocking(
        from,
        to,
        CopyKind::Default
    ));
    chain!(400, |from, to, _kind| gpu.copy(from, to));
    assert_fails!(
        stream.copy_blocking(&a, &mut p, CopyKind::HostToDevice),
        Error::WrongCopyKind { .. }
    );
    Ok(())
}

fn copies_cross_devices() -> Result {
    let gpu = gpu()?;
    let (here, there) = (gpu.stream()?, peer_of(&gpu)?.stream()?);
    let (mut local, mut remote) = (here.zeros(64)?, there.zeros(64)?);
    for round in 0..3 {
        here.fill(&mut local, round + 1)?;
        match round {
            0 => here.copy(&local, &mut remote)?,
            1 => there.copy(&local, &mut remote)?,
            _ => gpu.copy(&local, &mut remote)?,
        }
        here.fill(&mut local, -1)?;
        assert_eq!(there.download(&remote)?, [round + 1; 64]);
    }
    assert_fails!(here.fill(&mut remote, 0), Error::Unreachable { .. });
    Ok(())
}

fn fills_take_any_element() -> Result {
    fn check<T: Pod + PartialEq + std::fmt::Debug>(value: T) -> Result {
        let gpu = gpu()?;
        let stream = gpu.stream()?;
        let (mut device, mut pinned, mut expected) =
            (stream.zeros(80)?, gpu.pinned(80)?, [T::zeroed(); 80]);
        stream.fill(device.slice_mut(1..78)?, value)?;
        stream.fill(pinned.slice_mut(1..=77)?, value)?;
        expected[1..78].fill(value);
        assert_eq!(stream.download(&device)?, expected);
        assert_eq!(*pinned.read()?, expected);
        Ok(())
    }
    check(0x42_u8)?;
    check(0x0102_u16)?;
    check(1.5_f32)?;
    check(1.1_f64)?;
    check([1_u8, 2, 3])?;
    check([7_u32; 3])
}

fn rows_keep_their_padding_apart() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let mut expected: Vec<u8> = (0..250 * 4).map(|index| (index % 251) as u8).collect();
    let mut image = stream.upload_2d(&expected, 250)?;
    assert!((image.width(), image.height()) == (250, 4) && image.pitch() >= 256);
    stream.fill_bytes_2d(image.window_mut(248.., 1..3)?, 0xff)?;
    expected[498..500].fill(0xff);
    expected[748..750].fill(0xff);

    let (mut second, mut pinned, mut host) =
        (stream.zeros_2d(250, 4)?, gpu.pinned(1000)?, vec![0; 1000]);
    stream.copy(&image, &mut second)?;
    stream.copy(&second, &mut pinned)?;
    gpu.copy(&second, &mut host)?;
    assert_eq!(
        [&stream.download(&image)?[..], &pinned.read()?, &host],
        [&expected; 3]
    );
    assert_fails!(
        stream.copy(&image, pinned.view_2d_mut(100)?),
        Error::ShapeMismatch { .. }
    );
    assert_fails!(image.window(..251, ..), Error::OutOfRange { .. });
    Ok(())
}

fn pinned_memory_takes_every_flag() -> Result {
    use PinnedFlags as F;
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    for flags in [
        F::PORTABLE,
        F::MAPPED | F::WRITE_COMBINED,
        F::UNCACHED,
        F::NUMA_USER,
        F::COHERENT,
        F::NON_COHERENT,
    ] {
        let mut pinned = gpu.pinned_with(3, flags)?;
        pinned.write()?[1] = flags.bits();
        assert_eq!(stream.download(&pinned)?, [0, flags.bits(), 0]);
    }
    assert_eq!(
        gpu.pinned_with::<u8>(1, F::COHERENT | F::NON_COHERENT)
            .unwrap_err()
            .code(),
        Some(1)
    );
    Ok(())
}

fn empty_buffers_work_everywhere() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let (mut device, mut pinned) = (stream.upload::<u128>(&[])?, gpu.pinned(0)?);
    assert!(!device.as_ptr().is_null() && device.as_ptr().is_aligned());
    stream.fill(&mut device, 1)?;
    stream.copy(&device, &mut pinned)?;
    gpu.copy(&pinned, stream.scratch(0)?)?;
    assert!(pinned.write()?.is_empty() && stream.download(&device)?.is_empty());
    for (width, height) in [(0, 5), (5, 0)] {
        assert!(
            stream
                .download(stream.zeros_2d::<u8>(width, height)?)?
                .is_empty()
        );
    }
    Ok(())
}

fn bad_sizes_are_typed_errors() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    assert_fails!(
        stream.zeros::<u64>(usize::MAX / 4),
        Error::SizeOverflow { .. }
    );
    assert_fails!(gpu.pinned::<u8>(usize::MAX), Error::SizeOverflow { .. });
    assert_fails!(
        stream.zeros_2d::<u8>(1, 1 << 60),
        Error::SizeOverflow { .. }
    );
    assert_fails!(stream.zeros::<()>(1), Error::UnsupportedElement(_));
    assert_fails!(stream.zeros::<u8>(gpu.properties().total_memory * 4), Error::OutOfMemory(error) if error.code() == 2);

    let mut bytes = stream.zeros::<u8>(10)?;
    assert_fails!(bytes.slice(..11), Error::OutOfRange { .. });
    assert_fails!(bytes.slice(..=usize::MAX), Error::OutOfRange { .. });
    assert_fails!(bytes.split_at_mut(11), Error::OutOfRange { .. });
    assert_fails!(bytes.view_2d(0), Error::RaggedRows { .. });
    assert_fails!(stream.upload_2d(&[0; 10], 3), Error::RaggedRows { .. });
    assert_fails!(bytes.slice(1..5)?.cast::<u32>(), Error::Misfit(_));
    assert_fails!(
        stream.copy([0; 11], &mut bytes),
        Error::LengthMismatch {
            from: 11,
            to: 10,
            ..
        }
    );
    assert_fails!(gpu.runtime().device(99), Error::NoSuchDevice { .. });
    assert_eq!(stream.download(bytes.slice(4..8)?.cast::<u32>()?)?, [0]);
    Ok(())
}

fn raw_pointers_go_both_ways() -> Result {
    use redwave::driver::StreamHandle;
    let gpu = gpu()?;
    let (driver, stream) = (gpu.runtime().driver(), gpu.stream()?);
    gpu.make_current()?;
    let (memory, raw_stream) = (
        driver.allocate(16)?,
        driver.create_stream(redwave::StreamFlags::NON_BLOCKING)?,
    );
    let mut ours = stream.zeros::<u8>(16)?;
    let address = ours.as_mut_ptr().into();
    // SAFETY: the raw objects outlive their wrappers, and the fill is declared.
    unsafe {
        let mut theirs = DeviceBuffer::<u8>::from_raw(&gpu, memory.0.cast(), 16)?;
        let wrapped = redwave::Stream::from_raw(&gpu, raw_stream.0)?;
        wrapped
            .foreign()
            .writes(&mut ours)
            .run(|stream| driver.fill_async(address, 7, 16, StreamHandle(stream)))??;
        gpu.null_stream()?.copy(&ours, &mut theirs)?;
        drop(wrapped);
        driver.destroy_stream(raw_stream)?;
        assert_eq!(
            [stream.download(&theirs)?, stream.download(&ours)?],
            [[7; 16]; 2]
        );
        drop(theirs);

        let odd = DeviceBuffer::<u8>::from_raw(&gpu, memory.offset(1).0.cast(), 15)?;
        let words = odd.slice(3..)?.cast::<u32>()?.view_2d(1)?;
        assert!(words.window(..0, ..)?.as_ptr().is_aligned());
        drop(odd);
        driver.free(memory)?;
    }
    Ok(())
}
