//! Loading modules, and what a launch accepts.

use std::ffi::CString;
use std::ptr::null;

use hsaco_loader::{Bundle, CodeObject};

use crate::support::*;

cases![
    images,
    an_image_that_ends_at_unreadable_memory,
    damaged_code[ARCH = "gfx1100,gfx1201,gfx942,gfx90a", WORK_LIMIT = "10_000"],
    damaged_code_under_the_sanitizer[ARCH = "gfx1100,gfx1201,gfx942,gfx90a", WORK_LIMIT = "10_000", CHECK = "all"],
    lookups,
    devices_must_match,
    shapes,
    argument_forms,
    multi_device
];

fn images() -> Result {
    let (ours, other) = (
        compile("kernels.hip", "gfx1100")?,
        compile("kernels.hip", "gfx942")?,
    );
    let entries = [
        ("hipv4-amdgcn-amd-amdhsa--gfx942", &other[..]),
        ("hipv4-amdgcn-amd-amdhsa--gfx1100", &ours[..]),
    ];
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("my kernels.hipfb");
    std::fs::write(&path, Bundle::write(entries))?;
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    expect! {
        hipModuleLoadData(null_mut(), ours.as_ptr()) => 1,
        hipModuleLoadData(&mut 0, null()) => 1,
        hipModuleLoadData(&mut 0, c"text".as_ptr().cast()) => 200,
        hipModuleLoad(&mut 0, c"/absent.hsaco".as_ptr()) => 301,
        hipModuleLoad(&mut 0, path.as_ptr()) => 0,
        hipModuleLoadData(&mut 0, Bundle::write(entries).as_ptr()) => 0,
        hipModuleLoadData(&mut 0, Bundle::write([entries[0]]).as_ptr()) => 209,
        redwaveSimLiveHandles() => 2,
    }
    assert_finding(&["gfx1100", "gfx942"]);
    Ok(())
}

fn an_image_that_ends_at_unreadable_memory() -> Result {
    const ROOM: usize = 1 << 20;
    let image = compile("kernels.hip", "gfx1100")?;
    // SAFETY: this maps new memory, of which only the first half can be used.
    let room = unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let base = libc::mmap(null_mut(), 2 * ROOM, libc::PROT_NONE, flags, -1, 0);
        assert_eq!(
            libc::mprotect(base, ROOM, libc::PROT_READ | libc::PROT_WRITE),
            0
        );
        std::slice::from_raw_parts_mut(base.cast::<u8>(), ROOM)
    };
    for (len, answer) in [
        (2, 200),
        (100, 200),
        (image.len() - 1, 200),
        (image.len(), 0),
    ] {
        room[ROOM - len..].copy_from_slice(&image[..len]);
        expect!(hipModuleLoadData(&mut 0, room[ROOM - len..].as_ptr()) => answer);
    }
    Ok(())
}

/// Each run overwrites words of a kernel. It may do anything that a kernel may, but it must end, and
/// without a panic in the simulator.
fn damaged_code() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    for (ordinal, processor) in (0..).zip(["gfx1100", "gfx1201", "gfx942", "gfx90a"]) {
        let original = compile("kernels.hip", processor)?;
        let object = CodeObject::parse(&original)?;
        let code = object.code(object.kernel("add").expect("it is in the source"));
        let start = code.as_ptr().addr() - original.as_ptr().addr();
        ok!(hipSetDevice(ordinal));
        let (to, from) = (malloc(256), pinned(256));
        let run = |damage: &mut dyn FnMut(&mut [[u8; 4]])| {
            let mut image = original.clone();
            damage(image[start..][..code.len()].as_chunks_mut().0);
            let module = load(&image);
            ok!(launch(function(module, c"add"), 64, 0, &[to, from, 1]));
            let status = hipDeviceSynchronize();
            assert!(
                [0, 700, 702, 719].contains(&status),
                "{status}: {}",
                finding()
            );
            ok!(hipModuleUnload(module));
            status
        };
        expect!(run(&mut |_| {}) => 0, run(&mut |words| words.fill([0xff; 4])) => 719);
        assert_finding(&["0xffffffff", "kernel `add`"]);
        let failures = (0..100).filter(|_| {
            let mut damage = |words: &mut [[u8; 4]]| {
                for _ in 0..random.u8(1..4) {
                    let word = &mut words[random.usize(..words.len())];
                    let flips = if random.bool() {
                        random.u32(..)
                    } else {
                        1 << random.u32(..32)
                    };
                    *word = (u32::from_le_bytes(*word) ^ flips).to_le_bytes();
                }
            };
            run(&mut damage) != 0
        });
        assert!(failures.count() > 30, "the damage missed the code");
    }
    Ok(())
}

fn damaged_code_under_the_sanitizer() -> Result {
    damaged_code()
}

fn lookups() -> Result {
    let module = module()?;
    let (limited, name) = (function(module, c"at_most_64"), c"set".as_ptr());
    expect! {
        function(module, c"at_most_64") => limited,
        made(|out| hipFuncGetAttribute(out, 0, limited)) => 64,
        hipModuleGetFunction(null_mut(), module, name) => 1,
        [null(), c"".as_ptr()].map(|name| hipModuleGetFunction(&mut 0, module, name)) => [1; 2],
        hipModuleGetFunction(&mut 0, 0, name) => 400,
        hipModuleGetFunction(&mut 0, module, c"set.kd".as_ptr()) => 500,
        hipModuleGetGlobal(null_mut(), null_mut(), module, c"bias".as_ptr()) => 1,
        hipModuleGetGlobal(&mut 0, &mut 0, 0, c"bias".as_ptr()) => 400,
        hipModuleGetGlobal(&mut 0, &mut 0, module, c"absent".as_ptr()) => 500,
        [0, module, module].map(hipModuleUnload) => [400, 0, 500],
        hipModuleGetFunction(&mut 0, module, name) => 500,
        [0, limited].map(|function| launch(function, 1, 0, &[])) => [400; 2],
    }
    Ok(())
}

fn devices_must_match() -> Result {
    let (module, local) = (module()?, stream());
    let nothing = function(module, c"nothing");
    expect! {
        hipSetDevice(1) => 0,
        hipModuleGetFunction(&mut 0, module, c"set".as_ptr()) => 101,
        hipModuleGetGlobal(&mut 0, &mut 0, module, c"bias".as_ptr()) => 101,
        launch(nothing, 1, 0, &[]) => 101,
        launch(nothing, 1, local, &[]) => 400,
    }
    assert_finding(&["kernel `nothing`", "device 1 is current"]);
    Ok(())
}

fn shapes() -> Result {
    let module = module()?;
    let (nothing, limited) = (
        function(module, c"nothing"),
        function(module, c"at_most_64"),
    );
    let fixed = function(load(&compile("required.cl", "gfx1100")?), c"eight_by_four");
    let shaped = |function, [gx, gy, gz]: [u32; 3], [bx, by, bz]: [u32; 3], shared| {
        hipModuleLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, 0, null(), null())
    };
    let one = [1; 3];
    expect! {
        shaped(nothing, [1, 0, 1], one, 0) => 9,
        shaped(nothing, one, [1, 1, 0], 0) => 9,
        shaped(nothing, one, [32, 32, 2], 0) => 1,
        shaped(nothing, one, [1 << 16, 1 << 16, 1], 0) => 1,
        shaped(nothing, one, [32, 32, 1], 65_536) => 0,
        shaped(nothing, one, one, 65_537) => 1,
        shaped(nothing, [1 << 24, 1, 1], [256, 1, 1], 0) => 9,
        shaped(nothing, [1 << 31, 1, 1], one, 0) => 1,
        shaped(nothing, [1, 65_537, 1], one, 0) => 1,
        shaped(limited, one, [65, 1, 1], 0) => 719,
        shaped(fixed, one, [4, 8, 1], 0) => 9,
        shaped(fixed, one, [8, 4, 1], 0) => 0,
    }
    Ok(())
}

fn argument_forms() -> Result {
    let module = module()?;
    let (set, nothing) = (function(module, c"set"), function(module, c"nothing"));
    let (mut values, mut sizes) = ([malloc(4), 5], [12_usize, 0]);
    let (buffer, size) = (at(&mut values), at(&mut sizes));
    let with = |function, parameters, extra| {
        hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, extra)
    };
    let (parameters, extra) = ([buffer, buffer + 8], [1, buffer, 2, size, 3]);
    expect! {
        with(set, parameters.as_ptr(), extra.as_ptr()) => 1,
        with(set, null(), null()) => 1,
        with(set, [buffer, 0].as_ptr(), null()) => 1,
        with(set, null(), [1, buffer, 2, size, 0].as_ptr()) => 1,
        with(set, null(), [1, buffer, 2, size + 8, 3].as_ptr()) => 1,
        with(nothing, null(), extra.as_ptr()) => 701,
        with(set, null(), extra.as_ptr()) => 0,
    }
    Ok(())
}

fn multi_device() -> Result {
    let (gone, ones) = (stream(), 1 << 32 | 1);
    let entry = |stream| [1, ones, ones, ones, 0, 0, stream];
    expect! {
        hipStreamDestroy(gone) => 0,
        hipExtLaunchMultiKernelMultiDevice(null(), 1, 0) => 1,
        [0, 3].map(|count| hipExtLaunchMultiKernelMultiDevice(&entry(stream()), count, 0)) => [1; 2],
        hipExtLaunchMultiKernelMultiDevice(&entry(stream()), 1, 4) => 1,
        hipExtLaunchMultiKernelMultiDevice(&entry(gone), 1, 0) => 1,
    }
    Ok(())
}
