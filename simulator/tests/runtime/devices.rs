//! Devices, their properties, and results.

use crate::support::*;

cases![
    the_current_device_is_per_thread,
    results_and_their_texts,
    both_layouts_and_the_attributes_agree[ARCH = "gfx1100, GFX942", MEMORY = "3 GiB"],
    peer_access,
    a_reset_clears_one_device,
];

fn the_current_device_is_per_thread() -> Result {
    expect! {
        hipInit(0) => 0,
        made(hipGetDeviceCount) => 2,
        hipGetDeviceCount(null_mut()) => 1,
        hipSetDevice(1) => 0,
        hipSetDevice(2) => 101,
        hipSetDevice(-1) => 101,
        made(hipGetDevice) => 1,
        on_another_thread(|| made(hipGetDevice)) => 0,
        hipGetDevice(null_mut()) => 1,
    }
    Ok(())
}

fn results_and_their_texts() -> Result {
    expect! {
        made(hipRuntimeGetVersion) / 100_000 => 603,
        hipSetDevice(9) => 101,
        (hipPeekAtLastError(), hipGetLastError(), hipGetLastError()) => (101, 101, 0),
        (hipSetDevice(9), hipSetDevice(0), hipGetLastError()) => (101, 0, 0),
        text(hipGetErrorName(0)) => "hipSuccess",
        text(hipGetErrorName(209)) => "hipErrorNoBinaryForGpu",
        text(hipGetErrorString(2)) => "out of memory",
        text(hipGetErrorName(55_555)) => "hipErrorUnknown",
    }
    Ok(())
}

fn both_layouts_and_the_attributes_agree() -> Result {
    for (ordinal, arch, wave, version) in [
        (0, "gfx1100", 32, (11, 0)),
        (1, "gfx942:sramecc+:xnack-", 64, (9, 4)),
    ] {
        let (mut old, mut new) = ([0xaa; 793], [0xaa; 1473]);
        ok!(
            hipGetDeviceProperties(old.as_mut_ptr(), ordinal),
            hipGetDevicePropertiesR0600(new.as_mut_ptr(), ordinal)
        );
        let int = |layout: &[u8], offset: usize| {
            bytemuck::pod_read_unaligned::<i32>(&layout[offset..][..4])
        };
        let attribute = |number| made(|out| hipDeviceGetAttribute(out, number, ordinal));
        for (old_offset, new_offset, number, value) in [
            (276, 308, 87, wave),
            (280, 320, 56, 1024),
            (336, 388, 63, 8),
            (368, 584, 67, ordinal + 1),
            (388, 400, 3, 1),
            (264, 296, 74, 65_536),
            (328, 360, 23, version.0),
            (332, 364, 61, version.1),
        ] {
            assert_eq!(
                [
                    int(&old, old_offset),
                    int(&new, new_offset),
                    attribute(number)
                ],
                [value; 3]
            );
        }
        expect! {
            [&old[396..], &new[1160..]].map(|name| text(name.as_ptr().cast())) => [arch; 2],
            [&old[256..264], &new[288..296]] => [(3_u64 << 30).to_le_bytes(); 2],
            text(new.as_ptr().cast()).contains("simulator") => true,
            (old[792], new[1472]) => (0xaa, 0xaa),
        }
    }
    expect! {
        hipGetDeviceProperties(null_mut(), 0) => 1,
        hipGetDevicePropertiesR0600([0; 1472].as_mut_ptr(), 2) => 101,
        hipDeviceGetAttribute(null_mut(), 87, 0) => 1,
        hipDeviceGetAttribute(&mut 0, 87, 2) => 101,
        hipDeviceGetAttribute(&mut 0, 5000, 0) => 1,
    }
    Ok(())
}

fn peer_access() -> Result {
    expect! {
        made(|out| hipDeviceCanAccessPeer(out, 0, 1)) => 1,
        made(|out| hipDeviceCanAccessPeer(out, 1, 1)) => 0,
        hipDeviceCanAccessPeer(null_mut(), 0, 1) => 1,
        hipDeviceCanAccessPeer(&mut 0, 0, 2) => 101,
        hipDeviceEnablePeerAccess(1, 1) => 1,
        hipDeviceEnablePeerAccess(0, 0) => 101,
        hipDeviceEnablePeerAccess(2, 0) => 101,
        hipDeviceEnablePeerAccess(1, 0) => 0,
        hipDeviceEnablePeerAccess(1, 0) => 704,
        on_device(1, || hipDeviceDisablePeerAccess(0)) => 705,
        hipDeviceDisablePeerAccess(1) => 0,
    }
    Ok(())
}

fn a_reset_clears_one_device() -> Result {
    let (word, stream, remote) = (malloc(4), stream(), on_device(1, || malloc(4)));
    fill(remote, 1, stream);
    expect! {
        (hipDeviceReset(), peek(remote)) => (0, 1),
        (hipFree(word), hipStreamQuery(stream), redwaveSimLiveHandles()) => (1, 709, 1),
    }
    Ok(())
}
