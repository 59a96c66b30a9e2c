use hsaco_loader::{ArgumentKind, CodeObject};

use crate::{V4, V5, V6, assert_refused, length_of, target};

#[test]
fn reads_every_version() {
    for (image, version, name, wave) in [
        (V4, 4, "gfx906:xnack-", 64),
        (V5, 5, "gfx1100", 32),
        (V6, 6, "gfx11-generic", 32),
    ] {
        let object = CodeObject::parse(image).unwrap();
        assert_eq!(
            (object.version(), object.target()),
            (version, &target(name))
        );
        assert_eq!(length_of(image), Ok(image.len()));
        let [scale, reverse] = object.kernels() else {
            panic!("{object:?}")
        };
        assert_eq!(
            (&*scale.name, &*scale.symbol, scale.wavefront_size),
            ("scale", "scale.kd", wave)
        );
        assert_eq!(
            (reverse.group_segment_size, reverse.max_flat_workgroup_size),
            (1024, 256)
        );
        let explicit: Vec<_> = scale
            .explicit_arguments()
            .map(|a| (a.offset, a.size, a.kind.name()))
            .collect();
        assert_eq!(
            explicit,
            [
                (0, 8, "global_buffer"),
                (8, 4, "by_value"),
                (16, 8, "global_buffer"),
                (24, 8, "by_value")
            ]
        );
        assert_eq!(object.global("table").unwrap().size, 400);
        assert_eq!(object.global("scale.kd"), None);
    }
}

#[test]
fn finds_hidden_arguments_and_machine_code() {
    let object = CodeObject::parse(V5).unwrap();
    let scale = object.kernel("scale").unwrap();
    let group_size = scale
        .arguments
        .iter()
        .find(|a| a.kind == ArgumentKind::HiddenGroupSizeX)
        .unwrap();
    assert_eq!((group_size.offset, group_size.size), (32 + 12, 2));
    assert_eq!(
        (scale.descriptor.address, scale.descriptor.entry),
        (0xac0, 0x1c00)
    );
    assert_eq!(scale.descriptor.kernarg_size, scale.kernarg_segment_size);
    assert_eq!(object.code(scale), &object.section(".text").unwrap()[..128]);
    let s_endpgm = 0xbfb0_0000_u32.to_le_bytes();
    assert!(
        object
            .code(object.kernel("reverse").unwrap())
            .ends_with(&s_endpgm)
    );
}

#[test]
fn leaves_out_trailing_bytes() {
    let padded = [V5, &[0xff; 100]].concat();
    assert_eq!(CodeObject::parse(&padded).unwrap().bytes(), V5);
}

#[test]
fn occupancy_names_the_limiting_resource() {
    let object = CodeObject::parse(V5).unwrap();
    let occupancy = |dynamic_lds| {
        object
            .kernel("reverse")
            .unwrap()
            .occupancy(object.target(), 256, dynamic_lds)
    };
    assert_eq!(occupancy(0).waves_per_simd, 16);
    // Four workgroups of eight waves share 128 KiB and four SIMDs.
    let limited = occupancy(31 << 10);
    assert_eq!(
        (limited.waves_per_simd, limited.by_lds, limited.by_vgprs),
        (8, 8, 16)
    );
    assert_eq!(occupancy(u32::MAX).waves_per_simd, 0);
}

fn position(needle: &[u8]) -> usize {
    V5.windows(needle.len())
        .position(|window| window == needle)
        .unwrap()
}

fn section_offset(name: &str) -> usize {
    CodeObject::parse(V5)
        .unwrap()
        .section(name)
        .unwrap()
        .as_ptr()
        .addr()
        - V5.as_ptr().addr()
}

#[track_caller]
fn assert_patch_refused(offset: usize, bytes: &[u8], expected: &str) {
    let mut image = V5.to_vec();
    image[offset..][..bytes.len()].copy_from_slice(bytes);
    assert_refused(CodeObject::parse(&image), expected);
}

#[test]
fn reads_newer_spellings_of_the_target() {
    // Each spelling is as long as the original, so nothing else in the note moves.
    let offset = position(b"amdgcn-amd-amdhsa--gfx1100");
    let mut image = V5.to_vec();
    image[offset..][..6].copy_from_slice(b"amdgpu");
    assert_eq!(
        CodeObject::parse(&image).unwrap().target(),
        &target("gfx1100")
    );
    assert_patch_refused(offset, b"amdgpu-amd-amdhsa--gfx1101", "the metadata is for");
    assert_patch_refused(offset, b"nvptx6", "the metadata is for");
}

#[test]
fn names_foreign_files() {
    assert_refused(CodeObject::parse(b"BC\xc0\xde...."), "found LLVM bitcode");
    assert_refused(CodeObject::parse(b"// PTX"), "foreign");
    assert_patch_refused(18, &[62], "an ELF file for x86-64");
    assert_patch_refused(16, &[1], "not linked");
    assert_patch_refused(7, &[65], "other than HSA");
    assert_patch_refused(8, &[1], "v3 is not supported");
    assert_patch_refused(8, &[5], "v7 is not supported");
    assert_patch_refused(48, &[0xfe], "unknown processor");
}

#[test]
fn refuses_each_structure_that_points_outside() {
    let first_load = 64 + 56;
    assert_patch_refused(32, &[0, 0, 1], "the segment table ends");
    assert_patch_refused(60, &[0, 0], "section headers");
    assert_patch_refused(62, &[99], "section names");
    assert_patch_refused(first_load + 32, &[0, 0, 1], "a segment ends");
    assert_patch_refused(first_load + 40, &[1, 0], "larger in the file");
    assert_patch_refused(first_load + 40, &[0, 0, 1], "overlaps");

    let symbol = section_offset(".dynsym") + 24;
    assert_patch_refused(symbol, &[0xff, 0xff], "past its string table");
    assert_patch_refused(symbol + 6, &[99], "section that does not exist");
    assert_patch_refused(symbol + 8, &[0, 0, 1], "outside its section");
    assert_patch_refused(symbol + 16, &[32], "no valid descriptor");

    let relocation = section_offset(".rela.dyn");
    assert_patch_refused(relocation, &[0, 0, 1], "outside the loaded segments");
    assert_patch_refused(relocation + 8, &[99], "unknown type 99");
    assert_patch_refused(relocation + 12, &[99], "symbol that does not exist");
    assert_patch_refused(
        section_offset(".dynamic") + 8,
        &[0, 0, 1],
        "dynamic section",
    );

    let descriptor = section_offset(".rodata");
    assert_patch_refused(descriptor + 16, &[0x44], "no valid entry point");
    assert_patch_refused(descriptor + 18, &[1], "no valid entry point");
    assert_patch_refused(descriptor, &[4], "shared memory");
    assert_patch_refused(descriptor + 57, &[0], "wave size");
}

#[test]
fn refuses_bad_metadata() {
    let after = |key: &[u8]| position(key) + key.len();
    assert_patch_refused(
        section_offset(".note") + 4,
        &[0, 0, 1],
        "a note cannot be read",
    );
    assert_patch_refused(section_offset(".note") + 8, &[31], "no metadata note");
    assert_patch_refused(after(b"--gfx110"), b"1", "the metadata is for");
    assert_patch_refused(position(b"scale.kd"), b"S", "no valid descriptor");
    assert_patch_refused(position(b"by_value"), b"my", "unknown argument kind");
    assert_patch_refused(after(b".offset"), &[4], "overlaps");
    assert_patch_refused(
        after(b".kernarg_segment_size") + 1,
        &[0, 16],
        "outside its 16 bytes",
    );
}

#[test]
fn refuses_past_the_limits() {
    assert_patch_refused(56, &[65], "limit of 64 segments");
    assert_patch_refused(60, &[0, 0x20], "limit of 4096 sections");
    assert_patch_refused(40, &[0xff; 8], "limit of 1073741824 bytes");
    assert_patch_refused(64 + 4 * 56 + 40, &[0xff; 8], "bytes when loaded");

    // A map whose one unknown key holds arrays within arrays.
    let nested = |levels: usize| [&b"\x81\xa1x"[..], &vec![0x91; levels - 1], &[0]].concat();
    let note = section_offset(".note") + 20;
    assert_patch_refused(note, &nested(16), "missing field");
    assert_patch_refused(note, &nested(17), "limit of 16 levels");
    assert_patch_refused(
        note,
        b"\x81\xaeamdhsa.kernels\xdd\xff\xff\xff\xff",
        "cannot be read",
    );
}
